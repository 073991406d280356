import { File, Folder } from "lucide-react";
import { type ReactNode, useId } from "react";
import { Button } from "react-aria-components";
import { commands, type Wanted } from "../../bindings";
import { Tick } from "../../parts/Tick";
import { useAttempt } from "../../parts/trouble";
import { fileName } from "../../parts/units";
import { DataPicker } from "../../queue/DataPicker";
import { MetricPicker } from "../../queue/MetricPicker";
import { TaskPicker } from "../../queue/TaskPicker";
import { dataAt, type Intake } from "../../queue/useIntake";
import type { Choices, Draft, Edit, Inspection, Outline } from "../records";
import { Pipeline } from "./Pipeline";
import { TextInput } from "./TextInput";

const TASKS = [
  "text-generation-with-past",
  "text-classification",
  "token-classification",
  "feature-extraction",
  "question-answering",
  "fill-mask",
  "image-classification",
];

interface Props {
  draft: Draft;
  outline: Outline;
  report: Inspection["report"];
  choices: Choices;
  intake: Intake;
  isPaused: boolean;
  edit(...edits: Edit[]): void;
  onChange(changes: Partial<Draft>): void;
}

export function Form({ draft, outline, report, choices, intake, isPaused, edit, onChange }: Props) {
  const attempt = useAttempt();
  const { options, setOptions } = intake;
  const setModel = (model: string) => edit({ op: "set_model", model });
  const setText = (at: string[]) => (value: string) => edit(value ? { op: "set", at, value } : { op: "remove", at });
  const setTexts = (path: string) => attempt(async () => edit(await commands.prepareTexts(dataAt(path))));
  const providers = choices.providers.filter(({ name, devices }) => devices.length > 0 || name === report.provider);

  return (
    <fieldset className="recipe-form" disabled={isPaused}>
      <section className="form-grid">
        <Field label="Name">
          {(id) => <input id={id} value={draft.name} onChange={(event) => onChange({ name: event.target.value })} />}
        </Field>
        <Field label="Model">
          {(id) => (
            <>
              <TextInput
                id={id}
                data-focus={4}
                value={outline.model}
                placeholder="A hub id, a file or a folder"
                onCommit={setModel}
              />
              <Browse wanted="model" label="Choose a model file" onChosen={setModel} />
              <Browse wanted="folder" label="Choose a model's folder" onChosen={setModel} />
            </>
          )}
        </Field>
        {outline.is_hub_model && (
          <Field label="Task">
            {(id) => (
              <TextInput
                id={id}
                value={String(JSON.parse(outline.task.json) ?? "")}
                placeholder={TASKS[0]}
                suggestions={TASKS}
                onCommit={setText(outline.task.at)}
              />
            )}
          </Field>
        )}
        <Field label="Target">
          {(id) => (
            <select
              id={id}
              value={report.provider ?? ""}
              onChange={({ target }) => edit({ op: "set_provider", provider: target.value })}
            >
              {providers.every(({ name }) => name !== report.provider) && <option>{report.provider}</option>}
              {providers.map(({ name, title }) => (
                <option key={name} value={name}>
                  {title}
                </option>
              ))}
            </select>
          )}
        </Field>
        <Field label="Folder">
          {(id) => (
            <>
              <input
                id={id}
                readOnly
                className="quiet"
                value={report.working_folder ?? draft.folder}
                title="The recipe's paths are relative to this folder"
              />
              <Browse wanted="folder" label="Choose the working folder" onChosen={(folder) => onChange({ folder })} />
            </>
          )}
        </Field>
      </section>

      {outline.blanks.length > 0 && (
        <section className="blanks">
          <h3>Fill these in</h3>
          {outline.blanks.map(({ key, at, json }) => (
            <div key={at.join()} className="field">
              <Field label={key}>
                {(id) => (
                  <>
                    <TextInput id={id} value="" placeholder={JSON.parse(json)} onCommit={setText(at)} />
                    <Browse wanted="any_file" label={`Choose a file for ${key}`} onChosen={setText(at)} />
                    <Browse wanted="folder" label={`Choose a folder for ${key}`} onChosen={setText(at)} />
                  </>
                )}
              </Field>
            </div>
          ))}
        </section>
      )}

      <section>
        <h3>
          Presets <span className="quiet">replace the passes</span>
        </h3>
        <div className="presets">
          {choices.presets.map(({ name, title, description, needs_hub_model }) => (
            <span key={name} title={description}>
              <Button
                isDisabled={needs_hub_model && !outline.is_hub_model}
                onPress={() => edit({ op: "apply_preset", name })}
              >
                {title}
              </Button>
            </span>
          ))}
        </div>
        {outline.texts !== null && (
          <div className="form-grid">
            <Field label="Texts">
              {(id) => (
                <>
                  <TextInput
                    id={id}
                    value={fileName(outline.texts ?? "")}
                    placeholder="A CSV, TSV or JSONL file to calibrate or train on"
                    onCommit={setTexts}
                  />
                  <Browse wanted="data" label="Choose the texts" onChosen={setTexts} />
                </>
              )}
            </Field>
          </div>
        )}
      </section>

      <Pipeline outline={outline} catalogue={choices.catalogue} problems={report.problems} edit={edit} />

      <section>
        <h3>Evaluation</h3>
        <div className="new-jobs in-sheet">
          <Tick checked={options.measure} onChange={(measure) => setOptions({ ...options, measure })}>
            Measure
          </Tick>
          <TaskPicker task={options.task} onChange={(task) => setOptions({ ...options, task })} />
          <MetricPicker metric={options.metric} onChange={(metric) => setOptions({ ...options, metric })} />
          <DataPicker data={options.data} onChange={(data) => setOptions({ ...options, data })} />
        </div>
      </section>
    </fieldset>
  );
}

function Field({ label, children }: { label: string; children(id: string): ReactNode }) {
  const id = useId();
  return (
    <>
      <label htmlFor={id}>{label}</label>
      <div className="controls">{children(id)}</div>
    </>
  );
}

function Browse({ wanted, label, onChosen }: { wanted: Wanted; label: string; onChosen(path: string): void }) {
  const attempt = useAttempt();
  const Icon = wanted === "folder" ? Folder : File;
  const choose = async () => (await commands.chooseFiles(wanted)).forEach(onChosen);
  return (
    <span title={label}>
      <Button className="plain" aria-label={label} onPress={() => attempt(choose)}>
        <Icon size={14} aria-hidden />
      </Button>
    </span>
  );
}
