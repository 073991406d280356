//! The Try tab. One job's models stay loaded, on a thread of their own.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use press_engine::{Pair, disagreements_sentence};
use press_records::{Disagreements, Error, Intake, JobId, Tried};
use serde::Serialize;
use specta::Type;
use tauri::{AppHandle, Manager, WebviewWindow};
use tauri_plugin_dialog::DialogExt;
use tokio::sync::{mpsc, oneshot};

use crate::{files::save, machine::operation};

/// Then the models give their memory back, until they are tried again.
const LONGEST_IDLE: Duration = Duration::from_secs(600);
/// For the page. An export has them all.
const MOST_LISTED: usize = 500;

static LOADED: Mutex<Option<Loaded>> = Mutex::new(None);

struct Loaded {
    job: JobId,
    orders: mpsc::UnboundedSender<Order>,
    /// Dropping it unloads the models, whatever they are doing.
    _keep: oneshot::Sender<()>,
}

type Reply<T> = oneshot::Sender<Result<T, Error>>;

enum Order {
    Describe(Reply<Ready>),
    Answer(String, Reply<Tried>),
    Disagree(Reply<Disagreements>),
}

#[derive(Serialize, Type)]
#[serde(rename = "LoadedModels")]
pub struct Ready {
    intake: Intake,
    notes: Vec<Error>,
}

#[derive(Serialize, Type)]
pub struct ShownDisagreements {
    sentence: String,
    count: usize,
    worst: Vec<press_records::Disagreement>,
}

fn loaded() -> MutexGuard<'static, Option<Loaded>> {
    LOADED.lock().unwrap_or_else(PoisonError::into_inner)
}

#[tauri::command]
#[specta::specta]
pub async fn load_models(app: AppHandle, id: JobId) -> Result<Ready, Error> {
    order(app, id, Order::Describe).await
}

#[tauri::command]
#[specta::specta]
pub async fn try_input(app: AppHandle, id: JobId, input: String) -> Result<Tried, Error> {
    order(app, id, |reply| Order::Answer(input, reply)).await
}

#[tauri::command]
#[specta::specta]
pub async fn disagreements(app: AppHandle, id: JobId) -> Result<ShownDisagreements, Error> {
    let all = order(app, id, Order::Disagree).await?;
    let (sentence, count) = (disagreements_sentence(&all), all.found.len());
    Ok(ShownDisagreements { sentence, count, worst: all.found.into_iter().take(MOST_LISTED).collect() })
}

/// The file that was written, or nothing if the user chose none.
#[tauri::command]
#[specta::specta]
pub async fn export_disagreements(window: WebviewWindow, id: JobId) -> Result<Option<String>, Error> {
    let all = order(window.app_handle().clone(), id, Order::Disagree).await?;
    let dialog = window.dialog().file().set_parent(&window).set_title("Export the rows");
    let dialog = dialog.add_filter("Tables", &["csv", "xlsx", "json"]).set_file_name(format!("disagreements-{id}.csv"));
    save(dialog, move |file| press_engine::export_disagreements(Some(&all), file)).await
}

#[tauri::command]
#[specta::specta]
pub fn unload_models() {
    loaded().take();
}

async fn order<T>(app: AppHandle, job: JobId, order: impl FnOnce(Reply<T>) -> Order) -> Result<T, Error> {
    let (reply, answer) = oneshot::channel();
    {
        let mut current = loaded();
        current.take_if(|it| it.job != job || it.orders.is_closed());
        let _ = current.get_or_insert_with(|| load(app, job)).orders.send(order(reply));
    }
    answer.await.unwrap_or_else(|_| Err(Error::cancelled()))
}

fn load(app: AppHandle, job: JobId) -> Loaded {
    let ((orders, mut ordered), (_keep, dropped)) = (mpsc::unbounded_channel(), oneshot::channel());
    tauri::async_runtime::spawn(operation(app, false, async move |engine, operation| {
        let cancel = operation.canceller();
        tauri::async_runtime::spawn(async move { dropped.await.inspect_err(|_| cancel()) });
        let ended = engine.with_pair(job, operation, async |pair| carry_out(pair, &mut ordered).await).await;
        ordered.close();
        while let (Err(error), Ok(order)) = (ended.clone(), ordered.try_recv()) {
            match order {
                Order::Describe(reply) => drop(reply.send(Err(error))),
                Order::Answer(_, reply) => drop(reply.send(Err(error))),
                Order::Disagree(reply) => drop(reply.send(Err(error))),
            }
        }
        Ok(())
    }));
    Loaded { job, orders, _keep }
}

async fn carry_out(pair: &mut Pair<'_, '_>, orders: &mut mpsc::UnboundedReceiver<Order>) -> Result<(), Error> {
    let mut found = None;
    while let Ok(Some(order)) = tokio::time::timeout(LONGEST_IDLE, orders.recv()).await {
        match order {
            Order::Describe(reply) => {
                drop(reply.send(Ok(Ready { intake: pair.intake.clone(), notes: pair.notes.clone() })))
            }
            Order::Answer(input, reply) => drop(answer(reply, pair.answer(&input, true).await)?),
            Order::Disagree(reply) => {
                let own = if let Some(earlier) = found { Ok(earlier) } else { pair.disagreements().await };
                found = answer(reply, own)?;
            }
        }
    }
    Ok(())
}

/// Fails if the process has gone, so that the next order loads the models again.
fn answer<T: Clone>(reply: Reply<T>, result: Result<T, Error>) -> Result<Option<T>, Error> {
    let _ = reply.send(result.clone());
    match result {
        Err(error) if ["crashed", "killed", "out-of-memory", "cancelled"].contains(&error.code.as_str()) => Err(error),
        result => Ok(result.ok()),
    }
}
