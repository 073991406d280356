import "./machine.css";
import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { LoaderCircle, RefreshCw } from "lucide-react";
import { useEffect, useEffectEvent, useState } from "react";
import { Button } from "react-aria-components";
import { commands, events } from "../bindings";
import { Workers } from "../cluster/Workers";
import { asProblem, type Hardware, type Proof, type Settings } from "../engine/records";
import { useEvent } from "../engine/useEvent";
import { Facts } from "../job/Facts";
import { Meter } from "../parts/Meter";
import { Notice } from "../parts/Notice";
import { bytes } from "../parts/units";
import { Disk } from "./Disk";
import { Environments } from "./Environments";
import { HubToken } from "./HubToken";
import { ProofView } from "./ProofView";
import { Providers } from "./Providers";

export interface Operation {
  title: string;
  run(): Promise<unknown>;
  /** It is over too soon to be worth cancelling. */
  brief?: boolean;
}

/** What a failed job sends the user here for. */
export interface Errand {
  section: "environments" | "disk" | "token";
  repair?: string;
}

export function MachineScreen({ shown, settings, errand }: { shown: boolean; settings: Settings; errand?: Errand }) {
  const queries = useQueryClient();
  const diagnosis = useQuery({
    queryKey: ["diagnosis"],
    queryFn: commands.diagnose,
    enabled: shown,
    refetchOnWindowFocus: false,
  });
  const [progress, setProgress] = useState<{ done: number | null; activity: string }>();
  const operation = useMutation({
    mutationFn: ({ run }: Operation) => run(),
    onMutate: () => setProgress(undefined),
    onSettled: () => void queries.invalidateQueries(),
    networkMode: "always",
  });
  useEvent(events.operationProgress, setProgress);
  const [proof, setProof] = useState<Proof>();
  const prove: Operation = {
    title: "Proving the providers",
    run: () => {
      setProof(undefined);
      return commands.prove().then(setProof);
    },
  };
  const found = diagnosis.data;
  const start = operation.isPending ? undefined : operation.mutate;
  const repair = (id: string): Operation => ({ title: `Repairing ${id}`, run: () => commands.repairEnvironment(id) });
  const onErrand = useEffectEvent((id?: string) => id && start?.(repair(id)));
  useEffect(() => void onErrand(errand?.repair), [errand]);
  const isLoaded = Boolean(found);
  useEffect(() => {
    if (errand && isLoaded) document.getElementById(errand.section)?.scrollIntoView();
  }, [errand, isLoaded]);
  const failures = [diagnosis.error, operation.error].filter(Boolean).map(asProblem);

  return (
    <>
      <header className="toolbar">
        <h1 data-focus={1} tabIndex={-1}>
          Machine
        </h1>
        <span className="status busy" role="status">
          {diagnosis.isFetching && <LoaderCircle size={14} aria-hidden />}
          {diagnosis.isFetching && "Testing providers"}
        </span>
        <div className="buttons">
          <Button isDisabled={diagnosis.isFetching} onPress={() => diagnosis.refetch()}>
            <RefreshCw size={13} aria-hidden />
            Test again
          </Button>
        </div>
      </header>
      {operation.isPending && (
        <div className="operation" role="status">
          <span className="status busy">
            <LoaderCircle size={14} aria-hidden />
            {operation.variables.title}
          </span>
          <span className="quiet one-line">{progress?.activity}</span>
          {progress?.done != null && <Meter label={progress.activity} done={progress.done} />}
          <div className="buttons">
            {!operation.variables.brief && <Button onPress={commands.cancelOperation}>Cancel</Button>}
          </div>
        </div>
      )}
      <div className="machine stack">
        {failures.map(
          (problem) => problem.code !== "cancelled" && <Notice key={problem.message} tone="error" problem={problem} />,
        )}
        {found?.problems.map(({ repair: id, ...problem }) => (
          <Notice key={problem.message} tone="warning" problem={problem}>
            {id && (
              <Button isDisabled={!start} onPress={() => start?.(repair(id))}>
                Repair
              </Button>
            )}
          </Notice>
        ))}
        {found && (
          <>
            <h2>Hardware</h2>
            <Facts facts={describe(found.hardware, found.data_folder)} />
            <h2>Providers</h2>
            <Providers providers={found.providers} onOperation={start} />
            <div className="proof-report">
              <span className="quiet">
                Prove runs a small built-in model on each provider, to show that building, loading and timing all work.
                It sets up CUDA and TensorRT where there is an NVIDIA GPU.
              </span>
              <Button isDisabled={!start} onPress={() => start?.(prove)}>
                Prove
              </Button>
            </div>
            {proof && <ProofView proof={proof} />}
            <h2 id="environments">Environments</h2>
            <Environments environments={found.environments} repair={repair} onOperation={start} />
            <h2>Cluster</h2>
            <Workers shown={shown} settings={settings} onOperation={start} />
            <h2 id="disk">Disk</h2>
            <Disk shown={shown} onCleaned={() => void queries.invalidateQueries()} />
            <h2 id="token">Hugging Face</h2>
            <HubToken source={found.hub_token} onOperation={start} />
          </>
        )}
      </div>
    </>
  );
}

function describe({ machine, driver, gpus, ...hardware }: Hardware, dataFolder: string): Record<string, string> {
  const joined = (...parts: (string | number | null | undefined)[]) => parts.filter(Boolean).join(", ");
  const free = (amount: number | null) => (amount === null ? null : `${bytes(amount)} free`);
  const cards = gpus.map(({ index, name, memory_bytes: memory, compute_capability: capability }) => [
    `GPU ${index}`,
    joined(name, memory && bytes(memory), capability && `compute capability ${capability.join(".")}`),
  ]);
  return {
    System: joined(machine.name, machine.os),
    CPU: joined(machine.cpu, machine.cores && `${machine.cores} logical cores`, hardware.cpu_features.join(" ")),
    Memory: joined(machine.memory_bytes && bytes(machine.memory_bytes), free(hardware.available_memory_bytes)),
    "Data folder": joined(dataFolder, free(hardware.free_disk_bytes)),
    "NVIDIA driver": driver ? joined(driver.version, driver.cuda && `up to CUDA ${driver.cuda}`) : "None",
    ...Object.fromEntries(cards),
  };
}
