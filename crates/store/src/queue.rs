use press_records::{Queue, Result, Settings};
use sqlx::{Row, SqliteConnection};

use crate::{
    Store,
    columns::{Stored, json, variant},
};

impl Store {
    pub async fn queue(&self) -> Result<Queue> {
        let row = sqlx::query(
            "SELECT state,
                (SELECT count(*) FROM jobs WHERE status = 'queued') AS queued,
                (SELECT count(*) FROM jobs WHERE status IN ('setting_up', 'running', 'measuring')) AS active,
                (SELECT count(*) FROM jobs WHERE status = 'queued' AND (urgent OR state = 'running')) AS due
             FROM queue",
        )
        .fetch_one(&self.pool)
        .await
        .stored()?;
        Ok(Queue {
            state: variant(&row, "state")?,
            queued: row.try_get("queued").stored()?,
            active: row.try_get("active").stored()?,
            due: row.try_get("due").stored()?,
        })
    }

    pub async fn start_queue(&self) -> Result<()> {
        let start = sqlx::query("UPDATE queue SET state = 'running', round = round + 1 WHERE state != 'running'");
        start.execute(&self.pool).await.map(drop).stored()
    }

    pub async fn halt_queue(&self) -> Result<()> {
        sqlx::query("UPDATE queue SET state = 'halted'").execute(&self.pool).await.map(drop).stored()
    }

    /// Halts, and marks the running jobs to be put back. Urgent jobs then wait like any other.
    pub async fn stop_queue(&self) -> Result<()> {
        let mut transaction = self.write().await?;
        for statement in [
            "UPDATE queue SET state = 'halted'",
            "UPDATE jobs SET urgent = 0 WHERE status = 'queued' AND urgent",
            "UPDATE jobs SET stop_requested = 1 WHERE status IN ('setting_up', 'running', 'measuring')",
        ] {
            sqlx::query(statement).execute(&mut *transaction).await.stored()?;
        }
        transaction.commit().await.stored()
    }

    pub async fn settings(&self) -> Result<Settings> {
        json(&sqlx::query("SELECT settings FROM queue").fetch_one(&self.pool).await.stored()?, "settings")
    }

    pub async fn save_settings(&self, settings: &Settings) -> Result<()> {
        let save = sqlx::query("UPDATE queue SET settings = ?").bind(serde_json::to_string(settings)?);
        save.execute(&self.pool).await.map(drop).stored()
    }
}

/// A queue that has worked through everything stops, so that a job added next week does not start by itself.
/// Returns whether it did.
pub async fn rest_if_done(connection: &mut SqliteConnection) -> Result<bool> {
    let rest = sqlx::query(
        "UPDATE queue SET state = 'idle' WHERE state = 'running'
            AND NOT EXISTS (SELECT 1 FROM jobs WHERE status IN ('queued', 'setting_up', 'running', 'measuring'))",
    );
    Ok(rest.execute(connection).await.stored()?.rows_affected() == 1)
}
