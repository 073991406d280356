import { useState } from "react";
import { Input, Label, NumberField, Text } from "react-aria-components";
import { commands } from "../bindings";
import { Amount } from "../compare/Amount";
import type { Settings } from "../engine/records";
import { FormSheet } from "../parts/FormSheet";
import { Tick } from "../parts/Tick";
import { TimeLimitField } from "../parts/TimeLimitField";

const LIMITS = [
  ["max_accuracy_drop", "Largest accepted fall in accuracy", "In points, where the data has labels."],
  ["min_agreement", "Least accepted agreement with the baseline", "From 0 to 1, where it has none."],
] as const;

export function SettingsSheet({ settings, onClose }: { settings: Settings; onClose(): void }) {
  const [draft, setDraft] = useState(settings);
  const change = (changes: Partial<Settings>) => setDraft((before) => ({ ...before, ...changes }));

  return (
    <FormSheet title="Settings" verb="Save" onSubmit={() => commands.saveSettings(draft)} onClose={onClose}>
      <p className="quiet">Past these two limits a result is called degraded. They apply to earlier jobs too.</p>
      {LIMITS.map(([key, label, help]) => (
        <NumberField
          key={key}
          className="field"
          isRequired
          formatOptions={{ maximumFractionDigits: 6 }}
          value={draft[key] ?? Number.NaN}
          onChange={(value) => change({ [key]: value })}
        >
          <Label>{label}</Label>
          <Input />
          <Text slot="description" className="quiet">
            {help}
          </Text>
        </NumberField>
      ))}
      <TimeLimitField
        label="Time limit for new jobs, in minutes"
        seconds={draft.time_limit_seconds}
        onChange={(seconds) => change({ time_limit_seconds: seconds })}
      />
      <Amount
        label="Most builds of a batch at once (empty: by the cores)"
        whole
        value={draft.concurrency}
        onChange={(concurrency) => change({ concurrency })}
      />
      <Tick checked={draft.notify} onChange={(notify) => change({ notify })}>
        Show a desktop notification when the queue ends
      </Tick>
    </FormSheet>
  );
}
