import { useState } from "react";
import { commands } from "../bindings";
import { keptDraft, useKeeping } from "../engine/drafts";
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
  /** Whether data that is handed over by itself is for a search. */
  isOptimizing: boolean;
  onSearch(given: { model?: string; data?: DataChoice }): void;
  onQueued(ids: number[]): void;
  onDraft(draft: Draft): void;
  onImported(): void;
  onExports(files: string[]): void;
  onBatchFile(path: string): Promise<void>;
}

/** Recipes that wait for an answer. If there is a draft, the first review is of that. */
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
export function useIntake(destinations: Destinations) {
  const { isEditing, isOptimizing, onSearch, onQueued, onDraft, onImported, onExports, onBatchFile } = destinations;
  const [options, setOptions] = useState<NewJobOptions>({
    data: null,
    task: null,
    metric: null,
    measure: true,
    reuse: true,
    setup: AUTOMATIC,
    time_limit_seconds: null,
    ...keptDraft<Partial<NewJobOptions>>("data"),
  });
  const { data, task, metric } = options;
  useKeeping("data", data || task || metric ? { data, task, metric } : undefined);
  /** They belong to the jobs that they were given to. */
  const forgetData = () => setOptions((was) => ({ ...was, data: null, task: null, metric: null }));
  /** The files that were dropped with a recipe that is being mended, which are queued with it. */
  const [beside, setBeside] = useState(() => keptDraft<string[]>("beside") ?? []);
  /** The library's entry for that recipe. */
  const [mending, setMending] = useState(() => keptDraft<number>("mending"));
  useKeeping("mending", mending);
  useKeeping("beside", beside.length > 0 ? beside : undefined);
  /** The user's own, while those of a job that is being edited stand in their place. */
  const [setAside, setSetAside] = useState<NewJobOptions>();
  const [held, setHeld] = useState<Held>({ reviews: [] });
  const [offers, setOffers] = useState<Offer[]>();

  function dismiss() {
    setHeld({ reviews: [] });
    setOffers(undefined);
  }

  async function submit({ recipes, trusted }: Answer, chosen: NewJobOptions, draft?: Draft) {
    const request = { ...chosen, build_only: recipes.some((recipe) => recipe.absent_provider), trusted };
    const paths = recipes.slice(draft ? 1 : 0).map(({ path }) => path);
    const ofDraft = draft ? await commands.submit({ ...request, paths: [], draft }) : [];
    const ofFiles = paths.length > 0 ? await commands.submit({ ...request, paths, draft: null }) : [];
    onQueued([...ofDraft, ...ofFiles]);
    setBeside((was) => was.filter((path) => !paths.includes(path)));
    if (draft) setMending(undefined);
    if (setAside) setOptions(setAside);
    else forgetData();
    setSetAside(undefined);
  }

  async function admit(paths: string[], chosen: NewJobOptions, draft?: Draft) {
    const { reviews, dataIsUnclear } = await review(paths, chosen, draft);
    const isNew = ({ path }: Review) => reviews.every((review) => review.path !== path);
    const earlier = draft || held.draft || held.options ? [] : held.reviews.filter(isNew);
    // The editor has shown those of a draft already.
    const hasWarnings = reviews.slice(draft ? 1 : 0).some(({ warnings }) => warnings.length > 0);
    if (dataIsUnclear || hasWarnings || earlier.length > 0 || reviews.some(needsAnswer)) {
      setHeld({ reviews: [...earlier, ...reviews], draft });
    } else {
      await submit({ recipes: reviews, trusted: [] }, chosen, draft);
      dismiss();
    }
    setOffers(undefined);
  }

  async function start(given: string) {
    onDraft(await commands.startDraft(given));
  }

  /** The editor gets the file's own text, so that it shows what an upgrade changes. */
  async function open(path: string) {
    const own = held.reviews[0]?.path === path ? held.draft : undefined;
    const draft = own ?? (await commands.startDraft(path));
    const { outline } = await commands.inspectDraft(draft);
    const [entry] = outline && !own ? await commands.importRecipes([path]) : [];
    if (held.reviews.length > 0) setMending(entry?.id ?? draft.id ?? undefined);
    if (held.reviews.length > 0) setBeside(held.reviews.map((it) => it.path).filter((other) => other !== path));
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
    const [first] = recipes;
    if (!first && !isEditing && (models[0] || (isOptimizing && data[0] && !batch_files[0]))) {
      forgetData();
      return onSearch({ ...(models[0] && { model: models[0] }), ...(chosen.data && { data: chosen.data }) });
    }
    setOptions(chosen);
    if (!first && models[0]) return start(models[0]);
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
    forgetData,
    mending,
    beside,
    forgetBeside: () => setBeside([]),
    queueBeside: () => admit(beside, options),
    choose: async () => take(await commands.chooseFiles("recipes")),
    chooseFolder: async () => take(await commands.chooseFiles("folder")),
    takeDraft: async (draft: Draft) => admit(beside, options, draft),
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
      const hasDraft = given.recipes[0] === held.reviews[0];
      await submit(given, held.options ?? options, hasDraft ? held.draft : undefined);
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
      if (files.search) return onQueued([await commands.optimize(files.search, [])]);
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
  const ofDraft = draft ? [await commands.reviewDraft(draft, setup, scoring)] : [];
  const reviews: Review[] = [...ofDraft, ...(await commands.review(paths, setup, scoring))];
  return { reviews, dataIsUnclear: Boolean(reading?.error) };
}

export function needsAnswer({ error, code, absent_provider, low_disk, plan }: Review): boolean {
  return Boolean(error || code || absent_provider || low_disk || (plan && !plan.ready));
}

export function dataAt(path: string): DataChoice {
  return { path, text_columns: [], label_column: null };
}
