import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { fixedValues } from "../form/values";
import type { Choices, Outline, Parameter } from "../records";
import { type Position, positionAfter } from "./position";

export interface Vocabulary {
  choices: Choices;
  outline?: Outline;
}

interface Word {
  json: string;
  help?: string;
}

const named = (name: string, help?: string): Word => ({ json: JSON.stringify(name), help });

export function complete(context: CompletionContext, vocabulary: Vocabulary): CompletionResult | null {
  const word = context.matchBefore(/"?[\w.-]*/);
  if (!word || (word.text === "" && !context.explicit)) return null;
  const line = context.state.doc.lineAt(word.from);
  const quotesBefore = line.text.slice(0, word.from - line.from).match(/(?<!\\)"/g)?.length ?? 0;
  if (quotesBefore % 2 === 1) return null;

  const position = positionAfter(context.state.sliceDoc(0, word.from));
  const isQuoted = word.text.startsWith('"');
  const option = ({ json, help }: Word): Completion => ({
    label: json.replace(/^"|"$/g, ""),
    info: help || undefined,
    apply(view, _, __, to) {
      // The rest of the word and its closing mark, which the editor may have added, are replaced too.
      const rest = view.state.sliceDoc(to, view.state.doc.lineAt(to).to);
      const tail = (isQuoted ? /^[\w.-]*"?/ : /^[\w.-]*/).exec(rest)?.[0] ?? "";
      const insert = position.key === undefined && !/^\s*:/.test(rest.slice(tail.length)) ? `${json}: ` : json;
      const changes = { from: word.from, to: to + tail.length, insert };
      view.dispatch({ changes, selection: { anchor: word.from + insert.length }, userEvent: "input.complete" });
    },
  });
  const words = wordsAt(position, vocabulary).filter(
    ({ json }) => position.key || !(JSON.parse(json) in position.siblings),
  );
  return { from: word.from + (isQuoted ? 1 : 0), options: words.map(option), validFor: /^[\w.-]*$/ };
}

function wordsAt({ path, key, siblings }: Position, { choices, outline }: Vocabulary): Word[] {
  const { catalogue, providers } = choices;
  const [heading, name, ...deeper] = path.filter((step) => step !== "config");
  const among = (parameters: Parameter[], more: string[]) => {
    if (key === undefined)
      return [...more.map((it) => named(it)), ...parameters.map((it) => named(it.name ?? "", it.help))];
    const parameter = parameters.find((it) => it.name === key);
    const values = fixedValues(parameter, outline?.data ?? []) ?? parameter?.usual?.map((it) => JSON.stringify(it));
    return (values ?? []).map((json) => ({ json }));
  };
  const list = (names: string[]) => names.map((it) => named(it));

  if (key === "execution_providers") return providers.map((it) => named(it.name, it.title));
  if (key === "surgeon") return list(catalogue.surgeons);
  if (key?.endsWith("data_config")) return list(outline?.data ?? []);
  if (path.at(-1) === "accelerators")
    return list(key ? ["cpu", "gpu", "npu"] : ["device", "execution_providers", "memory"]);
  if (heading === undefined) return among(catalogue.engine, catalogue.recipe_keys);
  if (heading === "engine" && !name) return among(catalogue.engine, []);
  if (heading === "data_configs" && !name && key === "type") return list(catalogue.data_containers);
  if (heading === "input_model" && !name) {
    if (key === "type") return list(catalogue.models.map((it) => it.name));
    const model = catalogue.models.find((it) => it.name.toLowerCase() === siblings.type?.toLowerCase());
    return among([], ["type", ...(model?.keys ?? ["model_path"])]);
  }
  if (heading !== "passes" || !name || deeper.length > 0) return [];
  if (key === "type") return catalogue.passes.map((it) => named(it.name, it.help));
  const type = siblings.type ?? outline?.passes.find((step) => step.name === name)?.kind;
  return among(catalogue.passes.find((it) => it.name.toLowerCase() === type?.toLowerCase())?.parameters ?? [], [
    "type",
  ]);
}
