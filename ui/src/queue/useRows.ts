import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import { commands } from "../bindings";
import type { Overview } from "../engine/records";
import { EVERY_JOB, useActiveJobIds } from "../engine/useJobs";
import { type Narrowing, UNNARROWED, VIEWS } from "./JobFilters";
import { rowsOf, runsOfSearches } from "./rows";

/** The rows of the list. A list that is narrowed has every job that matches, each in a row of its own. */
export function useRows(overview: Overview, { search, view }: Narrowing, selected: number[]) {
  const isNarrowed = search !== "" || view !== UNNARROWED.view;
  const listed = useQuery({
    queryKey: ["rows", search, view, overview.list_revision, overview.settings],
    // The groups come second, so that no run is listed before its group knows of it.
    queryFn: async () => ({
      ids: await commands.list({ ...EVERY_JOB, ...VIEWS[view], search }),
      groups: isNarrowed ? [] : await commands.jobGroups(),
    }),
    placeholderData: keepPreviousData,
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 0,
  });
  const [opened, setOpened] = useState<number[]>([]);
  const rows = useMemo(() => {
    const chosen = new Set(selected);
    const { ids = [], groups = [] } = listed.data ?? {};
    return rowsOf(ids, groups, ({ id, runs = [] }) => opened.includes(id) || runs.some((run) => chosen.has(run)));
  }, [listed.data, opened, selected]);
  const setOpen = (id: number, isOpen: boolean) =>
    setOpened((was) => [...was.filter((other) => other !== id), ...(isOpen ? [id] : [])]);
  const atWork = useActiveJobIds(overview);
  const running = atWork.length - runsOfSearches(atWork, listed.data?.groups ?? []);
  return { listed, rows, running, isNarrowed, setOpen };
}
