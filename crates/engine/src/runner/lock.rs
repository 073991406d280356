//! The runner holds its lock exclusively. Clients test it shared, so that they never take each other for a runner.

use std::{fs::File, time::Duration};

use press_records::Result;
use press_runtime::lock::attempt;

use crate::Home;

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
