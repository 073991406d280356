//! What the Batches screen can ask.

use std::{
    path::Path,
    sync::{Mutex, PoisonError},
};

use press_engine::{
    BatchDraft, BatchInspection, BatchProgress, BatchRequest, DataChoice, Dispatch, Engine, Review, Runner, Scoring,
    Setup, Submission, Trust,
    recipes::{Draft, Pointer},
    time_use::TimeUse,
};
use press_records::{BatchId, Error, JobId};
use serde::Deserialize;
use specta::Type;
use tauri::{State, WebviewWindow};
use tauri_plugin_dialog::DialogExt;

use crate::{files::save, state::App};

/// The batch file that was opened or saved last, which is the only one that the page can write without the dialog.
static OPEN: Mutex<Option<String>> = Mutex::new(None);

#[derive(Deserialize, Type)]
pub struct BatchOrder {
    draft: BatchDraft,
    names: Vec<String>,
    data: Option<DataChoice>,
    task: Option<String>,
    metric: Option<String>,
    measure: bool,
    force: bool,
    build_only: bool,
    concurrency: Option<u32>,
    setup: Setup,
    dispatch: Dispatch,
    /// The digests of the code that the user was shown, and agreed to run.
    trusted: Vec<String>,
}

/// With no path, an example.
#[tauri::command]
#[specta::specta]
pub async fn open_batch(app: State<'_, App>, path: Option<String>) -> Result<BatchDraft, Error> {
    let Some(path) = path else { return app.engine()?.example_batch() };
    let is_yaml = Path::new(&path)
        .extension()
        .is_some_and(|it| ["yaml", "yml", "json"].iter().any(|own| it.eq_ignore_ascii_case(own)));
    if !is_yaml {
        return Err(Error::new("not-a-batch", format!("{path} is not a YAML or JSON file.")));
    }
    BatchDraft::open(path.as_ref())
        .inspect(|draft| *OPEN.lock().unwrap_or_else(PoisonError::into_inner) = Some(draft.path.clone()))
}

/// The file that was written, or nothing if the user chose none.
#[tauri::command]
#[specta::specta]
pub async fn save_batch(window: WebviewWindow, draft: BatchDraft, elsewhere: bool) -> Result<Option<String>, Error> {
    let is_open = OPEN.lock().unwrap_or_else(PoisonError::into_inner).as_ref() == Some(&draft.path);
    if is_open && !elsewhere {
        return draft.save_as(draft.path.as_ref()).map(|()| Some(draft.path));
    }
    let dialog =
        window.dialog().file().set_parent(&window).set_title("Save the batch file").set_file_name("batches.yaml");
    let saved = save(dialog, move |file| draft.save_as(file)).await?;
    Ok(saved.inspect(|file| *OPEN.lock().unwrap_or_else(PoisonError::into_inner) = Some(file.clone())))
}

#[tauri::command]
#[specta::specta]
pub async fn inspect_batch(draft: BatchDraft) -> Result<BatchInspection, Error> {
    tauri::async_runtime::spawn_blocking(move || draft.inspect()).await.map_err(Error::internal)?
}

#[tauri::command]
#[specta::specta]
pub async fn sweep(draft: Draft, varied: Vec<(Pointer, String)>) -> Result<BatchDraft, Error> {
    press_engine::sweep(&draft, &varied)
}

#[tauri::command]
#[specta::specta]
pub async fn review_batches(app: State<'_, App>, order: BatchOrder) -> Result<Vec<Review>, Error> {
    let batches = order.draft.batches(&order.names, &order.setup)?;
    let data = order.data.and_then(|data| Engine::read_data(&data).summary).map(|summary| summary.kind);
    app.engine()?
        .review_batches(&batches, &order.setup, &Scoring { data, task: order.task }, order.dispatch.runner)
        .await
}

#[tauri::command]
#[specta::specta]
pub async fn queue_batches(app: State<'_, App>, order: BatchOrder) -> Result<Vec<BatchId>, Error> {
    let BatchOrder {
        draft,
        names,
        data,
        task,
        metric,
        measure,
        force,
        build_only,
        concurrency,
        setup,
        mut dispatch,
        trusted,
    } = order;
    if dispatch.runner == Runner::Dask {
        dispatch.cluster.address = dispatch.cluster.address.or_else(crate::cluster::trial_address);
    }
    let (engine, batches) = (app.engine()?, draft.batches(&names, &setup)?);
    let submission = Submission {
        data,
        task,
        metric,
        measure,
        build_only,
        setup,
        trust: Trust::Only(trusted),
        ..Submission::default()
    };
    let ids = engine.queue_batches(batches, &BatchRequest { submission, concurrency, force, dispatch }).await?;
    engine.start_queue_unless_halted().await.map(|_| ids)
}

#[tauri::command]
#[specta::specta]
pub async fn batch_ids(app: State<'_, App>) -> Result<Vec<BatchId>, Error> {
    app.engine()?.batch_ids().await
}

#[tauri::command]
#[specta::specta]
pub async fn batch(app: State<'_, App>, id: BatchId) -> Result<BatchProgress, Error> {
    app.engine()?.batch(&id.to_string()).await
}

#[tauri::command]
#[specta::specta]
pub async fn time_of_batch(app: State<'_, App>, id: BatchId) -> Result<TimeUse, Error> {
    app.engine()?.time_of_batches(&[id.to_string()]).await
}

#[tauri::command]
#[specta::specta]
pub async fn time_of_job(app: State<'_, App>, id: JobId) -> Result<TimeUse, Error> {
    app.engine()?.time_of_jobs(&[id]).await
}
