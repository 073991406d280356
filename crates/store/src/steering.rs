//! What the user changes about a job, apart from its status.

use press_records::{JobId, Result};
use serde_json::to_string;

use crate::{Store, columns::Stored};

/// Where in the queue jobs are moved to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    First,
    Last,
    Before(JobId),
}

impl Store {
    pub async fn rename(&self, id: JobId, name: &str) -> Result<()> {
        let rename = sqlx::query("UPDATE jobs SET name = ? WHERE id = ?").bind(name).bind(id);
        rename.execute(&self.pool).await.map(drop).stored()
    }

    pub async fn pin(&self, ids: &[JobId], pinned: bool) -> Result<()> {
        let pin = sqlx::query("UPDATE jobs SET pinned = ? WHERE id IN (SELECT value FROM json_each(?))");
        pin.bind(pinned).bind(to_string(ids)?).execute(&self.pool).await.map(drop).stored()
    }

    pub async fn limit_time(&self, ids: &[JobId], seconds: Option<u32>) -> Result<()> {
        let limit = sqlx::query("UPDATE jobs SET time_limit_seconds = ? WHERE id IN (SELECT value FROM json_each(?))");
        limit.bind(seconds).bind(to_string(ids)?).execute(&self.pool).await.map(drop).stored()
    }

    /// Moves queued jobs, in the order given. Returns a job that was named and is not queued, and then moves none.
    pub async fn reorder(&self, ids: &[JobId], place: Place) -> Result<Option<JobId>> {
        let mut transaction = self.write().await?;
        let queued = sqlx::query_as("SELECT id, position FROM jobs WHERE status = 'queued' ORDER BY position, id");
        let queued: Vec<(JobId, i64)> = queued.fetch_all(&mut *transaction).await.stored()?;
        let now: std::collections::HashMap<JobId, i64> = queued.iter().copied().collect();
        let anchor = if let Place::Before(anchor) = place { Some(anchor) } else { None };
        if let Some(stray) = ids.iter().copied().chain(anchor).find(|id| !now.contains_key(id)) {
            return Ok(Some(stray));
        }
        let (Some((_, first)), Some((_, last))) = (queued.first(), queued.last()) else { return Ok(None) };
        let moved: std::collections::HashSet<&JobId> = ids.iter().collect();
        let positions: Vec<(JobId, i64)> = match place {
            Place::First => ids.iter().copied().zip(first - ids.len() as i64..).collect(),
            Place::Last => ids.iter().copied().zip(last + 1..).collect(),
            // The same positions in another order, so that only the jobs in between are written.
            Place::Before(anchor) => {
                let order = queued.iter().flat_map(|(id, _)| {
                    let ahead = if *id == anchor { ids } else { &[] };
                    ahead.iter().chain((!moved.contains(id)).then_some(id))
                });
                order.copied().zip(queued.iter().map(|(_, position)| *position)).collect()
            }
        };
        for (id, position) in positions.into_iter().filter(|(id, position)| now[id] != *position) {
            let put = sqlx::query("UPDATE jobs SET position = ? WHERE id = ?").bind(position).bind(id);
            put.execute(&mut *transaction).await.stored()?;
        }
        transaction.commit().await.map(|()| None).stored()
    }

    /// Deletes all of the jobs, with the measurements that they took. Returns one that is at work or
    /// pinned, and then deletes none.
    pub async fn delete(&self, ids: &[JobId]) -> Result<Option<JobId>> {
        let (mut transaction, ids) = (self.write().await?, to_string(ids)?);
        let held = sqlx::query_scalar(
            "SELECT id FROM jobs WHERE id IN (SELECT value FROM json_each(?))
                AND (pinned OR status IN ('setting_up', 'running', 'measuring'))",
        );
        if let Some(held) = held.bind(&ids).fetch_optional(&mut *transaction).await.stored()? {
            return Ok(Some(held));
        }
        let delete = sqlx::query("DELETE FROM jobs WHERE id IN (SELECT value FROM json_each(?))").bind(&ids);
        delete.execute(&mut *transaction).await.stored()?;
        crate::queue::rest_if_done(&mut transaction).await?;
        transaction.commit().await.map(|()| None).stored()
    }

    /// Notes that a completed job's models are to go. False if it has been pinned meanwhile.
    pub async fn give_up_output(&self, id: JobId) -> Result<bool> {
        let note =
            sqlx::query("UPDATE jobs SET output_removed = 1 WHERE id = ? AND status = 'completed' AND NOT pinned");
        Ok(note.bind(id).execute(&self.pool).await.stored()?.rows_affected() == 1)
    }
}
