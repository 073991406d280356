//! Finds the jobs that a search, a repair or a load test is about.

use press_records::{JobId, Result};
use serde_json::to_string;

use crate::{Store, columns::Stored};

impl Store {
    /// Those that measure a job's capacity, the latest first.
    pub async fn capacities_of(&self, job: JobId) -> Result<Vec<JobId>> {
        let ids = sqlx::query_scalar(
            "SELECT id FROM jobs WHERE options ->> '$.inquiry.job' = ? AND options ->> '$.inquiry.kind' = 'capacity'
             ORDER BY id DESC",
        );
        ids.bind(job).fetch_all(&self.pool).await.stored()
    }

    /// Of these jobs, those that have yet to end, each with whether it is queued.
    pub async fn unfinished_among(&self, ids: &[JobId]) -> Result<Vec<(JobId, bool)>> {
        let found = sqlx::query_as(
            "SELECT id, status = 'queued' FROM jobs WHERE id IN (SELECT value FROM json_each(?)) AND finished_at IS NULL
             ORDER BY id",
        );
        found.bind(to_string(ids)?).fetch_all(&self.pool).await.stored()
    }
}
