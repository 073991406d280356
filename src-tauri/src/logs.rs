//! The log that the page shows. The page holds only the lines that are on the screen.

use std::sync::{Mutex, PoisonError};

use press_engine::{LogExtent, LogFilter, LogLine, LogReader};
use press_records::{Error, JobId};
use serde::Serialize;
use specta::Type;
use tauri::State;

use crate::state::App;

const MOST_LINES: u64 = 400;
/// Laying out a longer line would stall the page. A saved log has it whole.
const LONGEST_SHOWN: usize = 2000;

/// The last one asked for, so that only what is new must be read.
static OPEN: Mutex<Option<(JobId, LogFilter, LogReader)>> = Mutex::new(None);

#[derive(Serialize, Type)]
pub struct LogPage {
    extent: LogExtent,
    /// How many lines that pass the filter come before these.
    from: u64,
    lines: Vec<LogLine>,
}

/// With no `from`, the last lines.
#[tauri::command]
#[specta::specta]
pub async fn read_log(
    app: State<'_, App>,
    id: JobId,
    filter: LogFilter,
    from: Option<u64>,
    count: u64,
) -> Result<LogPage, Error> {
    let (engine, count) = (app.engine()?.clone(), count.min(MOST_LINES));
    let read = move || {
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        let mut reader = match open.take() {
            Some((job, was, reader)) if (job, &was) == (id, &filter) => reader,
            _ => engine.open_log(id, &filter)?,
        };
        let extent = reader.catch_up(|_, _, _| {})?;
        let from = from.unwrap_or(u64::MAX).min(extent.matches.saturating_sub(count));
        let mut lines = reader.lines(from, count)?;
        for LogLine { text, .. } in lines.iter_mut().filter(|line| line.text.len() > LONGEST_SHOWN) {
            *text = format!("{}…", &text[..text.floor_char_boundary(LONGEST_SHOWN)]);
        }
        *open = Some((id, filter, reader));
        Ok(LogPage { extent, from, lines })
    };
    tauri::async_runtime::spawn_blocking(read).await.map_err(Error::internal)?
}
