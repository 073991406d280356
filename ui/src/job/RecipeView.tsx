import { useQuery } from "@tanstack/react-query";
import { commands } from "../bindings";
import type { Job } from "../engine/records";
import { counted, seconds } from "../parts/units";
import { Facts } from "./Facts";

export function RecipeView({ job }: { job: Job }) {
  const { data, code, target, plan, gpu } = job.options;
  // As text, because JavaScript reorders keys that are numbers, and the order of passes is their meaning.
  const { data: text } = useQuery({ queryKey: ["recipe", job.id], queryFn: () => commands.recipeText(job.id) });
  const labels = data?.label_column ? `labels from “${data.label_column}”` : "no labels";
  return (
    <div className="stack">
      <Facts
        facts={{
          File: job.source,
          "Working folder": job.working_folder,
          Provider: `${target.provider}, on ${gpu === null ? `the ${target.device.toUpperCase()}` : `GPU ${gpu}`}`,
          Environment: job.environment?.id ?? plan.environment,
          Data: data && `${data.path} (${counted(data.rows, "row")}, ${labels})`,
          "Trusted code": code?.items.map(({ name }) => name).join("\n"),
          "Also installed": job.options.extra_packages.join(", "),
          "Time limit": job.time_limit_seconds !== null && seconds(job.time_limit_seconds, 0),
          Attempts: job.attempts > 1 && String(job.attempts),
          Added: new Date(job.created_at).toLocaleString(),
        }}
      />
      <pre className="recipe">{text}</pre>
    </div>
  );
}
