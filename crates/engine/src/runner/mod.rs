//! The runner: the one process per data folder that works through the queue.

mod attempt;
pub(crate) mod lock;
mod measuring;
mod notice;
pub(crate) mod reserve;
mod setting_up;
mod supervision;
mod tracker;

use std::{
    fs::File,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use press_records::{Context, Error, Result};
use press_store::Store;
pub(crate) use tracker::planned_stages;

use crate::Home;

/// How often the runner looks for work, for a cancel, and for progress to store.
const TICK: Duration = Duration::from_millis(100);
const LEAVES_AFTER: Duration = Duration::from_secs(5);

/// Runs this program again as `olive-press runner`, apart from any terminal or window.
pub fn start_detached(home: &Home) -> Result<()> {
    let program = std::env::current_exe().doing("find", "the olive-press program")?;
    let log = File::options().create(true).append(true).open(home.runner_log()).doing("write", home.runner_log())?;
    let mut command = Command::new(&program);
    command.arg("runner").envs(home.variables()).current_dir(home.root());
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log);
    let mut runner = press_runtime::spawn_detached(&mut command).doing("start", &program)?;
    std::thread::spawn(move || runner.wait());
    Ok(())
}

/// Returns at once if another runner has this data folder, and otherwise when there has been no work for a while.
/// Call it on a thread that lasts as long as the process: on Linux, its children die with that thread.
pub async fn serve(home: &Home) -> Result<()> {
    let store = Store::open(&home.database()).await?;
    while let Some(held) = lock::take(home).await? {
        recover(home, &store).await?;
        let mut idle_since = Instant::now();
        while idle_since.elapsed() < LEAVES_AFTER {
            if store.queue().await?.due > 0
                && let Some(id) = reserve::persist(home, async || store.claim().await).await?
            {
                reserve::keep(home);
                if attempt::run(home, &store, id).await? {
                    notice::announce(&store).await?;
                }
                idle_since = Instant::now();
            } else {
                tokio::time::sleep(TICK).await;
            }
        }
        // A client that added work a moment ago saw the lock held, and started no runner.
        drop(held);
        if store.queue().await?.due == 0 {
            break;
        }
    }
    Ok(())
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
