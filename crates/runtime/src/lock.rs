//! File locks, which the operating system frees when their holder dies.

use std::{
    fs::{File, TryLockError},
    path::Path,
    time::Duration,
};

use press_records::{Context, Error, Result};

const RETRY: Duration = Duration::from_millis(25);

/// Read-only where it exists, since it may belong to another user.
pub fn open_lock(path: &Path) -> Result<File> {
    let create = |_| File::options().read(true).append(true).create(true).open(path);
    File::open(path).or_else(create).doing("lock", path)
}

/// Polls, so that dropping the future ends the wait. Calls `waiting` if the lock is held by another.
pub(crate) async fn hold(path: &Path, shared: bool, waiting: impl Fn()) -> Result<File> {
    let file = open_lock(path)?;
    loop {
        match if shared { file.try_lock_shared() } else { file.try_lock() } {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => waiting(),
            Err(TryLockError::Error(cause)) => return Err(Error::io("lock", path, &cause)),
        }
        tokio::time::sleep(RETRY).await;
    }
}
