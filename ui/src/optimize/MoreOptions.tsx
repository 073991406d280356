import { Button } from "react-aria-components";
import type { Runtime, Search, SearchGoal } from "../bindings";
import { Amount } from "../compare/Amount";
import { Tick } from "../parts/Tick";
import { MetricPicker } from "../queue/MetricPicker";
import { TaskPicker } from "../queue/TaskPicker";
import type { SearchForm } from "./useSearchForm";

interface Props {
  form: SearchForm;
  onSearch(changes: Partial<Search>): void;
  onRecipe(): void;
}

export function MoreOptions({ form: { fields, change }, onSearch, onRecipe }: Props) {
  const { search, task, metric } = fields;
  return (
    <details>
      <summary>More options</summary>
      <div className="stack">
        <div className="wrapped">
          <select
            aria-label="Goal"
            value={search.goal}
            onChange={({ target }) => onSearch({ goal: target.value as SearchGoal })}
          >
            <option value="speed">The fastest</option>
            <option value="size">The smallest</option>
          </select>
          <select
            aria-label="Runtime"
            value={search.runtime ?? ""}
            onChange={({ target }) => onSearch({ runtime: (target.value || undefined) as Runtime | undefined })}
          >
            <option value="">For whichever runtime is best</option>
            <option value="onnxruntime">For ONNX Runtime</option>
            <option value="openvino">For OpenVINO</option>
          </select>
          <TaskPicker task={task} onChange={(chosen) => change({ task: chosen })} />
          <MetricPicker metric={metric} onChange={(chosen) => change({ metric: chosen })} />
        </div>
        <div className="wrapped">
          <Amount
            label="Size ≤"
            unit="MB"
            scale={1e6}
            value={search.max_size_bytes}
            onChange={(max_size_bytes) => onSearch({ max_size_bytes })}
          />
          <Amount
            label="Latency ≤"
            unit="ms"
            value={search.max_latency_ms}
            onChange={(max_latency_ms) => onSearch({ max_latency_ms })}
          />
          <Amount
            label="Search for at most"
            unit="min"
            scale={60}
            value={search.seconds}
            onChange={(seconds) => onSearch({ seconds })}
          />
        </div>
        <div className="wrapped">
          <Tick checked={search.all_candidates ?? false} onChange={(all_candidates) => onSearch({ all_candidates })}>
            Also try the candidates that seldom win
          </Tick>
          <Button onPress={onRecipe}>Write a recipe instead</Button>
        </div>
      </div>
    </details>
  );
}
