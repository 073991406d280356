import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { Button } from "react-aria-components";
import { asProblem } from "../../engine/records";
import { Notice } from "../../parts/Notice";
import { Sheet } from "../../parts/Sheet";
import { Tick } from "../../parts/Tick";
import { counted } from "../../parts/units";
import { Mark } from "../Problems";
import { Rows } from "../Rows";
import { isError, type Offer, shortProvider } from "../records";

interface Props {
  offers: Offer[];
  onKeep(paths: string[]): Promise<void>;
  onQueue(paths: string[]): Promise<void>;
  onOpen(path: string): Promise<void>;
  onClose(): void;
}

const pathOf = ({ report }: Offer) => report.path;
const hasErrors = ({ report }: Offer) => report.problems.some(isError);
const isReady = (offer: Offer) => offer.runs_here && !hasErrors(offer);

/** The recipes that were found, to tick. Buttons act only on ticked rows that the filter shows. */
export function ImportSheet({ offers, onKeep, onQueue, onOpen, onClose }: Props) {
  const [search, setSearch] = useState("");
  const [onlyReady, setOnlyReady] = useState(false);
  const [ticked, setTicked] = useState(() => new Set(offers.filter(isReady).map(pathOf)));
  const send = useMutation({ mutationFn: (action: () => Promise<void>) => action(), networkMode: "always" });
  const [start] = useState(() => sharedFolder(offers.map(pathOf)).length);

  const words = search.toLowerCase().split(/\s+/);
  const shown = offers.filter((offer) => {
    const { path, model, provider, passes } = offer.report;
    const text = [path.slice(start), model, provider, ...passes].join(" ").toLowerCase();
    return words.every((word) => text.includes(word)) && (!onlyReady || isReady(offer));
  });
  const readable = shown.filter((offer) => offer.is_readable);
  const chosen = readable.filter((offer) => ticked.has(pathOf(offer)));
  const sound = chosen.filter((offer) => !hasErrors(offer));
  const tick = (some: Offer[], on: boolean) => {
    const next = new Set(ticked);
    for (const offer of some) next[on ? "add" : "delete"](pathOf(offer));
    setTicked(next);
  };

  const row = (offer: Offer) => {
    const { path, kind, passes, problems, provider } = offer.report;
    const error = problems.find(isError);
    const work = kind === "evaluation" ? "Evaluation only" : passes.join(" → ");
    return (
      <>
        <label className="row-choice">
          <input
            type="checkbox"
            disabled={!offer.is_readable}
            checked={ticked.has(path)}
            onChange={(event) => tick([offer], event.target.checked)}
          />
          <span className="row-text" title={path}>
            <strong className="one-line">{path.slice(start)}</strong>
            <span className="quiet one-line" title={error?.message ?? work}>
              {error?.message.replaceAll("`", "") ?? work}
            </span>
          </span>
        </label>
        <span
          className={`status ${error ? "bad" : offer.runs_here ? "good" : "quiet"}`}
          title={problems.map(({ message }) => message).join("\n")}
        >
          <Mark problems={problems.filter(({ code }) => code !== "runs-code")} />
          {error ? "Needs mending" : offer.runs_here ? "Runs here" : `Needs ${shortProvider(provider)}`}
        </span>
        <Button
          className="plain"
          aria-label={`Open ${path.slice(start)}`}
          onPress={() => send.mutate(() => onOpen(path))}
        >
          Open
        </Button>
      </>
    );
  };

  return (
    <Sheet wide title={`${counted(offers.length, "recipe")} found`} onClose={onClose}>
      <div className="sheet-foot">
        <Tick checked={chosen.length > 0 && chosen.length === readable.length} onChange={(on) => tick(readable, on)}>
          All
        </Tick>
        <input
          type="search"
          aria-label="Filter the recipes"
          placeholder="Filter by file, model, provider or pass"
          value={search}
          onChange={(event) => setSearch(event.target.value)}
        />
        <Tick checked={onlyReady} onChange={setOnlyReady}>
          Only those that run here ({offers.filter(isReady).length})
        </Tick>
      </div>
      <Rows items={shown} keyOf={pathOf} row={row} empty="No recipe matches." />
      {send.error && <Notice tone="error" problem={asProblem(send.error)} />}
      <div className="buttons">
        <Button onPress={onClose}>Cancel</Button>
        <Button
          isDisabled={sound.length === 0 || send.isPending}
          onPress={() => send.mutate(() => onQueue(sound.map(pathOf)))}
        >
          Import and queue {sound.length}
        </Button>
        <Button
          className="primary"
          isDisabled={chosen.length === 0 || send.isPending}
          onPress={() => send.mutate(() => onKeep(chosen.map(pathOf)))}
        >
          Import {chosen.length} to the library
        </Button>
      </div>
    </Sheet>
  );
}

function sharedFolder([first = "", ...others]: string[]): string {
  const folders = [...first.matchAll(/[\\/]/g)].map(({ index }) => first.slice(0, index + 1));
  return folders.findLast((folder) => others.every((other) => other.startsWith(folder))) ?? "";
}
