import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Button } from "react-aria-components";
import { commands } from "../bindings";
import type { Overview } from "../engine/records";
import { useTick } from "../engine/useTick";
import { Meter } from "../parts/Meter";
import { useAttempt } from "../parts/trouble";
import { seconds } from "../parts/units";
import { TimeView } from "./TimeView";

const AT_A_TIME = 20;

interface Props {
  overview: Overview;
  ids: number[];
  onCompare(jobs: number[]): void;
}

export function History({ overview, ids, onCompare }: Props) {
  const [shown, setShown] = useState(AT_A_TIME);
  const [opened, setOpened] = useState<number | null>();
  const open = opened === undefined ? ids[0] : opened;
  if (ids.length === 0) return <p className="quiet">No batch has been run yet.</p>;
  return (
    <>
      {ids.slice(0, shown).map((id) => (
        <Entry
          key={id}
          {...{ id, overview, onCompare }}
          isOpen={id === open}
          onToggle={() => setOpened(id === open ? null : id)}
        />
      ))}
      {ids.length > shown && <Button onPress={() => setShown(shown + AT_A_TIME)}>Show more</Button>}
    </>
  );
}

function Entry({
  id,
  overview,
  isOpen,
  onToggle,
  onCompare,
}: Omit<Props, "ids"> & { id: number; isOpen: boolean; onToggle(): void }) {
  const attempt = useAttempt();
  const tick = useTick(overview.revision);
  const [isOver, setIsOver] = useState(false);
  // One that has ended changes only when its jobs are retried or deleted.
  const revision = isOver && overview.queue.active > 0 ? "ended" : tick;
  const { data: batch } = useQuery({
    queryKey: ["batch", id, revision],
    queryFn: () => commands.batch(id),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  if (batch && isOver !== (batch.unfinished.length === 0)) setIsOver(!isOver);
  if (!batch) return null;
  const { name, jobs, completed, failed, skipped, unfinished, seconds_left: left } = batch;
  const building = unfinished.filter((job) => jobs.includes(job)).length;
  const facts = [
    `${jobs.length - building - failed} of ${jobs.length} completed`,
    skipped > 0 && `${skipped} from an earlier batch`,
    failed > 0 && `${failed} did not complete`,
    left !== null && `an estimated ${seconds(left, 0)} of building left`,
    building === 0 && unfinished.length > 0 && "measuring them together",
    unfinished.length > 0 && overview.queue.active + overview.queue.due === 0 && "waiting for the queue to start",
  ];
  return (
    <section className="batch-entry stack" aria-label={name}>
      <header className="batch-head">
        <h3 className="one-line">{name}</h3>
        <span className="quiet">{new Date(batch.created_at).toLocaleString()}</span>
        <div className="buttons">
          <Button className="plain" aria-expanded={isOpen} onPress={onToggle}>
            Where the time went
          </Button>
          {unfinished.length > 0 && <Button onPress={() => attempt(() => commands.cancel(unfinished))}>Cancel</Button>}
          <Button
            className={isOver ? "primary" : ""}
            aria-label={`Compare ${name}`}
            isDisabled={completed.length === 0}
            onPress={() => onCompare(completed)}
          >
            Compare
          </Button>
        </div>
      </header>
      <p role="status">{facts.filter(Boolean).join(" · ")}</p>
      {!isOver && <Meter label="Runs done" done={(jobs.length - building) / jobs.length} />}
      {isOpen && <TimeView of={["batch", id, revision]} read={() => commands.timeOfBatch(id)} />}
    </section>
  );
}
