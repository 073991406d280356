import { Ban, CircleCheck, CircleHelp, CircleX, Clock, LoaderCircle, TriangleAlert, Unplug } from "lucide-react";
import type { Job } from "../engine/records";

// Nothing here is animated: where WebKit draws in software, that takes half a core from the job that is being timed.
const LOOKS = {
  queued: ["Queued", Clock, "quiet"],
  setting_up: ["Setting up", LoaderCircle, "busy"],
  running: ["Running", LoaderCircle, "busy"],
  measuring: ["Measuring", LoaderCircle, "busy"],
  completed: ["Completed", CircleCheck, "good"],
  failed: ["Failed", CircleX, "bad"],
  cancelled: ["Cancelled", Ban, "quiet"],
  interrupted: ["Interrupted", Unplug, "warn"],
  degraded: ["Degraded", TriangleAlert, "warn"],
  unknown: ["Quality unknown", CircleHelp, "quiet"],
  cancelling: ["Cancelling", LoaderCircle, "busy"],
  stopping: ["Stopping", LoaderCircle, "busy"],
} as const;

/** `isBrief` leaves the room of the word to a long name, where all went well. */
export function JobStatus({ job, isBrief }: { job: Job; isBrief?: boolean }) {
  const ending = (job.cancel_requested && "cancelling") || (job.stop_requested && "stopping");
  const { quality } = job.verdict;
  const look = ending || (quality !== "kept" && job.reasons.length > 0 ? quality : job.status);
  const [label, Icon, tone] = LOOKS[look];
  if (isBrief && look === "completed") return <Icon className="status good" size={14} role="img" aria-label={label} />;
  return (
    <span className={`status ${tone}`}>
      <Icon size={14} aria-hidden />
      {label}
    </span>
  );
}
