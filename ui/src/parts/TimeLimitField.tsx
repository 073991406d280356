import { Input, Label, NumberField, Text } from "react-aria-components";

interface Props {
  label: string;
  seconds: number | null;
  autoFocus?: boolean;
  onChange(seconds: number | null): void;
}

export function TimeLimitField({ label, seconds, autoFocus, onChange }: Props) {
  return (
    <NumberField
      className="field"
      autoFocus={autoFocus}
      minValue={0}
      maxValue={1_000_000}
      value={seconds === null ? Number.NaN : seconds / 60}
      onChange={(minutes) => onChange(Math.ceil(minutes * 60) || null)}
    >
      <Label>{label}</Label>
      <Input placeholder="No limit" />
      <Text slot="description" className="quiet">
        An attempt that takes longer fails, and keeps the passes that it finished.
      </Text>
    </NumberField>
  );
}
