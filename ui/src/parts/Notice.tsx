import { CircleAlert, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { Problem } from "../engine/records";

const ICONS = { error: CircleAlert, warning: TriangleAlert, note: Info };

interface Props {
  tone: keyof typeof ICONS;
  problem: Problem;
  /** Buttons that act on it. */
  children?: ReactNode;
}

export function Notice({ tone, problem, children }: Props) {
  const Icon = ICONS[tone];
  return (
    <div className={`notice ${tone}`} role={tone === "error" ? "alert" : undefined}>
      <Icon size={16} role="img" aria-label={tone} />
      <div className="notice-text">
        <p>
          <Prose text={problem.message} />
        </p>
        {problem.hint && (
          <p className="quiet">
            <Prose text={withoutFlags(problem.hint)} />
          </p>
        )}
      </div>
      {children && <div className="buttons">{children}</div>}
    </div>
  );
}

/** The engine marks names with backticks. */
export function Prose({ text }: { text: string }) {
  const parts = text.split(/`([^`\n]+)`/).map((part, place) => ({ part, place }));
  return parts.map(({ part, place }) => (place % 2 ? <code key={place}>{part}</code> : part));
}

/** A hint names the command line's flag in brackets; here a control does its work. */
export function withoutFlags(hint: string): string {
  return hint.replace(/ \(--[^)]*\)/g, "");
}
