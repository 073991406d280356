import "./optimize.css";
import { useMutation } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { Button, Form, Input, Label, TextField } from "react-aria-components";
import { commands, type Search } from "../bindings";
import { Amount } from "../compare/Amount";
import { asProblem } from "../engine/records";
import { Notice, Prose } from "../parts/Notice";
import { useAttempt } from "../parts/trouble";
import { bytes, roughly } from "../parts/units";
import { DataPicker } from "../queue/DataPicker";
import type { Intake } from "../queue/useIntake";
import { Examples, FirstDownload } from "../queue/Welcome";
import { MoreOptions } from "./MoreOptions";
import { PublicCandidates } from "./PublicCandidates";
import { usePreview } from "./usePreview";
import type { SearchFields, SearchForm } from "./useSearchForm";

export function OptimizeScreen({ form, intake }: { form: SearchForm; intake: Intake }) {
  const attempt = useAttempt();
  const { model, data, search, recipes } = form.fields;
  const { preview, problem, model: settled } = usePreview(form.asked);
  const start = useMutation({ mutationFn: (_: SearchFields) => form.start(), networkMode: "always" });
  const changeSearch = (changes: Partial<Search>) => form.change({ search: { ...search, ...changes } });
  async function browse(wanted: "model" | "folder") {
    const [path] = await commands.chooseFiles(wanted);
    if (path) form.change({ model: path });
  }

  return (
    <div className="welcome stack">
      <Form
        className="search-form stack"
        onSubmit={(event) => {
          event.preventDefault();
          if (!start.isPending) start.mutate(form.fields);
        }}
      >
        <header>
          <h1>Make a model faster</h1>
          <p className="quiet">
            Olive Press builds variants of your model, measures each against the original, and chooses the fastest that
            keeps its quality.
          </p>
        </header>
        <section className="field">
          <TextField className="model-field" isRequired value={model} onChange={(name) => form.change({ model: name })}>
            <Label>Model</Label>
            <Input
              data-focus={1}
              spellCheck={false}
              placeholder="Drop an .onnx file or a folder, or type hf:org/name"
              onPaste={(event) => {
                const text = event.clipboardData.getData("text/plain").trim();
                if (!/^\{|\n/.test(text)) return;
                event.preventDefault();
                attempt(() => intake.start(text));
              }}
            />
            <Button onPress={() => attempt(() => browse("model"))}>File…</Button>
            <Button onPress={() => attempt(() => browse("folder"))}>Folder…</Button>
          </TextField>
          <p className={problem ? "warn" : "quiet"} role="status">
            {problem && `${problem.message} ${problem.hint}`}
            {preview &&
              `This is ${preview.kind}.${preview.model_bytes ? ` Its size is ${bytes(preview.model_bytes)}.` : ""}`}
          </p>
        </section>
        <section className="field">
          <div className="new-jobs in-sheet">
            <strong>Data, if you have some</strong>
            <DataPicker data={data} onChange={(chosen) => form.change({ data: chosen })} />
          </div>
          {preview?.data_problem && <Notice tone="warning" problem={preview.data_problem} />}
          {!data && (
            <p className="quiet">
              <Prose text={`Drop ${preview?.suitable_data ?? "sample inputs for the model"}. `} />A few hundred are
              enough. Without data, quality is judged on made-up inputs, which proves much less.
            </p>
          )}
        </section>
        <Amount
          label="Quality that it may lose"
          unit="points of accuracy, or of whichever score suits the model"
          value={search.max_quality_drop}
          onChange={(max_quality_drop) => changeSearch({ max_quality_drop })}
        />
        <PublicCandidates model={settled} chosen={recipes} onChange={(chosen) => form.change({ recipes: chosen })} />
        <MoreOptions form={form} onSearch={changeSearch} onRecipe={() => attempt(() => intake.start(model))} />
        {start.error && start.variables === form.fields && <Notice tone="error" problem={asProblem(start.error)} />}
        <div className="wrapped">
          <Button className="primary" type="submit">
            <Play size={13} aria-hidden />
            {start.isPending ? "Starting…" : "Start"}
          </Button>
          {preview?.seconds && (
            <span className="quiet">
              It will take about {roughly(preview.seconds)} (an estimate), after any downloads.
            </span>
          )}
        </div>
      </Form>
      <FirstDownload />
      <h2>Or try an example</h2>
      <Examples areSearches onRun={(name) => attempt(() => intake.runExample(name))} />
      <p className="quiet">Have an Olive recipe? Drop it anywhere on this window to run it.</p>
    </div>
  );
}
