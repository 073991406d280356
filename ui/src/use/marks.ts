import { diffArrays } from "diff";

export interface Span {
  start: number;
  end: number;
  label?: string;
}

export interface Piece {
  /** Tells it from the others. */
  at: number;
  text: string;
  mark?: Span;
}

/** The spans count code points, as Python does, and do not overlap. */
export function cutAt(text: string, spans: Span[]): Piece[] {
  const letters = Array.from(text);
  const pieces: Piece[] = [];
  let at = 0;
  const add = (end: number, mark?: Span) => {
    if (end > at) pieces.push({ at, text: letters.slice(at, end).join(""), mark });
    at = Math.max(at, end);
  };
  for (const span of spans) {
    add(span.start);
    add(span.end, span);
  }
  add(letters.length);
  return pieces;
}

/** Marks the words that the other text lacks in their place. */
export function withChangesMarked(text: string, other: string): Piece[] {
  const words = (whole: string) => whole.match(/\S+\s*/g) ?? [];
  const changes = diffArrays(words(other), words(text), { comparator: (a, b) => a.trim() === b.trim() });
  return changes
    .filter(({ removed }) => !removed)
    .map(({ value, added }, at) => ({ at, text: value.join(""), mark: added ? { start: 0, end: 0 } : undefined }));
}
