//! How far a batch has come, and where its time went.

use std::collections::HashSet;

use press_analysis::time_use::{TimeUse, time_use};
use press_records::{BatchId, Job, JobId, Result, StageKind, Status, Timestamp};
use press_store::StoredBatch;
use serde::Serialize;
use specta::Type;

use crate::Engine;

#[derive(Debug, Clone, Serialize, Type)]
pub struct BatchProgress {
    pub id: BatchId,
    pub name: String,
    pub file: String,
    pub created_at: Timestamp,
    /// In the order of the runs.
    pub jobs: Vec<JobId>,
    /// Those of them that have a model to compare.
    pub completed: Vec<JobId>,
    /// How many an earlier batch had queued.
    pub skipped: usize,
    /// Failed, cancelled or interrupted.
    pub failed: usize,
    /// Runs and measurements that are yet to end.
    pub unfinished: Vec<JobId>,
    /// An estimate for the builds, from those that have ended.
    pub seconds_left: Option<f64>,
}

impl Engine {
    /// The latest first.
    pub async fn batch_ids(&self) -> Result<Vec<BatchId>> {
        self.store.batch_ids().await
    }

    /// By its id, or else the latest with this name.
    pub async fn batch(&self, wanted: &str) -> Result<BatchProgress> {
        let StoredBatch { id, name, file, created_at, runs, skipped, measurements } = self.store.batch(wanted).await?;
        let (mut jobs, earlier) = (self.these_jobs(&runs).await?, HashSet::<&JobId>::from_iter(&skipped));
        let of = |jobs: &[Job], holds: fn(&Job) -> bool| {
            Vec::from_iter(jobs.iter().filter(|job| holds(job)).map(|job| job.id))
        };
        let completed = of(&jobs, |job| job.status == Status::Completed && job.output.is_some());
        let failed = of(&jobs, |job| job.status.has_ended() && job.status != Status::Completed).len();
        let has_not_ended = |job: &Job| !job.status.has_ended();
        let unfinished = [of(&jobs, has_not_ended), of(&self.these_jobs(&measurements).await?, has_not_ended)].concat();
        jobs.retain(|job| !earlier.contains(&job.id));
        Ok(BatchProgress {
            id,
            name,
            file,
            created_at,
            jobs: runs,
            completed,
            skipped: skipped.len(),
            failed,
            unfinished,
            seconds_left: seconds_left(&jobs),
        })
    }

    pub async fn time_of_jobs(&self, ids: &[JobId]) -> Result<TimeUse> {
        if let Some(id) = self.store.first_unknown(ids).await? {
            return Err(press_store::unknown_job(id));
        }
        Ok(time_use(&self.these_jobs(ids).await?, press_store::now()))
    }

    /// Of what they queued, which leaves out the runs that were done already.
    pub async fn time_of_batches(&self, wanted: &[String]) -> Result<TimeUse> {
        let mut ids = Vec::new();
        for one in wanted {
            let StoredBatch { runs, skipped, measurements, .. } = self.store.batch(one).await?;
            let earlier = HashSet::<JobId>::from_iter(skipped);
            ids.extend(runs.into_iter().filter(|id| !earlier.contains(id)).chain(measurements));
        }
        self.time_of_jobs(&ids).await
    }
}

/// The median run is taken, without its set-up and waiting, since the first runs pay for what the rest reuse.
fn seconds_left(runs: &[Job]) -> Option<f64> {
    let is_own =
        |kind| ![StageKind::Environment, StageKind::Download, StageKind::Startup, StageKind::Dispatch].contains(&kind);
    let work = |job: &Job| job.stages.iter().filter(|stage| is_own(stage.kind)).map(|stage| stage.seconds).sum::<f64>();
    let mut times = Vec::from_iter(runs.iter().filter(|job| job.status == Status::Completed).map(work));
    times.sort_by(f64::total_cmp);
    let usual = times.get(times.len().checked_sub(1)? / 2)?;
    let count = |holds: fn(&Job) -> bool| runs.iter().filter(|job| holds(job)).count() as f64;
    let (queued, active) = (count(|job| job.status == Status::Queued), count(|job| job.status.is_active()));
    (active > 0.0).then(|| usual * (queued + active / 2.0) / active)
}
