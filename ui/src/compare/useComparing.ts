import { useEffect, useRef, useState } from "react";
import { commands } from "../bindings";
import { useJob } from "../engine/useJobs";
import type { Axes, MeasureRequest, Picks, Question, Timing } from "./records";

export type Comparing = ReturnType<typeof useComparing>;

export const USUAL_TIMING: Timing = {
  batch_size: null,
  shapes: {},
  threads: null,
  seconds: null,
  memory_bytes: null,
  profile: false,
};

export const OPEN_QUESTION: Question = {
  baseline: null,
  goal: "speed",
  budgets: {
    max_quality_drop: null,
    max_size_bytes: null,
    max_latency_ms: null,
    max_memory_bytes: null,
    max_vram_bytes: null,
    min_speedup: null,
  },
};

/** What is being compared, and how. It lasts while the user looks at other screens. */
export function useComparing(onShow: () => void) {
  const [picks, setPicks] = useState<Picks>({ jobs: [], exports: [] });
  const [question, setQuestion] = useState(OPEN_QUESTION);
  /** The goal and budgets that a search has brought, which go when it does. */
  const ofSearch = useRef<Question>(null);
  const [axes, setAxes] = useState<Axes>({ x: null, y: null });
  const [measuringId, setMeasuringId] = useState<number>();
  const { data: measuring } = useJob(measuringId);

  // A measurement that was asked for here takes the place of its jobs when it ends.
  const measured = measuring?.status === "completed" ? measuring.id : undefined;
  useEffect(() => {
    if (measured === undefined) return;
    setPicks((was) => ({ ...was, jobs: [measured] }));
    setQuestion((was) => ({ ...was, baseline: null }));
    setMeasuringId(undefined);
  }, [measured]);

  function pick(changes: Partial<Picks>) {
    setPicks((was) => ({ ...was, ...changes }));
    setQuestion((was) => ({ ...(was === ofSearch.current ? OPEN_QUESTION : was), baseline: null }));
    setMeasuringId(undefined);
    onShow();
    // A job that has gone is reported by the comparison itself.
    commands.usualQuestion({ ...picks, ...changes }).then(
      (own) => {
        ofSearch.current = own;
        if (own) setQuestion(own);
      },
      () => {},
    );
  }
  async function measure(together: Partial<MeasureRequest>) {
    const usual = {
      jobs: picks.jobs,
      files: [],
      by_pass: false,
      baseline: null,
      data: null,
      task: null,
      metric: null,
      provider: null,
      timing: USUAL_TIMING,
    };
    setMeasuringId(await commands.measureTogether({ ...usual, ...together }));
  }

  return {
    picks,
    question,
    setQuestion,
    axes,
    setAxes,
    /** The job that is measuring them again, until it completes. */
    measuring,
    dismissMeasuring: () => setMeasuringId(undefined),
    pick,
    measure,
    addExports: (files: string[]) => pick({ exports: [...new Set([...picks.exports, ...files])] }),
    async measureAgain(id: number) {
      pick({ jobs: [id], exports: [] });
      await measure({ jobs: [id] });
    },
    async explain(id: number) {
      pick({ jobs: [id], exports: [] });
      setQuestion(OPEN_QUESTION);
      await measure({ jobs: [id], by_pass: true, timing: { ...USUAL_TIMING, profile: true } });
    },
  };
}
