//! Keeps one worker alive, and passes the requests on to it.

use std::{cell::RefCell, collections::HashMap};

use press_records::Error;
use press_runtime::{
    Launcher, Scope, Worker,
    protocol::{Answered, LoadServer, ModelInUse, Observer},
};
use tokio::sync::mpsc::UnboundedReceiver;

use crate::shared::{Call, Reply, Shared};

/// Of a replacement, in a row.
const MOST_FAILED_LOADS: u32 = 3;

/// How a worker is started, and with which model.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub launcher: &'a Launcher,
    pub scope: &'a Scope,
    pub observer: &'a dyn Observer,
    pub of: ModelInUse<'a>,
}

/// Ends only when no worker can load the model.
pub async fn keep_one(
    launch: Launch<'_>,
    load: &LoadServer<'_>,
    shared: &Shared,
    calls: &mut UnboundedReceiver<Call>,
) -> Error {
    let mut tries_left = 0;
    loop {
        let work = async |worker: &mut Worker<'_>| {
            let model = worker.ask(load, launch.observer).await?;
            let (sessions, pending) = (f64::from(model.serving.sessions), RefCell::new(HashMap::<u64, Reply>::new()));
            shared.model.send_replace(Some(model));
            tries_left = MOST_FAILED_LOADS;
            let next = async || {
                let Call { request, reply } = calls.recv().await?;
                pending.borrow_mut().insert(request.id, reply);
                Some(request)
            };
            let answer = |answered: Answered| {
                if answered.batch_size > 0 {
                    shared.queue.learn(answered.inference_seconds / f64::from(answered.batch_size) / sessions);
                }
                if let Some((reply, _place)) = pending.borrow_mut().remove(&answered.id) {
                    let _ = reply.send(answered);
                }
            };
            let ended = worker.pass_on(next, answer).await;
            shared.model.send_replace(None);
            Err::<(), _>(ended)
        };
        let Err(error) = launch.launcher.with_worker(launch.scope, work).await else { continue };
        if error.is_cancelled() || tries_left == 0 {
            return error;
        }
        tries_left -= 1;
        shared.metrics.restarts.inc();
        launch.observer.note(Error::new(
            "worker-replaced",
            format!("The model's process has ended, and is being replaced. {error}"),
        ));
    }
}
