use std::{
    fs::File,
    path::{Path, PathBuf},
};

use press_records::Result;

use crate::lock::{attempt, hold};

const SERVERS: &str = "olive-press-servers.lock";

/// The right to load this machine, across every data folder and user. Builds share it; a timing has it alone.
#[derive(Debug)]
pub struct MachineLock {
    _held: File,
}

impl MachineLock {
    pub async fn take(alone: bool, waiting: impl Fn()) -> Result<Self> {
        Self::take_in(&machine_folder(), alone, waiting).await
    }

    /// A server waits for no timing. It holds this while it has requests, so that a timing beside it can say so.
    pub fn for_a_busy_server() -> Option<Self> {
        Some(Self { _held: attempt(&machine_folder().join(SERVERS), true).ok()?? })
    }

    pub(crate) fn has_a_busy_server() -> bool {
        attempt(&machine_folder().join(SERVERS), false).is_ok_and(|held| held.is_none())
    }

    async fn take_in(folder: &Path, alone: bool, waiting: impl Fn()) -> Result<Self> {
        // A timing holds the gate while it waits, so that new passes cannot keep it waiting for ever.
        let _gate = hold(&folder.join("olive-press-gate.lock"), false, &waiting).await?;
        Ok(Self { _held: hold(&folder.join("olive-press-turn.lock"), !alone, &waiting).await? })
    }
}

/// The same for every user, which the temporary folder need not be.
fn machine_folder() -> PathBuf {
    let common = if cfg!(windows) { std::env::var_os("ProgramData").map(PathBuf::from) } else { Some("/tmp".into()) };
    common.filter(|folder| folder.is_dir()).unwrap_or_else(std::env::temp_dir)
}

#[cfg(test)]
mod tests {
    use std::pin::pin;

    use tokio::sync::Notify;

    use super::*;

    #[tokio::test]
    async fn a_timing_waits_for_passes_and_holds_back_new_ones() {
        let folder = tempfile::tempdir().unwrap();
        let at_once = || panic!("builds share the machine");
        let first = MachineLock::take_in(folder.path(), false, at_once).await.unwrap();
        let second = MachineLock::take_in(folder.path(), false, at_once).await.unwrap();

        let (timing_waits, pass_waits) = (Notify::new(), Notify::new());
        let mut timing = pin!(MachineLock::take_in(folder.path(), true, || timing_waits.notify_one()));
        tokio::select! {
            _ = &mut timing => panic!("it was timed beside a pass"),
            () = timing_waits.notified() => {}
        }
        let mut pass = pin!(MachineLock::take_in(folder.path(), false, || pass_waits.notify_one()));
        tokio::select! {
            _ = &mut pass => panic!("a new pass went ahead of the timing"),
            () = pass_waits.notified() => {}
        }
        drop((first, second));
        drop(timing.await.unwrap());
        pass.await.unwrap();
    }
}
