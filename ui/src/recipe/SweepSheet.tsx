import { useState } from "react";
import { Input, Label, TextField } from "react-aria-components";
import { type BatchDraft, commands } from "../bindings";
import { FormSheet } from "../parts/FormSheet";
import { fixedValues } from "./form/values";
import type { Catalogue, Draft, Outline } from "./records";

interface Props {
  draft: Draft;
  outline: Outline;
  catalogue: Catalogue;
  onSweep(batch: BatchDraft): void;
  onClose(): void;
}

/** Makes a batch of the recipe, by giving some of its parameters several values. */
export function SweepSheet({ draft, outline, catalogue, onSweep, onClose }: Props) {
  const [values, setValues] = useState<Record<string, string>>({});
  const parameters = outline.passes.flatMap((step) =>
    (catalogue.passes.find(({ name }) => name === step.kind)?.parameters ?? []).map((parameter) => {
      const given = step.parameters.find(({ key }) => key === parameter.name);
      const usual = fixedValues(parameter, outline.data)?.join(", ") ?? given?.json ?? "";
      return {
        label: `${step.name}: ${parameter.name}`,
        at: given?.at ?? [...step.parameters_at, parameter.name],
        usual,
      };
    }),
  );
  const chosen = parameters.filter(({ label }) => label in values);
  const make = async () =>
    onSweep(
      await commands.sweep(
        draft,
        chosen.map(({ label, at }) => [at, values[label] ?? ""]),
      ),
    );

  return (
    <FormSheet title="Sweep" verb="Make the batch" onSubmit={make} onClose={onClose}>
      <p className="quiet">
        Give a parameter several values, with commas between them. Every combination becomes a run.
      </p>
      {chosen.map(({ label }) => (
        <TextField
          key={label}
          className="field"
          autoFocus
          value={values[label]}
          onChange={(typed) => setValues({ ...values, [label]: typed })}
        >
          <Label>{label}</Label>
          <Input placeholder="32, 64, 128" spellCheck={false} />
        </TextField>
      ))}
      <select
        aria-label="Parameter to vary"
        value=""
        onChange={({ target }) =>
          setValues({ ...values, [target.value]: parameters.find(({ label }) => label === target.value)?.usual ?? "" })
        }
      >
        <option value="">Add a parameter…</option>
        {parameters.map(({ label }) => !(label in values) && <option key={label}>{label}</option>)}
      </select>
    </FormSheet>
  );
}
