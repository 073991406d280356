import type { Parameter } from "../records";

/** The values to choose from, as JSON, where the parameter takes no others. */
export function fixedValues(parameter: Parameter | undefined, data: string[]): string[] | undefined {
  const [shape, ...others] = parameter?.accepts ?? [];
  if (shape?.kind === "data") return data.map((name) => JSON.stringify(name));
  if (others.length > 0) return undefined;
  if (shape?.kind === "boolean") return ["true", "false"];
  return shape?.kind === "choice" ? shape.choices.map((choice) => JSON.stringify(choice)) : undefined;
}

/** Text is shown bare, unless it would then read as something else. */
export function toTyped(json: string | undefined, parameter?: Parameter): string {
  const value: unknown = json === undefined ? "" : JSON.parse(json);
  if (typeof value !== "string") return json as string;
  return json === undefined || toJson(value, parameter) === json ? value : json;
}

/** Nothing for an empty field. What fits no type stays text, and the checks say what is wrong with it. */
export function toJson(typed: string, parameter?: Parameter): string | undefined {
  if (typed.trim() === "") return undefined;
  const shapes = parameter?.accepts ?? [];
  const isStructure = /^\s*["[{]/.test(typed) && parses(typed);
  if (isStructure) return typed;
  if (shapes.length > 0 && shapes.every(({ kind }) => kind === "string")) return JSON.stringify(typed);
  const [only] = shapes;
  if (shapes.length === 1 && only?.kind === "list" && !/^\s*[[{]/.test(typed) && typed.trim() !== "null") {
    const items = typed.split(",").map((item) => item.trim());
    const isText = (item: string) => only.items[0]?.kind === "string" || !parses(item);
    return `[${items.filter(Boolean).map((item) => (isText(item) ? JSON.stringify(item) : item))}]`;
  }
  return parses(typed) ? typed : JSON.stringify(typed);
}

function parses(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
