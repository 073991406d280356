//! Every change of a job's status. Each names the statuses that it starts from, so that no race can undo another.

use press_records::{Error, JobId, Measurement, Options, Remote, Result, Stage, StageStatus, Status};
use serde_json::{Value, to_string};
use sqlx::SqliteConnection;

use crate::{
    Outcome, Store, Variables,
    columns::{Stored, json, name_of},
    measurements, now,
    queue::rest_if_done,
};

#[derive(Debug, Clone)]
pub struct NewJob {
    pub name: String,
    /// Runs even when the queue has not been started.
    pub urgent: bool,
    pub source: String,
    pub working_folder: String,
    pub recipe: Value,
    pub options: Options,
    pub variables: Variables,
    pub notes: Vec<Error>,
    pub machine: String,
    pub stages: Vec<Stage>,
    pub time_limit_seconds: Option<u32>,
    /// The search or repair that queues it. Its model is kept while that one works, and it ends when that one does.
    pub parent: Option<JobId>,
}

/// What a job is given for its next attempt.
#[derive(Debug, Clone)]
pub struct Requeue {
    pub id: JobId,
    pub urgent: bool,
    pub options: Options,
    pub variables: Variables,
    pub stages: Vec<Stage>,
    pub time_limit_seconds: Option<u32>,
}

/// What the user wants of a running job.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Orders {
    pub stop: bool,
    pub time_limit_seconds: Option<u32>,
}

impl Store {
    /// Adds all of the jobs or none. `write_files` writes a job's files before any runner can see it.
    pub async fn add(&self, jobs: &[NewJob], write_files: impl Fn(usize, JobId) -> Result<()>) -> Result<Vec<JobId>> {
        let mut transaction = self.write().await?;
        let mut ids = Vec::new();
        for (index, job) in jobs.iter().enumerate() {
            let id = insert(&mut transaction, job, None).await?;
            write_files(index, id)?;
            ids.push(id);
        }
        transaction.commit().await.stored()?;
        Ok(ids)
    }

    /// Queues jobs that ended without completing. Returns one that is in any other state, and then queues none.
    pub async fn requeue(&self, jobs: &[Requeue], write_files: impl Fn(usize) -> Result<()>) -> Result<Option<JobId>> {
        let mut transaction = self.write().await?;
        for job in jobs {
            let position = next_position(&mut transaction, job.urgent).await?;
            let changed = sqlx::query(
                "UPDATE jobs SET status = 'queued', round = NULL, outcome = '{}', error = NULL, started_at = NULL,
                    finished_at = NULL, urgent = ?, position = ?, time_limit_seconds = ?, options = ?, variables = ?,
                    stages = ?, lane = ?
                 WHERE id = ? AND status IN ('failed', 'cancelled', 'interrupted')",
            )
            .bind(job.urgent)
            .bind(position)
            .bind(job.time_limit_seconds)
            .bind(to_string(&job.options)?)
            .bind(to_string(&job.variables)?)
            .bind(to_string(&job.stages)?)
            .bind(job.options.remote.as_ref().map(Remote::lane).unwrap_or_default())
            .bind(job.id)
            .execute(&mut *transaction)
            .await
            .stored()?;
            if changed.rows_affected() == 0 {
                return Ok(Some(job.id));
            }
            forget_usage(&mut transaction, job.id).await?;
        }
        (0..jobs.len()).try_for_each(write_files)?;
        transaction.commit().await.map(|()| None).stored()
    }

    /// Returns a job whose attempt was stopped to the head of the queue. False if it is to be cancelled instead.
    pub async fn put_back(&self, id: JobId, stages: &[Stage], write_files: impl Fn() -> Result<()>) -> Result<bool> {
        let mut transaction = self.write().await?;
        let changed = sqlx::query(
            "UPDATE jobs SET status = 'queued', urgent = 0, stop_requested = 0, round = NULL, outcome = '{}',
                started_at = NULL, stages = ?,
                position = (SELECT coalesce(min(position), 1) - 1 FROM jobs WHERE status = 'queued')
             WHERE id = ? AND stop_requested AND NOT cancel_requested",
        );
        if changed.bind(to_string(stages)?).bind(id).execute(&mut *transaction).await.stored()?.rows_affected() == 0 {
            return Ok(false);
        }
        forget_usage(&mut transaction, id).await?;
        write_files()?;
        transaction.commit().await.map(|()| true).stored()
    }

