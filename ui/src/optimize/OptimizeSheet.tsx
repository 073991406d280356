import { useState } from "react";
import { Button, Input, Label, TextField } from "react-aria-components";
import { commands, type Runtime, type Search, type SearchGoal } from "../bindings";
import { Amount } from "../compare/Amount";
import { FormSheet } from "../parts/FormSheet";
import { Tick } from "../parts/Tick";
import { useAttempt } from "../parts/trouble";
import { DataPicker } from "../queue/DataPicker";
import { MetricPicker } from "../queue/MetricPicker";
import { TaskPicker } from "../queue/TaskPicker";
import type { Intake } from "../queue/useIntake";
import { FirstDownload } from "../queue/Welcome";
import { type Chosen, PublicCandidates } from "./PublicCandidates";

const USUAL: Search = {
  goal: "speed",
  max_quality_drop: 1,
  max_size_bytes: null,
  max_latency_ms: null,
  seconds: null,
};

/** The model and the data are the intake's, so that dropping either on the window fills them in. */
export function OptimizeSheet({ intake, model }: { intake: Intake; model: string }) {
  const attempt = useAttempt();
  const { options, setOptions, setOptimizing } = intake;
  const [search, setSearch] = useState(USUAL);
  const [chosen, setChosen] = useState({ model, recipes: [] as Chosen[] });
  const recipes = chosen.model === model ? chosen.recipes : [];
  const change = (changes: Partial<Search>) => setSearch((was) => ({ ...was, ...changes }));
  const browse = async () => setOptimizing((await commands.chooseFiles("model"))[0] ?? model);
  const asked = { model, task: options.task, metric: options.metric, provider: null, data: options.data };
  return (
    <FormSheet
      title="Optimize a model"
      verb="Optimize"
      onSubmit={() =>
        intake.optimize(
          {
            ...asked,
            recipes: recipes.map(({ name }) => name),
            search: { ...search, max_quality_drop: search.max_quality_drop ?? 1 },
          },
          recipes.flatMap(({ trusted }) => trusted ?? []),
        )
      }
      onClose={() => setOptimizing(undefined)}
    >
      <p className="quiet">
        Variants that suit the model and this machine are built and measured, and the best within your budget is chosen.
      </p>
      <TextField className="field" isRequired value={model} onChange={setOptimizing}>
        <Label>An ONNX file, a model's folder, or hf:org/name</Label>
        <Input autoFocus={model === ""} />
      </TextField>
      <div className="wrapped">
        <Button onPress={() => attempt(browse)}>Browse…</Button>
        <Button onPress={() => attempt(() => intake.start(model))}>Write a recipe instead</Button>
      </div>
      <div className="new-jobs in-sheet">
        <TaskPicker task={options.task} onChange={(task) => setOptions({ ...options, task })} />
        <MetricPicker metric={options.metric} onChange={(metric) => setOptions({ ...options, metric })} />
        <DataPicker data={options.data} onChange={(data) => setOptions({ ...options, data })} />
        {!options.data && <span className="quiet">With none, quality is judged on made-up inputs.</span>}
      </div>
      <div className="wrapped">
        <select
          aria-label="Goal"
          value={search.goal}
          onChange={({ target }) => change({ goal: target.value as SearchGoal })}
        >
          <option value="speed">The fastest</option>
          <option value="size">The smallest</option>
        </select>
        <Amount
          label="that loses at most"
          unit="points, or percent of a score such as perplexity"
          value={search.max_quality_drop}
          onChange={(max_quality_drop) => change({ max_quality_drop })}
        />
      </div>
      <div className="wrapped">
        <Amount
          label="Size ≤"
          unit="MB"
          scale={1e6}
          value={search.max_size_bytes}
          onChange={(max_size_bytes) => change({ max_size_bytes })}
        />
        <Amount
          label="Latency ≤"
          unit="ms"
          value={search.max_latency_ms}
          onChange={(max_latency_ms) => change({ max_latency_ms })}
        />
        <Amount
          label="Search for at most"
          unit="min"
          scale={60}
          value={search.seconds}
          onChange={(seconds) => change({ seconds })}
        />
      </div>
      <div className="wrapped">
        <select
          aria-label="Runtime"
          value={search.runtime ?? ""}
          onChange={({ target }) => change({ runtime: (target.value || undefined) as Runtime | undefined })}
        >
          <option value="">For whichever runtime is best</option>
          <option value="onnxruntime">For ONNX Runtime</option>
          <option value="openvino">For OpenVINO</option>
        </select>
        <Tick checked={search.all_candidates ?? false} onChange={(all_candidates) => change({ all_candidates })}>
          Also try the candidates that seldom win
        </Tick>
      </div>
      <PublicCandidates model={model} chosen={recipes} onChange={(recipes) => setChosen({ model, recipes })} />
      <FirstDownload />
    </FormSheet>
  );
}
