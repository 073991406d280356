import { Button, Tab, TabList, TabPanel, Tabs } from "react-aria-components";
import { Chart } from "../parts/Chart";
import { Notice, Prose } from "../parts/Notice";
import { Summary } from "../parts/Summary";
import { FiguresTable } from "./FiguresTable";
import type { Axes, Comparison, Shown } from "./records";

interface Props {
  shown: Shown;
  onAxes(axes: Axes): void;
  onMeasure?(): void;
  onSave(job: number): void;
}

export function Findings({ shown, onAxes, onMeasure, onSave }: Props) {
  const { comparison, charts, caveats } = shown;
  const wouldGain = comparison.notes.length > 0 || comparison.rows.some((row) => !row.is_ranked);
  const axis = (name: keyof Axes, label: string) => (
    <label className="tick">
      <span className="quiet">{label}</span>
      <select
        aria-label={label}
        value={charts.axes[name] ?? ""}
        onChange={({ target }) => onAxes({ ...charts.axes, [name]: target.value })}
      >
        {comparison.columns.map(({ key, label: figure }) => (
          <option key={key} value={key}>
            {figure}
          </option>
        ))}
      </select>
    </label>
  );
  return (
    <>
      <div data-focus={1} tabIndex={-1}>
        <Summary text={shown.sentence} />
      </div>
      <FiguresTable shown={shown} onSave={onSave} />
      {caveats.length > 0 && (
        <Notice tone="note" problem={{ code: "caveats", message: caveats.join("\n"), hint: "" }}>
          {wouldGain && onMeasure && <Button onPress={onMeasure}>Measure together…</Button>}
        </Notice>
      )}
      <Tabs key={String(comparison.operators.length > 0)} className="tabs">
        <TabList aria-label="More about these models">
          {comparison.operators.length > 0 && <Tab id="operators">Operators</Tab>}
          <Tab id="pareto">Trade-off</Tab>
          <Tab id="latency">Latencies</Tab>
          <Tab id="differences">Differences</Tab>
          <Tab id="method">Method</Tab>
        </TabList>
        <TabPanel id="operators">
          <ByModel
            title="Time in one call"
            comparison={comparison}
            rows={comparison.operators.map(({ operator, cells }) => [
              operator,
              cells.map(({ text, detail }) => (detail ? `${text} (${detail})` : text)),
            ])}
          />
        </TabPanel>
        <TabPanel id="pareto" className="stack">
          <div className="wrapped">
            {axis("x", "Across")}
            {axis("y", "Up")}
          </div>
          <Chart svg={charts.pareto} />
        </TabPanel>
        <TabPanel id="latency">
          <Chart svg={charts.latency} />
        </TabPanel>
        <TabPanel id="differences">
          <ByModel
            title="What differs"
            comparison={comparison}
            rows={comparison.differences.map(({ group, name, values }) => [
              `${group}: ${name}`,
              values.map((value) => value ?? "–"),
            ])}
          />
        </TabPanel>
        <TabPanel id="method" className="stack">
          {[...new Set(comparison.methods)].map((method) => (
            <p key={method}>
              <Prose text={method} />
            </p>
          ))}
          <p className="quiet">
            Under each figure is its 95% interval. Speeds within 3% are called the same. Models that were timed apart
            are set against each other through a model that both were timed beside, which widens the interval.
          </p>
        </TabPanel>
      </Tabs>
    </>
  );
}

function ByModel({ title, comparison, rows }: { title: string; comparison: Comparison; rows: [string, string[]][] }) {
  if (rows.length === 0) return <p className="quiet">Nothing differs in their recipes, packages or machines.</p>;
  return (
    <table className="by-model">
      <thead>
        <tr>
          <th scope="col">{title}</th>
          {comparison.rows.map(({ name, short_name }) => (
            <th key={name} scope="col">
              {short_name}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map(([label, values]) => (
          <tr key={label}>
            <th scope="row">{label}</th>
            {comparison.rows.map(({ name }, place) => (
              <td key={name}>{values[place]}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
