import type { JobGroup } from "../bindings";

export interface ListRow {
  /** A job's, or below zero that of a batch. */
  id: number;
  /** Of a search or a batch. */
  runs?: number[];
  /** The row that it is a run of. */
  parent?: number;
}

/** A search or a batch stands where the first of its jobs would, and its runs follow it if it is open. */
export function rowsOf(ids: number[], groups: JobGroup[], isOpen: (row: ListRow) => boolean): ListRow[] {
  const listed = new Set(ids);
  const groupOf = new Map<number, ListRow>();
  for (const { of, id, runs } of groups) {
    const row = { id: of === "batch" ? -id : id, runs: runs.filter((run) => listed.has(run)) };
    if (row.runs.length > 0) for (const member of [row.id, ...row.runs]) groupOf.set(member, row);
  }
  const placed = new Set<ListRow>();
  return ids.flatMap((id) => {
    const group = groupOf.get(id);
    if (!group) return [{ id }];
    if (placed.has(group)) return [];
    placed.add(group);
    return [group, ...(isOpen(group) ? (group.runs ?? []) : []).map((run) => ({ id: run, parent: group.id }))];
  });
}

/** How many of these jobs are runs of a search that is itself among them. */
export function runsOfSearches(ids: number[], groups: JobGroup[]): number {
  const searches = groups.filter(({ of, id }) => of === "search" && ids.includes(id));
  return ids.filter((id) => searches.some(({ runs }) => runs.includes(id))).length;
}

/** Without the name of its search or batch, which stands in the row above. */
export function runName(name: string): string {
  return name.slice(name.indexOf(": ") + 1).trim();
}
