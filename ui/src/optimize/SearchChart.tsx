import type { Job } from "../engine/records";

type Candidate = NonNullable<Job["findings"]>["candidates"][number];

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [560, 190, 44, 548, 22, 154];
/** A ruined candidate would squeeze the others onto one line, so it is drawn at the edge, this many budgets out. */
const MOST_BUDGETS = 4;

interface Props {
  candidates: Candidate[];
  budget: number;
  isForSize: boolean;
}

/** What each candidate gains against what it loses. It fills as the search measures them. */
export function SearchChart({ candidates, budget, isForSize }: Props) {
  const points = candidates.flatMap((candidate) => {
    const { speedup, compression, quality_drop: lost } = candidate.metrics;
    const gain = isForSize ? compression : speedup;
    return gain == null || lost == null ? [] : [{ ...candidate, gain, lost }];
  });
  const widest = Math.max(2, ...points.map(({ gain }) => gain)) * 1.15;
  const unit = budget || 1;
  const losses = points.map(({ lost }) => lost);
  const least = Math.max(Math.min(-unit / 4, ...losses), -unit * MOST_BUDGETS);
  const most = Math.ceil(Math.min(Math.max(unit * 1.5, ...losses), unit * MOST_BUDGETS));
  const x = (gain: number) => LEFT + (gain / widest) * (RIGHT - LEFT);
  const y = (lost: number) => TOP + ((Math.min(Math.max(lost, least), most) - least) / (most - least)) * (BOTTOM - TOP);
  const step = Math.ceil(widest / 8);
  const ticks = Array.from({ length: Math.floor(widest / step) }, (_, at) => (at + 1) * step);
  const gained = isForSize ? "Times smaller" : "Times faster";

  return (
    <svg
      className="search-chart"
      viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
      role="img"
      aria-label={`${gained} against quality lost`}
    >
      <rect className="allowed" x={LEFT} y={TOP - 8} width={RIGHT - LEFT} height={y(budget) - TOP + 8} />
      {[...new Set([0, budget, most])].map((lost) => (
        <g key={lost}>
          <line x1={LEFT} x2={RIGHT} y1={y(lost)} y2={y(lost)} />
          <text x={LEFT - 6} y={y(lost) + 4} textAnchor="end">
            {lost === most && losses.some((it) => it > most) ? `≥${lost}` : lost}
          </text>
        </g>
      ))}
      <text x={0} y={9}>
        Quality lost
      </text>
      {ticks.map((gain) => (
        <text key={gain} x={x(gain)} y={BOTTOM + 19} textAnchor="middle">
          {gain}×
        </text>
      ))}
      <text x={RIGHT} y={HEIGHT - 3} textAnchor="end">
        {gained}. The shaded part is within the budget, and a hollow point is ruled out.
      </text>
      <circle className="original" cx={x(1)} cy={y(0)} r={4} />
      <text x={x(1)} y={y(0) - 8} textAnchor="middle">
        Original
      </text>
      {points.toReversed().map(({ job, name, gain, lost, fate, is_finalist }) => (
        <g key={job}>
          <circle className={is_finalist ? "in" : "out"} cx={x(gain)} cy={y(lost)} r={fate === "chosen" ? 6 : 4}>
            <title>{name}</title>
          </circle>
          {fate === "chosen" && (
            <text className="chosen" x={x(gain)} y={y(lost) - 10} textAnchor="middle">
              Choice
            </text>
          )}
        </g>
      ))}
    </svg>
  );
}
