//! Takes an attempt from its start to its stored result, on this machine or on a worker.

use press_home::{passes, reserve::persist, secrets};
use press_jobs::{integrity, stages::planned_stages};
use press_records::{Error, JobId, Result};

use crate::{attempt::Attempt, kinds, remote, state::RunnerState, supervision::supervise, tracker::Report};

/// Fails only if the database does: whatever else goes wrong is the job's result. Returns whether the queue has now
/// worked through everything.
pub async fn run(runner: &RunnerState<'_>, id: JobId, given_gpu: Option<u32>) -> Result<bool> {
    let RunnerState { home, store, .. } = runner;
    let folder = home.job(id);
    let attempt = match Attempt::begin(runner, id, given_gpu).await {
        Ok(attempt) => attempt,
        Err(error) => {
            folder.discard();
            tracing::warn!(job = id, code = error.code, "A job could not be started");
            return persist(home, async || store.finish(id, &Err(error.clone())).await).await;
        }
    };
    tracing::info!(job = id, attempt = attempt.job.attempts, "A job has started");
    let mut result = match &attempt.job.options.remote {
        Some(remote) => supervise(&attempt, store, remote::run(&attempt, remote)).await,
        None => supervise(&attempt, store, kinds::run(&attempt)).await,
    };
    if result.is_ok() && attempt.job.kind().is_build() {
        result = integrity::record(home, id).await.and(result);
    }
    if result.is_ok() {
        folder.tidy();
    } else {
        folder.discard();
        passes::remove_unfinished(home);
    }

    let Attempt { job, scope, tracker, .. } = attempt;
    if result.as_ref().is_err_and(Error::is_cancelled) {
        let stages = planned_stages(&job.recipe, job.working_folder.as_ref(), &job.options);
        let write_files = || secrets::save(&folder, &secrets::split(scope.variables.clone()).1);
        if persist(home, async || store.put_back(id, &stages, write_files).await).await? {
            scope.log.say("The queue was stopped, so the job is waiting to run again, first in line.");
            return Ok(false);
        }
    }
    if let Err(error) = &result {
        scope.log.say(&if error.is_cancelled() { error.to_string() } else { format!("Error: {error}") });
    }
    let Report { status, stages, outcome } = tracker.report();
    runner.note_peak(&job, outcome.peak_usage.as_ref());
    persist(home, async || store.report(id, status, &stages, &outcome).await).await?;
    let is_last = persist(home, async || store.finish(id, &result).await).await?;
    tracing::info!(job = id, error = result.err().map(|error| error.code), "A job has ended");
    Ok(is_last)
}
