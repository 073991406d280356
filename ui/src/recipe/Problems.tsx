import { CircleAlert, CircleCheck, TriangleAlert } from "lucide-react";
import { Button } from "react-aria-components";
import { Prose } from "../parts/Notice";
import { counted } from "../parts/units";
import { type Edit, type Finding, isError } from "./records";

/** A text that is no recipe at all can have thousands. */
const MOST_SHOWN = 100;

interface Props {
  problems: Finding[];
  /** Of a recipe that is not complete yet. */
  nextStep?: string;
  onShow(problem: Finding): void;
  onFix(...edits: Edit[]): void;
}

export function Problems({ problems, nextStep, onShow, onFix }: Props) {
  const errors = problems.filter(isError);
  const warnings = problems.filter((problem) => !isError(problem));
  const counts = [
    errors.length && counted(errors.length, "error"),
    warnings.length && counted(warnings.length, "warning"),
  ];
  const shown = [...errors, ...warnings].slice(0, MOST_SHOWN).map((problem, place) => ({ problem, place }));
  return (
    <section className="problems" aria-label="Problems">
      <h3 role="status">
        {problems.length === 0 && !nextStep && <CircleCheck size={14} className="good" aria-hidden />}
        {counts.filter(Boolean).join(", ") || nextStep || "No problems"}
      </h3>
      <ul>
        {shown.map(({ problem, place }) => (
          <li key={place}>
            <Mark problems={[problem]} />
            <div>
              <p>
                <Prose text={problem.message} />
              </p>
              <p className="quiet">
                <Prose text={inWindow(problem.hint)} />
              </p>
              <div className="problem-actions">
                {problem.fix && (
                  <Button data-focus={isError(problem) ? 1 : 3} onPress={() => onFix(...(problem.fix?.edits ?? []))}>
                    {problem.fix.label}
                  </Button>
                )}
                <Button
                  data-focus={isError(problem) ? 1 : 3}
                  className="plain quiet figure"
                  onPress={() => onShow(problem)}
                >
                  Line {problem.line} · {problem.code}
                </Button>
              </div>
            </div>
          </li>
        ))}
      </ul>
    </section>
  );
}

/** The sign of the worst of them. */
export function Mark({ problems }: { problems: Finding[] }) {
  if (problems.some(isError)) return <CircleAlert size={14} className="mark bad" role="img" aria-label="error" />;
  return problems.length > 0 && <TriangleAlert size={14} className="mark warn" role="img" aria-label="warning" />;
}

/** Leaves out what a hint says of the command line. */
export function inWindow(hint: string): string {
  return hint.replace(/ \(--[^)]*\)|`olive-press [^.]*\./g, "");
}
