import "./optimize.css";
import { useState } from "react";
import { Button } from "react-aria-components";
import type { Job, Metrics } from "../engine/records";
import { Meter } from "../parts/Meter";
import { Table } from "../parts/Table";
import { bytes, counted, percent } from "../parts/units";
import { SearchChart } from "./SearchChart";

type Findings = NonNullable<Job["findings"]>;

const LARGEST_SHOWN = 9.99;
const FIRST_NODES = 12;

interface Props {
  findings: Findings;
  request: Job["options"]["inquiry"];
  onShow(id: number): void;
}

/** Only the finalists were measured on the same rows, so only their quality stands side by side. */
export function FindingsView({ findings, request, onShow }: Props) {
  const { candidates } = findings;
  const cells = ({ job, name, fate, account, metrics }: Findings["candidates"][number]) => [
    <div key={job} className="candidate">
      <Button className={fate === "chosen" ? "plain good" : "plain"} onPress={() => onShow(job)}>
        {name}
      </Button>
      <small className="quiet">{account}</small>
    </div>,
    speedup(metrics),
    <span key="size" className="figure">
      {metrics.size_bytes ? bytes(metrics.size_bytes) : "–"}
    </span>,
  ];
  const finalists = candidates.filter((it) => it.is_finalist);
  return (
    <>
      {request?.kind === "optimize" && (
        <SearchChart
          candidates={candidates}
          budget={request.max_quality_drop ?? 0}
          isForSize={request.goal === "size"}
        />
      )}
      <Table
        label="Candidates"
        heads={["Candidate", "Speed-up", "Size", `Quality lost, in${unitOf(finalists[0]).replace("%", " percent")}`]}
        rows={finalists.map((it) => [...cells(it), drop(it.metrics, it.rows)])}
      />
      <Table
        label="Ruled out"
        heads={["Ruled out", "Speed-up", "Size"]}
        rows={candidates.filter((it) => !it.is_finalist).map(cells)}
      />
      {findings.not_tried?.length ? <p className="quiet">Not tried: {findings.not_tried.join("; ")}.</p> : null}
      {findings.repair && (request?.kind !== "optimize" || candidates[0]?.name.endsWith(", repaired")) && (
        <RepairView repair={findings.repair} />
      )}
    </>
  );
}

/** Of its main score, as it follows a number. */
export function unitOf(candidate?: Findings["candidates"][number]): string {
  return Object.values(candidate?.scores ?? {}).find(({ drop }) => drop != null)?.unit === "percent" ? "%" : " points";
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
      <Table label="Nodes" heads={["Node", "Operator", "Error", "After the repair"]} rows={ranked} />
      {shown < nodes.length && (
        <div>
          <Button onPress={() => setShown(nodes.length)}>Show all {nodes.length}</Button>
        </div>
      )}
      <Table
        label="Trials"
        heads={["Left unquantised", "Speed-up", "Quality lost", "Within the budget"]}
        rows={tried}
      />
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
        {lost < 0 && ((high ?? 0) < 0 ? "A gain. " : "No loss seen. ")}
        {/* Rows that all agree give an interval of no width, which would read as certainty. */}
        {low !== high && `${low?.toFixed(2)} to ${high?.toFixed(2)}, `}
        {counted(rows, "row")}
      </small>
    </div>
  );
}
