import type { ReactNode } from "react";
import type { Job, Metrics } from "../engine/records";
import { CapacityAnswer } from "../optimize/CapacityView";
import { Notice, Prose } from "../parts/Notice";
import { bytes, milliseconds, score, seconds, threeFigures } from "../parts/units";
import { Facts } from "./Facts";
import { Trials } from "./Trials";

type Value = number | null | undefined;

interface Row {
  name: string;
  before: Value;
  after: Value;
  format(value: number): string;
}

export function ResultView({ job, children }: { job: Job; children: ReactNode }) {
  const { conditions, environment } = job;
  const row = (name: string, key: keyof Metrics, format: Row["format"]): Row => ({
    name,
    before: job.baseline[key],
    after: job.metrics[key],
    format,
  });
  const measured = [
    row("Latency, median", "latency_ms", milliseconds),
    row("Latency, p90", "latency_p90_ms", milliseconds),
    row("Latency, p95", "latency_p95_ms", milliseconds),
    row("Latency, p99", "latency_p99_ms", milliseconds),
    row("Throughput", "throughput", (value) => `${threeFigures(value)} samples/s`),
    row("Times real time", "times_real_time", (value) => `${threeFigures(value)}×`),
    row("Generation", "tokens_per_second", (value) => `${threeFigures(value)} tokens/s`),
    row("Time to first token", "time_to_first_token_ms", milliseconds),
    row("Size", "size_bytes", bytes),
    row("Peak memory", "peak_memory_bytes", bytes),
    row("Peak VRAM", "peak_vram_bytes", bytes),
    row("Engine build", "engine_build_seconds", seconds),
    ...Object.values(job.scores).map(({ label, baseline, value, format, is_agreement }) => ({
      name: label,
      before: baseline,
      after: value,
      format: (figure: number) => score(figure, format, is_agreement ? 1 : 2),
    })),
  ];
  const evaluated = job.evaluator.map(({ name, input, output }) => ({
    name,
    before: input,
    after: output,
    format: (value: number) => value.toFixed(4),
  }));
  const machine = conditions?.machine;

  return (
    <div className="stack">
      {job.reasons
        .filter(({ code }) => code !== "over-limit")
        .map((reason) => (
          <Notice
            key={reason.message}
            tone={job.verdict.quality === "degraded" ? "warning" : "note"}
            problem={reason}
          />
        ))}
      {job.notes
        .filter(({ code }) => code !== "low-disk")
        .map((note) => (
          <Notice key={note.message} tone="note" problem={note} />
        ))}
      {children}
      {job.capacity && <CapacityAnswer job={job.id} />}
      <Comparison title="Measured" before="Baseline" rows={measured} />
      {job.method && (
        <p className="quiet">
          <Prose text={job.method} />
        </p>
      )}
      <Comparison title="The recipe's evaluator" before="Input model" rows={evaluated} />
      <Trials trials={job.trials} />
      <Facts
        facts={{
          Task: job.task,
          Metric: job.options.metric?.path,
          "Worst part": Object.values(job.scores)
            .find(({ evidence }) => evidence.worst_part)
            ?.evidence.worst_part?.replaceAll("`", ""),
          Output: job.output_removed
            ? "Removed by a clean-up. Edit and rerun builds it again."
            : job.outputs.join("\n"),
          Machine: machine
            ? [machine.name, conditions?.gpu, machine.cpu, machine.os].filter(Boolean).join(", ")
            : job.machine,
          Software:
            environment &&
            `Olive ${environment.packages["olive-ai"]}, ${conditions ? `${conditions.runtime}, ` : ""}Python ${environment.python}`,
          Finished: job.finished_at !== null && new Date(job.finished_at).toLocaleString(),
        }}
      />
    </div>
  );
}

function Comparison({ title, before, rows }: { title: string; before: string; rows: Row[] }) {
  const known = rows.filter((row) => row.before != null || row.after != null);
  if (known.length === 0) return null;
  return (
    <table className="comparison">
      <thead>
        <tr>
          <th scope="col">{title}</th>
          <th scope="col">{before}</th>
          <th scope="col">Result</th>
          <td />
        </tr>
      </thead>
      <tbody>
        {known.map((row) => (
          <tr key={row.name}>
            <th scope="row">{row.name}</th>
            <td className="figure quiet">{row.before == null ? "–" : row.format(row.before)}</td>
            <td className="figure">{row.after == null ? "–" : row.format(row.after)}</td>
            <td aria-hidden>
              <Bars before={row.before} after={row.after} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** The two values to scale, from zero: the baseline above, the result below. */
function Bars({ before, after }: { before: Value; after: Value }) {
  if (before == null || after == null || before <= 0 || after < 0) return null;
  const width = (value: number) => ({ width: `${(value / Math.max(before, after)) * 100}%` });
  return (
    <div className="bars">
      <div style={width(before)} />
      <div style={width(after)} />
    </div>
  );
}
