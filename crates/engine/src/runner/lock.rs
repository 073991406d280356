//! The runner holds its lock exclusively. Clients test it shared, so that they never take each other for a runner.

use std::{
    fs::{File, TryLockError},
    time::Duration,
};

use press_records::{Error, Result};
use press_runtime::open_lock;

use crate::Home;

/// Nothing, if a runner is alive. No runner can start while the returned file is open.
pub fn absent(home: &Home) -> Result<Option<File>> {
    attempt(home, File::try_lock_shared)
}

/// Nothing, if another runner is alive.
pub async fn take(home: &Home) -> Result<Option<File>> {
    loop {
        let held = attempt(home, File::try_lock)?;
        if held.is_some() || absent(home)?.is_none() {
            return Ok(held);
        }
        tokio::time::sleep(Duration::from_millis(3)).await;
    }
}

fn attempt(home: &Home, lock: fn(&File) -> std::result::Result<(), TryLockError>) -> Result<Option<File>> {
    let file = open_lock(&home.runner_lock())?;
    match lock(&file) {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(cause)) => Err(Error::io("lock", &home.runner_lock(), &cause)),
    }
}
