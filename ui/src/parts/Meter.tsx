import { ProgressBar } from "react-aria-components";

/** `done` runs from 0 to 1. */
export function Meter({ done, label }: { done: number; label: string }) {
  return (
    <ProgressBar className="meter" aria-label={label} value={done * 100}>
      <div style={{ width: `${done * 100}%` }} />
    </ProgressBar>
  );
}
