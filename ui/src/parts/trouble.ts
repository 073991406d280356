import { createContext, use } from "react";
import { asProblem, type Problem } from "../engine/records";

/** Shows a problem above the screen until it is dismissed, or the next action is tried. */
export const ReportTrouble = createContext<(problem?: Problem) => void>(() => {});

/** Runs an action for a control that has no place of its own for an error. */
export function useAttempt(): (action: () => Promise<unknown>) => void {
  const report = use(ReportTrouble);
  return (action) => {
    report();
    action().catch((thrown) => report(asProblem(thrown)));
  };
}