    /// The job that would be taken next in each lane. The measurement of a batch waits for the runs that it measures.
    pub async fn next_due(&self) -> Result<Vec<JobId>> {
        let (mut heads, mut from) = (Vec::new(), String::new());
        while let Some((id, lane)) = self.first_due(&from).await? {
            heads.push(id);
            from = lane + " ";
        }
        Ok(heads)
    }

    async fn first_due(&self, from_lane: &str) -> Result<Option<(JobId, String)>> {
        let next = sqlx::query_as(
            "SELECT jobs.id, lane FROM jobs INDEXED BY jobs_by_lane CROSS JOIN queue
             WHERE status = 'queued' AND lane >= ? AND (urgent OR state = 'running')
                AND NOT EXISTS (
                    SELECT 1 FROM batch_jobs own JOIN batch_jobs other ON other.batch = own.batch AND other.role != own.role
                    JOIN jobs run ON run.id = other.job AND +run.status = 'queued' AND (run.urgent OR state = 'running')
                    WHERE own.job = jobs.id AND own.role = 'measurement'
                )
             ORDER BY lane, position LIMIT 1",
        );
        next.bind(from_lane).fetch_optional(&self.pool).await.stored()
    }

    /// Takes a job, if it is still due. No two callers get the same one.
    pub async fn claim(&self, id: JobId) -> Result<bool> {
        let claim = sqlx::query(
            "UPDATE jobs SET status = 'setting_up', attempts = attempts + 1, started_at = ?,
                round = (SELECT round FROM queue WHERE state = 'running')
             WHERE id = ? AND +status = 'queued' AND (urgent OR (SELECT state FROM queue) = 'running')",
        );
        Ok(claim.bind(now()).bind(id).execute(&self.pool).await.stored()?.rows_affected() == 1)
    }

    pub async fn report(&self, id: JobId, status: Status, stages: &[Stage], outcome: &Outcome) -> Result<()> {
        sqlx::query(
            "UPDATE jobs SET status = ?, stages = ?, outcome = ?
             WHERE id = ? AND status IN ('setting_up', 'running', 'measuring')",
        )
        .bind(name_of(status)?)
        .bind(to_string(stages)?)
        .bind(to_string(outcome)?)
        .bind(id)
        .execute(&self.pool)
        .await
        .map(drop)
        .stored()
    }

    /// Ends an attempt. The measurements are stored with the status, or not at all. Returns whether the queue has now
    /// worked through everything.
    pub async fn finish(&self, id: JobId, result: &Result<Vec<Measurement>>) -> Result<bool> {
        let mut transaction = self.write().await?;
        let (status, error) = match result {
            Ok(_) => (Status::Completed, None),
            Err(error) if error.is_cancelled() => (Status::Cancelled, None),
            Err(error) if error.is_interruption() => (Status::Interrupted, Some(error)),
            Err(error) => (Status::Failed, Some(error)),
        };
        for measurement in result.iter().flatten() {
            measurements::insert(&mut transaction, id, measurement).await?;
        }
        let drained = end(&mut transaction, id, status, error).await?;
        transaction.commit().await.map(|()| drained).stored()
    }

    /// Queued jobs end at once, and are returned. Running ones are marked for their runner to stop.
    pub async fn cancel(&self, ids: &[JobId]) -> Result<Vec<JobId>> {
        let mut transaction = self.write().await?;
        let marked = sqlx::query_as(
            "UPDATE jobs SET cancel_requested = 1
             WHERE id IN (SELECT value FROM json_each(?)) AND +status IN ('queued', 'setting_up', 'running', 'measuring')
             RETURNING id, status = 'queued'",
        );
        let marked: Vec<(JobId, bool)> = marked.bind(to_string(ids)?).fetch_all(&mut *transaction).await.stored()?;
        let ended: Vec<JobId> = marked.into_iter().filter_map(|(id, queued)| queued.then_some(id)).collect();
        for &id in &ended {
            end(&mut transaction, id, Status::Cancelled, None).await?;
        }
        transaction.commit().await.map(|()| ended).stored()
    }

    pub async fn orders(&self, id: JobId) -> Result<Orders> {
        let row =
            sqlx::query_as("SELECT cancel_requested OR stop_requested, time_limit_seconds FROM jobs WHERE id = ?");
        let (stop, time_limit_seconds) = row.bind(id).fetch_one(&self.pool).await.stored()?;
        Ok(Orders { stop, time_limit_seconds })
    }

