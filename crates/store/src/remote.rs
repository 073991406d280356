//! What the two ends of a job on a cluster need beyond any other job.

use press_records::{JobId, Result};

use crate::{
    Outcome, Store,
    columns::{Stored, json},
};

impl Store {
    pub async fn note_machine(&self, id: JobId, machine: &str) -> Result<()> {
        let note = sqlx::query("UPDATE jobs SET machine = ? WHERE id = ?").bind(machine).bind(id);
        note.execute(&self.pool).await.map(drop).stored()
    }

    /// For a job that starts again without going back to the queue.
    pub async fn count_attempt(&self, id: JobId) -> Result<()> {
        let count = sqlx::query("UPDATE jobs SET attempts = attempts + 1 WHERE id = ?").bind(id);
        count.execute(&self.pool).await.map(drop).stored()
    }

    pub async fn outcome(&self, id: JobId) -> Result<Outcome> {
        let row = sqlx::query("SELECT outcome FROM jobs WHERE id = ?").bind(id).fetch_one(&self.pool).await;
        json(&row.stored()?, "outcome")
    }
}
