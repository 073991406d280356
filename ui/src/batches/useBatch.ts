import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { type BatchProgress, commands } from "../bindings";
import type { Overview } from "../engine/records";
import { useTick } from "../engine/useTick";
import { roughly } from "../parts/units";

export function useBatch(id: number, overview: Overview) {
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
  const done = batch ? 1 - building(batch) / batch.jobs.length : 0;
  return { batch, revision, isOver, done };
}

function building({ jobs, unfinished }: BatchProgress): number {
  return unfinished.filter((job) => jobs.includes(job)).length;
}

export function describe(batch: BatchProgress, { queue }: Overview): string {
  const { jobs, failed, skipped, unfinished, seconds_left: left } = batch;
  const facts = [
    `${jobs.length - building(batch) - failed} of ${jobs.length} completed`,
    skipped > 0 && `${skipped} from an earlier batch`,
    failed > 0 && `${failed} did not complete`,
    left != null && `an estimated ${roughly(left)} of building left`,
    building(batch) === 0 && unfinished.length > 0 && "measuring them together",
    unfinished.length > 0 && queue.active + queue.due === 0 && "waiting for the queue to start",
  ];
  return facts.filter(Boolean).join(" · ");
}
