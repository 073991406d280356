//! A job's slot on a worker, which a Dask task holds for as long as this is kept.

use std::{
    pin::pin,
    time::{Duration, Instant},
};

use futures_util::future::join_all;
use press_analysis::units;
use press_records::{ClusterWorker, Error, Remote, Result};
use serde::de::DeserializeOwned;
use serde_json::{from_value, json};

use crate::{
    connections::{Connection, RemoteJob},
    link::unfitness,
    protocol::Question,
};

pub const LOST: &str = "worker-lost";
const TICK: Duration = Duration::from_millis(100);
/// For the preferred worker, which others may be using, and for its word on what it has.
const BRIEFLY: Duration = Duration::from_secs(2);
/// For a worker that the scheduler lists and cannot reach.
const PATIENCE: Duration = Duration::from_secs(60);
const PAUSE: Duration = Duration::from_millis(500);
/// How long a job waits with no worker that could take it: if none has been seen, if one has, and for a manager's queue.
const WAITS: [u32; 3] = [30, 15 * 60, 24 * 3600];
const MOST_NAMED: usize = 5;

pub struct Slot<'a> {
    pub connection: &'a Connection,
    pub worker: ClusterWorker,
    ticket: String,
    is_granted: bool,
}

impl<'a> Slot<'a> {
    pub async fn find(
        sent: &RemoteJob<'_>,
        connection: &'a Connection,
        remote: &Remote,
        passes: &[String],
    ) -> Result<Self> {
        let link = &connection.link;
        loop {
            let fit = until_fit(sent, connection, remote).await?;
            let choosing = connection.choosing.lock().await;
            let preferred = preferred(connection, &fit, passes).await;
            let mut slot = Self::reserve(sent, connection, preferred.clone().unwrap_or_default());
            drop(choosing);
            if let Some(worker) = preferred {
                let granted = tokio::time::timeout(BRIEFLY, slot.take(remote, Some(vec![worker.address]))).await;
                if granted.unwrap_or(Ok(false))? {
                    return Ok(slot);
                }
                slot = Self::reserve(sent, connection, ClusterWorker::default());
            }
            sent.observer.progress(None, "Waiting for a free worker");
            let addresses = |workers: Vec<ClusterWorker>| Vec::from_iter(workers.into_iter().map(|it| it.address));
            let (named, fit) = (remote.cluster.worker.is_some(), addresses(fit));
            let stale = async {
                let is_current = |now: Vec<String>| if named { now == fit } else { !now.is_empty() };
                while is_current(addresses(link.workers_for(remote))) {
                    tokio::time::sleep(TICK).await;
                }
            };
            let granted = tokio::select! {
                granted = slot.take(remote, named.then(|| fit.clone())) => granted?,
                () = stale => false,
            };
            if granted {
                return Ok(slot);
            }
            tokio::time::sleep(PAUSE).await;
        }
    }

    fn reserve(sent: &RemoteJob<'_>, connection: &'a Connection, worker: ClusterWorker) -> Self {
        let unique = format!("{:?} {} {:?} {:?}", sent.home, sent.job.id, Instant::now(), sent.job.machine);
        let ticket = format!("olive-press-{}", &blake3::hash(unique.as_bytes()).to_hex()[..32]);
        *connection.taken.borrow_mut().entry(worker.address.clone()).or_default() += 1;
        Self { connection, worker, ticket, is_granted: false }
    }

    async fn take(&mut self, remote: &Remote, among: Option<Vec<String>>) -> Result<bool> {
        let Connection { link, taken, .. } = self.connection;
        let reply = link.take_slot(&self.ticket, remote, among).await?;
        // A worker that has only just joined is not yet in our list.
        let find = || link.workers().into_iter().find(|it| reply["answer"] == it.address);
        let asked = Instant::now();
        while reply["answer"].is_string() && find().is_none() && asked.elapsed() < BRIEFLY {
            tokio::time::sleep(TICK).await;
        }
        let Some(worker) = find() else { return Ok(false) };
        let mut taken = taken.borrow_mut();
        taken.entry(self.worker.address.clone()).and_modify(|count| *count -= 1);
        *taken.entry(worker.address.clone()).or_default() += 1;
        (self.worker, self.is_granted) = (worker, true);
        Ok(true)
    }

