import { Button } from "react-aria-components";
import { commands } from "../bindings";
import type { Job } from "../engine/records";
import { Progress } from "../job/Progress";
import { JobStatus } from "../parts/JobStatus";
import { Notice } from "../parts/Notice";
import { useAttempt } from "../parts/trouble";

/** The job that measures the models together, which is in the queue like any other. */
export function MeasuringProgress({ job, onDismiss }: { job: Job; onDismiss(): void }) {
  const attempt = useAttempt();
  if (job.error) {
    return (
      <Notice tone="error" problem={job.error}>
        <Button onPress={onDismiss}>Dismiss</Button>
      </Notice>
    );
  }
  if (job.finished_at !== null) return null;
  return (
    <div className="measuring-progress" role="status">
      <strong className="one-line">{job.name}</strong>
      <JobStatus job={job} />
      <div>
        <Progress job={job} />
      </div>
      <Button onPress={() => attempt(() => commands.cancel([job.id]))}>Cancel</Button>
    </div>
  );
}
