//! Room that is kept back on the disk, so that a job which fills the disk can still be recorded as having done so.

use std::{fs, time::Duration};

use press_records::Result;

use crate::Home;

const BYTES: usize = 4 << 20;
const PAUSE: Duration = Duration::from_secs(1);
const MOST_OTHER_FAILURES: u32 = 5;

pub fn keep(home: &Home) {
    if home.reserve().metadata().is_ok_and(|facts| facts.len() == BYTES as u64) {
        return;
    }
    // Not zeros, which a compressing file system would store in no room at all.
    let mut noise = vec![0; BYTES];
    blake3::Hasher::new().finalize_xof().fill(&mut noise);
    if fs::write(home.reserve(), noise).is_err() {
        release(home);
    }
}

pub fn release(home: &Home) {
    let _ = fs::remove_file(home.reserve());
}

/// For a write that must not be lost. While the disk is full it waits, for as long as that takes.
pub async fn persist<T>(home: &Home, write: impl AsyncFn() -> Result<T>) -> Result<T> {
    let mut failures = 0;
    loop {
        match write().await {
            Err(error) if error.code == "disk-full" && home.reserve().exists() => release(home),
            Err(error) if error.code == "disk-full" => tokio::time::sleep(PAUSE).await,
            Err(error) if error.code == "database-error" && failures < MOST_OTHER_FAILURES => {
                failures += 1;
                tokio::time::sleep(PAUSE).await;
            }
            written => return written,
        }
    }
}
