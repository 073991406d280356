import "./optimize.css";
import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Button, Form } from "react-aria-components";
import { type CapacityExport, commands, type Load, type Serving } from "../bindings";
import { Amount } from "../compare/Amount";
import { MeasuringProgress } from "../compare/MeasuringProgress";
import { asProblem } from "../engine/records";
import { useJob } from "../engine/useJobs";
import { Chart } from "../parts/Chart";
import { Notice } from "../parts/Notice";
import { Table } from "../parts/Table";
import { Tick } from "../parts/Tick";
import { useAttempt } from "../parts/trouble";
import { fileName, milliseconds, threeFigures } from "../parts/units";

const USUAL: Load = {
  slo_ms: 100,
  bursty: false,
  seed: 0,
  wait_ms: 0,
  seconds: 30,
  rate: null,
  serving: null,
  over_http: false,
  server: null,
};
const EXPORTS: Record<CapacityExport, string> = {
  triton: "For Triton…",
  "session-options": "For ONNX Runtime…",
  chart: "The plot…",
};

/** Asks how much load a job's model can take, and shows the latest answer. */
export function CapacityView({ job }: { job: number }) {
  const [load, setLoad] = useState(USUAL);
  const [dismissed, setDismissed] = useState<number>();
  const change = (changes: Partial<Load>) => setLoad((was) => ({ ...was, ...changes }));
  const asked = useQuery({ queryKey: ["capacity-jobs", job], queryFn: () => commands.capacityJobs(job), gcTime: 0 });
  const { data: latest } = useJob(asked.data?.[0]);
  const isAtWork = latest?.finished_at === null;
  const measure = useMutation({
    mutationFn: () => commands.measureCapacity(job, { ...load, slo_ms: load.slo_ms ?? 0, wait_ms: load.wait_ms ?? 0 }),
    onSuccess: () => asked.refetch(),
    networkMode: "always",
  });
  return (
    <div className="stack">
      <Form
        className="wrapped"
        onSubmit={(event) => {
          event.preventDefault();
          measure.mutate();
        }}
      >
        <Amount label="p99 under" unit="ms" value={load.slo_ms} onChange={(slo_ms) => change({ slo_ms })} />
        <Amount
          label="Wait to fill a batch"
          unit="ms"
          value={load.wait_ms}
          onChange={(wait_ms) => change({ wait_ms })}
        />
        <Amount label="Only this rate" unit="/s" value={load.rate} onChange={(rate) => change({ rate })} />
        <Amount
          label="For each rate"
          unit="s"
          whole
          value={load.seconds}
          onChange={(seconds) => change({ seconds: seconds ?? USUAL.seconds })}
        />
        <Tick checked={load.bursty} onChange={(bursty) => change({ bursty })}>
          In bursts
        </Tick>
        <Tick checked={load.over_http ?? false} onChange={(over_http) => change({ over_http })}>
          Over HTTP
        </Tick>
        <Button className="primary" type="submit" isDisabled={isAtWork || measure.isPending}>
          Measure the capacity
        </Button>
      </Form>
      {measure.error && <Notice tone="error" problem={asProblem(measure.error)} />}
      {latest && latest.id !== dismissed && (
        <MeasuringProgress job={latest} onDismiss={() => setDismissed(latest.id)} />
      )}
      {asked.data?.length === 0 && (
        <p className="quiet">
          How many requests a second can this model take on this machine? It is sent more and more requests until the
          objective breaks. That takes a few minutes, and has the machine to itself.
        </p>
      )}
      <CapacityAnswer job={latest?.status === "completed" ? latest.id : job} withSentence />
    </div>
  );
}

export function CapacityAnswer({ job, withSentence }: { job: number; withSentence?: boolean }) {
  const attempt = useAttempt();
  const [saved, setSaved] = useState<string | null>(null);
  const { data } = useQuery({ queryKey: ["capacity", job], queryFn: () => commands.capacity(job), gcTime: 0 });
  if (!data) return null;
  const { sentence, remarks, at, grid, trials, inputs } = data.report;
  const layout = ({ sessions, threads }: Serving) => `${sessions} × ${threads}`;
  const [time, rate] = [
    (ms: number | null) => milliseconds(ms ?? 0),
    (count: number | null) => threeFigures(count ?? 0),
  ];
  return (
    <>
      {withSentence && <h3>{sentence}</h3>}
      {remarks.map((remark) => (
        <p key={remark}>{remark}</p>
      ))}
      {data.chart && <Chart svg={data.chart} />}
      {at && (
        <div className="wrapped">
          <span className="quiet">Export</span>
          {Object.entries(EXPORTS).map(([what, label]) => (
            <Button
              key={what}
              onPress={() => attempt(() => commands.exportCapacity(job, what as CapacityExport).then(setSaved))}
            >
              {label}
            </Button>
          ))}
          <span className="quiet" role="status">
            {saved && `Saved as ${fileName(saved)}`}
          </span>
        </div>
      )}
      <Table
        label="Rates that were tried"
        heads={["Requests/s", "Sessions × threads", "Mean batch", "Median", "p99", "Missed", "Holds"]}
        rows={trials.map((it) => [
          rate(it.rate),
          layout(it.serving),
          rate(it.mean_batch),
          time(it.p50_ms),
          time(it.p99_ms),
          `${it.misses} of ${it.requests}`,
          it.holds ? "Yes" : "No",
        ])}
      />
      <Table
        label="Batch sizes"
        heads={["Sessions × threads", "Batch", "Latency", "Requests/s"]}
        rows={grid.map((it) => [layout(it.serving), it.serving.max_batch, time(it.latency_ms), rate(it.throughput)])}
      />
      <p className="quiet">
        The requests were {inputs.count} inputs from {inputs.name}.
      </p>
    </>
  );
}
