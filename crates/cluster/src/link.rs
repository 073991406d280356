//! A submitter's connection to a cluster.

use std::{
    collections::{BTreeMap, HashMap},
    fs,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use press_home::Home;
use press_records::{Cluster, ClusterWorker, Error, Remote, Result, Timestamp};
use press_runtime::{
    Scope,
    dask::{Line, Message, Sender},
    protocol::Observer,
};
use serde_json::{Value, json};
use tokio::{sync::oneshot, task::JoinHandle};

use crate::dask::{GPU, OURS, PROVIDER, address_note, order_for, scope_for, version};

/// Long enough for a manager's jobs to be cancelled.
const CLOSING: Duration = Duration::from_secs(20);

pub struct Link {
    sender: Sender,
    state: Arc<Mutex<State>>,
    listening: JoinHandle<()>,
    /// The resource that only workers of our version have.
    ours: String,
}

#[derive(Default)]
struct State {
    workers: Vec<ClusterWorker>,
    awaited: HashMap<u64, oneshot::Sender<Message>>,
    last_id: u64,
    lost: Option<(Error, Timestamp)>,
}

impl Link {
    pub async fn open(home: &Home, cluster: &Cluster, scope: &Scope, observer: &dyn Observer) -> Result<Self> {
        let (order, scope) = (order_for("client", cluster, home)?, scope_for(home, &scope.variables)?);
        // The note serves only to list the workers, so no job fails for it.
        let note = address_note(home, cluster).inspect(|stale| _ = fs::remove_file(stale));
        let (mut line, first) = Line::open(&home.environments(), &order, &scope, observer).await?;
        if let Some((note, address)) = note.zip(first["address"].as_str()) {
            let _ = fs::write(note, address);
        }
        let (sender, state, ours) =
            (line.sender.clone(), Arc::<Mutex<State>>::default(), format!("{OURS}{}", version()));
        lock(&state).hear((first, Vec::new()), &ours);
        let (shared, resource) = (state.clone(), ours.clone());
        let listening = tokio::spawn(async move {
            let reason = loop {
                match line.receive().await {
                    Ok(message) => lock(&shared).hear(message, &resource),
                    Err(reason) => break reason,
                }
            };
            *lock(&shared) = State { lost: Some((reason, press_store::now())), ..State::default() };
        });
        Ok(Self { sender, state, listening, ours })
    }

    pub async fn close(mut self) {
        self.sender.close();
        let _ = tokio::time::timeout(CLOSING, &mut self.listening).await;
    }

    /// Why, and since when.
    pub fn lost(&self) -> Option<(Error, Timestamp)> {
        lock(&self.state).lost.clone()
    }

    pub fn workers(&self) -> Vec<ClusterWorker> {
        lock(&self.state).workers.clone()
    }

    pub fn workers_for(&self, remote: &Remote) -> Vec<ClusterWorker> {
        lock(&self.state).workers.iter().filter(|worker| unfitness(worker, remote).is_none()).cloned().collect()
    }

    pub fn has(&self, address: &str) -> bool {
        lock(&self.state).workers.iter().any(|worker| worker.address == address)
    }

    /// Submits the Dask task. The answer is the address of the worker that it has begun on.
    pub async fn take_slot(&self, ticket: &str, remote: &Remote, among: Option<Vec<String>>) -> Result<Value> {
        let resources = BTreeMap::from_iter(remote.resources.iter().chain([&self.ours]).map(|name| (name, 1)));
        let request = json!({ "op": "slot", "ticket": ticket, "resources": resources, "workers": among });
        self.request(request, Vec::new()).await.map(|(reply, _)| reply)
    }

    pub fn leave(&self, ticket: &str, worker: Option<&str>) {
        self.sender.send(json!({ "op": "leave", "ticket": ticket, "worker": worker }), Vec::new());
    }

    /// Fails only if the link is lost. The reply has an `answer`, or else a `trouble`.
    pub async fn request(&self, mut request: Value, body: Vec<u8>) -> Result<Message> {
        let (reply, replied) = oneshot::channel();
        {
            let mut state = lock(&self.state);
            state.lost.clone().map_or(Ok(()), |(reason, _)| Err(reason))?;
            state.last_id += 1;
            let id = state.last_id;
            state.awaited.retain(|_, other| !other.is_closed());
            state.awaited.insert(id, reply);
            request["id"] = id.into();
        }
        self.sender.send(request, body);
        replied.await.map_err(|cause| self.lost().map_or_else(|| Error::internal(cause), |(reason, _)| reason))
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.listening.abort();
    }
}

impl State {
    fn hear(&mut self, (message, body): Message, ours: &str) {
        if let Some(workers) = message["workers"].as_array() {
            // One at a time, since a worker of another version may describe itself in another way.
            let read = |one: &Value| {
                let bare = ["name", "address", "slots", "busy", "resources"].map(|key| (key, one[key].clone()));
                serde_json::from_value(one.clone()).or_else(|_| serde_json::from_value(Value::from_iter(bare))).ok()
            };
            self.workers = workers.iter().filter_map(read).collect();
            self.workers.iter_mut().for_each(|worker| worker.refusal = refusal(worker, ours));
        } else if let Some(reply) = message["id"].as_u64().and_then(|id| self.awaited.remove(&id)) {
            let _ = reply.send((message, body));
        }
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

fn refusal(worker: &ClusterWorker, ours: &str) -> Option<String> {
    match worker.resources.iter().find(|name| name.starts_with(OURS)) {
        Some(theirs) if theirs == ours => None,
        Some(theirs) => Some(format!("has Olive Press {}, and this is {}", &theirs[OURS.len()..], &ours[OURS.len()..])),
        None => Some("was not started by `olive-press worker`".to_owned()),
    }
}

/// Why a worker cannot take a job, to follow its name.
pub fn unfitness(worker: &ClusterWorker, remote: &Remote) -> Option<String> {
    let lacking = remote.resources.iter().find(|name| !worker.resources.contains(name)).map(|name| {
        format!("has no {}", name.strip_prefix(PROVIDER).map_or(GPU.to_owned(), |it| format!("proven {it} provider")))
    });
    let other =
        remote.cluster.worker.as_ref().filter(|name| !worker.is_named(name)).map(|name| format!("is not {name}"));
    worker.refusal.clone().or(other).or(lacking)
}
