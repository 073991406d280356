import { Tick } from "../parts/Tick";
import { seconds } from "../parts/units";
import { DataPicker } from "./DataPicker";
import { MetricPicker } from "./MetricPicker";
import { SetupPicker } from "./SetupPicker";
import { TaskPicker } from "./TaskPicker";
import type { NewJobOptions } from "./useIntake";

const LIMITS = [15 * 60, 3600, 4 * 3600, 12 * 3600];

interface Props {
  options: NewJobOptions;
  /** The time limit in the settings. */
  usualLimit: number | null;
  onChange(options: NewJobOptions): void;
}

export function NewJobs({ options, usualLimit, onChange }: Props) {
  const change = (changes: Partial<NewJobOptions>) => onChange({ ...options, ...changes });
  const limit = options.time_limit_seconds ?? usualLimit ?? 0;
  const limits = [...new Set([0, ...LIMITS, usualLimit ?? 0, limit])].sort((a, b) => a - b);
  return (
    <section className="new-jobs" aria-label="For new jobs">
      <span className="quiet">For recipes that you add</span>
      <Tick checked={options.measure} onChange={(measure) => change({ measure })}>
        Measure
      </Tick>
      <Tick checked={options.reuse} onChange={(reuse) => change({ reuse })}>
        Reuse passes
      </Tick>
      <select
        aria-label="Time limit"
        value={limit}
        onChange={({ target }) => change({ time_limit_seconds: Number(target.value) })}
      >
        {limits.map((length) => (
          <option key={length} value={length}>
            {length ? `At most ${seconds(length, 0).replace(/ 00 \w+$/, "")}` : "No time limit"}
          </option>
        ))}
      </select>
      <SetupPicker setup={options.setup} onChange={(setup) => change({ setup })} />
      <TaskPicker task={options.task} onChange={(task) => change({ task })} />
      <DataPicker data={options.data} onChange={(data) => change({ data })} />
      <MetricPicker metric={options.metric} onChange={(metric) => change({ metric })} />
    </section>
  );
}
