//! What the page can ask about a Dask cluster.

use std::sync::{Mutex, MutexGuard, PoisonError};

use press_records::{Cluster, ClusterWorker, Error};
use serde::Serialize;
use specta::Type;
use tauri::AppHandle;
use tokio::sync::mpsc;

use crate::machine::chore;

/// The trial cluster or worker that this window runs, and what ends it.
type Running = Option<(Hosting, Box<dyn Fn() + Send>)>;

static RUNNING: Mutex<Running> = Mutex::new(None);

#[derive(Debug, Clone, Serialize, Type)]
pub struct Hosting {
    /// Absent for a worker of the saved cluster.
    trial_address: Option<String>,
}

fn running() -> MutexGuard<'static, Running> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// While a trial cluster runs, batches that are given no address in the window go to it.
pub fn trial_address() -> Option<String> {
    hosting()?.trial_address
}

#[tauri::command]
#[specta::specta]
pub async fn cluster_workers(app: AppHandle, address: Option<String>) -> Result<Vec<ClusterWorker>, Error> {
    let given = Cluster { address, ..Cluster::default() };
    chore(app, false, async |engine, chore| engine.cluster_workers(given, chore).await).await
}

#[tauri::command]
#[specta::specta]
pub async fn cluster_script(app: AppHandle) -> Result<String, Error> {
    chore(app, false, async |engine, chore| engine.cluster_script(Cluster::default(), chore).await).await
}

/// Starts a trial cluster, or else a worker of the saved cluster, and returns when it is ready. It ends with the window.
#[tauri::command]
#[specta::specta]
pub async fn host(app: AppHandle, trial: bool) -> Result<(), Error> {
    stop_hosting();
    let (tell, mut told) = mpsc::unbounded_channel();
    let work = chore(app, true, async move |engine, chore| {
        let ready = |trial_address: Option<&str>| {
            let hosting = Hosting { trial_address: trial_address.map(str::to_owned) };
            *running() = Some((hosting, Box::new(chore.canceller())));
            let _ = tell.send(());
        };
        let ended = if trial {
            engine.trial_cluster(0, 2, chore, &|address| ready(Some(address))).await
        } else {
            engine.lend_workers(Cluster::default(), 1, chore, &|| ready(None)).await
        };
        ended.inspect_err(|_| drop(running().take()))
    });
    let work = tauri::async_runtime::spawn(work);
    match told.recv().await {
        Some(()) => Ok(()),
        None => work.await.map_err(Error::internal)?,
    }
}

#[tauri::command]
#[specta::specta]
pub fn hosting() -> Option<Hosting> {
    running().as_ref().map(|(hosting, _)| hosting.clone())
}

#[tauri::command]
#[specta::specta]
pub fn stop_hosting() {
    running().take().inspect(|(_, cancel)| cancel());
}
