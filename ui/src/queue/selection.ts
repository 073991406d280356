export interface Selection {
  ids: number[];
  /** Where the keyboard is. */
  cursor?: number;
  /** The fixed end of a range. */
  anchor?: number;
}

export function only(id: number | undefined): Selection {
  return { ids: id === undefined ? [] : [id], cursor: id, anchor: id };
}

/** A click or a key that arrives at a job, as lists in a file manager take it. */
export function arrive(
  was: Selection,
  list: number[],
  id: number,
  keys: { shiftKey: boolean; ctrlKey: boolean },
): Selection {
  const [from, to] = [list.indexOf(was.anchor ?? id), list.indexOf(id)];
  if (keys.shiftKey && from >= 0) {
    return { ids: list.slice(Math.min(from, to), Math.max(from, to) + 1), cursor: id, anchor: list[from] };
  }
  if (!keys.ctrlKey) return only(id);
  const others = was.ids.filter((other) => other !== id);
  return {
    ids: others.length === was.ids.length || others.length === 0 ? [...others, id] : others,
    cursor: id,
    anchor: id,
  };
}

/** Those of `ids` that are in a list, in its order. */
export function among(list: number[], ids: number[]): number[] {
  const wanted = new Set(ids);
  return list.filter((id) => wanted.has(id));
}

/** Where some queued jobs go for one step up or down. Nothing, if they are at that end already. */
export function step(queued: number[], moved: number[], by: -1 | 1): { before: number } | "last" | undefined {
  const edge = queued.indexOf(moved.at(by < 0 ? 0 : -1) as number);
  const [passed, next] = [queued[edge + by], queued[edge + 2]];
  if (edge < 0 || passed === undefined) return undefined;
  if (by < 0) return { before: passed };
  return next === undefined ? "last" : { before: next };
}
