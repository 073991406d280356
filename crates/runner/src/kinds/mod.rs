//! The work of each kind of job, and the one place that tells them apart.

mod build;
mod load_test;
mod measurement;
mod repair;
mod search;
mod shortlist;

use std::time::Instant;

use press_jobs::{integrity::require_intact, planning::Work};
use press_records::{Kind, Measurement, Result};
use press_store::Selection;

use crate::{
    attempt::Attempt,
    running::RunningJob,
    setting_up::{check_code, set_up},
};

/// Returns the measurements that are to be stored with the job.
pub async fn run<'a>(attempt: &'a Attempt<'a>) -> Result<Vec<Measurement>> {
    let runtime = set_up(attempt).await?;
    // Again, since setting up can take minutes.
    check_code(attempt, &Work::of_job(&attempt.job))?;
    require_intact_models(attempt).await?;
    let running = RunningJob { attempt, runtime: &runtime, began: Instant::now() };
    match attempt.job.kind() {
        Kind::Build => build::run(running).await,
        Kind::Measurement(models) => measurement::run(running, models).await,
        Kind::Search { request, .. } => Box::pin(search::run(running, request)).await,
        Kind::Repair { job, max_quality_drop, .. } => {
            Box::pin(repair::run(running, *job, *max_quality_drop)).await.map(|()| Vec::new())
        }
        Kind::LoadTest { job, load, .. } => load_test::run(running, *job, load).await.map(|()| Vec::new()),
    }
}

/// Those that the user named, which may have changed while the job waited. A batch passes over such a run.
async fn require_intact_models(Attempt { job, home, runner, .. }: &Attempt<'_>) -> Result<()> {
    let named = match job.kind() {
        Kind::Measurement(models) if job.batch.is_none() => models.jobs.as_slice(),
        Kind::Repair { job, .. } | Kind::LoadTest { job, .. } => std::slice::from_ref(job),
        Kind::Build | Kind::Measurement(_) | Kind::Search { .. } => &[],
    };
    for other in runner.store.jobs(Selection::These(named)).await? {
        require_intact(home, runner.store, &other).await?;
    }
    Ok(())
}
