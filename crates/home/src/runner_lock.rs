//! The runner holds its lock exclusively. Clients test it shared, so that they never take each other for a runner.

use std::{fs::File, time::Duration};

use press_records::{Error, Result};
use press_runtime::lock::attempt;
use press_store::Store;

use crate::{Home, moving};

/// Nothing, if a runner is alive. No runner can start while the returned file is open.
pub fn absent(home: &Home) -> Result<Option<File>> {
    attempt(&home.runner_lock(), true)
}

/// Nothing, if another runner is alive.
pub async fn take(home: &Home) -> Result<Option<File>> {
    loop {
        let held = attempt(&home.runner_lock(), false)?;
        if held.is_some() || absent(home)?.is_none() {
            return Ok(held);
        }
        tokio::time::sleep(Duration::from_millis(3)).await;
    }
}

/// For the holder of the runner's lock: whatever is still in flight was left by a runner that died.
pub async fn recover(home: &Home, store: &Store) -> Result<()> {
    moving::follow(home, store).await?;
    let active = store.active().await?;
    if !active.is_empty() {
        // First, since it may be what has filled the disk, and since a retry can start as soon as it is recorded.
        active.into_iter().for_each(|id| home.job(id).discard());
        let reason = Error::new("interrupted", "The process that ran this job was stopped before the job ended.")
            .hint("Retry it: the passes that it finished are reused.");
        store.interrupt_active(&reason).await?.into_iter().for_each(|id| home.job(id).tidy());
    }
    Ok(())
}
