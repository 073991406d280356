import type { Changes } from "./records";

/** The history with a batch of changes applied. A batch that it already holds changes nothing. */
export function merge(history: Changes, batch: Changes): Changes {
  if (batch.revision <= history.revision) return history;
  const jobs = new Map([...history.jobs, ...batch.jobs].map((job) => [job.id, job]));
  return { ...batch, jobs: [...jobs.values()].sort((a, b) => a.id - b.id) };
}
