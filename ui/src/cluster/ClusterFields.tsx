import "./cluster.css";
import { Input, Label, TextField } from "react-aria-components";
import { Amount } from "../compare/Amount";
import type { Cluster } from "../engine/records";

type Word = "address" | "queue" | "account" | "worker" | "listen" | "program" | "tls_ca_file" | "tls_cert" | "tls_key";

interface Props {
  cluster: Cluster;
  /** Slurm or LSF starts the workers. */
  isManaged: boolean;
  /** Those that are set elsewhere. */
  without?: (keyof Cluster)[];
  onChange(cluster: Cluster): void;
}

/** An empty field is left to the layer below. */
export function ClusterFields({ cluster, isManaged, without, onChange }: Props) {
  const word = (key: Word, label: string, placeholder?: string) => (
    <TextField
      className="field"
      value={cluster[key] ?? ""}
      onChange={(text) => onChange({ ...cluster, [key]: text || null })}
    >
      <Label className="quiet">{label}</Label>
      <Input placeholder={placeholder} spellCheck={false} />
    </TextField>
  );
  const amount = (key: Exclude<keyof Cluster, Word | "manager">, label: string, unit?: string, scale?: number) =>
    !without?.includes(key) && (
      <Amount
        label={label}
        unit={unit}
        scale={scale}
        whole={!scale}
        value={cluster[key]}
        onChange={(value) => onChange({ ...cluster, [key]: value })}
      />
    );
  return (
    <>
      <div className="cluster-fields">
        {isManaged ? word("queue", "Queue or partition") : word("address", "Scheduler's address", "tcp://host:8786")}
        {isManaged ? word("account", "Account or project") : word("worker", "Only this worker or machine")}
        {isManaged && word("listen", "Address that the nodes reach us at", "127.0.0.1")}
        {isManaged && word("program", "Path of olive-press on the nodes")}
      </div>
      {isManaged && (
        <div className="wrapped">
          {amount("memory_bytes", "Memory", "GB", 1e9)}
          {amount("cores", "Cores")}
          {amount("gpus", "GPUs")}
          {amount("walltime_seconds", "Wall time", "h", 3600)}
        </div>
      )}
      <div className="wrapped">
        {amount("concurrency", isManaged ? "Workers" : "Runs at once")}
        {amount("time_limit_seconds", "Limit for a run", "min", 60)}
        {amount("wait_seconds", "Wait for a worker", "min", 60)}
      </div>
      <details>
        <summary>TLS</summary>
        <div className="cluster-fields">
          {word("tls_ca_file", "Authority's certificate file")}
          {word("tls_cert", "Own certificate file")}
          {word("tls_key", "Own key file")}
        </div>
      </details>
    </>
  );
}
