import { useState } from "react";
import { Button } from "react-aria-components";
import type { Runner } from "../bindings";
import type { Dispatch } from "../engine/records";
import { Sheet } from "../parts/Sheet";
import { Tick } from "../parts/Tick";
import { ClusterFields } from "./ClusterFields";

const RUNNERS: Record<Runner, string> = { local: "This machine", dask: "Dask", slurm: "Slurm", lsf: "LSF" };
export const HERE: Dispatch = { runner: "local", cluster: {}, send_token: false };

export function RunnerChoice({ dispatch, onChange }: { dispatch: Dispatch; onChange(dispatch: Dispatch): void }) {
  const [isOpen, setOpen] = useState(false);
  const { runner, cluster } = dispatch;
  return (
    <>
      <label className="tick">
        <span className="quiet">Run on</span>
        <select
          aria-label="Run on"
          value={runner}
          onChange={({ target }) => onChange({ ...HERE, runner: target.value as Runner })}
        >
          {Object.entries(RUNNERS).map(([key, name]) => (
            <option key={key} value={key}>
              {name}
            </option>
          ))}
        </select>
      </label>
      {runner !== "local" && <Button onPress={() => setOpen(true)}>Cluster…</Button>}
      {isOpen && (
        <Sheet title={`${RUNNERS[runner]}, for these runs`} onClose={() => setOpen(false)}>
          <p className="quiet">A field that you leave empty comes from the batch file, or from the Machine screen.</p>
          <ClusterFields
            cluster={cluster}
            isManaged={runner !== "dask"}
            without={["concurrency"]}
            onChange={(changed) => onChange({ ...dispatch, cluster: changed })}
          />
          <Tick checked={dispatch.send_token} onChange={(on) => onChange({ ...dispatch, send_token: on })}>
            Send my Hugging Face token to the workers
          </Tick>
          <div className="buttons">
            <Button className="primary" onPress={() => setOpen(false)}>
              Done
            </Button>
          </div>
        </Sheet>
      )}
    </>
  );
}
