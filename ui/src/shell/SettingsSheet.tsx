import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { Button, Form, Input, Label, NumberField, Text } from "react-aria-components";
import { commands } from "../bindings";
import { asProblem, type Settings } from "../engine/records";
import { Notice } from "../parts/Notice";
import { Sheet } from "../parts/Sheet";

const LIMITS = [
  ["max_accuracy_drop", "Largest accepted fall in accuracy", "In points, where the data has labels."],
  ["min_agreement", "Least accepted agreement with the baseline", "From 0 to 1, where it has none."],
] as const;

export function SettingsSheet({ settings, onClose }: { settings: Settings; onClose(): void }) {
  const [draft, setDraft] = useState(settings);
  const save = useMutation({ mutationFn: commands.saveSettings, onSuccess: onClose, networkMode: "always" });

  return (
    <Sheet title="Settings" onClose={onClose}>
      <Form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          save.mutate(draft);
        }}
      >
        <p className="quiet">Past these limits a result is called degraded. They apply to earlier jobs too.</p>
        {LIMITS.map(([key, label, help]) => (
          <NumberField
            key={key}
            className="field"
            isRequired
            formatOptions={{ maximumFractionDigits: 6 }}
            value={draft[key] ?? Number.NaN}
            onChange={(value) => setDraft((before) => ({ ...before, [key]: value }))}
          >
            <Label>{label}</Label>
            <Input />
            <Text slot="description" className="quiet">
              {help}
            </Text>
          </NumberField>
        ))}
        {save.error && <Notice tone="error" problem={asProblem(save.error)} />}
        <div className="buttons">
          <Button onPress={onClose}>Cancel</Button>
          <Button className="primary" type="submit">
            Save
          </Button>
        </div>
      </Form>
    </Sheet>
  );
}
