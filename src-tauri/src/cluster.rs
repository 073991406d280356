//! What the page can ask about a Dask cluster.

use std::{
    fs,
    sync::{Mutex, MutexGuard, PoisonError},
};

use press_records::{Cluster, ClusterWorker, Error};
use serde::Serialize;
use specta::Type;
use tauri::{AppHandle, State};
use tokio::sync::mpsc;

use crate::{machine::operation, state::App};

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
pub async fn cluster_in_use(app: State<'_, App>) -> Result<Option<Cluster>, Error> {
    app.engine()?.cluster_in_use().await
}

#[tauri::command]
#[specta::specta]
pub async fn cluster_workers(app: AppHandle, given: Cluster) -> Result<Vec<ClusterWorker>, Error> {
    operation(app, false, async |engine, operation| engine.cluster_workers(given, operation).await).await
}

#[tauri::command]
#[specta::specta]
pub async fn cluster_script(app: AppHandle) -> Result<String, Error> {
    operation(app, false, async |engine, operation| engine.cluster_script(Cluster::default(), operation).await).await
}

/// Starts a trial cluster, or else a worker of the saved cluster, and returns when it is ready. It ends with the window.
#[tauri::command]
#[specta::specta]
pub async fn host(app: AppHandle, trial: bool) -> Result<(), Error> {
    stop_hosting();
    let (tell, mut told) = mpsc::unbounded_channel();
    let work = operation(app, true, async move |engine, operation| {
        let ready = |trial_address: Option<&str>| {
            let hosting = Hosting { trial_address: trial_address.map(str::to_owned) };
            *running() = Some((hosting, Box::new(operation.canceller())));
            let _ = tell.send(());
        };
        let ended = if trial {
            // On the port of the last one if that is free, so that its interrupted jobs can be resumed.
            let note = engine.home().window().join("trial-port.txt");
            let ready = |address: &str| {
                let _ = fs::write(&note, address.rsplit(':').next().unwrap_or_default());
                ready(Some(address));
            };
            let port = fs::read_to_string(&note).ok().and_then(|port| port.parse().ok()).unwrap_or(0);
            match engine.trial_cluster(port, 2, operation, &ready).await {
                Err(error) if error.code == "port-in-use" => engine.trial_cluster(0, 2, operation, &ready).await,
                ended => ended,
            }
        } else {
            engine.lend_workers(Cluster::default(), 1, operation, &|| ready(None)).await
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
