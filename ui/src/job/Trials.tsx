import type { Job } from "../engine/records";

/** What a search tried, and what the recipe's evaluator made of each. */
export function Trials({ trials }: { trials: Job["trials"] }) {
  const metrics = [...new Set(trials.flatMap((trial) => Object.keys(trial.metrics)))];
  const numbered = trials.map((trial, place) => ({ ...trial, number: place + 1 }));
  if (trials.length === 0) return null;
  return (
    <table className="comparison">
      <thead>
        <tr>
          <th scope="col">Trials</th>
          {metrics.map((name) => (
            <th key={name} scope="col">
              {name}
            </th>
          ))}
          <th scope="col">Model</th>
        </tr>
      </thead>
      <tbody>
        {numbered.map(({ number, settings, metrics: values, output }) => (
          <tr key={number}>
            <th scope="row">
              {number}.{" "}
              {Object.entries(settings)
                .map(([name, value]) => `${name}=${JSON.stringify(value)}`)
                .join(", ")}
            </th>
            {metrics.map((name) => (
              <td key={name} className="figure">
                {values[name]?.toFixed(4) ?? "–"}
              </td>
            ))}
            <td title={output ?? undefined}>{output ? "Kept" : Object.keys(values).length > 0 ? "Beaten" : "None"}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
