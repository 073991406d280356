//! What the page can ask about this machine.

use std::sync::{Mutex, PoisonError};

use press_engine::{Cleaned, Cleaning, Diagnosis, DiskUse, Engine, Operation, Proof, target_named};
use press_records::{Error, Hardware, JobId, Usage};
use serde::Serialize;
use specta::Type;
use tauri::{AppHandle, Manager, State};
use tauri_specta::Event;

use crate::state::App;

/// About one for each two pixels of a chart.
const MOST_SAMPLES: usize = 400;

/// Cancels the set-up or repair that is running.
static CANCEL: Mutex<Option<Box<dyn Fn() + Send>>> = Mutex::new(None);

#[derive(Debug, Clone, Serialize, Type, Event)]
pub struct OperationProgress {
    done: Option<f64>,
    activity: String,
}

#[tauri::command]
#[specta::specta]
pub async fn diagnose(app: AppHandle) -> Result<Diagnosis, Error> {
    operation(app, false, async |engine, operation| engine.diagnose(operation).await).await
}

#[tauri::command]
#[specta::specta]
pub async fn prove(app: AppHandle) -> Result<Proof, Error> {
    operation(app, true, async |engine, operation| engine.prove(&[], operation, &|_| {}).await).await
}

#[tauri::command]
#[specta::specta]
pub async fn hardware(app: State<'_, App>) -> Result<Hardware, Error> {
    Ok(app.engine()?.hardware().clone())
}

#[tauri::command]
#[specta::specta]
pub async fn set_up_provider(app: AppHandle, name: String) -> Result<(), Error> {
    operation(app, true, async move |engine, operation| {
        engine.prepare_provider(&target_named(&name)?, &[], operation).await.map(drop)
    })
    .await
}

#[tauri::command]
#[specta::specta]
pub async fn repair_environment(app: AppHandle, id: String) -> Result<(), Error> {
    operation(app, true, async move |engine, operation| engine.repair_environment(&id, operation).await.map(drop)).await
}

#[tauri::command]
#[specta::specta]
pub async fn remove_environment(app: State<'_, App>, id: String) -> Result<(), Error> {
    app.engine()?.remove_environment(&id)
}

#[tauri::command]
#[specta::specta]
pub fn cancel_operation() {
    CANCEL.lock().unwrap_or_else(PoisonError::into_inner).take().inspect(|cancel| cancel());
}

/// No token takes the saved one out of the keyring.
#[tauri::command]
#[specta::specta]
pub async fn save_token(app: State<'_, App>, token: Option<String>) -> Result<(), Error> {
    match token {
        Some(token) => app.engine()?.save_token(token).await,
        None => app.engine()?.forget_token().await,
    }
}

#[tauri::command]
#[specta::specta]
pub async fn usage(app: State<'_, App>, id: JobId) -> Result<Vec<Usage>, Error> {
    app.engine()?.usage(id, MOST_SAMPLES).await
}

#[tauri::command]
#[specta::specta]
pub async fn disk_use(app: State<'_, App>) -> Result<DiskUse, Error> {
    app.engine()?.disk_use().await
}

#[tauri::command]
#[specta::specta]
pub async fn clean(app: State<'_, App>, cleaning: Cleaning) -> Result<Cleaned, Error> {
    app.engine()?.clean(&cleaning).await
}

/// On one thread from start to end, because on Linux the processes that it starts die with their thread.
pub async fn operation<T: Send + 'static>(
    app: AppHandle,
    cancellable: bool,
    work: impl AsyncFnOnce(&Engine, &Operation<'_>) -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    let run = move || {
        let engine = app.state::<App>().engine()?.clone();
        let operation = engine
            .operation(|done, activity| _ = OperationProgress { done, activity: activity.to_owned() }.emit(&app))?;
        if cancellable {
            *CANCEL.lock().unwrap_or_else(PoisonError::into_inner) = Some(Box::new(operation.canceller()));
        }
        tokio::runtime::Handle::current().block_on(work(&engine, &operation))
    };
    tauri::async_runtime::spawn_blocking(run).await.map_err(Error::internal)?
}
