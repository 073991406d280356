//! Watches over an attempt: stores its progress, samples what it uses, and ends it when told to or when its time is up.

use std::{
    cell::Cell,
    time::{Duration, Instant},
};

use press_analysis::units;
use press_home::logs;
use press_jobs::diagnosis::{diagnose, foreseen};
use press_records::{Error, Result, Usage};
use press_runtime::hardware::Sampler;
use press_store::Store;
use tokio::sync::Notify;

use crate::{attempt::Attempt, state::TICK};

const SAMPLE_EVERY: Duration = Duration::from_secs(1);
/// Enough for a chain of long tracebacks.
const DIAGNOSED_BYTES: u64 = 1 << 17;

#[derive(Default)]
struct Watched {
    peak: Option<Usage>,
    /// The time limit, if that is what ended the work.
    overran: Option<u32>,
}

/// An error comes back with its root cause first, and with no secret in it.
pub async fn supervise<T>(attempt: &Attempt<'_>, store: &Store, work: impl Future<Output = Result<T>>) -> Result<T> {
    let (ended, wake) = (Cell::new(false), Notify::new());
    let work = async {
        let result = work.await;
        ended.set(true);
        wake.notify_one();
        result
    };
    let (result, Watched { peak, overran }) = tokio::join!(work, watch(attempt, store, &ended, &wake));

    let Attempt { job, folder, tracker, .. } = attempt;
    tracker.settle(&result);
    // A worker has watched and diagnosed its own job.
    if job.options.remote.is_some() {
        return result.map_err(|error| tracker.redacted(error));
    }
    tracker.record(|outcome| outcome.peak_usage.clone_from(&peak));
    result.map_err(|error| {
        let mut error = match overran.filter(|_| error.is_cancelled()) {
            Some(seconds) => {
                let message = format!("It was stopped at its time limit of {}.", units::duration(seconds));
                Error::new("time-limit", message)
                    .hint("Retry it with a longer limit (--time-limit): the passes that it finished are reused.")
            }
            None => {
                let log = logs::tail(&folder.log(), DIAGNOSED_BYTES);
                diagnose(foreseen(error, &job.notes), &log, &job.options.target.provider)
            }
        };
        // The launcher gives the true peak where it lives to do so.
        let lacks_peak = ["killed", "out-of-memory"].contains(&error.code.as_str()) && !error.message.contains("peak");
        if let Some(peak) = peak.filter(|_| lacks_peak) {
            error.message += &format!(" Its sampled peak was {}.", units::bytes(peak.memory_bytes));
        }
        tracker.redacted(error)
    })
}

/// A database that is busy or full for a moment must not end hours of work, so its failures are passed over.
async fn watch(attempt: &Attempt<'_>, store: &Store, ended: &Cell<bool>, wake: &Notify) -> Watched {
    let (id, started) = (attempt.job.id, Instant::now());
    let (mut watched, mut saved) = (Watched::default(), None);
    let (mut sampler, mut sampled) = (Sampler::open(), started);
    let is_here = attempt.job.options.remote.is_none();
    while !ended.get() {
        if is_here
            && sampled.elapsed() >= SAMPLE_EVERY
            && let Some(sample) = sampler.sample(&attempt.scope.processes())
        {
            let sample = Usage { at: press_store::now(), ..sample };
            let _ = store.add_usage(id, &sample).await;
            watched.peak = Some(watched.peak.map_or(sample.clone(), |peak| peak.peak(&sample)));
            sampled = Instant::now();
        }
        let report = attempt.tracker.report();
        if saved.as_ref() != Some(&report)
            && store.report(id, report.status, &report.stages, &report.outcome).await.is_ok()
        {
            saved = Some(report);
        }
        let orders = store.orders(id).await.unwrap_or_default();
        let overran =
            orders.time_limit_seconds.filter(|&seconds| is_here && started.elapsed().as_secs() >= u64::from(seconds));
        if orders.stop || overran.is_some() {
            watched.overran = overran.filter(|_| !orders.stop).or(watched.overran);
            attempt.scope.cancel();
        }
        let _ = tokio::time::timeout(TICK, wake.notified()).await;
    }
    watched
}
