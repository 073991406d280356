//! Pushes what has changed, in batches, whoever changed it.

use std::{collections::BTreeMap, time::Duration};

use press_engine::{Changes, Engine};
use press_records::{Error, JobId, Result};
use serde::Serialize;
use specta::Type;
use tauri::AppHandle;
use tauri_specta::Event;

const BUSY_TICK: Duration = Duration::from_millis(100);
const IDLE_TICK: Duration = Duration::from_millis(300);

#[derive(Debug, Clone, Serialize, Type, Event)]
pub struct Changed(pub Changes);

/// The jobs whose logs have new lines.
#[derive(Debug, Clone, Serialize, Type, Event)]
pub struct LogsGrew(pub Vec<JobId>);

/// Something is wrong that no request of the page caused.
#[derive(Debug, Clone, Serialize, Type, Event)]
pub struct Trouble(pub Error);

struct Seen {
    revision: i64,
    /// Work is running or due, so its runner needs tending.
    is_busy: bool,
    /// The log size of each job that is at work.
    logs: BTreeMap<JobId, u64>,
}

/// `revision` is from before the page was loaded, which reads the state for itself.
pub async fn push_changes(app: AppHandle, engine: Engine, revision: i64) {
    let (mut seen, mut reported) = (Seen { revision, is_busy: true, logs: BTreeMap::new() }, None);
    loop {
        let trouble = push(&app, &engine, &mut seen).await.err();
        if let Some(error) = trouble.clone().filter(|_| trouble != reported) {
            let _ = Trouble(error).emit(&app);
        }
        reported = trouble;
        tokio::time::sleep(if seen.is_busy { BUSY_TICK } else { IDLE_TICK }).await;
    }
}

async fn push(app: &AppHandle, engine: &Engine, seen: &mut Seen) -> Result<()> {
    if engine.revisions().await?.any != seen.revision {
        let changes = engine.changes(seen.revision).await?;
        (seen.revision, seen.is_busy) = (changes.overview.revision, true);
        crate::desktop::frame::follow_theme(app, changes.overview.settings.theme);
        Changed(changes).emit(app).map_err(Error::internal)?;
    }
    if !seen.is_busy {
        return Ok(());
    }
    // A job's last lines are read when its end is pushed.
    let logs: BTreeMap<JobId, u64> =
        engine.active_jobs().await?.into_iter().map(|id| (id, engine.log_size(id))).collect();
    let grown: Vec<JobId> =
        logs.iter().filter(|(id, size)| seen.logs.get(id) != Some(size)).map(|(id, _)| *id).collect();
    if !grown.is_empty() {
        LogsGrew(grown).emit(app).map_err(Error::internal)?;
    }
    seen.logs = logs;
    let queue = engine.tend().await?;
    seen.is_busy = queue.active + queue.due > 0;
    Ok(())
}
