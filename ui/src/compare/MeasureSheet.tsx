import { useQuery } from "@tanstack/react-query";
import { Plus, X } from "lucide-react";
import { useState } from "react";
import { Button, Input, Label, TextField } from "react-aria-components";
import { commands } from "../bindings";
import type { DataChoice } from "../engine/records";
import { FormSheet } from "../parts/FormSheet";
import { Tick } from "../parts/Tick";
import { useAttempt } from "../parts/trouble";
import { fileName } from "../parts/units";
import { DataPicker } from "../queue/DataPicker";
import { MetricPicker } from "../queue/MetricPicker";
import { TaskPicker } from "../queue/TaskPicker";
import { Amount } from "./Amount";
import type { Comparison, Timing } from "./records";
import { shapesIn } from "./shapes";
import { type Comparing, USUAL_TIMING } from "./useComparing";

interface Props {
  comparing: Comparing;
  comparison?: Comparison;
  onClose(): void;
}

export function MeasureSheet({ comparing, comparison, onClose }: Props) {
  const attempt = useAttempt();
  const [timing, setTiming] = useState(USUAL_TIMING);
  const [shapes, setShapes] = useState("");
  const [provider, setProvider] = useState("");
  const [data, setData] = useState<DataChoice | null>(null);
  const [task, setTask] = useState<string | null>(null);
  const [metric, setMetric] = useState<string | null>(null);
  const [files, setFiles] = useState<string[]>([]);
  const providers = useQuery({ queryKey: ["providers"], queryFn: commands.measuringProviders }).data ?? [];
  const chosen = comparing.question.baseline === null ? undefined : comparison?.rows.find((row) => row.is_baseline);
  const baseline = chosen?.job ? String(chosen.job) : null;
  const amount = (key: keyof Timing & ("batch_size" | "threads" | "seconds"), label: string, unit?: string) => (
    <Amount
      label={label}
      unit={unit}
      whole
      value={timing[key]}
      onChange={(value) => setTiming({ ...timing, [key]: value })}
    />
  );
  const measure = async () =>
    comparing.measure({
      files,
      baseline,
      data,
      task,
      metric,
      provider: provider || null,
      timing: { ...timing, shapes: shapesIn(shapes) },
    });

  return (
    <FormSheet title="Measure together" verb="Measure" onSubmit={measure} onClose={onClose}>
      <p className="quiet">
        The models are timed in turn, under the same conditions, and nothing is built again. A field that you leave
        empty is taken from the first job.
      </p>
      <div className="wrapped">
        {amount("batch_size", "Batch size")}
        {amount("threads", "Threads")}
        {amount("seconds", "For at most", "s")}
        <select aria-label="Provider" value={provider} onChange={({ target }) => setProvider(target.value)}>
          <option value="">The same provider</option>
          {providers.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <Amount
          label="One at a time above"
          unit="GB"
          scale={1e9}
          value={timing.memory_bytes}
          onChange={(memory_bytes) => setTiming({ ...timing, memory_bytes })}
        />
      </div>
      <TextField className="field" value={shapes} onChange={setShapes}>
        <Label>Shapes</Label>
        <Input placeholder="input_ids=1x128" spellCheck={false} />
      </TextField>
      <div className="wrapped">
        <TaskPicker task={task} onChange={setTask} />
        <MetricPicker metric={metric} onChange={setMetric} />
        <DataPicker data={data} onChange={setData} />
      </div>
      <div className="wrapped">
        {files.map((file) => (
          <span key={file} className="data-file" title={file}>
            <span className="one-line">{fileName(file)}</span>
            <Button
              className="plain"
              aria-label={`Take out ${fileName(file)}`}
              onPress={() => setFiles(files.filter((other) => other !== file))}
            >
              <X size={14} aria-hidden />
            </Button>
          </span>
        ))}
        <Button
          className="plain"
          onPress={() =>
            attempt(async () => setFiles([...new Set([...files, ...(await commands.chooseFiles("model"))])]))
          }
        >
          <Plus size={14} aria-hidden />
          Add an ONNX file…
        </Button>
      </div>
      <Tick checked={timing.profile} onChange={(profile) => setTiming({ ...timing, profile })}>
        Also time each type of operator
      </Tick>
    </FormSheet>
  );
}
