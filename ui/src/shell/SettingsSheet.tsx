import { useState } from "react";
import { Button, Input, Label, NumberField, Text } from "react-aria-components";
import { commands, type Theme } from "../bindings";
import { Amount } from "../compare/Amount";
import type { Settings } from "../engine/records";
import { FormSheet } from "../parts/FormSheet";
import { Tick } from "../parts/Tick";
import { TimeLimitField } from "../parts/TimeLimitField";
import { useAbout } from "./HelpSheets";
import { ScoreLimits } from "./ScoreLimits";

const THEMES: Record<Theme, string> = { system: "As the system", light: "Light", dark: "Dark" };
const LIMITS = [
  ["max_accuracy_drop", "Largest accepted fall in accuracy", "Where the data has labels. It limits other scores too."],
  ["min_agreement", "Least accepted agreement with the baseline", "From 0 to 1, where it has none."],
] as const;

interface Props {
  settings: Settings;
  onDataFolder(): void;
  onClose(): void;
}

export function SettingsSheet({ settings, onDataFolder, onClose }: Props) {
  const folder = useAbout()?.about.data_folder;
  const [draft, setDraft] = useState(settings);
  const change = (changes: Partial<Settings>) => setDraft((before) => ({ ...before, ...changes }));

  return (
    <FormSheet title="Settings" verb="Save" onSubmit={() => commands.saveSettings(draft)} onClose={onClose}>
      <p className="quiet">Past these limits a result is called degraded. They apply to earlier jobs too.</p>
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
      <ScoreLimits limits={draft.limits} onChange={(limits) => change({ limits })} />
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
      <div className="setting">
        <label htmlFor="theme">Theme</label>
        <select id="theme" value={draft.theme} onChange={({ target }) => change({ theme: target.value as Theme })}>
          {Object.entries(THEMES).map(([theme, name]) => (
            <option key={theme} value={theme}>
              {name}
            </option>
          ))}
        </select>
      </div>
      <div className="setting">
        Data folder
        <span className="quiet one-line" title={folder?.path}>
          {folder?.path}
        </span>
        {folder?.is_fixed ? <code>OLIVE_PRESS_HOME</code> : <Button onPress={onDataFolder}>Change…</Button>}
      </div>
    </FormSheet>
  );
}
