//! What the jobs of one runner share, and which of them may be at work together.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet, HashMap},
    time::Duration,
};

use press_cluster::{Connections, FileCache};
use press_home::Home;
use press_records::{Job, JobId, Usage};
use press_runtime::{WarmPool, hardware, hub::HubModel, variables::Variables};
use press_store::Store;

/// How often the runner looks for work, for a cancel, and for progress to store.
pub const TICK: Duration = Duration::from_millis(100);

/// Until a run of its batch has shown what it takes: Python with torch, and several copies of the model.
const BASE_BYTES: u64 = 1_000_000_000;
const COPIES: u64 = 6;

/// A batch's name, its model, and the variables that say where the hub and its cache are.
type Fetch = (Option<String>, HubModel, Variables);

pub struct RunnerState<'a> {
    pub home: &'a Home,
    pub store: &'a Store,
    pub warm_pool: WarmPool,
    /// Whether the hub was out of reach.
    pub downloads: RefCell<BTreeMap<Fetch, bool>>,
    /// Each batch whose pictures or clips have been found sound, with the path of that data.
    pub inspected: RefCell<BTreeSet<(String, String)>>,
    /// While a job waits for jobs of its own, only those may start.
    pub awaited: RefCell<Vec<JobId>>,
    pub clusters: Connections,
    pub file_cache: FileCache,
    at_work: RefCell<BTreeMap<JobId, Claim>>,
    /// The lanes of the jobs that are on clusters, which take nothing of this machine.
    elsewhere: RefCell<BTreeMap<JobId, String>>,
    /// The most memory that a run has taken, by its batch's name and its model's size.
    peaks: RefCell<HashMap<(String, u64), u64>>,
    /// The memory that was free when nothing was at work.
    room: Cell<u64>,
}

/// What a job takes of the machine.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Claim {
    concurrency: u32,
    memory_bytes: u64,
    pub gpu: Option<u32>,
}

impl<'a> RunnerState<'a> {
    pub fn new(home: &'a Home, store: &'a Store) -> Self {
        Self {
            home,
            store,
            warm_pool: WarmPool::default(),
            downloads: RefCell::default(),
            inspected: RefCell::default(),
            awaited: RefCell::default(),
            clusters: Connections::default(),
            file_cache: FileCache::of(home),
            at_work: RefCell::default(),
            elsewhere: RefCell::default(),
            peaks: RefCell::default(),
            room: 0.into(),
        }
    }

    /// Nothing, if it must wait. Only the builds of batches overlap, and a job that is alone may always start.
    pub fn place_for(&self, job: &Job) -> Option<Claim> {
        if let Some(remote) = &job.options.remote {
            let lane = remote.lane();
            let others = self.elsewhere.borrow().values().filter(|other| **other == lane).count();
            return (others < self.clusters.room_for(remote)).then_some(Claim {
                concurrency: 1,
                memory_bytes: 0,
                gpu: None,
            });
        }
        let others = Vec::from_iter(self.at_work.borrow().values().copied());
        if others.is_empty() {
            self.room.set(hardware::available_memory().unwrap_or(0));
        }
        let Some(batch) = job.options.batch.as_ref().filter(|_| job.kind().is_build()) else {
            return admit(Claim { concurrency: 1, memory_bytes: 0, gpu: None }, &[], &others, 0);
        };
        let known = self.peaks.borrow().get(&(batch.name.clone(), batch.model_bytes)).map(|peak| peak + peak / 2);
        let memory_bytes = known.unwrap_or(0).max(BASE_BYTES + COPIES * batch.model_bytes);
        admit(Claim { concurrency: batch.concurrency, memory_bytes, gpu: None }, &batch.gpus, &others, self.room.get())
    }

    pub fn begin(&self, job: &Job, claim: Claim) {
        match &job.options.remote {
            Some(remote) => _ = self.elsewhere.borrow_mut().insert(job.id, remote.lane()),
            None => _ = self.at_work.borrow_mut().insert(job.id, claim),
        }
    }

    pub fn end(&self, id: JobId) {
        self.elsewhere.borrow_mut().remove(&id);
        self.at_work.borrow_mut().remove(&id);
    }

    /// Gives a job's place to others for as long as `waiting` takes.
    pub async fn lend<T>(&self, id: JobId, to: &[JobId], waiting: impl Future<Output = T>) -> T {
        let claim = self.at_work.borrow_mut().remove(&id);
        self.awaited.replace(to.to_vec());
        let result = waiting.await;
        self.awaited.take();
        self.at_work.borrow_mut().extend(claim.map(|claim| (id, claim)));
        result
    }

    pub fn note_peak(&self, job: &Job, peak: Option<&Usage>) {
        if let Some((batch, peak)) = job.options.batch.as_ref().zip(peak).filter(|_| job.kind().is_build()) {
            let mut peaks = self.peaks.borrow_mut();
            let most = peaks.entry((batch.name.clone(), batch.model_bytes)).or_default();
            *most = peak.memory_bytes.max(*most);
        }
    }
}

fn admit(wanted: Claim, gpus: &[u32], others: &[Claim], room: u64) -> Option<Claim> {
    let all = || others.iter().chain([&wanted]);
    let fits =
        all().all(|it| others.len() < it.concurrency as usize) && all().map(|it| it.memory_bytes).sum::<u64>() <= room;
    let gpu = gpus.iter().copied().find(|gpu| others.iter().all(|it| it.gpu != Some(*gpu)));
    // A job that runs alone sees every GPU, as it would outside a batch.
    (others.is_empty() || (fits && (gpus.is_empty() || gpu.is_some())))
        .then_some(Claim { gpu: gpu.filter(|_| wanted.concurrency > 1), ..wanted })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn builds_overlap_as_far_as_every_limit_allows() {
        let claim = |concurrency, memory_bytes, gpu| Claim { concurrency, memory_bytes, gpu };
        let (wanted, running) = (claim(3, 4, None), claim(3, 4, Some(0)));
        assert_eq!(admit(wanted, &[], &[running], 8), Some(wanted));
        assert_eq!(admit(wanted, &[0, 1], &[running], 8), Some(claim(3, 4, Some(1))));
        assert_eq!(admit(wanted, &[], &[], 1), Some(wanted), "one that is too large still starts");
        for (gpus, others, room) in [
            (vec![0], vec![running], 8),
            (vec![], vec![running], 7),
            (vec![], vec![running; 3], 99),
            (vec![], vec![claim(1, 0, None)], 99),
        ] {
            assert_eq!(admit(wanted, &gpus, &others, room), None);
        }
    }
}
