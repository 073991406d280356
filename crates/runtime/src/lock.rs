//! File locks, which the operating system frees when their holder dies.

use std::{
    fs::{File, TryLockError},
    path::Path,
    time::Duration,
};

use press_records::{Context, Error, Result};

pub(crate) const RETRY: Duration = Duration::from_millis(25);

/// The lock, held until the file is dropped; nothing if another holds it.
pub fn attempt(path: &Path, shared: bool) -> Result<Option<File>> {
    // Read-only where it exists, since it may belong to another user.
    let create = |_| File::options().read(true).append(true).create(true).open(path);
    let file = File::open(path).or_else(create).doing("lock", path)?;
    match if shared { file.try_lock_shared() } else { file.try_lock() } {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(cause)) => Err(Error::io("lock", path, &cause)),
    }
}

/// Polls, so that dropping the future ends the wait. Calls `waiting` if the lock is held by another.
pub(crate) async fn hold(path: &Path, shared: bool, waiting: impl Fn()) -> Result<File> {
    loop {
        if let Some(held) = attempt(path, shared)? {
            return Ok(held);
        }
        waiting();
        tokio::time::sleep(RETRY).await;
    }
}
