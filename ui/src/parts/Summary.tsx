import { Prose } from "./Notice";

/** A result, with its first sentence large. */
export function Summary({ text, isWarning }: { text: string; isWarning?: boolean }) {
  const end = text.indexOf(". ") + 1 || text.length;
  return (
    <p className={isWarning ? "summary warn" : "summary"} role="status">
      <Prose text={text.slice(0, end)} />
      <span className="rest">
        <Prose text={text.slice(end)} />
      </span>
    </p>
  );
}
