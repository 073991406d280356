import { useQuery } from "@tanstack/react-query";
import { commands } from "../bindings";
import { Amount } from "../compare/Amount";
import type { Settings } from "../engine/records";

type Limits = Settings["limits"];

/** A field for each score with a limit of its own that a job has measured. Empty means that limit. */
export function ScoreLimits({ limits, onChange }: { limits: Limits; onChange(limits: Limits): void }) {
  const scores = useQuery({ queryKey: ["limited scores"], queryFn: commands.limitedScores, gcTime: 0 }).data ?? [];
  const change = (key: string, limit: number | null) => {
    const others = Object.entries(limits).filter(([other]) => other !== key);
    onChange(Object.fromEntries(limit === null ? others : [...others, [key, limit]]));
  };
  return scores.map(({ key, label, limit, unit }) => (
    <Amount
      key={key}
      label={`Largest accepted loss in ${label}${limit === null ? "" : ` (empty: ${limit})`}`}
      unit={unit === "percent" ? "%" : "points"}
      value={limits[key] ?? null}
      onChange={(value) => change(key, value)}
    />
  ));
}
