export interface Sorting {
  /** A column's key, or `name`. */
  by: string;
  descending: boolean;
}

/** What was not measured comes last, whichever way the rest run. */
export function sorted<T>(
  items: T[],
  descending: boolean,
  valueIn: (item: T) => number | string | null | undefined,
): T[] {
  return items.toSorted((one, other) => {
    const [a, b] = [valueIn(one), valueIn(other)];
    if (a == null || b == null) return Number(a == null) - Number(b == null);
    const order = typeof a === "string" ? a.localeCompare(String(b), "en", { numeric: true }) : a - Number(b);
    return descending ? -order : order;
  });
}
