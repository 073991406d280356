//! Searches, repairs and load tests.

use press_engine::{CapacityExport, CapacityReport, DataChoice, Optimization, Preview, Review, Setup, Trust};
use press_records::{Error, JobId, Load};
use serde::Serialize;
use specta::Type;
use tauri::{AppHandle, State, WebviewWindow};
use tauri_plugin_dialog::DialogExt;

use crate::{files::save, machine::operation, state::App};

#[derive(Serialize, Type)]
pub struct ShownCapacity {
    report: CapacityReport,
    chart: Option<String>,
}

#[tauri::command]
#[specta::specta]
pub async fn optimize(app: State<'_, App>, asked: Optimization, trusted: Vec<String>) -> Result<JobId, Error> {
    Ok(app.engine()?.optimize(&asked, Setup::default(), Trust::Only(trusted)).await?.id)
}

#[tauri::command]
#[specta::specta]
pub async fn preview(app: AppHandle, asked: Optimization) -> Result<Preview, Error> {
    operation(app, false, async move |engine, _| engine.preview(&asked).await).await
}

#[tauri::command]
#[specta::specta]
pub async fn search_again(
    app: State<'_, App>,
    id: JobId,
    max_quality_drop: Option<f64>,
    data: Option<DataChoice>,
) -> Result<JobId, Error> {
    Ok(app.engine()?.search_again(id, max_quality_drop, data.as_ref()).await?.id)
}

#[tauri::command]
#[specta::specta]
pub async fn with_columns_of(app: State<'_, App>, id: JobId, data: DataChoice) -> Result<DataChoice, Error> {
    let job = app.engine()?.job(id).await?;
    tauri::async_runtime::spawn_blocking(move || data.with_columns_of(&job)).await.map_err(Error::internal)
}

#[tauri::command]
#[specta::specta]
pub async fn review_candidate(app: State<'_, App>, name: String) -> Result<Review, Error> {
    app.engine()?.review_candidate(&name).await
}

#[tauri::command]
#[specta::specta]
pub async fn repair(app: State<'_, App>, id: JobId, max_quality_drop: f64) -> Result<JobId, Error> {
    Ok(app.engine()?.repair(id, max_quality_drop, None).await?.id)
}

#[tauri::command]
#[specta::specta]
pub async fn measure_capacity(app: State<'_, App>, id: JobId, load: Load) -> Result<JobId, Error> {
    Ok(app.engine()?.measure_capacity(id, load, None).await?.id)
}

#[tauri::command]
#[specta::specta]
pub async fn capacity_jobs(app: State<'_, App>, id: JobId) -> Result<Vec<JobId>, Error> {
    app.engine()?.capacity_jobs(id).await
}

#[tauri::command]
#[specta::specta]
pub async fn capacity(app: State<'_, App>, id: JobId) -> Result<Option<ShownCapacity>, Error> {
    Ok(app.engine()?.capacity_of(id).await?.map(|report| ShownCapacity { chart: report.chart(), report }))
}

/// The file that was written, or nothing if the user chose none.
#[tauri::command]
#[specta::specta]
pub async fn export_capacity(
    app: State<'_, App>,
    window: WebviewWindow,
    id: JobId,
    what: CapacityExport,
) -> Result<Option<String>, Error> {
    let Some(report) = app.engine()?.capacity_of(id).await? else { return Ok(None) };
    let dialog = window.dialog().file().set_parent(&window).set_title("Export the settings");
    save(dialog.set_file_name(what.file_name()), move |file| report.write(what, file)).await
}
