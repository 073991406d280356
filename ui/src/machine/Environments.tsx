import { useState } from "react";
import { Button } from "react-aria-components";
import { commands } from "../bindings";
import type { EnvironmentState } from "../engine/records";
import { Sheet } from "../parts/Sheet";
import type { Operation } from "./MachineScreen";

interface Props {
  environments: EnvironmentState[];
  repair(id: string): Operation;
  onOperation?(operation: Operation): void;
}

export function Environments({ environments, repair, onOperation }: Props) {
  const [removing, setRemoving] = useState<string>();
  if (environments.length === 0) return <p className="quiet">None yet. A job builds the one that it needs.</p>;
  const remove = (id: string) => {
    onOperation?.({ title: `Removing ${id}`, run: () => commands.removeEnvironment(id), brief: true });
    setRemoving(undefined);
  };

  return (
    <>
      <ul className="entries">
        {environments.map(({ id, ready, busy, purpose, contents }) => (
          <li key={id}>
            <strong>{id}</strong>
            <span className={ready || busy ? "status" : "status warn"}>
              {ready ? (busy ? "In use" : "Ready") : busy ? "Being built" : "Needs repair"}
            </span>
            <span className="quiet">
              {contents && `Python ${contents.python}, Olive ${contents.packages["olive-ai"]}, `}
              {purpose}
            </span>
            <div className="buttons">
              <Button
                aria-label={`Repair ${id}`}
                isDisabled={busy || !onOperation}
                onPress={() => onOperation?.(repair(id))}
              >
                Repair
              </Button>
              <Button aria-label={`Remove ${id}`} isDisabled={busy || !onOperation} onPress={() => setRemoving(id)}>
                Remove…
              </Button>
            </div>
          </li>
        ))}
      </ul>
      {removing && (
        <Sheet title={`Remove ${removing}?`} onClose={() => setRemoving(undefined)}>
          <p>No result is lost. The next job that needs this environment builds it again.</p>
          <div className="buttons">
            <Button onPress={() => setRemoving(undefined)}>Cancel</Button>
            <Button className="primary" onPress={() => remove(removing)}>
              Remove
            </Button>
          </div>
        </Sheet>
      )}
    </>
  );
}
