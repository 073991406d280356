use press_records::{Queue, Result, Settings};
use sqlx::Row;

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

    /// Rises with every change to a job, the queue or the settings.
    pub async fn revision(&self) -> Result<i64> {
        sqlx::query_scalar("SELECT revision FROM queue").fetch_one(&self.pool).await.stored()
    }

    pub async fn start_queue(&self) -> Result<()> {
        let start = sqlx::query("UPDATE queue SET state = 'running', round = round + 1 WHERE state != 'running'");
        start.execute(&self.pool).await.map(drop).stored()
    }

    pub async fn halt_queue(&self) -> Result<()> {
        sqlx::query("UPDATE queue SET state = 'halted'").execute(&self.pool).await.map(drop).stored()
    }

    pub async fn settings(&self) -> Result<Settings> {
        json(&sqlx::query("SELECT settings FROM queue").fetch_one(&self.pool).await.stored()?, "settings")
    }

    pub async fn save_settings(&self, settings: &Settings) -> Result<()> {
        let save = sqlx::query("UPDATE queue SET settings = ?").bind(serde_json::to_string(settings)?);
        save.execute(&self.pool).await.map(drop).stored()
    }
}
