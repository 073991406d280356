import { Prose, withoutFlags } from "./Notice";

/** A result. Its first sentence is large, and so is a search's choice where a warning comes before it. */
export function Summary({ text, isWarning }: { text: string; isWarning?: boolean }) {
  const sentences = withoutFlags(text).split(/(?<=\.) (?=[A-Z])/);
  const parts: { text: string; isLarge: boolean }[] = [];
  for (const [at, sentence] of sentences.entries()) {
    const [last, isLarge] = [parts.at(-1), at === 0 || sentence.startsWith("The choice is ")];
    if (last && !last.isLarge && !isLarge) last.text += ` ${sentence}`;
    else parts.push({ text: sentence, isLarge });
  }
  return (
    <div className={isWarning ? "summary warn" : "summary"} role="status">
      {parts.map((part) => (
        <p key={part.text} className={part.isLarge ? undefined : "rest"}>
          <Prose text={part.text} />
        </p>
      ))}
    </div>
  );
}
