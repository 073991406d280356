import "./optimize.css";
import { useState } from "react";
import { Button } from "react-aria-components";
import type { Fate, Standing } from "../bindings";
import type { Job, Metrics } from "../engine/records";
import { Meter } from "../parts/Meter";
import { Table } from "../parts/Table";
import { bytes, counted, percent } from "../parts/units";

type Findings = NonNullable<Job["findings"]>;

const FATES: Partial<Record<Fate, string>> = { chosen: "The choice. ", front: "On the Pareto front. " };
const STANDINGS: Record<Standing, string> = { met: "Met", missed: "Missed", cannot_tell: "Cannot tell" };
const LARGEST_SHOWN = 9.99;
const FIRST_NODES = 12;

export function FindingsView({ findings, onShow }: { findings: Findings; onShow(id: number): void }) {
  const candidates = findings.candidates.map(({ job, name, fate, reason, metrics, rows, standing }) => [
    <div key={job} className="candidate">
      <Button className={fate === "chosen" ? "plain good" : "plain"} onPress={() => onShow(job)}>
        {name}
      </Button>
      <small className="quiet">{(FATES[fate] ?? "") + reason}</small>
    </div>,
    speedup(metrics),
    metrics.size_bytes ? (
      <span key="size" className="figure">
        {bytes(metrics.size_bytes)}
      </span>
    ) : (
      "–"
    ),
    drop(metrics, rows),
    standing ? STANDINGS[standing] : "–",
  ]);
  return (
    <>
      <Table label="Candidates" heads={["Candidate", "Speed-up", "Size", "Quality drop", "Budget"]} rows={candidates} />
      {findings.not_tried?.length ? <p className="quiet">Not tried: {findings.not_tried.join("; ")}.</p> : null}
      {findings.repair && <RepairView repair={findings.repair} />}
    </>
  );
}

function RepairView({ repair: { of, pass, nodes, trials } }: { repair: NonNullable<Findings["repair"]> }) {
  const [shown, setShown] = useState(FIRST_NODES);
  const worst = Math.min(nodes[0]?.error || 1, 1);
  const ranked = nodes.slice(0, shown).map(({ name, operator, error, excluded }) => [
    <code key={name} className="node">
      {name}
    </code>,
    operator,
    <div key="error" className="figure">
      {(error ?? 0) > LARGEST_SHOWN ? "over 999%" : percent(error ?? 0)}
      <Meter done={Math.min((error ?? 0) / worst, 1)} label={`The error of ${name}`} />
    </div>,
    excluded ? "Float" : "Quantised",
  ]);
  const tried = trials.map(({ excluded, rows, metrics, within_budget: isEnough }) => [
    counted(excluded, "node"),
    speedup(metrics),
    drop(metrics, rows),
    isEnough ? "Yes" : "No",
  ]);
  return (
    <>
      <h3>
        The nodes that <code>{pass}</code> changed in job {of}, by their error
      </h3>
      <Table label="Nodes" heads={["Node", "Operator", "Error", "Now"]} rows={ranked} />
      {shown < nodes.length && (
        <div>
          <Button onPress={() => setShown(nodes.length)}>Show all {nodes.length}</Button>
        </div>
      )}
      <Table label="Trials" heads={["Tried without", "Speed-up", "Quality drop", "Enough"]} rows={tried} />
    </>
  );
}

function speedup({ speedup: found }: Metrics): string {
  return found == null ? "–" : `${found.toFixed(2)}×`;
}

function drop({ quality_drop: lost, quality_drop_low: low, quality_drop_high: high }: Metrics, rows: number) {
  if (lost == null) return "–";
  return (
    <div className="candidate figure">
      {lost.toFixed(2)}
      <small className="quiet">
        {low?.toFixed(2)} to {high?.toFixed(2)}, {counted(rows, "row")}
      </small>
    </div>
  );
}
