import { useState } from "react";
import { commands } from "../bindings";
import { Amount } from "../compare/Amount";
import { FormSheet } from "../parts/FormSheet";

interface Props {
  job: number;
  onQueued(id: number): void;
  onClose(): void;
}

export function RepairSheet({ job, onQueued, onClose }: Props) {
  const [budget, setBudget] = useState<number | null>(1);
  return (
    <FormSheet
      title="Repair its quality"
      verb="Repair"
      onSubmit={() => commands.repair(job, budget ?? 1).then(onQueued)}
      onClose={onClose}
    >
      <p className="quiet">
        The nodes that quantisation damaged are ranked by their error. The recipe is then queued again, with as few of
        them left in float as will meet the budget.
      </p>
      <Amount label="It may lose at most" unit="points" value={budget} onChange={setBudget} />
    </FormSheet>
  );
}
