//! Jobs as the fronts show them: with a verdict and a sentence.

use press_records::{Job, JobId, Measurement, Queue, Result, Settings, Status, Usage};
use press_store::Selection;
use serde::Serialize;
use specta::Type;

use crate::Engine;

/// What a front needs in order to catch up.
#[derive(Debug, Clone, Serialize, Type)]
pub struct Changes {
    pub revision: i64,
    pub jobs: Vec<Job>,
    pub queue: Queue,
    pub settings: Settings,
}

impl Engine {
    /// Oldest first.
    pub async fn jobs(&self) -> Result<Vec<Job>> {
        self.select(Selection::All).await
    }

    pub async fn job(&self, id: JobId) -> Result<Job> {
        Ok(judge(self.store.job(id).await?, &self.settings().await?))
    }

    pub async fn these_jobs(&self, ids: &[JobId]) -> Result<Vec<Job>> {
        self.select(Selection::These(ids)).await
    }

    pub async fn unfinished_jobs(&self) -> Result<Vec<Job>> {
        self.select(Selection::Unfinished).await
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
        let samples = self.store.usage(id).await?;
        let groups = samples.chunks(samples.len().div_ceil(most).max(1));
        Ok(groups.map(|group| group.iter().fold(group[0].clone(), Usage::peak)).collect())
    }

    pub async fn revision(&self) -> Result<i64> {
        self.store.revision().await
    }

    /// The jobs that changed after a revision; all of them for none.
    pub async fn changes(&self, since: Option<i64>) -> Result<Changes> {
        // Read first: a change that comes in between is then reported twice, not never.
        let revision = self.revision().await?;
        let jobs = self.select(since.map_or(Selection::All, Selection::ChangedSince)).await?;
        Ok(Changes { revision, jobs, queue: self.queue().await?, settings: self.settings().await? })
    }

    pub(crate) async fn select(&self, selection: Selection<'_>) -> Result<Vec<Job>> {
        let settings = self.settings().await?;
        Ok(self.store.jobs(selection).await?.into_iter().map(|job| judge(job, &settings)).collect())
    }
}

/// Verdicts are not stored, so that they follow the user's limits.
fn judge(mut job: Job, settings: &Settings) -> Job {
    if job.status != Status::Completed {
        return job;
    }
    job.verdict = press_analysis::verdict(&job.metrics, &job.baseline, settings);
    job.method = job.conditions.as_ref().map(press_analysis::method);
    let figures = press_analysis::sentence(&job.metrics, &job.baseline, job.verdict, job.conditions.as_ref());
    let state = match (&job.output, job.verified, &job.conditions) {
        (None, ..) => "Evaluated, with no model to build",
        (_, false, _) => "Built, not run here",
        (_, true, None) => "Verified, not measured",
        (_, true, Some(_)) => "",
    };
    job.summary = Some(match (state, figures.as_str()) {
        ("", _) => figures,
        (_, "") => state.to_owned(),
        _ => format!("{state}: {}", figures.replacen("The ", "the ", 1)),
    });
    job
}
