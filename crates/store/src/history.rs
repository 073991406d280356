//! Reads jobs.

use press_records::{
    Actions, Conditions, Environment, Error, EvaluatorMetric, Job, JobId, Metrics, Options, Result, Scores, Stage,
    StageKind, Status, Trial, Usage, Verdict,
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use sqlx::{QueryBuilder, Row, sqlite::SqliteRow};

use crate::{
    Store, Variables,
    columns::{Stored, json, variant},
};

/// What an attempt has produced so far, apart from its measurements.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    pub environment: Option<Environment>,
    pub notes: Vec<Error>,
    pub task: Option<String>,
    /// The main one first.
    pub outputs: Vec<String>,
    pub verified: bool,
    /// The sizes, which are known without a measurement.
    pub metrics: Metrics,
    pub baseline: Metrics,
    pub evaluator: Vec<EvaluatorMetric>,
    pub trials: Vec<Trial>,
    pub peak_usage: Option<Usage>,
    pub findings: Option<press_records::Findings>,
    pub capacity: Option<press_records::Capacity>,
}

#[derive(Debug, Clone, Copy)]
pub enum Selection<'a> {
    All,
    These(&'a [JobId]),
    Unfinished,
    Pinned,
    /// Those that the queue has taken since it was last started.
    LatestRound,
}

const SELECT_JOBS: &str = "
    SELECT jobs.id, jobs.name, status, error, outcome, recipe_notes, options, output_removed, stages, attempts,
        cancel_requested, stop_requested, position, time_limit_seconds, pinned, machine, source, working_folder,
        created_at, started_at, finished_at, recipe, own.metrics, own.scores, base.metrics AS baseline,
        measurements.conditions
    FROM jobs
    LEFT JOIN subjects own ON jobs.status = 'completed' AND own.id = (
        SELECT id FROM subjects WHERE job = jobs.id AND is_own ORDER BY measurement DESC LIMIT 1
    )
    LEFT JOIN measurements ON measurements.id = own.measurement
    LEFT JOIN subjects base ON base.measurement = own.measurement AND base.role = 'baseline'
    WHERE ";

impl Store {
    /// Oldest first, each with its own measurement. The verdict and the summary are left to the caller.
    pub async fn jobs(&self, selection: Selection<'_>) -> Result<Vec<Job>> {
        let mut query = QueryBuilder::new(SELECT_JOBS);
        match selection {
            Selection::All => query.push("TRUE"),
            Selection::These(ids) => {
                query.push("jobs.id IN (SELECT value FROM json_each(").push_bind(serde_json::to_string(ids)?).push("))")
            }
            Selection::Unfinished => query.push("jobs.status IN ('queued', 'setting_up', 'running', 'measuring')"),
            Selection::Pinned => query.push("jobs.id IN (SELECT id FROM jobs INDEXED BY jobs_by_status WHERE pinned)"),
            Selection::LatestRound => query.push("jobs.round = (SELECT round FROM queue)"),
        };
        let rows = query.build().fetch_all(&self.pool).await.stored()?;
        // Sorted here: an ORDER BY tempts SQLite to scan the table instead of using the selection's index.
        let mut jobs = rows.iter().map(job).collect::<Result<Vec<_>>>()?;
        jobs.sort_by_key(|job| job.id);
        Ok(jobs)
    }

    pub async fn job(&self, id: JobId) -> Result<Job> {
        self.jobs(Selection::These(&[id])).await?.pop().ok_or_else(|| unknown_job(id))
    }

    pub async fn variables(&self, id: JobId) -> Result<Variables> {
        let row = sqlx::query("SELECT variables FROM jobs WHERE id = ?").bind(id).fetch_one(&self.pool).await;
        json(&row.stored()?, "variables")
    }
}

pub fn unknown_job(id: JobId) -> Error {
    Error::new("unknown-job", format!("There is no job {id}.")).hint("`olive-press jobs` lists them.")
}

