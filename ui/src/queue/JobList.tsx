import { useVirtualizer } from "@tanstack/react-virtual";
import { Bot, Pin } from "lucide-react";
import { type KeyboardEvent, useEffect, useEffectEvent, useMemo, useRef } from "react";
import { isActive, type Job } from "../engine/records";
import { useJob } from "../engine/useJobs";
import { JobStatus } from "../parts/JobStatus";
import { Meter } from "../parts/Meter";
import { arrive, type Selection } from "./selection";
import type { Steering } from "./useSteering";

const ROW_HEIGHT = 76;
const MOVES: Record<string, number> = {
  ArrowUp: -1,
  ArrowDown: 1,
  PageUp: -8,
  PageDown: 8,
  Home: -Infinity,
  End: Infinity,
};

interface Props {
  ids: number[];
  selection: Selection;
  steering: Steering;
  onSelect(selection: Selection): void;
}

/** Our own listbox, because the component library's builds a node for every job before it shows the first. */
export function JobList({ ids, selection, steering, onSelect }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const rows = useVirtualizer({
    count: ids.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 3,
  });
  const selected = useMemo(() => new Set(selection.ids), [selection]);
  const cursor = ids.indexOf(selection.cursor ?? -1);
  const reveal = useEffectEvent((id?: number) => id !== undefined && cursor >= 0 && rows.scrollToIndex(cursor));
  useEffect(() => void reveal(selection.cursor), [selection.cursor]);

  function onKeyDown(event: KeyboardEvent) {
    const move = MOVES[event.key];
    const next = move && ids[Math.min(Math.max(cursor + move, 0), ids.length - 1)];
    if (event.altKey && (move === 1 || move === -1)) steering.actions[move < 0 ? "up" : "down"].run?.();
    else if (next && event.ctrlKey && !event.shiftKey) onSelect({ ...selection, cursor: next });
    else if (next) onSelect(arrive(selection, ids, next, event));
    else if (event.key === " " && selection.cursor) onSelect(arrive(selection, ids, selection.cursor, event));
    else if (event.key === "a" && event.ctrlKey) onSelect({ ...selection, ids });
    else if (event.key === "Delete") steering.actions.delete.run?.();
    else if (event.key === "F2") steering.actions.rename.run?.();
    else return;
    event.preventDefault();
  }

  return (
    <div
      ref={scroller}
      className="jobs"
      role="listbox"
      aria-label="Jobs"
      aria-multiselectable
      aria-activedescendant={cursor < 0 ? undefined : `job-${selection.cursor}`}
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      <div style={{ height: rows.getTotalSize() }}>
        {rows.getVirtualItems().map(({ index, start }) => {
          const id = ids[index] as number;
          return (
            // biome-ignore lint/a11y/useFocusableInteractive lint/a11y/useKeyWithClickEvents: the list takes the keys.
            <div
              key={id}
              id={`job-${id}`}
              className={index === cursor ? "job-row cursor" : "job-row"}
              role="option"
              aria-selected={selected.has(id)}
              aria-posinset={index + 1}
              aria-setsize={ids.length}
              style={{ top: start }}
              onClick={(event) => onSelect(arrive(selection, ids, id, event))}
            >
              <Row id={id} />
            </div>
          );
        })}
      </div>
    </div>
  );
}

function Row({ id }: { id: number }) {
  const { data: job } = useJob(id);
  if (!job) return null;
  return (
    <>
      <div className="job-row-head">
        <strong className="one-line">{job.name}</strong>
        <span className="quiet figure">#{job.id}</span>
        {job.options.agent && <Bot className="quiet" size={12} role="img" aria-label="Added by an agent" />}
        {job.pinned && <Pin className="quiet" size={12} role="img" aria-label="Pinned" />}
        <JobStatus job={job} />
      </div>
      {isActive(job.status) ? <Progress job={job} /> : <p className="quiet two-lines">{gist(job)}</p>}
    </>
  );
}

function gist(job: Job): string {
  const passes = job.stages.filter(({ kind }) => kind === "pass").map(({ name }) => name);
  return (job.summary ?? job.error?.message)?.replaceAll("`", "") ?? passes.join(" → ");
}

export function Progress({ job }: { job: Job }) {
  const running = job.stages.find(({ status }) => status === "running");
  const ended = job.stages.filter(({ status }) => status !== "pending" && status !== "running").length;
  return (
    <>
      <p className="quiet one-line">
        Stage {Math.min(ended + 1, job.stages.length)} of {job.stages.length}
        {running && `: ${(running.kind === "dispatch" && running.activity) || running.name}`}
        {job.worker && `, on ${job.worker}`}
      </p>
      <Meter label="Stages done" done={(ended + (running?.progress ?? 0)) / job.stages.length} />
    </>
  );
}
