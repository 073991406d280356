import type { Job } from "../engine/records";
import { Meter } from "../parts/Meter";
import { roughly } from "../parts/units";

/** What a job at work is doing, and how long it is likely to go on. */
export function Progress({ job: { progress, worker } }: { job: Job }) {
  if (!progress) return null;
  const { doing, done, seconds_left: left } = progress;
  return (
    <>
      <p className="quiet progress-words">
        <span className="one-line">
          {doing}
          {worker && `, on ${worker}`}
        </span>
        {left !== null && <span title="An estimate">about {roughly(left)} left</span>}
      </p>
      {done !== null && <Meter label="Estimated share of the time that has passed" done={done} />}
    </>
  );
}
