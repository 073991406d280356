import { useState } from "react";
import { commands } from "../bindings";
import type { Comparing } from "../compare/useComparing";
import type { Overview, Retry, Review } from "../engine/records";
import { useActiveJobIds, useJob, useJobIds } from "../engine/useJobs";
import { useAttempt } from "../parts/trouble";
import type { ListRow } from "./rows";
import { among, step } from "./selection";
import { needsAnswer } from "./useIntake";

export type Steering = ReturnType<typeof useSteering>;

export interface Action {
  label: string;
  keys?: string;
  /** Absent where it applies to none of the selected jobs. */
  run?(): void;
}

type Subject = "name" | "limit" | "delete" | "repair";

/** What an action asks before it is carried out. */
export type Question = { about: Subject; ids: number[] } | { about: "retry"; reviews: Review[]; how: Retry };

const RESUME: Retry = { no_cache: false, extra_packages: [], time_limit_seconds: null, cluster: {} };

/** What can be done to the selected jobs. Each action applies to those of the selected jobs that it can. */
export function useSteering(
  overview: Overview,
  rows: ListRow[],
  onRerun: (id: number, withFix: boolean) => Promise<void>,
  comparing: Comparing,
) {
  const attempt = useAttempt();
  // A batch stands for its runs. A search steers its own, so only pinning and deleting reach them.
  const selected = [...new Set(rows.flatMap(({ id, runs = [] }) => (id < 0 ? runs : id)))];
  const withRuns = [...new Set([...selected, ...rows.flatMap(({ runs = [] }) => runs)])];
  const [question, setQuestion] = useState<Question>();
  const queue = useJobIds(overview, { statuses: ["queued"] }).data ?? [];
  const atWork = useActiveJobIds(overview);
  const active = among(atWork, selected);
  const stopped = among(useJobIds(overview, { statuses: ["failed", "cancelled", "interrupted"] }).data ?? [], selected);
  const pinned = among(useJobIds(overview, { pinned: true }).data ?? [], withRuns);
  const queued = among(queue, selected);
  const held = new Set([...atWork, ...pinned]);
  for (const { id, runs = [] } of rows) if (held.has(id)) for (const run of runs) held.add(run);
  const single = selected.length === 1 ? selected : [];
  const completed = among(useJobIds(overview, { statuses: ["completed"] }).data ?? [], selected);
  const { data: job } = useJob(single[0]);

  async function retry(ids: number[], changes: Partial<Retry> = {}) {
    const how = { ...RESUME, ...changes };
    const reviews = await commands.reviewRetry(ids, how);
    if (reviews.some(needsAnswer)) setQuestion({ about: "retry", reviews, how });
    else await commands.retry(ids, how, []);
  }
  const action = (label: string, ids: number[], run: (ids: number[]) => unknown, keys?: string): Action => ({
    label,
    keys,
    run: ids.length > 0 ? () => attempt(async () => run(ids)) : undefined,
  });
  const move = (label: string, to: Parameters<typeof commands.reorder>[1] | undefined, keys?: string) =>
    action(label, to ? queued : [], (ids) => to && commands.reorder(ids, to), keys);
  const ask = (about: Subject) => (ids: number[]) => setQuestion({ about, ids });
  const [up, down] = [step(queue, queued, -1), step(queue, queued, 1)];
  const oldestFirst = stopped.toSorted((a, b) => a - b);

  const actions = {
    cancel: action(single.length > 0 ? "Cancel job" : "Cancel jobs", [...active, ...queued], commands.cancel),
    retry: action("Retry", oldestFirst, retry),
    rebuild: action("Retry without cache", oldestFirst, (ids) => retry(ids, { no_cache: true })),
    compare: action("Compare", job?.can.compare === false ? [] : completed.toSorted((a, b) => a - b), (jobs) =>
      comparing.pick({ jobs, exports: [] }),
    ),
    measureAgain: action("Measure again", job?.can.measure_again ? single : [], ([id]) =>
      comparing.measureAgain(id as number),
    ),
    explain: action("Where the gain came from", job?.can.explain ? single : [], ([id]) =>
      comparing.explain(id as number),
    ),
    repair: action("Repair…", job?.can.repair ? single : [], ask("repair")),
    rerun: action("Edit and rerun", job?.can.rerun === false ? [] : single, ([id]) => onRerun(id as number, false)),
    fix: action(`${job?.fix ?? "Fix the recipe"}…`, job?.fix ? single : [], ([id]) => onRerun(id as number, true)),
    first: move("Run next", queued.some((id, place) => queue[place] !== id) ? "first" : undefined),
    up: move("Move up", up, "Alt+↑"),
    down: move("Move down", down, "Alt+↓"),
    last: move("Run last", down && "last"),
    limit: action("Time limit…", [...active, ...queued, ...stopped], ask("limit")),
    rename: action("Rename…", single, ask("name"), "F2"),
    pin: action("Pin", pinned.length < withRuns.length ? withRuns : [], (ids) => commands.pin(ids, true)),
    unpin: action("Unpin", pinned, (ids) => commands.pin(ids, false)),
    delete: action(
      "Delete…",
      withRuns.filter((id) => !held.has(id)),
      ask("delete"),
      "Del",
    ),
  };
  return { actions, retry, question, dismiss: () => setQuestion(undefined) };
}
