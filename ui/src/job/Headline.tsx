import { FlaskConical, Server } from "lucide-react";
import { useState } from "react";
import { Button } from "react-aria-components";
import { commands } from "../bindings";
import type { Job } from "../engine/records";
import { unitOf } from "../optimize/FindingsView";
import { MoreDataSheet } from "../optimize/MoreDataSheet";
import { Summary } from "../parts/Summary";
import { useAttempt } from "../parts/trouble";
import { SaveButton } from "../use/SaveButton";
import { Progress } from "./Progress";

interface Props {
  job: Job;
  onTab(tab: "try" | "serve"): void;
  onShow(id: number): void;
}

/** A job's result in a sentence, with what to do next. While it is at work, its progress. */
export function Headline({ job, onTab, onShow }: Props) {
  const attempt = useAttempt();
  const [isAsking, setAsking] = useState(false);
  const wider = job.findings?.wider_budget;
  return (
    <>
      <Progress job={job} />
      {job.findings?.is_interim && <p role="status">{job.findings.sentence}</p>}
      {job.summary && <Summary text={job.summary} isWarning={job.verdict.quality === "degraded"} />}
      {(job.can.save || wider) && (
        <div className="next-steps">
          {job.can.save && <SaveButton job={job.id} />}
          {job.can.try_and_serve && (
            <>
              <Button onPress={() => onTab("try")}>
                <FlaskConical size={14} aria-hidden />
                Try
              </Button>
              <Button onPress={() => onTab("serve")}>
                <Server size={14} aria-hidden />
                Serve
              </Button>
            </>
          )}
          {job.can.search_on_more_data && <Button onPress={() => setAsking(true)}>Search again on more data…</Button>}
          {wider && (
            <Button
              className="primary"
              onPress={() => attempt(() => commands.searchAgain(job.id, wider, null).then(onShow))}
            >
              Search again with a budget of {wider}
              {unitOf(job.findings?.candidates[0])}
            </Button>
          )}
        </div>
      )}
      {isAsking && <MoreDataSheet job={job} onQueued={onShow} onClose={() => setAsking(false)} />}
    </>
  );
}
