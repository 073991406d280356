import { useEffect, useState } from "react";
import { commands, events } from "../bindings";
import { asProblem, type Problem } from "../engine/records";

// The file keeps everything; the page keeps its end.
const OPENING_BYTES = 8_000_000;
const MOST_LINES = 100_000;

interface Log {
  lines: string[];
  /** Whether earlier lines were left out. */
  clipped: boolean;
  problem?: Problem;
}

export function useLog(job: number): Log {
  const [log, setLog] = useState<Log>({ lines: [], clipped: false });

  useEffect(() => {
    let shown = true;
    let offset = 0;
    let held: Log = { lines: [], clipped: false };
    async function catchUp() {
      const start = (await commands.logSize(job)) - OPENING_BYTES;
      if (start > offset) [offset, held] = [start, { lines: [], clipped: true }];
      for (let chunk = await commands.readLog(job, offset); shown && chunk.next > offset; ) {
        const lines = held.lines.concat(chunk.text.split("\n").slice(0, -1));
        held = { lines: lines.slice(-MOST_LINES), clipped: held.clipped || lines.length > MOST_LINES };
        offset = chunk.next;
        setLog(held);
        chunk = await commands.readLog(job, offset);
      }
    }
    let reads = Promise.resolve();
    const read = () => {
      reads = reads.then(catchUp).catch((thrown) => setLog({ ...held, problem: asProblem(thrown) }));
    };
    const listening = events.logsGrew.listen(({ payload }) => payload.includes(job) && read());
    listening.then(read);
    return () => {
      shown = false;
      listening.then((stop) => stop());
    };
  }, [job]);

  return log;
}
