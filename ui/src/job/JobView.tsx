import "./job.css";
import { Ban, FolderOpen, RotateCcw } from "lucide-react";
import { useState } from "react";
import { Button, type Key, Tab, TabList, TabPanel, Tabs } from "react-aria-components";
import { commands } from "../bindings";
import { isActive, type Job, type Review } from "../engine/records";
import { JobStatus } from "../parts/JobStatus";
import { Notice } from "../parts/Notice";
import { useAttempt } from "../parts/trouble";
import { ReviewSheet } from "../queue/ReviewSheet";
import { LogView } from "./LogView";
import { RecipeView } from "./RecipeView";
import { ResultView } from "./ResultView";
import { Stages } from "./Stages";
import { UsageView } from "./UsageView";

export function JobView({ job }: { job: Job }) {
  const attempt = useAttempt();
  const [chosenTab, setTab] = useState<Key>();
  const [review, setReview] = useState<Review>();
  const completed = job.status === "completed";
  const unfinished = job.status === "queued" || isActive(job.status);
  const retry = async () => {
    const found = await commands.reviewJob(job.id);
    if (found.code) setReview(found);
    else await commands.retry(job.id, []);
  };

  return (
    <article className="job" aria-label={job.name}>
      <header>
        <h2 className="one-line">{job.name}</h2>
        <JobStatus job={job} />
        <div className="buttons">
          {unfinished && (
            <Button isDisabled={job.cancel_requested} onPress={() => attempt(() => commands.cancel(job.id))}>
              <Ban size={13} aria-hidden />
              Cancel job
            </Button>
          )}
          {!unfinished && !completed && (
            <Button onPress={() => attempt(retry)}>
              <RotateCcw size={13} aria-hidden />
              Retry
            </Button>
          )}
          {job.started_at !== null && (
            <Button onPress={() => attempt(() => commands.showInFolder(job.id))}>
              <FolderOpen size={14} aria-hidden />
              Show in folder
            </Button>
          )}
        </div>
      </header>
      {job.summary && <p className={job.verdict.quality === "degraded" ? "summary warn" : "summary"}>{job.summary}</p>}
      {job.error && <Notice tone={job.status === "failed" ? "error" : "warning"} problem={job.error} />}
      <Tabs className="tabs" selectedKey={chosenTab ?? (completed ? "result" : "stages")} onSelectionChange={setTab}>
        <TabList aria-label="About this job">
          {completed && <Tab id="result">Result</Tab>}
          <Tab id="stages">Stages</Tab>
          <Tab id="log">Log</Tab>
          <Tab id="usage">Resources</Tab>
          <Tab id="recipe">Recipe</Tab>
        </TabList>
        <TabPanel id="result" className="panel">
          <ResultView job={job} />
        </TabPanel>
        <TabPanel id="stages" className="panel filled">
          <Stages stages={job.stages} />
          {!completed && job.attempts > 0 && <LogView job={job.id} />}
        </TabPanel>
        <TabPanel id="log" className="panel filled">
          <LogView job={job.id} />
        </TabPanel>
        <TabPanel id="usage" className="panel">
          <UsageView job={job} />
        </TabPanel>
        <TabPanel id="recipe" className="panel">
          <RecipeView job={job} />
        </TabPanel>
      </Tabs>
      {review && (
        <ReviewSheet
          reviews={[review]}
          onAnswer={({ trusted }) => commands.retry(job.id, trusted).then(() => setReview(undefined))}
          onClose={() => setReview(undefined)}
        />
      )}
    </article>
  );
}
