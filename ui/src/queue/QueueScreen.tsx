import "./queue.css";
import { ChevronDown, Pause, Play, Plus } from "lucide-react";
import { useEffect } from "react";
import { Button, Menu, MenuItem, MenuTrigger, Popover } from "react-aria-components";
import { commands } from "../bindings";
import type { Changes, Queue } from "../engine/records";
import { JobView } from "../job/JobView";
import { Tick } from "../parts/Tick";
import { useAttempt } from "../parts/trouble";
import { DataPicker } from "./DataPicker";
import { inQueueOrder, JobList } from "./JobList";
import { SetupPicker } from "./SetupPicker";
import type { Intake } from "./useIntake";
import { useExamples, Welcome } from "./Welcome";

interface Props {
  history: Changes;
  intake: Intake;
  selected?: number;
  onSelect(id: number): void;
}

export function QueueScreen({ history: { jobs, queue }, intake, selected, onSelect }: Props) {
  const attempt = useAttempt();
  const { options, setOptions } = intake;
  const choose = () => attempt(intake.choose);
  const runExample = (name: string) => attempt(() => intake.runExample(name));

  const job = jobs.find(({ id }) => id === selected) ?? inQueueOrder(jobs)[0];
  // Fixed once shown, so that the view does not jump to another job when this one ends.
  useEffect(() => {
    if (job && selected === undefined) onSelect(job.id);
  });
  const canStart = queue.state === "halted" || queue.queued > queue.due;

  return (
    <>
      <header className="toolbar">
        <h1>Queue</h1>
        <span className="quiet figure" role="status">
          {describe(queue)}
        </span>
        <div className="buttons">
          {jobs.length > 0 && <ExamplesMenu onRun={runExample} />}
          <Button isDisabled={!canStart} onPress={() => attempt(commands.startQueue)}>
            <Play size={13} aria-hidden />
            Start
          </Button>
          <Button isDisabled={queue.state === "halted"} onPress={() => attempt(commands.haltQueue)}>
            <Pause size={13} aria-hidden />
            Halt
          </Button>
          <Button onPress={() => attempt(intake.chooseFolder)}>Add a folder…</Button>
          <Button className="primary" onPress={choose}>
            <Plus size={14} aria-hidden />
            Add recipes…
          </Button>
        </div>
      </header>
      <section className="new-jobs" aria-label="For new jobs">
        <span className="quiet">New jobs</span>
        <Tick checked={options.measure} onChange={(measure) => setOptions({ ...options, measure })}>
          Measure
        </Tick>
        <Tick checked={options.reuse} onChange={(reuse) => setOptions({ ...options, reuse })}>
          Reuse finished passes
        </Tick>
        <SetupPicker setup={options.setup} onChange={(setup) => setOptions({ ...options, setup })} />
        <DataPicker data={options.data} onChange={(data) => setOptions({ ...options, data })} />
      </section>
      {job ? (
        <div className="split">
          <JobList jobs={jobs} selected={job.id} onSelect={onSelect} />
          <JobView key={job.id} job={job} />
        </div>
      ) : (
        <Welcome onChoose={choose} onExample={runExample} />
      )}
    </>
  );
}

function describe({ state, active, queued, due }: Queue): string {
  const counts = [active > 0 && `${active} at work`, queued > 0 && `${queued} queued`].filter(Boolean).join(", ");
  if (state === "halted")
    return [active > 0 ? "Halts after the current job" : "Halted", counts].filter(Boolean).join(" · ");
  return queued > due ? `Not started · ${counts}` : counts;
}

function ExamplesMenu({ onRun }: { onRun(name: string): void }) {
  const examples = useExamples();
  return (
    <MenuTrigger>
      <Button className="plain quiet">
        Examples
        <ChevronDown size={14} aria-hidden />
      </Button>
      <Popover className="menu" placement="bottom end">
        <Menu onAction={(name) => onRun(String(name))}>
          {examples.map(({ name, title }) => (
            <MenuItem key={name} id={name}>
              {title}
            </MenuItem>
          ))}
        </Menu>
      </Popover>
    </MenuTrigger>
  );
}
