// Named by what the commands return, since the generated bindings have a type for each direction.
import type { commands } from "../bindings";

type Result<Name extends keyof typeof commands> = Awaited<ReturnType<(typeof commands)[Name]>>;

export type Draft = Result<"startDraft">;
export type Edit = Parameters<typeof commands.editDraft>[1][number];
export type Inspection = Result<"inspectDraft">;
export type Finding = Inspection["report"]["problems"][number];
export type Outline = NonNullable<Inspection["outline"]>;
export type Step = Outline["passes"][number];
export type Choices = Result<"recipeChoices">;
export type Catalogue = Choices["catalogue"];
export type PassKind = Catalogue["passes"][number];
export type Parameter = PassKind["parameters"][number];
export type Offer = Result<"survey">["recipes"][number];
export type CatalogueEntry = Result<"searchCatalogue">[number];
export type LibraryEntry = Result<"library">[number];

export function isError({ severity }: Finding): boolean {
  return severity === "error";
}

/** The problems at a pointer, or below it. */
export function within(problems: Finding[], at: string[]): Finding[] {
  return problems.filter(({ pointer }) => at.every((step, place) => pointer[place] === step));
}

export function shortProvider(name: string | null): string {
  return name?.replace(/ExecutionProvider$/, "") ?? "";
}

export function awaitingACheck(entries: CatalogueEntry[]): string[] {
  return entries.filter((it) => it.runs === "perhaps" && it.is_unchecked).map(({ name }) => name);
}
