//! Lists of jobs, as ids, so that a long history is never read whole.

use std::{cmp::Reverse, collections::HashSet};

use press_records::{BatchId, JobId, Result, Status, Timestamp};
use serde::Serialize;
use specta::Type;
use sqlx::Row;

use crate::{
    Store,
    columns::{Stored, variant},
};

/// The little that ordering, filtering and cleaning need to know of a job.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Listed {
    pub id: JobId,
    pub status: Status,
    pub pinned: bool,
    pub finished_at: Option<Timestamp>,
    position: i64,
}

/// The builds that one search or one batch has queued.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Type)]
#[serde(tag = "of", rename_all = "snake_case")]
pub enum JobGroup {
    Search { id: JobId, runs: Vec<JobId> },
    Batch { id: BatchId, runs: Vec<JobId> },
}

/// Each rises with the changes that it stands for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Revisions {
    /// Any change to a job, the queue or the settings.
    pub any: i64,
    /// A job was added, deleted, moved, renamed or pinned, or changed its status.
    pub list: i64,
}

impl Store {
    pub async fn revisions(&self) -> Result<Revisions> {
        let row = sqlx::query_as("SELECT revision, list_revision FROM queue").fetch_one(&self.pool).await;
        row.stored().map(|(any, list)| Revisions { any, list })
    }

    pub async fn changed_since(&self, revision: i64) -> Result<Vec<JobId>> {
        sqlx::query_scalar("SELECT id FROM jobs WHERE revision > ?").bind(revision).fetch_all(&self.pool).await.stored()
    }

    pub async fn first_unknown(&self, ids: &[JobId]) -> Result<Option<JobId>> {
        let unknown = sqlx::query_scalar(
            "SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM jobs WHERE jobs.id = value)",
        );
        unknown.bind(serde_json::to_string(ids)?).fetch_optional(&self.pool).await.stored()
    }

    /// Whether a job has ended, and is not pinned.
    pub async fn is_at_rest(&self, id: JobId) -> Result<bool> {
        let at_rest =
            sqlx::query_scalar("SELECT EXISTS (SELECT 1 FROM jobs WHERE id = ? AND finished_at AND NOT pinned)");
        at_rest.bind(id).fetch_one(&self.pool).await.stored()
    }

    pub async fn active(&self) -> Result<Vec<JobId>> {
        let active = sqlx::query_scalar("SELECT id FROM jobs WHERE status IN ('setting_up', 'running', 'measuring')");
        active.fetch_all(&self.pool).await.stored()
    }

    /// What is at work, then what is next, then the past from its latest end.
    pub async fn list(&self) -> Result<Vec<Listed>> {
        let rows = sqlx::query("SELECT id, status, pinned, finished_at, position FROM jobs INDEXED BY jobs_by_status");
        let mut listed = Vec::new();
        for row in rows.fetch_all(&self.pool).await.stored()? {
            listed.push(Listed {
                id: row.try_get(0).stored()?,
                status: variant(&row, "status")?,
                pinned: row.try_get(2).stored()?,
                finished_at: row.try_get(3).stored()?,
                position: row.try_get(4).stored()?,
            });
        }
        let unlisted = HashSet::<JobId>::from_iter(self.unlisted().await?);
        listed.retain(|job| !unlisted.contains(&job.id));
        listed.sort_unstable_by_key(|job| {
            let place = (job.status == Status::Queued).then_some(job.position);
            (job.status.has_ended(), place, Reverse(job.finished_at), Reverse(job.id))
        });
        Ok(listed)
    }

    pub async fn groups(&self) -> Result<Vec<JobGroup>> {
        // The text is searched first, which is far quicker than reading every job's JSON.
        let of_searches = sqlx::query_as(
            r#"SELECT jobs.id, run.value FROM jobs, json_each(iif(json_valid(options), options, '{}'), '$.study.jobs') run
               WHERE instr(options, '"kind":"optimize"') ORDER BY jobs.id, run.value"#,
        );
        let of_searches: Vec<(JobId, JobId)> = of_searches.fetch_all(&self.pool).await.stored()?;
        let of_batches =
            sqlx::query_as("SELECT batch, job FROM batch_jobs WHERE role != 'skipped' ORDER BY batch, job");
        let mut of_batches: Vec<(BatchId, JobId)> = of_batches.fetch_all(&self.pool).await.stored()?;
        // A search builds its candidates as batches.
        let candidates = HashSet::<JobId>::from_iter(of_searches.iter().map(|it| it.1));
        of_batches.retain(|it| !candidates.contains(&it.1));
        let grouped = |pairs: &[(i64, JobId)]| {
            Vec::from_iter(pairs.chunk_by(|a, b| a.0 == b.0).map(|own| (own[0].0, own.iter().map(|it| it.1).collect())))
        };
        let searches = grouped(&of_searches).into_iter().map(|(id, runs)| JobGroup::Search { id, runs });
        Ok(searches.chain(grouped(&of_batches).into_iter().map(|(id, runs)| JobGroup::Batch { id, runs })).collect())
    }

    /// The jobs whose name, file, recipe or error holds every word, in any case. `#7` is the job with that id.
    pub async fn search(&self, words: &str) -> Result<Vec<JobId>> {
        const AT_A_TIME: i64 = 500;
        let words: Vec<String> = words.split_whitespace().map(str::to_lowercase).collect();
        let (mut found, mut after) = (Vec::new(), 0);
        loop {
            let page = sqlx::query_as(
                "SELECT id, concat_ws(' ', name, source, recipe, iif(json_valid(error), error ->> 'message', NULL)) FROM jobs
                 WHERE id > ? ORDER BY id LIMIT ?",
            );
            let page: Vec<(JobId, String)> = page.bind(after).bind(AT_A_TIME).fetch_all(&self.pool).await.stored()?;
            let Some((last, _)) = page.last() else { return Ok(found) };
            after = *last;
            for (id, text) in page {
                // Matched here, since SQLite folds only ASCII.
                let text = text.to_lowercase();
                let holds = |word: &String| match word.strip_prefix('#').map(str::parse::<JobId>) {
                    Some(Ok(wanted)) => wanted == id,
                    _ => text.contains(word),
                };
                found.extend(words.iter().all(holds).then_some(id));
            }
        }
    }
}
