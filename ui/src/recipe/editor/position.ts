/** Where a cursor stands in JSON that may be unfinished. */
export interface Position {
  /** The keys of the objects around it. Lists add no step. */
  path: string[];
  /** The key whose value is being written, or nothing if a key is. */
  key?: string;
  /** The texts that the innermost object has before the cursor, by key. */
  siblings: Record<string, string>;
}

interface Level {
  isList: boolean;
  key?: string;
  siblings: Record<string, string>;
}

const TOKENS = /\/\/.*|\/\*[\s\S]*?\*\/|"(?:[^"\\\n]|\\.)*"|[{}[\]:,]/g;

/** `before` is the text up to the word that is being written. */
export function positionAfter(before: string): Position {
  const levels: Level[] = [];
  let last = "";
  for (const [token] of before.matchAll(TOKENS)) {
    const level = levels.at(-1);
    if (token === "{" || token === "[") levels.push({ isList: token === "[", siblings: Object.create(null) });
    else if (token === "}" || token === "]") levels.pop();
    else if (level && !level.isList && token === ",") level.key = undefined;
    else if (level && token === ":") level.key = last;
    else if (token.startsWith('"')) last = token.slice(1, -1);
    if (level?.key !== undefined && (token === ":" || token.startsWith('"'))) level.siblings[level.key] = last;
  }
  const objects = levels.filter(({ isList }) => !isList);
  const inner = objects.pop();
  return { path: objects.map(({ key }) => key ?? ""), key: inner?.key, siblings: inner?.siblings ?? {} };
}
