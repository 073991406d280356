//! The tools that follow, list and cancel jobs, and read their logs.

use std::time::{Duration, Instant};

use press_engine::{Engine, JobFilter, LogFilter};
use press_records::{Error, Job, JobId, StageStatus, Status, Verdict};
use rmcp::{Json, handler::server::wrapper::Parameters, tool, tool_router};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    page::Page,
    tools::{Failure, Tools},
};

/// Clients commonly give up on a request after a minute.
const LONGEST_WAIT_SECONDS: u64 = 50;
const POLL: Duration = Duration::from_millis(250);
const LOG_LINES: u64 = 40;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GetJob {
    id: JobId,
    /// Wait up to so long for the job to end. At most 50.
    #[serde(default)]
    wait_seconds: u64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListJobs {
    /// Words that a job's name, file, recipe or error must hold.
    #[serde(default)]
    search: String,
    /// Any of these.
    #[serde(default)]
    statuses: Vec<Status>,
    #[serde(default)]
    offset: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CancelJob {
    id: JobId,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReadLog {
    id: JobId,
    /// Only lines that hold this text.
    #[serde(default)]
    search: String,
    /// How many lines to leave out at the end.
    #[serde(default)]
    offset: u64,
}

#[derive(Serialize, JsonSchema)]
pub struct JobState {
    id: JobId,
    name: String,
    status: Status,
    has_ended: bool,
    /// What it is doing now.
    #[serde(skip_serializing_if = "Option::is_none")]
    activity: Option<String>,
    /// The result, with its figures.
    #[serde(skip_serializing_if = "Option::is_none")]
    summary: Option<String>,
    /// Of its model, or of a search's choice. Absent until there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    verdict: Option<Verdict>,
    /// The job that built a search's choice. Absent where nothing beat the original.
    #[serde(skip_serializing_if = "Option::is_none")]
    choice: Option<JobId>,
    /// Why the quality is not kept, and what else the user should know.
    notes: Vec<Error>,
    /// The diagnosis of a job that failed: its cause, and the next step.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Error>,
    /// A change to its recipe that cures the error or a note.
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<String>,
    can_be_saved: bool,
}

#[derive(Serialize, JsonSchema)]
struct Listed {
    id: JobId,
    name: String,
    status: Status,
    /// Its summary or its error.
    result: Option<String>,
    /// The agent that added it. Null for the user's own.
    agent: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct LogEnd {
    lines: Vec<String>,
    /// The `offset` that gives the lines before these. Absent at the log's start.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<u64>,
}

impl JobState {
    pub async fn of(engine: &Engine, job: Job) -> Result<Self, Error> {
        let choice = job.kind().findings().and_then(|found| found.choice);
        let chosen = engine.these_jobs(choice.as_slice()).await?.pop();
        let builder = chosen.as_ref().unwrap_or(&job);
        let stage = job.stages.iter().find(|it| it.status == StageStatus::Running);
        let mut notes = [&builder.reasons[..], &job.notes].concat();
        notes.extend(chosen.iter().flat_map(|it| &it.notes).filter(|it| !job.notes.contains(it)).cloned());
        Ok(Self {
            id: job.id,
            status: job.status,
            has_ended: job.status.has_ended(),
            activity: stage.map(|it| it.activity.as_ref().map_or(it.name.clone(), |now| format!("{}: {now}", it.name))),
            verdict: (job.status == Status::Completed && builder.output.is_some()).then_some(builder.verdict),
            can_be_saved: job.can.save,
            name: job.name,
            summary: job.summary,
            error: job.error,
            fix: job.fix,
            choice,
            notes,
        })
    }
}

#[tool_router(router = jobs, vis = "pub")]
impl Tools {
    /// Gives a job's state, and once it has ended its result, or the diagnosis of its failure. To follow a job, call
    /// this with wait_seconds until has_ended is true.
    #[tool(annotations(read_only_hint = true))]
    async fn get_job(&self, Parameters(asked): Parameters<GetJob>) -> Result<Json<JobState>, Failure> {
        self.once_ended(asked.id, asked.wait_seconds.min(LONGEST_WAIT_SECONDS)).await
    }

    /// Lists the user's jobs and yours: those at work, then the queue, then the past from its latest end.
    #[tool(annotations(read_only_hint = true))]
    async fn list_jobs(&self, Parameters(asked): Parameters<ListJobs>) -> Result<Json<Page<Listed>>, Failure> {
        let filter = JobFilter { search: asked.search, statuses: asked.statuses, ..JobFilter::default() };
        self.answer(async move |engine, _| {
            let page = Page::of(engine.list(&filter).await?, asked.offset);
            let mut jobs = engine.these_jobs(&page.items).await?;
            jobs.sort_by_key(|job| page.items.iter().position(|id| *id == job.id));
            let listed = jobs.into_iter().map(|job| Listed {
                id: job.id,
                name: job.name,
                status: job.status,
                result: job.summary.or(job.error.map(|it| it.message)),
                agent: job.options.agent,
            });
            Ok(page.with(listed.collect()))
        })
        .await
    }

    /// Cancels a job that is queued or at work. Its finished passes are kept, and the user can retry it.
    #[tool(annotations(idempotent_hint = true))]
    async fn cancel_job(&self, Parameters(CancelJob { id }): Parameters<CancelJob>) -> Result<Json<JobState>, Failure> {
        self.answer(async move |engine, _| engine.cancel(&[id]).await).await?;
        self.once_ended(id, LONGEST_WAIT_SECONDS).await
    }

    /// Reads the end of a job's log. For a failure, get_job's diagnosis usually says enough.
    #[tool(annotations(read_only_hint = true))]
    async fn read_log(&self, Parameters(asked): Parameters<ReadLog>) -> Result<Json<LogEnd>, Failure> {
        self.answer(async move |engine, _| {
            let id = engine.job(asked.id).await?.id;
            let mut log = engine.open_log(id, &LogFilter { search: asked.search, ..LogFilter::default() })?;
            let end = log.catch_up(|_, _, _| {})?.matches.saturating_sub(asked.offset);
            let start = end.saturating_sub(LOG_LINES);
            let lines = log.lines(start, end - start)?.into_iter().map(|line| line.text).collect();
            Ok(LogEnd { lines, next_offset: (start > 0).then(|| asked.offset + LOG_LINES) })
        })
        .await
    }

    async fn once_ended(&self, id: JobId, seconds: u64) -> Result<Json<JobState>, Failure> {
        let (until, request) = (Instant::now() + Duration::from_secs(seconds), self.context.ct.clone());
        self.answer(async move |engine, _| {
            loop {
                engine.tend().await?;
                let job = engine.job(id).await?;
                if job.status.has_ended() || Instant::now() >= until || request.is_cancelled() {
                    return JobState::of(engine, job).await;
                }
                tokio::time::sleep(POLL).await;
            }
        })
        .await
    }
}
