//! The runner: the one process per data folder that works through the queue.

mod attempt;
mod inquiring;
pub(crate) mod lock;
mod measuring;
mod notice;
mod program;
mod remote;
pub(crate) mod reserve;
mod setting_up;
mod shift;
mod studying;
mod supervision;
mod tracker;

use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream::FuturesUnordered};
use press_records::{Error, JobId, Result};
use press_store::Store;
pub use program::{Program, TO_COMMAND_LINE};
use shift::Shift;
pub(crate) use tracker::planned_stages;

use crate::Home;

/// How often the runner looks for work, for a cancel, and for progress to store.
const TICK: Duration = Duration::from_millis(100);
const LEAVES_AFTER: Duration = Duration::from_secs(5);

pub fn start_detached(home: &Home) -> Result<()> {
    Program::own()?.start_runner(home)
}

/// Returns at once if another runner has this data folder, and otherwise when there has been no work for a while.
/// Call it on a thread that lasts as long as the process: on Linux, its children die with that thread.
pub async fn serve(home: &Home) -> Result<()> {
    let own = Program::own()?;
    let store = Store::open(&home.database()).await?;
    while let Some(held) = lock::take(home).await? {
        recover(home, &store).await?;
        work(&Shift::new(home, &store), &own).await?;
        // A client that added work a moment ago saw the lock held, and started no runner.
        drop(held);
        if store.queue().await?.due == 0 {
            break;
        }
        if let Some(successor) = own.successor(home) {
            return successor.start_runner(home);
        }
    }
    Ok(())
}

/// Until there has been nothing to do for a while, or the rest is another program's to do.
async fn work(shift: &Shift<'_>, own: &Program) -> Result<()> {
    let (mut attempts, mut idle_since) = (FuturesUnordered::new(), Instant::now());
    let mut closing = Vec::new();
    while !attempts.is_empty() || (idle_since.elapsed() < LEAVES_AFTER && own.successor(shift.home).is_none()) {
        closing.extend(shift.clusters.take_unused(false).into_iter().map(|link| tokio::spawn(link.close())));
        // The attempts go on while the database is asked, since one of them may hold the lock that it waits for.
        let (mut next, mut ended) = (std::pin::pin!(take_next(shift, own)), 0);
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
            Some((id, gpu)) => attempts.push(attend(shift, id, gpu)),
            None if ended > 0 => {}
            None if attempts.is_empty() => {
                tokio::time::sleep(TICK).await;
                continue;
            }
            None => tokio::time::timeout(TICK, attempts.next()).await.ok().flatten().unwrap_or(Ok(()))?,
        }
        idle_since = Instant::now();
    }
    closing.extend(shift.clusters.take_unused(true).into_iter().map(|link| tokio::spawn(link.close())));
    futures_util::future::join_all(closing).await;
    Ok(())
}

/// The next job with the GPU that it is given, if one is due and there is room for it.
async fn take_next(shift: &Shift<'_>, own: &Program) -> Result<Option<(JobId, Option<u32>)>> {
    let Shift { home, store, .. } = shift;
    let awaited = shift.awaited.borrow().clone();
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
        let Some(job) = store.job(id).await.ok().filter(|_| *shift.awaited.borrow() == awaited) else { break };
        let Some(claim) = shift.place_for(&job) else { continue };
        if reserve::persist(home, async || store.claim(id).await).await? {
            reserve::keep(home);
            shift.begin(&job, claim);
            return Ok(Some((id, claim.gpu)));
        }
    }
    Ok(None)
}

async fn attend(shift: &Shift<'_>, id: JobId, gpu: Option<u32>) -> Result<()> {
    let is_last = attempt::run(shift, id, gpu).await?;
    shift.end(id);
    if is_last { notice::announce(shift.store).await } else { Ok(()) }
}

/// For the holder of the runner's lock: whatever is still in flight was left by a runner that died.
pub(crate) async fn recover(home: &Home, store: &Store) -> Result<()> {
    let active = store.active().await?;
    if !active.is_empty() {
        // First, since it may be what has filled the disk, and since a retry can start as soon as it is recorded.
        active.into_iter().for_each(|id| home.job(id).discard());
        let reason = Error::new("interrupted", "The process that ran this job was stopped before the job ended.")
            .hint("Retry it: the passes that it finished are reused.");
        store.interrupt_active(&reason).await?;
    }
    Ok(())
}
