import { Play } from "lucide-react";
import { useState } from "react";
import { Button } from "react-aria-components";
import { type BatchDraft, type BatchOutline, commands } from "../bindings";
import { RunnerChoice } from "../cluster/RunnerChoice";
import { Amount } from "../compare/Amount";
import type { Review } from "../engine/records";
import { Tick } from "../parts/Tick";
import { useAttempt } from "../parts/trouble";
import { counted } from "../parts/units";
import { DataPicker } from "../queue/DataPicker";
import { MetricPicker } from "../queue/MetricPicker";
import { ReviewSheet } from "../queue/ReviewSheet";
import { TaskPicker } from "../queue/TaskPicker";
import { type Intake, needsAnswer } from "../queue/useIntake";
import type { BatchFile } from "./useBatchFile";

interface Props {
  draft: BatchDraft;
  file: BatchFile;
  batches: BatchOutline[];
  intake: Intake;
  onQueued(): void;
}

/** What each batch of the file resolves to, and the way from there to the queue. */
export function Runs({ draft, file, batches, intake: { options, setOptions, forgetData }, onQueued: show }: Props) {
  const onQueued = () => {
    forgetData();
    show();
  };
  const attempt = useAttempt();
  const { running, changeRunning } = file;
  const [held, setHeld] = useState<{ names: string[]; reviews: Review[] }>();
  const { data, task, metric, measure, setup } = options;
  const order = (names: string[]) => ({
    draft,
    names,
    data,
    task,
    metric,
    measure,
    setup,
    ...running,
    build_only: false,
    trusted: [],
  });

  async function run(names: string[]) {
    const reviews = (await commands.reviewBatches(order(names))).filter(needsAnswer);
    if (reviews.length > 0) setHeld({ names, reviews });
    else await commands.queueBatches(order(names)).then(onQueued);
  }

  return (
    <>
      <div className="wrapped">
        <Tick checked={measure} onChange={(on) => setOptions({ ...options, measure: on })}>
          Measure
        </Tick>
        <Tick checked={running.force} onChange={(force) => changeRunning({ force })}>
          Also run those that are done already
        </Tick>
        <Amount
          label="At once"
          whole
          value={running.concurrency}
          onChange={(concurrency) => changeRunning({ concurrency })}
        />
        <RunnerChoice dispatch={running.dispatch} onChange={(dispatch) => changeRunning({ dispatch })} />
        <TaskPicker task={options.task} onChange={(task) => setOptions({ ...options, task })} />
        <MetricPicker metric={options.metric} onChange={(metric) => setOptions({ ...options, metric })} />
        <DataPicker data={data} onChange={(chosen) => setOptions({ ...options, data: chosen })} />
      </div>
      {batches.map(({ name, count, runs }) => (
        <section key={name} aria-label={name}>
          <header className="batch-head">
            <h3 className="one-line">{name}</h3>
            <span className="quiet figure">{count > 0 ? counted(count, "run") : "Has mistakes"}</span>
            <div className="buttons">
              <Button aria-label={`Run ${name}`} isDisabled={count === 0} onPress={() => attempt(() => run([name]))}>
                <Play size={13} aria-hidden />
                Run
              </Button>
            </div>
          </header>
          <ol>
            {runs.map(([label, passes]) => (
              <li key={label} className="one-line" title={passes.join(" → ")}>
                {label.slice(name.length + 2) || name} <span className="quiet">{passes.join(" → ")}</span>
              </li>
            ))}
            {count > runs.length && <li className="quiet">and {(count - runs.length).toLocaleString("en")} more</li>}
          </ol>
        </section>
      ))}
      {held && (
        <ReviewSheet
          reviews={held.reviews}
          allOrNone
          onAnswer={async ({ recipes, trusted }) => {
            await commands.queueBatches({
              ...order(held.names),
              trusted,
              build_only: recipes.some((it) => it.absent_provider),
            });
            onQueued();
          }}
          onClose={() => setHeld(undefined)}
        />
      )}
    </>
  );
}
