import { useQuery } from "@tanstack/react-query";
import { Button } from "react-aria-components";
import { commands } from "../bindings";
import { RetryElsewhere } from "../cluster/RetryElsewhere";
import type { Job, Problem } from "../engine/records";
import type { Errand } from "../machine/MachineScreen";
import { CopyButton } from "../parts/CopyButton";
import { Notice } from "../parts/Notice";
import { useAttempt } from "../parts/trouble";
import type { Steering } from "../queue/useSteering";

interface Props {
  job: Job;
  error: Problem;
  steering: Steering;
  onErrand(errand: Errand): void;
}

export function Failure({ job, error, steering, onErrand }: Props) {
  const attempt = useAttempt();
  const [label, run] = nextStep({ job, error, steering, onErrand }) ?? [];
  return (
    <Notice tone={job.status === "failed" ? "error" : "warning"} problem={error}>
      {run && (
        <Button className="primary" onPress={() => attempt(async () => run())}>
          {label}
        </Button>
      )}
      {job.options.remote && job.remedy?.action === "retry" && (
        <RetryElsewhere
          cluster={job.options.remote.cluster}
          onRetry={(cluster) => steering.retry([job.id], { cluster })}
        />
      )}
      <CopyReport job={job} />
    </Notice>
  );
}

function nextStep({ job: { id, remedy }, steering, onErrand }: Props): [string, () => unknown] | undefined {
  switch (remedy?.action) {
    case "retry":
      return ["Resume", () => steering.retry([id])];
    case "retry_with_package":
      return [`Retry with ${remedy.requirement}`, () => steering.retry([id], { extra_packages: [remedy.requirement] })];
    case "retry_without_time_limit":
      return ["Retry with no time limit", () => steering.retry([id], { time_limit_seconds: 0 })];
    case "repair_environment":
      return ["Repair the environment", () => onErrand({ section: "environments", repair: remedy.environment })];
    case "add_token":
      return ["Add a token", () => onErrand({ section: "token" })];
    case "free_space":
      return ["Free some space", () => onErrand({ section: "disk" })];
    case "edit_recipe":
      return ["Edit the recipe", () => steering.actions.rerun.run?.()];
    case undefined:
      return undefined;
  }
}

function CopyReport({ job }: { job: Job }) {
  const { data: report } = useQuery({
    queryKey: ["report", job.id, job.finished_at],
    queryFn: () => commands.report(job.id),
  });
  return <CopyButton label="Copy report" text={report} />;
}