    /// For a caller that knows that no runner is working on them. The builds that they have queued end too. Returns all.
    pub async fn interrupt_active(&self, reason: &Error) -> Result<Vec<JobId>> {
        let mut transaction = self.write().await?;
        let active = sqlx::query_scalar(
            "WITH active AS (SELECT id, options FROM jobs WHERE status IN ('setting_up', 'running', 'measuring'))
             SELECT id FROM active UNION
             SELECT child.id FROM active, json_each(active.options, '$.study.jobs') AS each
                JOIN jobs child ON child.id = each.value AND +child.status = 'queued'
             WHERE active.options ->> '$.inquiry' IS NOT NULL",
        );
        let ids: Vec<JobId> = active.fetch_all(&mut *transaction).await.stored()?;
        for &id in &ids {
            end(&mut transaction, id, Status::Interrupted, Some(reason)).await?;
        }
        transaction.commit().await.map(|()| ids).stored()
    }
}

pub(crate) async fn insert(
    connection: &mut SqliteConnection,
    job: &NewJob,
    fingerprint: Option<&str>,
) -> Result<JobId> {
    let position = next_position(connection, job.urgent).await?;
    let id = sqlx::query_scalar(
        "INSERT INTO jobs (name, status, position, urgent, source, working_folder, recipe, options, variables,
            recipe_notes, machine, stages, time_limit_seconds, created_at, fingerprint, lane)
         VALUES (?, 'queued', ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
         RETURNING id",
    )
    .bind(&job.name)
    .bind(position)
    .bind(job.urgent)
    .bind(&job.source)
    .bind(&job.working_folder)
    .bind(to_string(&job.recipe)?)
    .bind(to_string(&job.options)?)
    .bind(to_string(&job.variables)?)
    .bind(to_string(&job.notes)?)
    .bind(&job.machine)
    .bind(to_string(&job.stages)?)
    .bind(job.time_limit_seconds)
    .bind(now())
    .bind(fingerprint)
    .bind(job.options.remote.as_ref().map(Remote::lane).unwrap_or_default())
    .fetch_one(&mut *connection)
    .await
    .stored()?;
    if let Some(parent) = job.parent {
        let adopt = sqlx::query("UPDATE jobs SET options = json_insert(options, '$.study.jobs[#]', ?) WHERE id = ?");
        adopt.bind(id).bind(parent).execute(connection).await.stored()?;
    }
    Ok(id)
}

/// An urgent job goes behind the other urgent ones, and ahead of the rest.
async fn next_position(connection: &mut SqliteConnection, urgent: bool) -> Result<i64> {
    let position = sqlx::query_scalar(if urgent {
        "SELECT coalesce(max(position), -(1 << 40)) + 1 FROM jobs WHERE status = 'queued' AND position < -(1 << 39)"
    } else {
        "SELECT max(coalesce(max(position), 0), 0) + 1 FROM jobs WHERE status = 'queued'"
    });
    position.fetch_one(connection).await.stored()
}

async fn forget_usage(connection: &mut SqliteConnection, id: JobId) -> Result<()> {
    sqlx::query("DELETE FROM usage WHERE job = ?").bind(id).execute(connection).await.map(drop).stored()
}

/// Returns whether the queue has now worked through everything.
async fn end(connection: &mut SqliteConnection, id: JobId, status: Status, error: Option<&Error>) -> Result<bool> {
    let row = sqlx::query("SELECT stages, outcome FROM jobs WHERE id = ?").bind(id).fetch_one(&mut *connection).await;
    let row = row.stored()?;
    // What cannot be read stays as it is, and the job still ends.
    let (mut stages, mut outcome) = (json::<Vec<Stage>>(&row, "stages").ok(), json::<Outcome>(&row, "outcome").ok());
    if status == Status::Completed {
        stages.iter_mut().for_each(|all| all.retain(|stage| stage.status != StageStatus::Pending));
    } else {
        outcome.iter_mut().for_each(Outcome::withdraw_results);
    }
    for stage in stages.iter_mut().flatten().filter(|stage| stage.status == StageStatus::Running) {
        (stage.status, stage.progress, stage.activity) = (StageStatus::Stopped, None, None);
    }
    sqlx::query(
        "UPDATE jobs SET status = ?, error = ?, stages = coalesce(?, stages), outcome = coalesce(?, outcome),
            finished_at = ?, cancel_requested = 0, stop_requested = 0
         WHERE id = ?",
    )
    .bind(name_of(status)?)
    .bind(error.map(to_string).transpose()?)
    .bind(stages.as_ref().map(to_string).transpose()?)
    .bind(outcome.as_ref().map(to_string).transpose()?)
    .bind(now())
    .bind(id)
    .execute(&mut *connection)
    .await
    .stored()?;
    rest_if_done(connection).await
}
