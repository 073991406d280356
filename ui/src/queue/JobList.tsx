import { useMemo } from "react";
import { ListBox, ListBoxItem, ListLayout, Virtualizer } from "react-aria-components";
import { isActive, type Job } from "../engine/records";
import { JobStatus } from "../parts/JobStatus";
import { Meter } from "../parts/Meter";

const LAYOUT = { rowHeight: 76 };

interface Props {
  jobs: Job[];
  selected: number;
  onSelect(id: number): void;
}

export function JobList({ jobs, selected, onSelect }: Props) {
  const items = useMemo(() => inQueueOrder(jobs), [jobs]);
  return (
    <Virtualizer layout={ListLayout} layoutOptions={LAYOUT}>
      <ListBox
        className="jobs"
        aria-label="Jobs"
        items={items}
        selectionMode="single"
        selectionBehavior="replace"
        disallowEmptySelection
        selectedKeys={[selected]}
        onSelectionChange={(keys) => onSelect(Number([...keys][0] ?? selected))}
      >
        {(job) => (
          <ListBoxItem className="job-row" id={job.id} textValue={job.name}>
            <div className="job-row-head">
              <strong className="one-line">{job.name}</strong>
              <span className="quiet figure">#{job.id}</span>
              <JobStatus job={job} />
            </div>
            {isActive(job.status) ? <Progress job={job} /> : <p className="quiet two-lines">{gist(job)}</p>}
          </ListBoxItem>
        )}
      </ListBox>
    </Virtualizer>
  );
}

/** What is at work, then what is next, then the past from its latest end. */
export function inQueueOrder(jobs: Job[]): Job[] {
  const place = (job: Job) => (isActive(job.status) ? 0 : job.status === "queued" ? 1 : 2);
  return jobs.toSorted((a, b) => place(a) - place(b) || (b.finished_at ?? 0) - (a.finished_at ?? 0) || a.id - b.id);
}

function gist(job: Job): string {
  const passes = job.stages.filter(({ kind }) => kind === "pass").map(({ name }) => name);
  return job.summary ?? job.error?.message.replaceAll("`", "") ?? passes.join(" → ");
}

function Progress({ job }: { job: Job }) {
  const running = job.stages.find(({ status }) => status === "running");
  const ended = job.stages.filter(({ status }) => status !== "pending" && status !== "running").length;
  return (
    <>
      <p className="quiet one-line">
        Stage {Math.min(ended + 1, job.stages.length)} of {job.stages.length}
        {running && `: ${running.name}`}
      </p>
      <Meter label="Stages done" done={(ended + (running?.progress ?? 0)) / job.stages.length} />
    </>
  );
}
