import type { Plan } from "../engine/records";
import { Facts } from "../job/Facts";
import { Prose } from "../parts/Notice";
import { bytes } from "../parts/units";

/** What would be installed for a recipe, and why. */
export function PlanView({ plan }: { plan: Plan }) {
  const byReason = Map.groupBy(plan.needs, ({ reason }) => reason);
  const facts = [...byReason].map(([reason, needs]) => [
    `For ${reason.replaceAll("`", "")}`,
    needs.map((need) => need.package).join(", "),
  ]);
  return (
    <div className="field">
      <p>
        <Prose text={`It needs a new Python environment, \`${plan.environment}\`. ${download(plan)}`} />
      </p>
      <Facts facts={Object.fromEntries(facts)} />
    </div>
  );
}

function download({ download_bytes: size, download_is_partial: partial }: Plan): string {
  if (size === 0) {
    return partial ? "The size of its downloads is not known beforehand." : "Other environments hold all its packages.";
  }
  return `That downloads an estimated ${bytes(size)}${partial ? ", and more of unknown size" : " at most"}.`;
}
