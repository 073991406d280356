import { Input, Label, NumberField } from "react-aria-components";

interface Props {
  label: string;
  unit?: string;
  /** How many of the value's units make one of those that are shown. Above 1, the value is whole. */
  scale?: number;
  whole?: boolean;
  value: number | null | undefined;
  onChange(value: number | null): void;
}

/** A number that may be left empty. */
export function Amount({ label, unit, scale = 1, whole, value, onChange }: Props) {
  return (
    <NumberField
      className="tick optional-amount"
      minValue={whole ? 1 : 0}
      maxValue={1_000_000}
      formatOptions={{ maximumFractionDigits: whole ? 0 : 4 }}
      value={value == null ? Number.NaN : value / scale}
      onChange={(typed) => onChange(Number.isNaN(typed) ? null : scale > 1 ? Math.round(typed * scale) : typed)}
    >
      <Label className="quiet">{label}</Label>
      <Input />
      {unit && <span className="quiet">{unit}</span>}
    </NumberField>
  );
}
