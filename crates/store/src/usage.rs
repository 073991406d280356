use press_records::{JobId, Result, Usage};

use crate::{
    Store,
    columns::{Stored, json},
};

impl Store {
    pub async fn add_usage(&self, job: JobId, sample: &Usage) -> Result<()> {
        let add = sqlx::query("INSERT INTO usage (job, sample) VALUES (?, ?)").bind(job);
        add.bind(serde_json::to_string(sample)?).execute(&self.pool).await.map(drop).stored()
    }

    /// Oldest first.
    pub async fn usage(&self, job: JobId, skipped: u32) -> Result<Vec<Usage>> {
        let rows = sqlx::query("SELECT sample FROM usage WHERE job = ? ORDER BY rowid LIMIT -1 OFFSET ?");
        let rows = rows.bind(job).bind(skipped);
        rows.fetch_all(&self.pool).await.stored()?.iter().map(|row| json(row, "sample")).collect()
    }
}
