import "./batches.css";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Button, Tab, TabList, TabPanel, Tabs } from "react-aria-components";
import { commands } from "../bindings";
import { FiguresTable } from "../compare/FiguresTable";
import { OPEN_QUESTION } from "../compare/useComparing";
import { asProblem, type Overview } from "../engine/records";
import { Meter } from "../parts/Meter";
import { Notice } from "../parts/Notice";
import { Summary } from "../parts/Summary";
import { useAttempt } from "../parts/trouble";
import { useSaving } from "../use/SaveButton";
import { TimeView } from "./TimeView";
import { describe, useBatch } from "./useBatch";

interface Props {
  id: number;
  overview: Overview;
  isOpen: boolean;
  /** More buttons for its heading. */
  children: ReactNode;
  onCompare(jobs: number[]): void;
}

export function BatchView({ id, overview, isOpen, children, onCompare }: Props) {
  const attempt = useAttempt();
  const { batch, revision, isOver, done } = useBatch(id, overview);
  if (!batch) return null;
  const { name, completed, unfinished } = batch;
  return (
    <section className="batch-entry stack" aria-label={name}>
      <header className="batch-head">
        <h2 className="one-line">{name}</h2>
        <span className="quiet one-line">{new Date(batch.created_at).toLocaleString()}</span>
        <div className="buttons">
          {!isOver && <Button onPress={() => attempt(() => commands.cancel(unfinished))}>Cancel</Button>}
          <Button
            aria-label={`Compare ${name}`}
            isDisabled={completed.length === 0}
            onPress={() => onCompare(completed)}
          >
            Compare
          </Button>
          {children}
        </div>
      </header>
      <p role="status">{describe(batch, overview)}</p>
      {!isOver && <Meter label="Runs done" done={done} />}
      {isOpen && (
        <Tabs className="tabs">
          <TabList aria-label={`About ${name}`}>
            <Tab id="results">Results</Tab>
            <Tab id="time">Where the time went</Tab>
          </TabList>
          <TabPanel id="results" className="stack">
            {isOver && completed.length > 0 ? (
              <Results jobs={completed} overview={overview} />
            ) : (
              <p className="quiet">
                {isOver ? "No run has completed." : "The runs are ranked here when all have ended."}
              </p>
            )}
          </TabPanel>
          <TabPanel id="time">
            <TimeView of={["batch", id, revision]} read={() => commands.timeOfBatch(id)} />
          </TabPanel>
        </Tabs>
      )}
    </section>
  );
}

function Results({ jobs, overview }: { jobs: number[]; overview: Overview }) {
  const picks = { jobs, exports: [] };
  const saving = useSaving();
  const { data: shown, error } = useQuery({
    queryKey: ["batch results", jobs, overview.settings],
    queryFn: () => commands.compare(picks, OPEN_QUESTION, { x: null, y: null }),
    gcTime: 0,
  });
  if (error) return <Notice tone="error" problem={asProblem(error)} />;
  if (!shown) return null;
  const runs = shown.comparison.rows.filter(({ is_reference }) => !is_reference);
  const [degraded = 0, unknown = 0] = ["degraded", "unknown"].map(
    (kind) => runs.filter(({ verdict }) => verdict.quality === kind).length,
  );
  return (
    <>
      <Summary text={shown.sentence} />
      <p className={degraded > 0 ? "warn" : "quiet"}>
        {degraded || "None"} of {jobs.length} {degraded > 1 ? "are" : "is"} degraded.
        {unknown > 0 && ` The quality of ${unknown} is unknown.`}
      </p>
      <FiguresTable shown={shown} onSave={(job) => saving.save(job, [picks, OPEN_QUESTION])} />
      {saving.sheet}
    </>
  );
}
