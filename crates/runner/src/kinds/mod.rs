//! The work of each kind of job, and the one place that tells them apart.

mod build;
mod conclusion;
mod load_test;
mod measurement;
mod repair;
mod search;
mod shortlist;

use std::time::Instant;

use press_jobs::{integrity::require_intact, planning::Work};
use press_records::{DataKind, DataSummary, Kind, Measurement, Result};
use press_runtime::{Preload, Worker, protocol::InspectData};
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
    inspect_data(running).await?;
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

/// So that no pass is built for pictures or clips that cannot be scored. A batch looks at sound ones only once.
async fn inspect_data(RunningJob { attempt, runtime, .. }: RunningJob<'_>) -> Result<()> {
    let (options, inspected) = (&attempt.job.options, &attempt.runner.inspected);
    let is_in_files = |it: &&DataSummary| matches!(it.kind, DataKind::Images | DataKind::Boxes | DataKind::Clips);
    let builds = matches!(options.kind, Kind::Build | Kind::Search { .. }) && options.measure;
    let Some(data) = options.data.as_ref().filter(is_in_files).filter(|_| builds) else { return Ok(()) };
    let in_batch = attempt.job.batch.clone().map(|batch| (batch, data.path.clone()));
    if in_batch.as_ref().is_some_and(|it| inspected.borrow().contains(it)) {
        return Ok(());
    }
    let request = InspectData { data: &attempt.folder.data() };
    let ask = async |worker: &mut Worker<'_>| worker.ask(&request, &attempt.tracker).await;
    runtime.launcher.with_warm_worker((&attempt.runner.warm_pool, Preload::Runtime), &runtime.scope, ask).await?;
    inspected.borrow_mut().extend(in_batch);
    Ok(())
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
