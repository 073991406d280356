import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Button } from "react-aria-components";
import { commands, type Manager } from "../bindings";
import { asProblem, type Settings } from "../engine/records";
import type { Operation } from "../machine/MachineScreen";
import { FormSheet } from "../parts/FormSheet";
import { Notice } from "../parts/Notice";
import { Table } from "../parts/Table";
import { counted } from "../parts/units";
import { ClusterFields } from "./ClusterFields";

const MANAGERS: Record<Manager, string> = { slurm: "Slurm", lsf: "LSF" };

interface Props {
  shown: boolean;
  settings: Settings;
  onOperation?(operation: Operation): void;
}

/** The Machine screen's part about a cluster. Nothing connects until one is set or started. */
export function Workers({ shown, settings, onOperation }: Props) {
  const [isEditing, setEditing] = useState(false);
  const { cluster } = settings;
  const hosting = useQuery({ queryKey: ["hosting"], queryFn: commands.hosting, enabled: shown }).data;
  const inUse = useQuery({
    queryKey: ["cluster in use"],
    queryFn: commands.clusterInUse,
    enabled: shown,
    refetchInterval: 3000,
  }).data;
  const asked = hosting?.trial_address ? { address: hosting.trial_address } : cluster.address ? cluster : (inUse ?? {});
  const address = asked.address ?? null;
  const workers = useQuery({
    queryKey: ["workers", asked],
    queryFn: () => commands.clusterWorkers(asked),
    enabled: shown && address !== null,
    refetchOnWindowFocus: false,
  });
  const script = useQuery({ queryKey: ["job script", cluster], queryFn: commands.clusterScript, enabled: false });
  const host = (trial: boolean, title: string) => onOperation?.({ title, run: () => commands.host(trial) });
  const failure = workers.error ?? script.error;
  const listed = failure || workers.isFetching ? undefined : workers.data;

  return (
    <>
      <p className="quiet">
        {hosting?.trial_address
          ? `A trial cluster runs at ${address} until this window closes. Ending it interrupts its jobs.`
          : address
            ? `The scheduler is at ${address}.${hosting ? " This machine works for it until this window closes." : ""}`
            : cluster.manager
              ? `${MANAGERS[cluster.manager]} starts workers for each batch that is sent to it.`
              : "A batch can run on other machines, through Dask."}{" "}
        A Dask cluster runs whatever it is sent.
      </p>
      <div className="wrapped">
        <Button onPress={() => setEditing(true)}>Cluster settings…</Button>
        {address && (
          <Button isDisabled={workers.isFetching} onPress={() => workers.refetch()}>
            {workers.isFetching ? "Asking…" : "Ask again"}
          </Button>
        )}
        {cluster.manager && <Button onPress={() => script.refetch()}>Show the job script</Button>}
        {hosting ? (
          <Button onPress={() => onOperation?.({ title: "Stopping", run: commands.stopHosting, brief: true })}>
            {hosting.trial_address ? "Stop the trial cluster" : "Stop working for it"}
          </Button>
        ) : address ? (
          <Button isDisabled={!onOperation} onPress={() => host(false, "Joining the cluster")}>
            Join as a worker
          </Button>
        ) : (
          <Button isDisabled={!onOperation} onPress={() => host(true, "Starting a trial cluster")}>
            Start a trial cluster
          </Button>
        )}
      </div>
      {failure && <Notice tone="error" problem={asProblem(failure)} />}
      {script.data && <pre className="job-script">{script.data}</pre>}
      {listed && (
        <p className="quiet">
          {counted(listed.length, "worker")} at {new Date(workers.dataUpdatedAt).toLocaleTimeString()}
        </p>
      )}
      <Table
        label="Workers"
        heads={["Worker", "Machine", "Busy", "Offers"]}
        rows={(listed ?? []).map((it) => [
          it.name,
          [it.machine?.name ?? it.address, it.machine?.cpu].filter(Boolean).join(", "),
          `${it.busy} of ${it.slots}`,
          it.refusal ? `Refused: it ${it.refusal}` : [...(it.providers ?? []), ...(it.gpus ?? [])].join(", "),
        ])}
      />
      {isEditing && <ClusterSheet settings={settings} onClose={() => setEditing(false)} />}
    </>
  );
}

function ClusterSheet({ settings, onClose }: { settings: Settings; onClose(): void }) {
  const [cluster, setCluster] = useState(settings.cluster);
  const choose = (manager: string) =>
    setCluster({ ...cluster, address: undefined, manager: (manager as Manager) || undefined });
  return (
    <FormSheet
      title="Cluster"
      verb="Save"
      onSubmit={() => commands.saveSettings({ ...settings, cluster })}
      onClose={onClose}
    >
      <div className="setting">
        <label htmlFor="manager">Workers come from</label>
        <select id="manager" value={cluster.manager ?? ""} onChange={({ target }) => choose(target.value)}>
          <option value="">An existing Dask scheduler</option>
          {Object.entries(MANAGERS).map(([manager, name]) => (
            <option key={manager} value={manager}>
              {name}
            </option>
          ))}
        </select>
      </div>
      <ClusterFields cluster={cluster} isManaged={Boolean(cluster.manager)} onChange={setCluster} />
    </FormSheet>
  );
}
