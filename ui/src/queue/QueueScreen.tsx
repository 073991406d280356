import "./queue.css";
import { ChevronDown, Pause, Play, Plus, Square } from "lucide-react";
import { useEffect, useMemo, useState } from "react";
import { Button, Menu, MenuItem, MenuTrigger, Popover } from "react-aria-components";
import { BatchView } from "../batches/BatchView";
import { commands } from "../bindings";
import type { Comparing } from "../compare/useComparing";
import { asProblem, type Overview, type Queue } from "../engine/records";
import { useJob } from "../engine/useJobs";
import { JobView } from "../job/JobView";
import type { Errand } from "../machine/MachineScreen";
import { RepairSheet } from "../optimize/RepairSheet";
import { Notice } from "../parts/Notice";
import { useAttempt } from "../parts/trouble";
import { useCommands } from "../parts/useCommands";
import { ActionMenu, SeveralJobs } from "./Actions";
import { JobFilters, UNNARROWED } from "./JobFilters";
import { JobList } from "./JobList";
import { NewJobs } from "./NewJobs";
import { SteeringSheets } from "./SteeringSheets";
import { among, only, type Selection } from "./selection";
import type { Intake } from "./useIntake";
import { useRows } from "./useRows";
import { useSteering } from "./useSteering";
import { useExamples, Welcome } from "./Welcome";

interface Props {
  overview: Overview;
  intake: Intake;
  comparing: Comparing;
  selection: Selection;
  onSelect(selection: Selection): void;
  onErrand(errand: Errand): void;
}

export function QueueScreen({ overview, intake, comparing, selection: wanted, onSelect, onErrand }: Props) {
  const { queue, settings } = overview;
  const attempt = useAttempt();
  const choose = () => attempt(intake.choose);
  const runExample = (name: string) => attempt(() => intake.runExample(name));

  const [narrowing, setNarrowing] = useState(UNNARROWED);
  const { listed, rows, running, isNarrowed, setOpen } = useRows(overview, narrowing, wanted.ids);
  const ids = useMemo(() => rows.map(({ id }) => id), [rows]);
  // No action may reach a job that is not listed.
  const visible = among(ids, wanted.ids);
  const selection = visible.length > 0 ? { ...wanted, ids: visible } : only(ids[0]);
  // Fixed once shown, so that the view does not jump to another job when this one ends.
  useEffect(() => {
    if (wanted.ids.length === 0 && selection.ids.length > 0) onSelect(selection);
  });
  const chosen = new Set(selection.ids);
  const steering = useSteering(
    overview,
    rows.filter(({ id }) => chosen.has(id)),
    intake.rerun,
    comparing,
  );
  useCommands(Object.values(steering.actions));
  const [first = 0] = selection.ids;
  const { data: job, error } = useJob(first > 0 ? first : undefined);
  const show = (id: number) => onSelect(only(id));
  const problem = listed.error ?? error;
  const isEmpty = listed.isSuccess && !listed.isPlaceholderData && ids.length === 0 && !isNarrowed;

  return (
    <>
      <header className="toolbar">
        <h1>Queue</h1>
        <span className="quiet figure one-line" role="status">
          {describe(queue, running)}
        </span>
        <div className="buttons">
          {!isEmpty && <ExamplesMenu onRun={runExample} />}
          {(queue.state === "halted" || queue.queued > queue.due) && (
            <Button onPress={() => attempt(commands.startQueue)}>
              <Play size={13} aria-hidden />
              Start
            </Button>
          )}
          {queue.state !== "halted" && (
            <Button onPress={() => attempt(commands.haltQueue)}>
              <Pause size={13} aria-hidden />
              Halt
            </Button>
          )}
          {queue.active > 0 && (
            <Button onPress={() => attempt(commands.stopQueue)}>
              <Square size={12} aria-hidden />
              Stop now
            </Button>
          )}
          <Button onPress={choose}>
            <Plus size={14} aria-hidden />
            Add recipes…
          </Button>
        </div>
      </header>
      <NewJobs options={intake.options} usualLimit={settings.time_limit_seconds} onChange={intake.setOptions} />
      {problem && <Notice tone="error" problem={asProblem(problem)} />}
      {isEmpty && <Welcome onChoose={choose} onExample={runExample} />}
      {listed.data && !isEmpty && (
        <div className="split">
          <div className="job-column">
            <JobFilters narrowing={narrowing} onChange={setNarrowing} />
            {ids.length === 0 && <p className="quiet">No job matches.</p>}
            <JobList {...{ overview, selection, steering, onSelect }} listed={rows} onOpen={setOpen} />
          </div>
          {selection.ids.length > 1 ? (
            <SeveralJobs count={selection.ids.length} actions={Object.values(steering.actions)} />
          ) : first < 0 ? (
            <div className="batch-history">
              <BatchView
                key={first}
                id={-first}
                overview={overview}
                isOpen
                onCompare={(jobs) => comparing.pick({ jobs, exports: [] })}
              >
                <ActionMenu actions={Object.values(steering.actions)} />
              </BatchView>
            </div>
          ) : (
            job && <JobView key={job.id} job={job} steering={steering} onErrand={onErrand} onShow={show} />
          )}
        </div>
      )}
      {steering.question?.about === "repair" && job && (
        <RepairSheet job={job.id} onQueued={show} onClose={steering.dismiss} />
      )}
      <SteeringSheets steering={steering} />
    </>
  );
}

function describe({ state, active, queued, due }: Queue, running: number): string {
  const counts = [running > 0 && `${running} running`, queued > 0 && `${queued} queued`].filter(Boolean).join(", ");
  if (state === "halted")
    return [active > 0 ? "Halts when the running jobs end" : "Halted", counts].filter(Boolean).join(" · ");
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