    /// It outlasts a link that fails for a while, and fails when the worker or the scheduler is lost.
    pub async fn ask<T: DeserializeOwned>(&self, question: Question, chunk: &[u8]) -> Result<(T, Vec<u8>)> {
        let (link, address) = (&self.connection.link, &self.worker.address);
        let request = json!({ "op": "call", "ticket": self.ticket, "worker": address, "question": question });
        let mut failing = None;
        loop {
            let mut asking = pin!(link.request(request.clone(), chunk.to_vec()));
            let (mut reply, body) = loop {
                match tokio::time::timeout(TICK, &mut asking).await {
                    Ok(reply) => break reply?,
                    Err(_) if link.has(address) || link.lost().is_some() => {}
                    Err(_) => return Err(self.gone().await),
                }
            };
            match reply["trouble"].as_str() {
                None if reply["answer"].is_null() => return Err(self.lost("it has given up the job's slot")),
                None => return Ok((from_value::<Result<T>>(reply["answer"].take())??, body)),
                Some(_) if !link.has(address) => return Err(self.gone().await),
                Some(trouble) if failing.get_or_insert_with(Instant::now).elapsed() > PATIENCE => {
                    return Err(self.lost(&format!("the scheduler cannot reach it ({trouble})")));
                }
                Some(_) => tokio::time::sleep(PAUSE).await,
            }
        }
    }

    /// A scheduler that shuts down lets its workers go first.
    async fn gone(&self) -> Error {
        tokio::time::sleep(2 * PAUSE).await;
        self.connection
            .link
            .lost()
            .map_or_else(|| self.lost("it has left, or has long been silent"), |(reason, _)| reason)
    }

    pub fn lost(&self, how: &str) -> Error {
        Error::new(LOST, format!("The worker {} was lost: {how}.", self.worker.name))
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        self.connection.taken.borrow_mut().entry(self.worker.address.clone()).and_modify(|count| *count -= 1);
        self.connection.link.leave(&self.ticket, self.is_granted.then_some(&self.worker.address));
    }
}

/// Of those with a free slot, the one that has been given most of these passes, and then the least busy.
async fn preferred(connection: &Connection, fit: &[ClusterWorker], passes: &[String]) -> Option<ClusterWorker> {
    let taken = |worker: &ClusterWorker| connection.taken.borrow().get(&worker.address).copied().unwrap_or(0);
    let free = Vec::from_iter(fit.iter().filter(|worker| taken(worker) < worker.slots));
    let has = async |worker: &&ClusterWorker| {
        let request =
            json!({ "op": "call", "ticket": "", "worker": worker.address, "question": Question::Has(passes.to_vec()) });
        let (reply, _) =
            tokio::time::timeout(BRIEFLY, connection.link.request(request, Vec::new())).await.ok()?.ok()?;
        reply["answer"]["Ok"].as_u64()
    };
    let counts = if free.len() > 1 { join_all(free.iter().map(has)).await } else { vec![None] };
    let ranked = free.into_iter().zip(counts);
    ranked
        .max_by_key(|(worker, count)| (*count, std::cmp::Reverse(taken(worker).max(worker.busy))))
        .map(|it| it.0.clone())
}

/// The workers that could take it, once there is one.
async fn until_fit(sent: &RemoteJob<'_>, connection: &Connection, remote: &Remote) -> Result<Vec<ClusterWorker>> {
    let (link, lane, mut said) = (&connection.link, remote.lane(), String::new());
    loop {
        link.lost().map_or(Ok(()), |(reason, _)| Err(reason))?;
        let (fit, now) = (link.workers_for(remote), press_store::now());
        let (since, was_served) = {
            let mut served = connection.served.borrow_mut();
            let known = served.entry(lane.clone()).or_insert((now, false));
            // The mark of a lane that has a worker lies in the future until that is found gone.
            *known = if fit.is_empty() { (known.0.min(now), known.1) } else { (i64::MAX, true) };
            *known
        };
        if !fit.is_empty() {
            return Ok(fit);
        }
        let workers = link.workers();
        let is_queued = remote.cluster.manager.is_some() && workers.is_empty();
        let reasons = workers.iter().filter_map(|it| Some(format!("{} {}", it.name, unfitness(it, remote)?)));
        let mut reasons = Vec::from_iter(reasons.take(MOST_NAMED));
        reasons.extend(workers.len().checked_sub(MOST_NAMED + 1).map(|more| format!("nor can {} more", more + 1)));
        let unknown = remote.cluster.worker.as_ref().filter(|name| !workers.iter().any(|it| it.is_named(name)));
        let why = match reasons.as_slice() {
            [] if is_queued => "Slurm or LSF has not started the workers yet.".to_owned(),
            [] => "No worker can take it: none has joined the scheduler.".to_owned(),
            _ if let Some(name) = unknown => format!("No worker can take it: none is named {name}."),
            reasons => format!("No worker can take it: {}.", reasons.join("; ")),
        };
        let limit = remote.cluster.wait_seconds.unwrap_or(WAITS[if is_queued { 2 } else { usize::from(was_served) }]);
        if now - since.max(remote.asked_at) >= i64::from(limit) * 1000 {
            let hint = format!(
                "Start one that can (olive-press worker), or wait longer than {} (--wait).",
                units::duration(limit)
            );
            return Err(Error::new("no-worker", why).hint(hint));
        }
        if said != why {
            sent.scope.log.say(&why);
            sent.observer.progress(None, &why);
            said = why;
        }
        tokio::time::sleep(TICK).await;
    }
}
