// The page holds the ids of a list, and only the jobs that are on the screen, so a long history costs it nothing.
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { commands } from "../bindings";
import type { JobFilter, Overview } from "./records";

export const EVERY_JOB: JobFilter = { search: "", statuses: [], pinned: false, degraded: false };

export function useJob(id: number | undefined) {
  return useQuery({
    queryKey: ["job", id],
    queryFn: () => commands.job(id as number),
    enabled: id !== undefined,
    staleTime: Number.POSITIVE_INFINITY,
    // Its estimate of the time that is left changes even while the job does not.
    refetchInterval: ({ state }) => (state.data?.progress ? 2000 : false),
    gcTime: 10_000,
  });
}

/** What is at work, then what is next, then the past from its latest end. */
export function useJobIds(overview: Overview, filter: Partial<JobFilter>) {
  return useQuery({
    queryKey: ["list", filter, overview.list_revision, overview.settings],
    queryFn: () => commands.list({ ...EVERY_JOB, ...filter }),
    placeholderData: keepPreviousData,
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 0,
  });
}

export function useActiveJobIds(overview: Overview): number[] {
  return useJobIds(overview, { statuses: ["setting_up", "running", "measuring"] }).data ?? [];
}
