import "./job.css";
import { FolderOpen } from "lucide-react";
import { useDeferredValue, useState } from "react";
import { Button, type Key, Tab, TabList, TabPanel, Tabs } from "react-aria-components";
import { TimeView } from "../batches/TimeView";
import { commands } from "../bindings";
import type { Job } from "../engine/records";
import type { Errand } from "../machine/MachineScreen";
import { CapacityView } from "../optimize/CapacityView";
import { FindingsView } from "../optimize/FindingsView";
import { JobStatus } from "../parts/JobStatus";
import { Notice } from "../parts/Notice";
import { useAttempt } from "../parts/trouble";
import { ActionButton, ActionMenu } from "../queue/Actions";
import type { Steering } from "../queue/useSteering";
import { ServeView } from "../use/ServeView";
import { TryView } from "../use/TryView";
import { Failure } from "./Failure";
import { Headline } from "./Headline";
import { LogView } from "./LogView";
import { RecipeView } from "./RecipeView";
import { ResultView } from "./ResultView";
import { Stages } from "./Stages";
import { UsageView } from "./UsageView";

interface Props {
  job: Job;
  steering: Steering;
  onErrand(errand: Errand): void;
  onShow(id: number): void;
}

export function JobView({ job: latest, steering, onErrand, onShow }: Props) {
  // A result takes long to draw, so that is done in slices between which the page can answer.
  const job = useDeferredValue(latest);
  const attempt = useAttempt();
  const [chosenTab, setTab] = useState<Key>();
  const completed = job.status === "completed";
  const { cancel, retry, compare, ...more } = steering.actions;
  const lowDisk = job.finished_at === null && job.notes.find(({ code }) => code === "low-disk");

  return (
    <article className="job" aria-label={job.name}>
      <header>
        <h2 className="one-line" title={job.name}>
          {job.name}
        </h2>
        <JobStatus job={job} />
        <div className="buttons">
          <ActionButton action={cancel} />
          <ActionButton action={retry} />
          {job.verdict.quality === "degraded" && <ActionButton action={more.repair} />}
          <ActionButton action={more.fix} />
          <ActionButton action={more.measureAgain} />
          <ActionButton action={compare} />
          {job.started_at !== null && (
            <Button onPress={() => attempt(() => commands.showInFolder(job.id))}>
              <FolderOpen size={14} aria-hidden />
              Show in folder
            </Button>
          )}
          <ActionMenu actions={Object.values(more)} />
        </div>
      </header>
      {job.options.agent && <p className="quiet one-line">Added by the agent {job.options.agent}</p>}
      {job.worker && (
        <p className="quiet one-line">
          On the worker {job.worker}, of the machine {job.machine}
        </p>
      )}
      <Headline job={job} onTab={setTab} onShow={onShow} />
      {job.error && <Failure job={job} error={job.error} steering={steering} onErrand={onErrand} />}
      {lowDisk && (
        <Notice tone="warning" problem={lowDisk}>
          <Button onPress={() => onErrand({ section: "disk" })}>Free some space</Button>
        </Notice>
      )}
      <Tabs
        className="tabs"
        selectedKey={chosenTab ?? (completed || job.findings ? "result" : "stages")}
        onSelectionChange={setTab}
      >
        <TabList aria-label="About this job">
          {(completed || job.findings) && <Tab id="result">Result</Tab>}
          {job.can.try_and_serve && <Tab id="try">Try</Tab>}
          {job.can.try_and_serve && <Tab id="serve">Serve</Tab>}
          {job.can.load_test && <Tab id="capacity">Capacity</Tab>}
          <Tab id="stages">Stages</Tab>
          <Tab id="log">Log</Tab>
          {job.started_at !== null && <Tab id="time">Time</Tab>}
          <Tab id="usage">Resources</Tab>
          {job.can.rerun && <Tab id="recipe">Recipe</Tab>}
        </TabList>
        <TabPanel id="result" className="panel">
          <ResultView job={job}>
            {job.findings && <FindingsView findings={job.findings} request={job.options.inquiry} onShow={onShow} />}
          </ResultView>
        </TabPanel>
        <TabPanel id="try" className="panel">
          <TryView job={job} />
        </TabPanel>
        <TabPanel id="serve" className="panel">
          <ServeView job={job.id} />
        </TabPanel>
        <TabPanel id="capacity" className="panel">
          <CapacityView job={job.id} />
        </TabPanel>
        <TabPanel id="stages" className="panel filled">
          <Stages stages={job.stages} hasPasses={!job.options.inquiry} />
          {!completed && job.attempts > 0 && <LogView job={job.id} />}
        </TabPanel>
        <TabPanel id="log" className="panel filled">
          <LogView job={job.id} />
        </TabPanel>
        <TabPanel id="time" className="panel">
          <TimeView
            of={["job", job.id, job.stages.map(({ status }) => status)]}
            read={() => commands.timeOfJob(job.id)}
          />
        </TabPanel>
        <TabPanel id="usage" className="panel">
          <UsageView job={job} />
        </TabPanel>
        <TabPanel id="recipe" className="panel">
          <RecipeView job={job} />
        </TabPanel>
      </Tabs>
    </article>
  );
}
