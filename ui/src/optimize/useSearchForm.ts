import { useState } from "react";
import { commands, type Optimization_Deserialize as Optimization, type Search } from "../bindings";
import { keptDraft, useKeeping } from "../engine/drafts";
import type { DataChoice } from "../engine/records";
import type { Chosen } from "./PublicCandidates";

export interface SearchFields {
  model: string;
  data: DataChoice | null;
  task: string | null;
  metric: string | null;
  search: Search;
  recipes: Chosen[];
}

const EMPTY: SearchFields = {
  model: "",
  data: null,
  task: null,
  metric: null,
  search: { goal: "speed", max_quality_drop: 1, max_size_bytes: null, max_latency_ms: null, seconds: null },
  recipes: [],
};

export type SearchForm = ReturnType<typeof useSearchForm>;

/** The form of the Optimize screen. It lasts until its search is started, and is empty again for the next. */
export function useSearchForm(onQueued: (id: number) => void) {
  const [fields, setFields] = useState(() => ({ ...EMPTY, ...keptDraft<SearchFields>("search") }));
  useKeeping("search", fields.model || fields.data ? fields : undefined);
  const { recipes, search, ...rest } = fields;
  const asked: Optimization = {
    ...rest,
    provider: null,
    recipes: recipes.map(({ name }) => name),
    search: { ...search, max_quality_drop: search.max_quality_drop ?? EMPTY.search.max_quality_drop },
  };
  return {
    fields,
    asked,
    /** The recipes were chosen for one model. */
    change: (changes: Partial<SearchFields>) =>
      setFields((was) => ({ ...was, ...("model" in changes && { recipes: [] }), ...changes })),
    async start() {
      const trusted = recipes.flatMap((it) => it.trusted ?? []);
      onQueued(await commands.optimize(asked, trusted));
      setFields(EMPTY);
    },
  };
}
