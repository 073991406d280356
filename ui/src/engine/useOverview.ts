import { useQueryClient } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { commands, events } from "../bindings";
import { asProblem, type Overview, type Problem } from "./records";

/** The queue and the settings, kept current by the engine's events, which also mark the jobs that are stale. */
export function useOverview(): { overview?: Overview; problem?: Problem } {
  const queries = useQueryClient();
  const [state, setState] = useState<{ overview?: Overview; problem?: Problem }>({});

  useEffect(() => {
    let latest: Overview | undefined;
    const take = (overview: Overview, changed: number[]) => {
      // Every verdict follows the settings.
      const all = JSON.stringify(overview.settings) !== JSON.stringify((latest ?? overview).settings);
      const stale = new Set<unknown>(changed);
      const predicate = ({ queryKey }: { queryKey: readonly unknown[] }) =>
        queryKey[0] === "job" && (all || stale.has(queryKey[1]));
      // A first read that is still under way may be from before the change, and would not be repeated.
      void queries.cancelQueries({ predicate }).then(() => queries.invalidateQueries({ predicate }));
      if (overview.revision < (latest?.revision ?? 0)) return;
      latest = overview;
      setState({ overview });
    };
    const listening = events.changed.listen(({ payload }) => take(payload.overview, payload.jobs));
    listening.then(commands.overview).then(
      (overview) => take(overview, []),
      (thrown) => setState({ problem: asProblem(thrown) }),
    );
    return () => void listening.then((stop) => stop());
  }, [queries]);

  return state;
}
