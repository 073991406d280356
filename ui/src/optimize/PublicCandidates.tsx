import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Button } from "react-aria-components";
import { commands } from "../bindings";
import type { Code } from "../engine/records";
import { Sheet } from "../parts/Sheet";
import { Tick } from "../parts/Tick";
import { useAttempt } from "../parts/trouble";
import { counted, fileName } from "../parts/units";
import { CodeView } from "../queue/CodeView";
import { awaitingACheck } from "../recipe/records";

/** A recipe of the catalogue, with the digest of the code that the user has agreed to run for it. */
export interface Chosen {
  name: string;
  trusted?: string;
}

interface Props {
  model: string;
  chosen: Chosen[];
  onChange(chosen: Chosen[]): void;
}

/** The catalogue's recipes for a model, of which those that run here can join its search. */
export function PublicCandidates({ model, chosen, onChange }: Props) {
  const attempt = useAttempt();
  const [asking, setAsking] = useState<{ name: string; code: Code }>();
  const { data: listed = [] } = useQuery({
    queryKey: ["public", model],
    queryFn: () => commands.catalogueFor(model),
    gcTime: 0,
  });
  const open = awaitingACheck(listed);
  const checked = useQuery({
    queryKey: ["public", model, open],
    queryFn: () => commands.checkCatalogue(open),
    enabled: open.length > 0,
  });
  const all = listed.map((entry) => checked.data?.find(({ name }) => name === entry.name) ?? entry);
  const usable = all.filter(({ runs, steps }) => ["yes", "perhaps"].includes(runs) && steps.length === 0);
  if (all.length === 0) return null;

  async function choose(name: string) {
    const { error, code } = await commands.reviewCandidate(name);
    if (error) throw error;
    if (code) setAsking({ name, code });
    else onChange([...chosen, { name }]);
  }

  return (
    <fieldset className="field">
      <legend>
        Microsoft publishes {counted(all.length, "recipe")} for this model.{" "}
        {checked.isFetching ? "Checking which run here…" : usable.length === 0 && "None can be tried on this machine."}
      </legend>
      {usable.map(({ name, runs, reason }) => (
        <Tick
          key={name}
          checked={chosen.some((it) => it.name === name)}
          onChange={(isWanted) =>
            isWanted ? attempt(() => choose(name)) : onChange(chosen.filter((it) => it.name !== name))
          }
        >
          Also try {fileName(name)} {runs === "perhaps" && <span className="quiet">({reason})</span>}
        </Tick>
      ))}
      {asking && (
        <Sheet title={`${fileName(asking.name)} runs code`} onClose={() => setAsking(undefined)}>
          <div className="stack">
            <CodeView code={asking.code} />
            <div className="buttons">
              <Button onPress={() => setAsking(undefined)}>Cancel</Button>
              <Button
                className="primary"
                onPress={() => {
                  onChange([...chosen, { name: asking.name, trusted: asking.code.digest }]);
                  setAsking(undefined);
                }}
              >
                Trust and try it
              </Button>
            </div>
          </div>
        </Sheet>
      )}
    </fieldset>
  );
}
