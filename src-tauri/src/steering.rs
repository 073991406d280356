//! What the page can do to the queue, and to jobs that exist.

use press_engine::{Place, Rerun, Retry, Review, Trust};
use press_records::{Error, JobId};
use serde::Deserialize;
use specta::Type;
use tauri::State;

use crate::state::App;

#[derive(Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum Destination {
    First,
    Last,
    Before(JobId),
}

#[tauri::command]
#[specta::specta]
pub async fn start_queue(app: State<'_, App>) -> Result<(), Error> {
    app.engine()?.start_queue().await.map(drop)
}

#[tauri::command]
#[specta::specta]
pub async fn halt_queue(app: State<'_, App>) -> Result<(), Error> {
    app.engine()?.halt_queue().await.map(drop)
}

#[tauri::command]
#[specta::specta]
pub async fn stop_queue(app: State<'_, App>) -> Result<(), Error> {
    app.engine()?.stop_queue().await.map(drop)
}

#[tauri::command]
#[specta::specta]
pub async fn cancel(app: State<'_, App>, ids: Vec<JobId>) -> Result<(), Error> {
    app.engine()?.cancel(&ids).await
}

#[tauri::command]
#[specta::specta]
pub async fn review_retry(app: State<'_, App>, ids: Vec<JobId>, how: Retry) -> Result<Vec<Review>, Error> {
    let mut reviews = Vec::new();
    for id in ids {
        reviews.push(app.engine()?.review_retry(id, &how).await?);
    }
    Ok(reviews)
}

#[tauri::command]
#[specta::specta]
pub async fn retry(app: State<'_, App>, ids: Vec<JobId>, how: Retry, trusted: Vec<String>) -> Result<(), Error> {
    let engine = app.engine()?;
    engine.retry(&ids, &how, &Trust::Only(trusted), false).await?;
    engine.start_queue_unless_halted().await.map(drop)
}

#[tauri::command]
#[specta::specta]
pub async fn rerun_of(app: State<'_, App>, id: JobId, with_fix: bool) -> Result<Rerun, Error> {
    app.engine()?.rerun_of(id, with_fix).await
}

#[tauri::command]
#[specta::specta]
pub async fn reorder(app: State<'_, App>, ids: Vec<JobId>, to: Destination) -> Result<(), Error> {
    let place = match to {
        Destination::First => Place::First,
        Destination::Last => Place::Last,
        Destination::Before(id) => Place::Before(id),
    };
    app.engine()?.reorder(&ids, place).await
}

#[tauri::command]
#[specta::specta]
pub async fn rename(app: State<'_, App>, id: JobId, name: String) -> Result<(), Error> {
    app.engine()?.rename(id, &name).await
}

#[tauri::command]
#[specta::specta]
pub async fn pin(app: State<'_, App>, ids: Vec<JobId>, pinned: bool) -> Result<(), Error> {
    app.engine()?.pin(&ids, pinned).await
}

/// 0 is no limit.
#[tauri::command]
#[specta::specta]
pub async fn limit_time(app: State<'_, App>, ids: Vec<JobId>, seconds: u32) -> Result<(), Error> {
    app.engine()?.limit_time(&ids, seconds).await
}

#[tauri::command]
#[specta::specta]
pub async fn delete_jobs(app: State<'_, App>, ids: Vec<JobId>) -> Result<(), Error> {
    app.engine()?.delete(&ids).await
}
