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

#[derive(Default)]
struct Seen {
    revision: Option<i64>,
    /// The log size of each job that is at work.
    logs: BTreeMap<JobId, u64>,
    trouble: Option<Error>,
}

pub async fn push_changes(app: AppHandle, engine: Engine) {
    let mut seen = Seen::default();
    loop {
        let trouble = push(&app, &engine, &mut seen).await.err();
        if let Some(error) = trouble.clone().filter(|_| trouble != seen.trouble) {
            let _ = Trouble(error).emit(&app);
        }
        seen.trouble = trouble;
        tokio::time::sleep(if seen.logs.is_empty() { IDLE_TICK } else { BUSY_TICK }).await;
    }
}

async fn push(app: &AppHandle, engine: &Engine, seen: &mut Seen) -> Result<()> {
    let revision = engine.revision().await?;
    if seen.revision.is_none() {
        let unfinished = engine.unfinished_jobs().await?;
        seen.logs = unfinished.iter().filter(|job| job.status.is_active()).map(|job| (job.id, 0)).collect();
    }
    // The page loads the history itself, so the first push is only of what has happened since now.
    let since = *seen.revision.get_or_insert(revision);
    let mut ended = Vec::new();
    if revision != since {
        let changes = engine.changes(Some(since)).await?;
        seen.revision = Some(changes.revision);
        for job in changes.jobs.iter().filter(|job| job.started_at.is_some()) {
            seen.logs.entry(job.id).or_default();
            ended.extend(job.status.has_ended().then_some(job.id));
        }
        Changed(changes).emit(app).map_err(Error::internal)?;
    }

    let sizes = seen.logs.iter_mut().map(|(&id, size)| (id, size, engine.log_size(id)));
    let grown: Vec<JobId> =
        sizes.filter_map(|(id, size, now)| (std::mem::replace(size, now) != now).then_some(id)).collect();
    if !grown.is_empty() {
        LogsGrew(grown).emit(app).map_err(Error::internal)?;
    }
    seen.logs.retain(|id, _| !ended.contains(id));
    engine.tend().await.map(drop)
}
