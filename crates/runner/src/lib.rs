//! The runner: the one process per data folder that works through the queue.

mod attempt;
mod calibrating;
mod child_jobs;
mod kinds;
mod lifecycle;
mod measuring;
mod notice;
mod proposing;
mod remote;
mod running;
mod setting_up;
mod state;
mod supervision;
mod time_limit;
mod tracker;

use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream::FuturesUnordered};
use press_home::{Home, Program, passes, reserve, runner_lock};
use press_records::{Error, JobId, Result};
use press_store::Store;
use state::{RunnerState, TICK};

const LEAVES_AFTER: Duration = Duration::from_secs(5);

/// `serve`, for a process that does nothing else. Returns whether it ended well. It logs to standard error, which is
/// `runner.log` for a runner that a front has started, so that a panic lands among the same lines.
pub async fn serve_and_log(home: &Home) -> bool {
    // On a full disk, reporting a line that could not be written would panic.
    tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false).log_internal_errors(false).init();
    let log = |error: Error| tracing::error!(code = error.code, hint = error.hint, "The runner has stopped: {error}");
    serve(home).await.map_err(log).is_ok()
}

/// Returns at once if another runner has this data folder, and otherwise when there has been no work for a while.
/// Call it on a thread that lasts as long as the process: on Linux, its children die with that thread.
pub async fn serve(home: &Home) -> Result<()> {
    let own = Program::own()?;
    let store = Store::open(&home.database()).await?;
    while let Some(held) = runner_lock::take(home).await? {
        runner_lock::recover(home, &store).await?;
        passes::remove_unfinished(home);
        work(&RunnerState::new(home, &store), &own).await?;
        // A client that added work a moment ago saw the lock held, and started no runner.
        drop(held);
        if store.queue().await?.due == 0 {
            break;
        }
        if let Some(successor) = own.successor(home) {
            tracing::info!(program = %successor.path().display(), "Another program takes over the queue");
            return successor.start_runner(home);
        }
    }
    Ok(())
}

/// Until there has been nothing to do for a while, or the rest is another program's to do.
async fn work(runner: &RunnerState<'_>, own: &Program) -> Result<()> {
    let (mut attempts, mut idle_since) = (FuturesUnordered::new(), Instant::now());
    let mut closing = Vec::new();
    // A data folder that has been moved needs a runner that knows its new place.
    let is_ours = || runner.home.database().exists() && own.successor(runner.home).is_none();
    while !attempts.is_empty() || (idle_since.elapsed() < LEAVES_AFTER && is_ours()) {
        closing.extend(runner.clusters.take_unused(false).into_iter().map(|link| tokio::spawn(link.close())));
        // The attempts go on while the database is asked, since one of them may hold the lock that it waits for.
        let (mut next, mut ended) = (std::pin::pin!(take_next(runner, own)), 0);
        let taken = loop {
            tokio::select! {
                taken = &mut next => break taken?,
                Some(result) = attempts.next() => {
                    let () = result?;
                    ended += 1;
                }
            }
        };
        match taken {
            Some((id, gpu)) => attempts.push(attend(runner, id, gpu)),
            None if ended > 0 => {}
            None if attempts.is_empty() => {
                tokio::time::sleep(TICK).await;
                continue;
            }
            None => tokio::time::timeout(TICK, attempts.next()).await.ok().flatten().unwrap_or(Ok(()))?,
        }
        idle_since = Instant::now();
    }
    closing.extend(runner.clusters.take_unused(true).into_iter().map(|link| tokio::spawn(link.close())));
    futures_util::future::join_all(closing).await;
    Ok(())
}

/// The next job with the GPU that it is given, if one is due and there is room for it.
async fn take_next(runner: &RunnerState<'_>, own: &Program) -> Result<Option<(JobId, Option<u32>)>> {
    let RunnerState { home, store, .. } = runner;
    let awaited = runner.awaited.borrow().clone();
    let heads = match awaited.as_slice() {
        [] => store.next_due().await,
        ids => {
            store.unfinished_among(ids).await.map(|all| all.iter().filter(|it| it.1).take(1).map(|it| it.0).collect())
        }
    };
    // Reading can fail for a moment, and jobs that are at work must not end with that.
    for id in heads.unwrap_or_default() {
        // Asked only now, since a newer client notes its program before it adds a job that this one may not understand.
        if awaited.is_empty() && own.successor(home).is_some() {
            break;
        }
        // A job may have lent its place, or taken it back, while the database was asked.
        let Some(job) = store.job(id).await.ok().filter(|_| *runner.awaited.borrow() == awaited) else { break };
        let Some(claim) = runner.place_for(&job) else { continue };
        if reserve::persist(home, async || store.claim(id).await).await? {
            reserve::keep(home);
            runner.begin(&job, claim);
            return Ok(Some((id, claim.gpu)));
        }
    }
    Ok(None)
}

async fn attend(runner: &RunnerState<'_>, id: JobId, gpu: Option<u32>) -> Result<()> {
    let is_last = lifecycle::run(runner, id, gpu).await?;
    runner.end(id);
    if is_last { notice::announce(runner.store).await } else { Ok(()) }
}
