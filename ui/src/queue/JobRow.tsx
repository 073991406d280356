import { Bot, Pin } from "lucide-react";
import { describe, useBatch } from "../batches/useBatch";
import { isActive, type Job, type Overview } from "../engine/records";
import { useJob } from "../engine/useJobs";
import { Progress } from "../job/Progress";
import { JobStatus } from "../parts/JobStatus";
import { Meter } from "../parts/Meter";
import { type ListRow, runName } from "./rows";

export function JobRow({ row: { id, parent } }: { row: ListRow }) {
  const { data: job } = useJob(id);
  const { data: search } = useJob(parent !== undefined && parent > 0 ? parent : undefined);
  if (!job) return null;
  // Candidates were measured on different rows, so their own figures would not bear comparing.
  const candidate = search?.findings?.candidates.find((it) => it.job === id);
  const isRun = parent !== undefined;
  const isOriginal = Boolean(search) && runName(job.name) === "original" && job.status === "completed";
  const account = isOriginal ? "The candidates are measured against this." : candidate?.account;
  return (
    <>
      <div className="job-row-head">
        <strong className={isRun ? "two-lines" : "one-line"} title={job.name}>
          {isRun ? runName(job.name) : job.name}
        </strong>
        <span className="quiet figure">#{job.id}</span>
        {job.options.agent && <Bot className="quiet" size={12} role="img" aria-label="Added by an agent" />}
        {job.pinned && <Pin className="quiet" size={12} role="img" aria-label="Pinned" />}
        <JobStatus job={job} isBrief={isRun} />
      </div>
      {isActive(job.status) ? (
        <Progress job={job} />
      ) : (
        <p className={isRun ? "quiet one-line" : "quiet two-lines"} title={account || gist(job)}>
          {account || gist(job)}
        </p>
      )}
    </>
  );
}

function gist(job: Job): string {
  const { verdict, metrics } = job;
  // The reason for the doubt would fill the row.
  if (verdict.quality === "unknown" && verdict.speed !== "unknown" && metrics.speedup)
    return `Quality unknown, at ${metrics.speedup.toFixed(2)}× the original's speed`;
  const passes = job.stages.filter(({ kind }) => kind === "pass").map(({ name }) => name);
  const planned = job.options.inquiry ? "" : passes.join(" → ");
  return (job.summary ?? job.error?.message)?.replaceAll("`", "") ?? planned;
}

export function BatchRow({ id, overview }: { id: number; overview: Overview }) {
  const { batch, done } = useBatch(id, overview);
  if (!batch) return null;
  return (
    <>
      <div className="job-row-head">
        <strong className="one-line" title={batch.name}>
          {batch.name}
        </strong>
        <span className="status quiet">Batch</span>
      </div>
      <p className={done < 1 ? "quiet one-line" : "quiet two-lines"}>{describe(batch, overview)}</p>
      {done < 1 && <Meter label="Runs done" done={done} />}
    </>
  );
}
