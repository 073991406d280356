import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Button, Input, NumberField } from "react-aria-components";
import { commands, type DiskKind } from "../bindings";
import { asProblem } from "../engine/records";
import { FormSheet } from "../parts/FormSheet";
import { Notice } from "../parts/Notice";
import { Tick } from "../parts/Tick";
import { bytes, counted } from "../parts/units";

const KINDS: Record<DiskKind, [title: string, cost: string]> = {
  environments: ["Environments", "built again when a job needs one"],
  cache: ["Cache", "the results of passes, built again when needed"],
  outputs: ["Outputs", "the models of finished jobs, whose figures stay"],
  logs: ["Logs", "of finished jobs"],
  downloads: ["Downloads", "packages and models, fetched again when needed"],
  cluster: ["Cluster", "what this machine holds as a worker, and files on their way"],
};
const DAY_SECONDS = 86_400;

export function Disk({ shown, onCleaned }: { shown: boolean; onCleaned(): void }) {
  const [cleaning, setCleaning] = useState(false);
  const [removed, setRemoved] = useState<number>();
  const use = useQuery({ queryKey: ["disk"], queryFn: commands.diskUse, enabled: shown, refetchOnWindowFocus: false });
  if (use.error) return <Notice tone="error" problem={asProblem(use.error)} />;
  if (!use.data) return <p className="quiet">Adding up files…</p>;

  return (
    <>
      <ul className="entries">
        {use.data.kinds.map(({ kind, bytes: size, shared_bytes: shared, items, kept_items: kept }) => (
          <li key={kind}>
            <strong>{KINDS[kind][0]}</strong>
            <span className="figure">{bytes(size)}</span>
            <span className="quiet">
              {counted(items, "item")}
              {kept > 0 && `, ${kept} in use or pinned`}
              {shared > 0 && `. ${bytes(shared)} is also linked from elsewhere, such as uv's cache, and stays there`}
            </span>
          </li>
        ))}
      </ul>
      <div className="wrapped">
        <Button onPress={() => setCleaning(true)}>Clean up…</Button>
        <span className="quiet" role="status">
          {removed !== undefined && `Removed ${bytes(removed)}.`}
        </span>
      </div>
      {cleaning && (
        <CleanSheet
          onCleaned={(size) => {
            setRemoved(size);
            onCleaned();
          }}
          onClose={() => setCleaning(false)}
        />
      )}
    </>
  );
}

function CleanSheet({ onCleaned, onClose }: { onCleaned(bytes: number): void; onClose(): void }) {
  const [kinds, setKinds] = useState<DiskKind[]>(["environments", "cache", "downloads", "cluster"]);
  const [rule, setRule] = useState("age");
  const [amount, setAmount] = useState(30);
  const cleaning = {
    kinds,
    older_than_seconds: rule === "age" ? Math.round(amount * DAY_SECONDS) : null,
    keep_bytes: rule === "size" ? Math.round(amount * 1e9) : null,
  };
  const preview = useQuery({
    queryKey: ["cleaning", cleaning],
    queryFn: () => commands.clean({ ...cleaning, dry_run: true }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  async function clean() {
    const { bytes: size, problems } = await commands.clean({ ...cleaning, dry_run: false });
    onCleaned(size);
    if (problems[0]) throw problems[0];
  }

  return (
    <FormSheet title="Clean up" verb="Remove" onSubmit={clean} onClose={onClose}>
      <div className="field">
        {(Object.keys(KINDS) as DiskKind[]).map((kind) => (
          <Tick
            key={kind}
            checked={kinds.includes(kind)}
            onChange={(on) => setKinds(on ? [...kinds, kind] : kinds.filter((it) => it !== kind))}
          >
            <strong>{KINDS[kind][0]}</strong>
            <span className="quiet">{KINDS[kind][1]}</span>
          </Tick>
        ))}
      </div>
      <div className="wrapped">
        <select aria-label="What to remove" value={rule} onChange={({ target }) => setRule(target.value)}>
          <option value="age">Whatever was not used for</option>
          <option value="size">The least recently used, down to</option>
          <option value="all">All of it</option>
        </select>
        {rule !== "all" && (
          <NumberField
            className="amount"
            aria-label="Amount"
            isRequired
            minValue={0}
            maxValue={40_000}
            value={amount}
            onChange={(value) => setAmount(Number.isNaN(value) ? amount : value)}
          >
            <Input /> {rule === "age" ? "days" : "GB"}
          </NumberField>
        )}
      </div>
      <p role="status">
        {preview.isFetching || !preview.data
          ? "Adding up files…"
          : `That removes ${counted(preview.data.removed.length, "item")}, ${bytes(preview.data.bytes)}.`}{" "}
        <span className="quiet">What is in use or pinned always stays.</span>
      </p>
    </FormSheet>
  );
}
