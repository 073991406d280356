//! Tells the desktop that the queue has ended. The runner does it, since the window may be closed.

use std::time::Duration;

use press_jobs::judge;
use press_records::{Job, Quality, Result, Status};
use press_store::{Selection, Store};

/// A desktop that does not answer must not hold up the next job.
const PATIENCE: Duration = Duration::from_secs(3);

pub async fn announce(store: &Store) -> Result<()> {
    let settings = store.settings().await?;
    if !settings.notify {
        return Ok(());
    }
    let jobs: Vec<Job> = store
        .jobs(Selection::LatestRound)
        .await?
        .into_iter()
        .filter(|job| !job.is_spent_measurement())
        .map(|job| judge(job, &settings))
        .collect();
    let mut notification = notify_rust::Notification::new();
    notification.appname("Olive Press").summary("The queue has ended").body(&tally(&jobs));
    let (shown, answer) = tokio::sync::oneshot::channel();
    // A machine with no desktop has no one to tell.
    std::thread::spawn(move || shown.send(notification.show().is_ok()));
    let _ = tokio::time::timeout(PATIENCE, answer).await;
    Ok(())
}

/// Counts only: a notification's text may be read as markup, so it holds nothing of the user's.
fn tally(jobs: &[Job]) -> String {
    let count = |status: Status, degraded: bool| {
        jobs.iter().filter(|job| job.status == status && (job.verdict.quality == Quality::Degraded) == degraded).count()
    };
    let counts = [
        (count(Status::Completed, false), "completed"),
        (count(Status::Completed, true), "degraded"),
        (count(Status::Failed, false), "failed"),
        (count(Status::Interrupted, false), "interrupted"),
        (count(Status::Cancelled, false), "cancelled"),
    ];
    let parts = counts.iter().filter(|(count, _)| *count > 0).map(|(count, state)| format!("{count} {state}"));
    parts.collect::<Vec<_>>().join(", ")
}
