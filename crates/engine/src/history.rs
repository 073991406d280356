//! Jobs as the fronts show them: with a verdict and a sentence.

use std::collections::HashSet;

use press_jobs::judge;
use press_records::{Job, JobId, Measurement, Quality, Queue, Result, Settings, Status, Usage};
use press_store::{JobGroup, Revisions, Selection};
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::Engine;

/// Verdicts are worked out from whole jobs, which are read this many at a time.
const AT_A_TIME: usize = 200;

/// The state of everything but the jobs themselves.
#[derive(Debug, Clone, Serialize, Type)]
pub struct Overview {
    pub revision: i64,
    /// Rises when a list of jobs may have changed.
    pub list_revision: i64,
    pub queue: Queue,
    pub settings: Settings,
}

/// What a front needs in order to catch up.
#[derive(Debug, Clone, Serialize, Type)]
pub struct Changes {
    pub overview: Overview,
    pub jobs: Vec<JobId>,
}

/// A job is listed if it meets every condition that is set.
#[derive(Debug, Clone, Default, Deserialize, Type)]
pub struct JobFilter {
    /// Words that its name, file, recipe or error must hold.
    pub search: String,
    /// Any of these.
    pub statuses: Vec<Status>,
    pub pinned: bool,
    pub degraded: bool,
}

impl Engine {
    /// What is at work, then what is next, then the past from its latest end.
    pub async fn list(&self, filter: &JobFilter) -> Result<Vec<JobId>> {
        let mut listed = self.store.list().await?;
        listed.retain(|job| job.pinned || !filter.pinned);
        listed.retain(|job| filter.statuses.is_empty() || filter.statuses.contains(&job.status));
        if !filter.search.trim().is_empty() {
            let found: HashSet<JobId> = self.store.search(&filter.search).await?.into_iter().collect();
            listed.retain(|job| found.contains(&job.id));
        }
        let mut ids: Vec<JobId> = listed.iter().map(|job| job.id).collect();
        if filter.degraded {
            let mut degraded = HashSet::new();
            for some in ids.chunks(AT_A_TIME) {
                let jobs = self.these_jobs(some).await?;
                degraded.extend(jobs.iter().filter(|job| job.verdict.quality == Quality::Degraded).map(|job| job.id));
            }
            ids.retain(|id| degraded.contains(id));
        }
        Ok(ids)
    }

    pub async fn job_groups(&self) -> Result<Vec<JobGroup>> {
        self.store.groups().await
    }

    pub async fn job(&self, id: JobId) -> Result<Job> {
        Ok(judge(self.store.job(id).await?, &self.settings().await?))
    }

    /// Oldest first, without those that have been deleted.
    pub async fn these_jobs(&self, ids: &[JobId]) -> Result<Vec<Job>> {
        self.select(Selection::These(ids)).await
    }

    /// The jobs that the queue has taken since it was last started.
    pub async fn latest_round(&self) -> Result<Vec<Job>> {
        self.select(Selection::LatestRound).await
    }

    /// With every sample.
    pub async fn measurements(&self, id: JobId) -> Result<Vec<Measurement>> {
        self.store.measurements(id).await
    }

    /// What a job used over time. Where it has more samples than `most`, neighbours are merged into their peak.
    pub async fn usage(&self, id: JobId, most: usize) -> Result<Vec<Usage>> {
        let samples = self.store.usage(id, 0).await?;
        let groups = samples.chunks(samples.len().div_ceil(most).max(1));
        Ok(groups.map(|group| group.iter().fold(group[0].clone(), Usage::peak)).collect())
    }

    pub async fn active_jobs(&self) -> Result<Vec<JobId>> {
        self.store.active().await
    }

    pub async fn revisions(&self) -> Result<Revisions> {
        self.store.revisions().await
    }

    pub async fn overview(&self) -> Result<Overview> {
        // Read first: a change that comes in between is then reported twice, not never.
        let Revisions { any: revision, list: list_revision } = self.revisions().await?;
        Ok(Overview { revision, list_revision, queue: self.queue().await?, settings: self.settings().await? })
    }

    /// A deleted job is not among them: it shows in the list's revision.
    pub async fn changes(&self, since: i64) -> Result<Changes> {
        Ok(Changes { overview: self.overview().await?, jobs: self.store.changed_since(since).await? })
    }

    pub(crate) async fn select(&self, selection: Selection<'_>) -> Result<Vec<Job>> {
        let settings = self.settings().await?;
        Ok(self.store.jobs(selection).await?.into_iter().map(|job| judge(job, &settings)).collect())
    }
}
