//! The runner's connections, one for each cluster that has work, and how many jobs each can be given.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    rc::Rc,
    time::{Duration, Instant},
};

use press_home::Home;
use press_records::{Error, Job, Remote, Result, Timestamp};
use press_runtime::{Scope, protocol::Observer};
use serde_json::json;
use tokio::sync::Mutex;

use crate::link::Link;

/// A connection that no job uses is kept for this long.
const KEPT: Duration = Duration::from_secs(5);

/// A job on the machine that sends it, and where its progress is told.
pub struct RemoteJob<'a> {
    pub job: &'a Job,
    pub home: &'a Home,
    pub scope: &'a Scope,
    pub observer: &'a dyn Observer,
}

#[derive(Default)]
pub struct Connections {
    open: RefCell<HashMap<String, Rc<Connection>>>,
    /// So that each of a thousand jobs does not wait to learn the same.
    refused: RefCell<HashMap<String, (Error, Timestamp)>>,
    opening: Mutex<()>,
}

pub struct Connection {
    pub link: Link,
    /// Of our slots, by the worker's address.
    pub taken: RefCell<HashMap<String, u32>>,
    /// Since when no worker could take a lane's jobs, and whether one ever could.
    pub served: RefCell<HashMap<String, (Timestamp, bool)>>,
    /// One job at a time sends to a worker, so that the next finds the files there.
    pub sending: RefCell<HashMap<String, Rc<Mutex<()>>>>,
    pub choosing: Mutex<()>,
    used: Cell<Instant>,
}

impl Connections {
    /// As many as there are slots for, so that the rest stay in our queue, in the user's order.
    pub fn room_for(&self, remote: &Remote) -> usize {
        let open = self.open.borrow();
        let workers = open.get(&key(remote)).map(|it| it.link.workers_for(remote)).unwrap_or_default();
        let slots = workers.iter().map(|worker| worker.slots).sum::<u32>();
        slots.min(remote.cluster.concurrency.unwrap_or(u32::MAX)).max(1) as usize
    }

    pub async fn connect(&self, sent: &RemoteJob<'_>, remote: &Remote) -> Result<Rc<Connection>> {
        let key = key(remote);
        let alive = || self.open.borrow().get(&key).filter(|it| it.link.lost().is_none()).cloned();
        let _alone = match alive() {
            Some(connection) => return Ok(connection),
            None => self.opening.lock().await,
        };
        if let Some(connection) = alive() {
            return Ok(connection);
        }
        let lost = self.open.borrow_mut().remove(&key).and_then(|connection| connection.link.lost());
        self.refused.borrow_mut().extend(lost.map(|reason| (key.clone(), reason)));
        if let Some((reason, _)) = self.refused.borrow().get(&key).filter(|(_, at)| *at >= remote.asked_at) {
            return Err(reason.clone());
        }
        let opened = Link::open(sent.home, &remote.cluster, sent.scope, sent.observer).await;
        let link = opened.inspect_err(|reason| {
            _ = self.refused.borrow_mut().insert(key.clone(), (reason.clone(), press_store::now()))
        })?;
        let connection = Rc::new(Connection {
            link,
            taken: RefCell::default(),
            served: RefCell::default(),
            sending: RefCell::default(),
            choosing: Mutex::default(),
            used: Instant::now().into(),
        });
        self.open.borrow_mut().insert(key, connection.clone());
        Ok(connection)
    }

    /// Those that no job has used for a while, or all. A manager's workers go with theirs.
    pub fn take_unused(&self, all: bool) -> Vec<Link> {
        let mut open = self.open.borrow_mut();
        open.values().filter(|it| Rc::strong_count(it) > 1).for_each(|it| it.used.set(Instant::now()));
        let unused = open.extract_if(|_, it| all || it.used.get().elapsed() > KEPT);
        unused.filter_map(|(_, connection)| Some(Rc::into_inner(connection)?.link)).collect()
    }
}

fn key(remote: &Remote) -> String {
    json!(remote.cluster).to_string()
}
