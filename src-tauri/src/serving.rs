//! The Serve tab. The window runs one server for each job, until it is stopped or the window closes.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard, PoisonError},
};

use press_engine::{ServeRequest, Server, ServerState};
use press_records::{Error, JobId};
use tauri::{AppHandle, async_runtime::JoinHandle};
use tauri_specta::Event;
use tokio::sync::oneshot;

use crate::{events::Trouble, machine::operation};

static SERVERS: Mutex<BTreeMap<JobId, Running>> = Mutex::new(BTreeMap::new());

struct Running {
    server: Server,
    /// Dropping it stops the server.
    keep: oneshot::Sender<()>,
    work: JoinHandle<Result<(), Error>>,
}

fn servers() -> MutexGuard<'static, BTreeMap<JobId, Running>> {
    let mut all = SERVERS.lock().unwrap_or_else(PoisonError::into_inner);
    all.retain(|_, it| !it.keep.is_closed());
    all
}

/// Returns once it answers.
#[tauri::command]
#[specta::specta]
pub async fn start_server(app: AppHandle, id: JobId, asked: ServeRequest) -> Result<ServerState, Error> {
    stop_server(id).await?;
    let ((tell, told), (keep, dropped), window) = (oneshot::channel(), oneshot::channel(), app.clone());
    let work = tauri::async_runtime::spawn(operation(app, false, async move |engine, operation| {
        let mut was_up = false;
        let until_stopped = async |server| {
            was_up = tell.send(server).is_ok();
            let _ = dropped.await;
        };
        let ended = engine.serve(id, &asked, operation, until_stopped).await;
        ended.inspect_err(|error| _ = was_up.then(|| Trouble(error.clone()).emit(&window)))
    }));
    let Ok(server) = told.await else {
        return work.await.map_err(Error::internal)?.and(Err(Error::cancelled()));
    };
    let state = server.state();
    servers().insert(id, Running { server, keep, work });
    Ok(state)
}

#[tauri::command]
#[specta::specta]
pub fn server_state(id: JobId) -> Option<ServerState> {
    servers().get(&id).map(|it| it.server.state())
}

/// Returns when it has answered what it had accepted.
#[tauri::command]
#[specta::specta]
pub async fn stop_server(id: JobId) -> Result<(), Error> {
    let Some(Running { keep, work, .. }) = servers().remove(&id) else { return Ok(()) };
    drop(keep);
    work.await.map_err(Error::internal)?
}

pub async fn stop_all() {
    let ids = Vec::from_iter(servers().keys().copied());
    for id in ids {
        let _ = stop_server(id).await;
    }
}
