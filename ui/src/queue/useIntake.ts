import { useState } from "react";
import { commands, type Optimization_Deserialize as Optimization } from "../bindings";
import type { DataChoice, Problem, Review, Setup } from "../engine/records";
import type { Draft, Offer } from "../recipe/records";
import { AUTOMATIC } from "./SetupPicker";

/** What applies to the recipes that are added next. */
export interface NewJobOptions {
  data: DataChoice | null;
  task: string | null;
  /** The file of the user's own. */
  metric: string | null;
  measure: boolean;
  reuse: boolean;
  setup: Setup;
  /** 0 is no limit, and null the one in the settings. */
  time_limit_seconds: number | null;
}

export interface Answer {
  recipes: Review[];
  trusted: string[];
}

interface Destinations {
  /** Whether files that are handed over are to be edited, not queued. */
  isEditing: boolean;
  onQueued(ids: number[]): void;
  onDraft(draft: Draft): void;
  onImported(): void;
  onExports(files: string[]): void;
  onBatchFile(path: string): Promise<void>;
}

/** Recipes that wait for an answer: files, or else one draft. */
interface Held {
  reviews: Review[];
  draft?: Draft;
  /** An example brings its own. */
  options?: NewJobOptions;
}

export type Intake = ReturnType<typeof useIntake>;

const ONE_DATA_FILE: Problem = {
  code: "several-data-files",
  message: "More than one data file was dropped, and a job is measured on one.",
  hint: "Drop the recipes with one of them.",
};

/** The one way from files and drafts to jobs: at once where nothing needs asking, else by way of `held`. */
export function useIntake({ isEditing, onQueued, onDraft, onImported, onExports, onBatchFile }: Destinations) {
  const [options, setOptions] = useState<NewJobOptions>({
    data: null,
    task: null,
    metric: null,
    measure: true,
    reuse: true,
    setup: AUTOMATIC,
    time_limit_seconds: null,
  });
  /** The user's own, while those of a job that is being edited stand in their place. */
  const [setAside, setSetAside] = useState<NewJobOptions>();
  const [held, setHeld] = useState<Held>({ reviews: [] });
  const [offers, setOffers] = useState<Offer[]>();

  /** The model in the Optimize sheet, while that is open. */
  const [optimizing, setOptimizing] = useState<string>();

  function dismiss() {
    setHeld({ reviews: [] });
    setOffers(undefined);
  }

  async function submit({ recipes, trusted }: Answer, chosen: NewJobOptions, draft?: Draft) {
    const request = { ...chosen, build_only: recipes.some((recipe) => recipe.absent_provider), trusted };
    const paths = recipes.map(({ path }) => path);
    onQueued(await commands.submit({ ...request, paths, draft: draft ?? null }));
    if (setAside) setOptions(setAside);
    setSetAside(undefined);
  }

  /** The files, or else the draft. */
  async function admit(paths: string[], chosen: NewJobOptions, draft?: Draft) {
    const { reviews, dataIsUnclear } = await review(paths, chosen, draft);
    const isNew = ({ path }: Review) => reviews.every((review) => review.path !== path);
    const earlier = draft || held.draft || held.options ? [] : held.reviews.filter(isNew);
    if (dataIsUnclear || earlier.length > 0 || reviews.some(needsAnswer)) {
      setHeld({ reviews: [...earlier, ...reviews], draft });
    } else {
      await submit({ recipes: reviews, trusted: [] }, chosen, draft);
      dismiss();
    }
    setOffers(undefined);
  }

  async function start(given: string) {
    onDraft(await commands.startDraft(given));
    setOptimizing(undefined);
  }

  /** The editor gets the file's own text, so that it shows what an upgrade changes. */
  async function open(path: string) {
    const draft = held.draft ?? (await commands.startDraft(path));
    const { outline } = await commands.inspectDraft(draft);
    const [entry] = outline && !held.draft ? await commands.importRecipes([path]) : [];
    dismiss();
    onDraft({ ...draft, id: entry?.id ?? draft.id });
  }

  async function take(paths: string[]) {
    if (paths.length === 0) return;
    const { recipes, models, data, exports, batch_files, from_folders } = await commands.survey(paths);
    if (batch_files[0]) await onBatchFile(batch_files[0]);
    if (exports.length > 0) onExports(exports);
    if (data.length > 1) throw ONE_DATA_FILE;
    const chosen = data[0] ? { ...options, data: dataAt(data[0]) } : options;
    setOptions(chosen);
    const [first] = recipes;
    if (!first && models[0]) return isEditing ? start(models[0]) : setOptimizing(models[0]);
    if (!first) return;
    if (from_folders || (isEditing && recipes.length > 1)) return setOffers(recipes);
    if (isEditing) return open(first.report.path);
    await commands.importRecipes(recipes.filter((it) => it.is_readable).map(({ report }) => report.path));
    await admit(
      recipes.map(({ report }) => report.path),
      chosen,
    );
  }

  return {
    options,
    setOptions,
    offers,
    held: held.reviews,
    take,
    start,
    open,
    dismiss,
    optimizing,
    setOptimizing,
    optimize: async (asked: Optimization, trusted: string[]) => onQueued([await commands.optimize(asked, trusted)]),
    choose: async () => take(await commands.chooseFiles("recipes")),
    chooseFolder: async () => take(await commands.chooseFiles("folder")),
    takeDraft: async (draft: Draft) => admit([], options, draft),
    async keep(paths: string[]) {
      await commands.importRecipes(paths);
      dismiss();
      onImported();
    },
    async queue(paths: string[]) {
      await commands.importRecipes(paths);
      await admit(paths, options);
    },
    async answer(given: Answer) {
      await submit(given, held.options ?? options, held.draft);
      dismiss();
    },
    async rerun(id: number, withFix: boolean) {
      const {
        draft,
        data,
        task,
        metric,
        measure,
        setup,
        time_limit_seconds: limit,
      } = await commands.rerunOf(id, withFix);
      setSetAside(setAside ?? options);
      setOptions({ ...options, data, task, metric, measure, setup, time_limit_seconds: limit ?? 0 });
      onDraft(draft);
    },
    async runExample(name: string) {
      const files = await commands.unpackExample(name);
      const own = {
        ...options,
        setup: AUTOMATIC,
        task: null,
        metric: null,
        data: files.data ? dataAt(files.data) : null,
      };
      const { reviews } = await review([files.recipe], own);
      if (reviews.some(needsAnswer)) setHeld({ reviews, options: own });
      else await submit({ recipes: reviews, trusted: [] }, own);
    },
  };
}

async function review(paths: string[], { data, task, setup }: NewJobOptions, draft?: Draft) {
  const reading = data && (await commands.readData(data));
  const scoring = { data: reading?.summary?.kind ?? null, task };
  const reviews: Review[] = draft
    ? [await commands.reviewDraft(draft, setup, scoring)]
    : await commands.review(paths, setup, scoring);
  return { reviews, dataIsUnclear: Boolean(reading?.error) };
}

export function needsAnswer({ error, code, absent_provider, low_disk, plan }: Review): boolean {
  return Boolean(error || code || absent_provider || low_disk || (plan && !plan.ready));
}

export function dataAt(path: string): DataChoice {
  return { path, text_columns: [], label_column: null };
}
