import { Check, Circle, LoaderCircle, Square, X } from "lucide-react";
import { useEffect, useState } from "react";
import type { Stage } from "../engine/records";
import { Meter } from "../parts/Meter";
import { seconds } from "../parts/units";

const LOOKS = {
  pending: [Circle, "quiet"],
  running: [LoaderCircle, "busy"],
  done: [Check, "good"],
  failed: [X, "bad"],
  stopped: [Square, "quiet"],
} as const;

export function Stages({ stages, hasPasses }: { stages: Stage[]; hasPasses: boolean }) {
  // A search runs one pass many times, so a stage is known by its place.
  const placed = stages.map((stage, place) => ({ stage, place }));
  return (
    <ol className="stages" aria-label="Stages">
      {placed.map(({ stage, place }) => {
        const [Icon, tone] = LOOKS[stage.status];
        return (
          <li key={place} data-status={stage.status}>
            <span className={`status ${tone}`}>
              <Icon size={14} role="img" aria-label={stage.status} />
            </span>
            <span className={hasPasses && stage.kind === "pass" ? "one-line pass" : "one-line"}>{stage.name}</span>
            <span className="quiet one-line">{stage.activity ?? stage.detail}</span>
            <span>{stage.progress !== null && <Meter label={stage.name} done={stage.progress} />}</span>
            <span className="quiet figure">
              {stage.status === "running" ? <Elapsed since={stage.started_at ?? Date.now()} /> : outcome(stage)}
            </span>
          </li>
        );
      })}
    </ol>
  );
}

function outcome({ status, cached, seconds: took }: Stage): string {
  if (status === "done") return cached ? "reused" : seconds(took ?? 0);
  return status === "pending" ? "" : status;
}

function Elapsed({ since }: { since: number }) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return seconds(Math.max(now - since, 0) / 1000, 0);
}
