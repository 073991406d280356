import { useState } from "react";
import { Button } from "react-aria-components";
import { events, type OperationProgress } from "../bindings";
import { useEvent } from "../engine/useEvent";
import { Meter } from "../parts/Meter";

/** What the engine last said that it is doing, and a way to forget that. */
export function useActivity(): [OperationProgress | undefined, () => void] {
  const [progress, setProgress] = useState<OperationProgress>();
  useEvent(events.operationProgress, setProgress);
  return [progress, () => setProgress(undefined)];
}

export function Activity({ done, activity, onCancel }: Partial<OperationProgress> & { onCancel?(): void }) {
  return (
    <div className="activity" role="status">
      <span className="quiet one-line">{activity ?? "Starting"}…</span>
      {done != null && <Meter done={done} label="Progress" />}
      {onCancel && <Button onPress={() => onCancel()}>Cancel</Button>}
    </div>
  );
}
