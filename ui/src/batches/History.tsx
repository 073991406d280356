import { useState } from "react";
import { Button } from "react-aria-components";
import type { Overview } from "../engine/records";
import { BatchView } from "./BatchView";

const AT_A_TIME = 20;

interface Props {
  overview: Overview;
  ids: number[];
  onCompare(jobs: number[]): void;
}

export function History({ overview, ids, onCompare }: Props) {
  const [shown, setShown] = useState(AT_A_TIME);
  const [opened, setOpened] = useState<number | null>();
  const open = opened === undefined ? ids[0] : opened;
  if (ids.length === 0) return <p className="quiet">No batch has been run yet.</p>;
  return (
    <>
      {ids.slice(0, shown).map((id) => (
        <BatchView key={id} {...{ id, overview, onCompare }} isOpen={id === open}>
          <Button className="plain" aria-expanded={id === open} onPress={() => setOpened(id === open ? null : id)}>
            {id === open ? "Hide" : "Show"}
          </Button>
        </BatchView>
      ))}
      {ids.length > shown && <Button onPress={() => setShown(shown + AT_A_TIME)}>Show more</Button>}
    </>
  );
}
