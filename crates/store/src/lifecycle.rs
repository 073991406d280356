//! Every change of a job's status. Each names the statuses that it starts from, so that no race can undo another.

use std::collections::BTreeMap;

use press_records::{Error, JobId, Measurement, Options, Result, Stage, StageStatus, Status};
use serde_json::{Value, to_string};
use sqlx::SqliteConnection;

use crate::{
    Outcome, Store,
    columns::{Stored, json, name_of},
    measurements, now,
};

/// The submitter's environment variables that bear on a job. Never a secret.
pub type Variables = BTreeMap<String, String>;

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
}

impl Store {
    /// Adds all of the jobs or none. `furnish` writes a job's files before any runner can see it.
    pub async fn add(&self, jobs: &[NewJob], furnish: impl Fn(usize, JobId) -> Result<()>) -> Result<Vec<JobId>> {
        let mut transaction = self.write().await?;
        let mut ids = Vec::new();
        for (index, job) in jobs.iter().enumerate() {
            let id = sqlx::query_scalar(
                "INSERT INTO jobs (name, status, position, urgent, source, working_folder, recipe, options, variables,
                    recipe_notes, machine, stages, created_at)
                 VALUES (?, 'queued', (SELECT coalesce(max(position), 0) + 1 FROM jobs WHERE status = 'queued'),
                    ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
                 RETURNING id",
            )
            .bind(&job.name)
            .bind(job.urgent)
            .bind(&job.source)
            .bind(&job.working_folder)
            .bind(to_string(&job.recipe)?)
            .bind(to_string(&job.options)?)
            .bind(to_string(&job.variables)?)
            .bind(to_string(&job.notes)?)
            .bind(&job.machine)
            .bind(to_string(&job.stages)?)
            .bind(now())
            .fetch_one(&mut *transaction)
            .await
            .stored()?;
            furnish(index, id)?;
            ids.push(id);
        }
        transaction.commit().await.stored()?;
        Ok(ids)
    }

    /// Queues a job that ended without completing, to run at once. False if it is in any other state.
    pub async fn requeue(
        &self,
        id: JobId,
        options: &Options,
        variables: &Variables,
        stages: &[Stage],
        furnish: impl FnOnce() -> Result<()>,
    ) -> Result<bool> {
        let mut transaction = self.write().await?;
        let changed = sqlx::query(
            "UPDATE jobs SET status = 'queued', urgent = 1, cancel_requested = 0, round = NULL, outcome = '{}',
                error = NULL, started_at = NULL, finished_at = NULL, options = ?, variables = ?, stages = ?,
                position = (SELECT coalesce(max(position), 0) + 1 FROM jobs WHERE status = 'queued')
             WHERE id = ? AND status IN ('failed', 'cancelled', 'interrupted')",
        )
        .bind(to_string(options)?)
        .bind(to_string(variables)?)
        .bind(to_string(stages)?)
        .bind(id)
        .execute(&mut *transaction)
        .await
        .stored()?;
        if changed.rows_affected() == 0 {
            return Ok(false);
        }
        sqlx::query("DELETE FROM usage WHERE job = ?").bind(id).execute(&mut *transaction).await.stored()?;
        furnish()?;
        transaction.commit().await.map(|()| true).stored()
    }

    /// Takes the next job that is due. No two callers get the same one.
    pub async fn claim(&self) -> Result<Option<JobId>> {
        let mut transaction = self.write().await?;
        let id = sqlx::query_scalar(
            "UPDATE jobs SET status = 'setting_up', attempts = attempts + 1, started_at = ?,
                round = (SELECT round FROM queue WHERE state = 'running')
             WHERE id = (
                SELECT jobs.id FROM jobs, queue WHERE status = 'queued' AND (urgent OR state = 'running')
                ORDER BY urgent DESC, position LIMIT 1
             )
             RETURNING id",
        )
        .bind(now())
        .fetch_optional(&mut *transaction)
        .await
        .stored()?;
        transaction.commit().await.map(|()| id).stored()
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

    /// Ends an attempt. The measurement is stored with the status, or not at all.
    pub async fn finish(&self, id: JobId, result: &Result<Option<Measurement>>) -> Result<()> {
        let mut transaction = self.write().await?;
        let (status, error) = match result {
            Ok(_) => (Status::Completed, None),
            Err(error) if error.is_cancelled() => (Status::Cancelled, None),
            Err(error) => (Status::Failed, Some(error)),
        };
        if let Ok(Some(measurement)) = result {
            measurements::insert(&mut transaction, measurement).await?;
        }
        end(&mut transaction, id, status, error).await?;
        transaction.commit().await.stored()
    }

    /// A queued job ends at once, and then this is true. A running one is marked for its runner to stop.
    pub async fn cancel(&self, id: JobId) -> Result<bool> {
        let mut transaction = self.write().await?;
        let status: Option<String> = sqlx::query_scalar(
            "UPDATE jobs SET cancel_requested = 1
             WHERE id = ? AND status IN ('queued', 'setting_up', 'running', 'measuring') RETURNING status",
        )
        .bind(id)
        .fetch_optional(&mut *transaction)
        .await
        .stored()?;
        let ended = status.as_deref() == Some("queued");
        if ended {
            end(&mut transaction, id, Status::Cancelled, None).await?;
        }
        transaction.commit().await.map(|()| ended).stored()
    }

    pub async fn cancel_requested(&self, id: JobId) -> Result<bool> {
        sqlx::query_scalar("SELECT cancel_requested FROM jobs WHERE id = ?")
            .bind(id)
            .fetch_one(&self.pool)
            .await
            .stored()
    }

    /// For a caller that knows that no runner is working on them.
    pub async fn interrupt_active(&self, reason: &Error) -> Result<Vec<JobId>> {
        let mut transaction = self.write().await?;
        let active = sqlx::query_scalar("SELECT id FROM jobs WHERE status IN ('setting_up', 'running', 'measuring')");
        let ids: Vec<JobId> = active.fetch_all(&mut *transaction).await.stored()?;
        for &id in &ids {
            end(&mut transaction, id, Status::Interrupted, Some(reason)).await?;
        }
        transaction.commit().await.map(|()| ids).stored()
    }
}

async fn end(connection: &mut SqliteConnection, id: JobId, status: Status, error: Option<&Error>) -> Result<()> {
    let row = sqlx::query("SELECT stages FROM jobs WHERE id = ?").bind(id).fetch_one(&mut *connection).await;
    let row = row.stored()?;
    let mut stages: Vec<Stage> = json(&row, "stages")?;
    stages.retain(|stage| status != Status::Completed || stage.status != StageStatus::Pending);
    for stage in stages.iter_mut().filter(|stage| stage.status == StageStatus::Running) {
        (stage.status, stage.progress, stage.activity) = (StageStatus::Stopped, None, None);
    }
    sqlx::query(
        "UPDATE jobs SET status = ?, error = ?, stages = ?, finished_at = ?, cancel_requested = 0 WHERE id = ?",
    )
    .bind(name_of(status)?)
    .bind(error.map(to_string).transpose()?)
    .bind(to_string(&stages)?)
    .bind(now())
    .bind(id)
    .execute(&mut *connection)
    .await
    .stored()?;
    // A queue that has worked through everything stops, so that a job added next week does not start by itself.
    sqlx::query(
        "UPDATE queue SET state = 'idle' WHERE state = 'running'
            AND NOT EXISTS (SELECT 1 FROM jobs WHERE status IN ('queued', 'setting_up', 'running', 'measuring'))",
    )
    .execute(connection)
    .await
    .map(drop)
    .stored()
}
