import "./batches.css";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { commands } from "../bindings";
import { Prose } from "../parts/Notice";
import { Table } from "../parts/Table";
import { percent, seconds, threeFigures } from "../parts/units";

const MOST_LANES = 60;
const HEADS = ["Stage", "Done", "Failed", "Reused", "Mean", "Per second", "In parallel", "Busy", "Waiting"];

interface Props {
  /** Changes when it is to be read again. */
  of: unknown[];
  read(): ReturnType<typeof commands.timeOfJob>;
}

export function TimeView({ of, read }: Props) {
  const { data } = useQuery({ queryKey: ["time", ...of], queryFn: read, placeholderData: keepPreviousData, gcTime: 0 });
  if (!data || data.timeline.length === 0) return null;
  const whole = data.seconds || 1;
  // The bottleneck has the accent, and the rest are told apart by their shade and their label.
  const look = (stage: number) =>
    stage === 0
      ? "span waiting"
      : data.stages[stage]?.name === data.bottleneck
        ? "span slowest"
        : `span shade-${stage % 3}`;
  // The runs of a batch start with its name, and it is their ends that differ.
  const [batch] = data.timeline[0]?.name.match(/^.+?: /) ?? [""];
  const isShared = data.timeline.length > 1 && data.timeline.every(({ name }) => name.startsWith(batch));
  const sharedStart = isShared ? batch.length : 0;
  const figure = (value: number | null, text: (value: number) => string) => (value === null ? "–" : text(value));
  return (
    <div className="stack">
      <p>
        <Prose text={data.sentence} />
      </p>
      <div className="stage-table">
        <Table
          label="Stages"
          heads={HEADS}
          rows={data.stages.map((stage, place) => [
            <>
              <span className={look(place)} aria-hidden /> {stage.name}
            </>,
            stage.done,
            stage.failed,
            stage.reused,
            figure(stage.mean_seconds, seconds),
            figure(stage.per_second, threeFigures),
            figure(stage.concurrency, (count) => count.toFixed(1)),
            percent(stage.busy ?? 0, 0),
            figure(stage.waited_seconds || null, seconds),
          ])}
        />
      </div>
      <div className="timeline" role="img" aria-label={`A timeline of ${seconds(whole)}`}>
        {data.timeline.slice(0, MOST_LANES).map(({ job, name, spans }) => (
          <div key={job}>
            <span className="quiet one-line" title={name}>
              {name.slice(sharedStart)}
            </span>
            <div className="lane">
              {spans.map(({ stage, from, to }) => {
                const [start, length] = [from ?? 0, (to ?? 0) - (from ?? 0)];
                const label = data.stages[stage]?.name;
                const style = { left: `${(start / whole) * 100}%`, width: `${(length / whole) * 100}%` };
                return (
                  <span
                    key={`${stage} ${from}`}
                    className={look(stage)}
                    style={style}
                    title={`${label}: ${seconds(length)}`}
                  >
                    {stage > 0 && length / whole > 0.1 && label}
                  </span>
                );
              })}
            </div>
          </div>
        ))}
        <p className="quiet figure">
          {data.timeline.length > MOST_LANES && `The first ${MOST_LANES} jobs, over `}
          {seconds(whole)}
        </p>
      </div>
    </div>
  );
}
