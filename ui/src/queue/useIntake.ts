import { useState } from "react";
import { commands } from "../bindings";
import type { DataChoice, Problem, Review } from "../engine/records";

/** What applies to the recipes that are added next. */
export interface NewJobOptions {
  data: DataChoice | null;
  measure: boolean;
  reuse: boolean;
}

export interface Answer {
  recipes: Review[];
  trusted: string[];
}

const ONE_DATA_FILE: Problem = {
  code: "several-data-files",
  message: "More than one data file was dropped, and a job is measured on one.",
  hint: "Drop the recipes with one of them.",
};

/** The way from files to jobs: at once where nothing needs asking, else by way of `held`. */
export function useIntake(onQueued: (ids: number[]) => void) {
  const [options, setOptions] = useState<NewJobOptions>({ data: null, measure: true, reuse: true });
  const [held, setHeld] = useState<Review[]>([]);

  async function submit({ recipes, trusted }: Answer, chosen: NewJobOptions) {
    const build_only = recipes.some((recipe) => recipe.absent_provider);
    onQueued(await commands.submit({ paths: recipes.map(({ path }) => path), ...chosen, build_only, trusted }));
  }

  async function take(paths: string[]) {
    const { recipes, data } = await commands.review(paths);
    if (data.length > 1) throw ONE_DATA_FILE;
    const chosen = data[0] ? { ...options, data: dataAt(data[0]) } : options;
    setOptions(chosen);
    if (recipes.length === 0) return;
    const dataIsUnclear = chosen.data && (await commands.readData(chosen.data)).error;
    if (dataIsUnclear || held.length > 0 || recipes.some((it) => it.error || it.code || it.absent_provider)) {
      setHeld((before) => [...before.filter(({ path }) => !paths.includes(path)), ...recipes]);
    } else {
      await submit({ recipes, trusted: [] }, chosen);
    }
  }

  async function answer(given: Answer) {
    await submit(given, options);
    setHeld([]);
  }

  async function runExample(name: string) {
    const files = await commands.unpackExample(name);
    const { recipes } = await commands.review([files.recipe]);
    await submit({ recipes, trusted: [] }, { ...options, data: files.data ? dataAt(files.data) : null });
  }

  return { options, setOptions, held, take, answer, dismiss: () => setHeld([]), runExample };
}

export function dataAt(path: string): DataChoice {
  return { path, text_columns: [], label_column: null };
}
