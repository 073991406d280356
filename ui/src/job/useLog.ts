import { useEffect, useEffectEvent, useRef, useState } from "react";
import { commands, events } from "../bindings";
import { asProblem, type LogFilter, type LogPage, type Problem } from "../engine/records";
import { useEvent } from "../engine/useEvent";

interface Log {
  page?: LogPage;
  /** The one that the page was read through. */
  filter?: LogFilter;
  problem?: Problem;
  /** No line of the page before is still on this one. */
  isFlooded?: boolean;
}

/** Nobody reads a flood, and drawing it takes time from the job. */
const FLOOD_PAUSE_MS = 250;

/** `count` lines of a log, or its last ones with no `from`. One read runs at a time, and the next is of the latest wish. */
export function useLog(job: number, filter: LogFilter, from: number | null, count: number): Log {
  const [log, setLog] = useState<Log>({});
  const reads = useRef<{ running: boolean; last: number; next?: () => Promise<Log> }>({
    running: false,
    last: Infinity,
  });

  async function read() {
    const state = reads.current;
    state.next = async () => ({ page: await commands.readLog(job, filter, from, count), filter });
    if (state.running) return;
    state.running = true;
    while (state.next) {
      const next: () => Promise<Log> = state.next;
      state.next = undefined;
      const found: Log = await next().catch((thrown) => ({ problem: asProblem(thrown) }));
      const { lines = 0 } = found.page?.extent ?? {};
      const isFlooded = lines - state.last > count;
      state.last = lines;
      setLog({ ...found, isFlooded });
      if (isFlooded) await new Promise((resume) => setTimeout(resume, FLOOD_PAUSE_MS));
    }
    state.running = false;
  }
  const onWish = useEffectEvent((..._wish: unknown[]) => void read());
  useEffect(() => onWish(job, filter, from, count), [job, filter, from, count]);
  useEvent(events.logsGrew, (jobs) => jobs.includes(job) && read());
  useEvent(events.changed, ({ jobs }) => jobs.includes(job) && read());
  return log;
}
