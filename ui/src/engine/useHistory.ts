import { useEffect, useState } from "react";
import { commands, events } from "../bindings";
import { merge } from "./merge";
import { asProblem, type Changes, type Problem } from "./records";

/** Every job, the queue and the settings, kept current by the engine's events. */
export function useHistory(): { history?: Changes; problem?: Problem } {
  const [state, setState] = useState<{ history?: Changes; problem?: Problem }>({});

  useEffect(() => {
    let history: Changes | undefined;
    // One step at a time, so that a batch which arrives during a load is applied after it.
    let steps = Promise.resolve();
    const step = (next: () => Promise<Changes>) => {
      steps = steps.then(next).then(
        (latest) => {
          history = latest;
          setState({ history });
        },
        (thrown) => setState({ problem: asProblem(thrown) }),
      );
    };
    const listening = events.changed.listen(({ payload }) =>
      step(async () => {
        // Every verdict follows the settings.
        const stale = JSON.stringify(payload.settings) !== JSON.stringify(history?.settings);
        return history && !stale ? merge(history, payload) : commands.history();
      }),
    );
    step(() => listening.then(commands.history));
    return () => void listening.then((stop) => stop());
  }, []);

  return state;
}