impl Outcome {
    /// What a job that did not complete must not be left with.
    pub fn withdraw_results(&mut self) {
        (self.outputs, self.verified) = (Vec::new(), false);
        self.trials.iter_mut().for_each(|trial| trial.output = None);
        (self.metrics, self.baseline) = (Metrics::default(), Metrics::default());
        self.findings = self.findings.take().filter(|it| !it.is_interim);
    }
}

/// Reads the JSON of a job's row. A column that cannot be read is empty, so that the job is still listed.
struct Columns<'a> {
    row: &'a SqliteRow,
    fault: Option<Error>,
}

impl Columns<'_> {
    fn read<T: DeserializeOwned + Default>(&mut self, column: &str) -> T {
        let text = self.row.try_get::<Option<&str>, _>(column).map_err(|cause| cause.to_string());
        let value =
            text.and_then(|text| serde_json::from_str(text.unwrap_or("null")).map_err(|cause| cause.to_string()));
        value.unwrap_or_else(|cause| {
            self.fault.get_or_insert(Error::unreadable_job(column, &cause));
            T::default()
        })
    }
}

fn job(row: &SqliteRow) -> Result<Job> {
    let mut columns = Columns { row, fault: None };
    let outcome: Outcome = columns.read("outcome");
    let mut notes: Vec<Error> = columns.read("recipe_notes");
    notes.extend(outcome.notes);
    let (mut options, stages): (Options, Vec<Stage>) = (columns.read("options"), columns.read("stages"));
    options.kind.take_result(outcome.findings, outcome.capacity);
    let dispatch = stages.iter().rfind(|stage| stage.kind == StageKind::Dispatch);
    let conditions: Option<Conditions> = columns.read("conditions");
    let metrics = columns.read::<Option<_>>("metrics").unwrap_or(outcome.metrics);
    let baseline = columns.read::<Option<_>>("baseline").unwrap_or(outcome.baseline);
    let scores = columns.read::<Option<Scores>>("scores");
    let scores =
        scores.or_else(|| Some(Scores::of_metrics(&metrics, &baseline, conditions.as_ref()?))).unwrap_or_default();
    let (recipe, error, status) = (columns.read("recipe"), columns.read("error"), variant(row, "status")?);
    let measured_as = conditions.as_ref().and_then(|it| it.measured_as(options.data.as_ref().map(|data| data.kind)));
    Ok(Job {
        worker: dispatch.map(|stage| stage.detail.clone()).filter(|name| !name.is_empty()),
        batch: options.batch.as_ref().map(|batch| batch.name.clone()),
        id: row.try_get("id").stored()?,
        name: row.try_get("name").stored()?,
        status: if status == Status::Completed && columns.fault.is_some() { Status::Failed } else { status },
        summary: None,
        method: None,
        error: columns.fault.or(error),
        remedy: None,
        progress: None,
        fix: None,
        can: Actions::default(),
        notes,
        verdict: Verdict::default(),
        reasons: Vec::new(),
        metrics,
        baseline,
        task: measured_as.or(outcome.task).or(options.task.clone()),
        main_score: scores.main_key(),
        scores,
        conditions,
        evaluator: outcome.evaluator,
        trials: outcome.trials,
        peak_usage: outcome.peak_usage,
        output: outcome.outputs.first().cloned(),
        outputs: outcome.outputs,
        output_removed: row.try_get("output_removed").stored()?,
        verified: outcome.verified,
        stages,
        attempts: row.try_get("attempts").stored()?,
        cancel_requested: row.try_get("cancel_requested").stored()?,
        stop_requested: row.try_get("stop_requested").stored()?,
        position: row.try_get("position").stored()?,
        time_limit_seconds: row.try_get("time_limit_seconds").stored()?,
        pinned: row.try_get("pinned").stored()?,
        machine: row.try_get("machine").stored()?,
        environment: outcome.environment,
        source: row.try_get("source").stored()?,
        working_folder: row.try_get("working_folder").stored()?,
        options,
        created_at: row.try_get("created_at").stored()?,
        started_at: row.try_get("started_at").stored()?,
        finished_at: row.try_get("finished_at").stored()?,
        recipe,
    })
}
