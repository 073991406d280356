import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { commands } from "../bindings";
import { isActive, type Job, type Usage } from "../engine/records";
import { bytes, seconds } from "../parts/units";

interface Series {
  name: string;
  of(sample: Usage): number | null | undefined;
  format(value: number): string;
}

const OF_THE_JOB: Series[] = [
  { name: "CPU", of: (sample) => sample.cpu_cores, format: (value) => `${value.toFixed(1)} cores` },
  { name: "Memory", of: (sample) => sample.memory_bytes, format: bytes },
];

function ofGpu(index: number): Series[] {
  const gpu = (sample: Usage) => sample.gpus.find((it) => it.index === index);
  return [
    { name: `GPU ${index} load`, of: (it) => gpu(it)?.load_percent, format: (value) => `${value}%` },
    { name: `GPU ${index} memory`, of: (it) => gpu(it)?.memory_bytes, format: bytes },
    { name: `GPU ${index} temperature`, of: (it) => gpu(it)?.celsius, format: (value) => `${value} °C` },
    { name: `GPU ${index} power`, of: (it) => gpu(it)?.watts, format: (value) => `${value.toFixed(0)} W` },
  ];
}

export function UsageView({ job }: { job: Job }) {
  const { data: samples = [] } = useQuery({
    queryKey: ["usage", job.id, job.finished_at],
    queryFn: () => commands.usage(job.id),
    refetchInterval: isActive(job.status) && 2000,
    placeholderData: keepPreviousData,
  });
  const last = samples.at(-1);
  if (!last || samples.length < 2)
    return <p className="quiet">The use of CPU, memory and GPUs is sampled once a second while the job runs.</p>;
  const gpus = last.gpus.map(({ index }) => index).filter((index) => (job.options.gpu ?? index) === index);
  const from = job.started_at ?? last.at;

  return (
    <div className="stack">
      <div className="charts">
        {[...OF_THE_JOB, ...gpus.flatMap(ofGpu)].map((series) => (
          <Chart key={series.name} series={series} samples={samples} job={job} from={from} to={last.at} />
        ))}
      </div>
      <p className="quiet">
        Sampled once a second. Each vertical line starts a stage; point at a stage for its name.
        {gpus.length > 0 && " GPU figures are of the whole device, whoever uses it."}
      </p>
    </div>
  );
}

interface ChartProps {
  series: Series;
  samples: Usage[];
  job: Job;
  from: number;
  to: number;
}

function Chart({ series, samples, job, from, to }: ChartProps) {
  const points = samples.flatMap((sample) => {
    const value = series.of(sample);
    return value == null ? [] : [{ at: sample.at, value }];
  });
  const [first] = points;
  if (!first) return null;
  const peak = Math.max(...points.map(({ value }) => value));
  const x = (at: number) => Math.min(((at - from) / (to - from || 1)) * 100, 100);
  const line = points.map(({ at, value }) => `${x(at)},${100 - (value / (peak || 1)) * 92}`).join(" ");
  const stages = job.stages.flatMap(({ name, started_at: at }) => (at === null ? [] : [{ name, at }]));

  return (
    <figure className="chart">
      <figcaption>
        <strong>{series.name}</strong>
        <span className="quiet figure">peak {series.format(peak)}</span>
      </figcaption>
      <svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label={`${series.name} over time`}>
        <polygon points={`${x(first.at)},100 ${line} 100,100`} />
        {stages.map(({ name, at }, place) => (
          <rect key={`${at} ${name}`} x={x(at)} width={x(stages[place + 1]?.at ?? to) - x(at)} y={-1} height={102}>
            <title>{name}</title>
          </rect>
        ))}
        <polyline points={line} />
      </svg>
      <div className="axis quiet figure">
        <span>0 s</span>
        <span>{seconds((to - from) / 1000, 0)}</span>
      </div>
    </figure>
  );
}
