import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Button } from "react-aria-components";
import { commands } from "../bindings";
import { asProblem } from "../engine/records";
import { Notice } from "../parts/Notice";
import { Table } from "../parts/Table";
import { useAttempt } from "../parts/trouble";
import { fileName } from "../parts/units";
import { Activity, useActivity } from "./Activity";

const EFFECTS = {
  worse: <span className="bad">Worse</span>,
  same: <span className="quiet">Neither</span>,
  better: <span className="good">Better</span>,
};

/** The rows of a job's data on which its model and the original disagree, the worst first. */
export function Disagreements({ job, onTry }: { job: number; onTry(input: string): void }) {
  const attempt = useAttempt();
  const [activity, forget] = useActivity();
  const [saved, setSaved] = useState<string | null>(null);
  const found = useQuery({
    queryKey: ["disagreements", job],
    queryFn: () => commands.disagreements(job),
    enabled: false,
  });
  const { data, error, isFetching } = found;
  const hasEffects = data?.worst.some(({ effect }) => effect);
  const rows = data?.worst.map(({ row, input, to_try, label, baseline, result, effect }) => [
    row,
    <Button key="input" className="plain cut" isDisabled={!to_try} onPress={() => to_try && onTry(to_try)}>
      <span>{to_try === input ? fileName(input) : input}</span>
    </Button>,
    ...[label ?? "–", baseline, result].map((text) => (
      <span key={text} className="cut" title={text}>
        {text}
      </span>
    )),
    ...(hasEffects ? [effect && EFFECTS[effect]] : []),
  ]);
  return (
    <section className="stack disagreements" aria-label="Disagreements">
      <div className="wrapped">
        <h3>Where they disagree on your data</h3>
        <div className="buttons">
          <span className="quiet" role="status">
            {saved && `Saved as ${fileName(saved)}`}
          </span>
          {!data && !isFetching && (
            <Button
              onPress={() => {
                forget();
                void found.refetch();
              }}
            >
              List the rows
            </Button>
          )}
          {Boolean(data?.count) && (
            <Button onPress={() => attempt(() => commands.exportDisagreements(job).then(setSaved))}>Export…</Button>
          )}
        </div>
      </div>
      {isFetching && <Activity {...activity} onCancel={commands.unloadModels} />}
      {error && asProblem(error).code !== "cancelled" && <Notice tone="error" problem={asProblem(error)} />}
      {data && (
        <p>
          {data.sentence} {data.count > data.worst.length && `These are the worst ${data.worst.length}.`}
        </p>
      )}
      <Table
        label="Rows"
        heads={["Row", "Input", "Label", "Original", "Result", ...(hasEffects ? ["Effect"] : [])]}
        rows={rows ?? []}
      />
    </section>
  );
}
