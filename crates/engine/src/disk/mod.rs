//! What the data folder holds, and which of it can go.

mod clean;
mod fit;
mod removals;
mod sizes;

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
    time::{SystemTime, UNIX_EPOCH},
};

pub use clean::{Cleaned, Cleaning};
pub(crate) use fit::Room;
use press_records::{JobId, Result, Status, Timestamp};
use press_runtime::aside;
use press_store::{Listed, Selection};
use serde::{Deserialize, Serialize};
use sizes::Sizes;
use specta::Type;

use crate::{Engine, Home};

/// The file system's clock can lag behind ours, and some round their times.
const CLOCK_SLACK_MS: Timestamp = 2000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum DiskKind {
    Environments,
    /// The results of passes.
    Cache,
    Outputs,
    Logs,
    /// Packages and models, for a user who has no cache of uv or of Hugging Face.
    Downloads,
    /// What this machine holds as a worker, files that were on their way, and the logs of a manager's jobs.
    Cluster,
}

impl DiskKind {
    pub const ALL: [Self; 6] =
        [Self::Environments, Self::Cache, Self::Outputs, Self::Logs, Self::Downloads, Self::Cluster];

    pub fn label(self) -> &'static str {
        match self {
            Self::Environments => "environments",
            Self::Cache => "cache",
            Self::Outputs => "outputs",
            Self::Logs => "logs",
            Self::Downloads => "downloads",
            Self::Cluster => "cluster",
        }
    }
}

#[derive(Debug, Clone, Serialize, Type)]
pub struct DiskUse {
    pub folder: String,
    pub free_bytes: Option<u64>,
    pub kinds: Vec<KindUse>,
}

#[derive(Debug, Clone, Serialize, Type)]
pub struct KindUse {
    pub kind: DiskKind,
    pub items: u32,
    /// A file with several links is counted once.
    pub bytes: u64,
    /// Of those, what is also linked from elsewhere, such as uv's cache, and stays on the disk when ours goes.
    pub shared_bytes: u64,
    /// Items that no clean-up takes.
    pub kept_items: u32,
}

/// One environment, stored pass, job's output or job's log.
#[derive(Debug, Clone, Serialize, Type)]
pub struct DiskItem {
    pub kind: DiskKind,
    /// An environment's id, a pass's key, a job's id or a download's name.
    pub name: String,
    /// A file that several items share is counted for the one that was used last.
    pub bytes: u64,
    pub used_at: Timestamp,
    /// It is in use, or belongs to a pinned job.
    #[serde(skip)]
    kept: bool,
    #[serde(skip)]
    path: PathBuf,
}

/// What must stay.
struct Kept {
    jobs: HashSet<JobId>,
    environments: HashSet<String>,
    /// The baselines of pinned jobs, and of those that are to be measured together, lie in the cache.
    models: Vec<PathBuf>,
    /// A running job may be using any pass that has been made or reused since.
    passes_since: Timestamp,
}

impl Engine {
    pub async fn disk_use(&self) -> Result<DiskUse> {
        let (kept, mut kinds) = (self.kept().await?, Vec::new());
        for kind in DiskKind::ALL {
            let (items, sizes) = self.inventory(kind, &kept).await?;
            kinds.push(KindUse {
                kind,
                items: items.len() as u32,
                bytes: items.iter().map(|item| item.bytes).sum(),
                shared_bytes: sizes.shared_bytes(),
                kept_items: items.iter().filter(|item| item.kept).count() as u32,
            });
        }
        let root = self.home.root();
        Ok(DiskUse { folder: root.display().to_string(), free_bytes: press_runtime::hardware::free_space(root), kinds })
    }

    async fn kept(&self) -> Result<Kept> {
        let now = press_store::now();
        let mut jobs = self.store.jobs(Selection::Unfinished).await?;
        let running = jobs.iter().filter_map(|job| job.started_at).min();
        let pinned = self.store.jobs(Selection::Pinned).await?;
        let measured = jobs.iter().filter_map(|job| job.kind().measured_models()).flat_map(|it| &it.models);
        let mut models = Vec::from_iter(measured.map(PathBuf::from));
        for job in &pinned {
            let baselines = self.store.measurements(job.id).await?.into_iter().filter_map(|it| it.baseline);
            models.extend(baselines.map(|baseline| PathBuf::from(baseline.model.path)));
        }
        let needed = self.needed_jobs().await?.into_iter().map(|(id, _)| id);
        jobs.extend(pinned);
        let environments = jobs.iter().flat_map(|job| {
            job.environment.iter().map(|it| it.id.clone()).chain([job.options.plan.environment.clone()])
        });
        Ok(Kept {
            environments: environments.collect(),
            jobs: jobs.iter().map(|job| job.id).chain(needed).collect(),
            models,
            passes_since: running.map_or(now, |started| started - CLOCK_SLACK_MS),
        })
    }

    /// The one that was used last comes first.
    async fn inventory(&self, kind: DiskKind, kept: &Kept) -> Result<(Vec<DiskItem>, Sizes)> {
        let mut items = match kind {
            DiskKind::Environments => environments(&self.home, kept),
            DiskKind::Cache => passes(&self.home, kept),
            DiskKind::Downloads => downloads(&self.home, self.store.active().await?.is_empty()),
            DiskKind::Cluster => of_clusters(&self.home, self.store.active().await?.is_empty()),
            DiskKind::Outputs | DiskKind::Logs => of_jobs(&self.home, kind, &self.store.list().await?, kept),
        };
        let measure = move || {
            items.sort_by_key(|item| std::cmp::Reverse((item.kept, item.used_at)));
            let mut sizes = Sizes::default();
            items.iter_mut().for_each(|item| item.bytes = sizes.add(&item.path));
            (items, sizes)
        };
        aside(move || Ok(measure())).await
    }
}

fn environments(home: &Home, kept: &Kept) -> Vec<DiskItem> {
    let item = |listed: press_runtime::environment::Listed| DiskItem {
        kind: DiskKind::Environments,
        kept: listed.busy || kept.environments.contains(&listed.id),
        used_at: listed.used_at.map_or(0, timestamp),
        name: listed.id,
        path: listed.folder,
        bytes: 0,
    };
    home.environments().list().into_iter().map(item).collect()
}

fn passes(home: &Home, kept: &Kept) -> Vec<DiskItem> {
    let entries = fs::read_dir(home.pass_store()).into_iter().flatten().flatten();
    let item = |entry: fs::DirEntry| {
        let (name, path) = (entry.file_name().into_string().ok()?, entry.path());
        let is_key = name.len() == 24 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        let used_at = is_key.then(|| pass_used_at(&path))?;
        let kept = used_at > kept.passes_since || kept.models.iter().any(|model| model.starts_with(&path));
        Some(DiskItem { kind: DiskKind::Cache, name, bytes: 0, used_at, kept, path })
    };
    entries.filter_map(item).collect()
}

fn downloads(home: &Home, is_idle: bool) -> Vec<DiskItem> {
    let is_idle = is_idle && home.environments().list().iter().all(|it| !it.busy || it.contents.is_some());
    let item = |path: PathBuf| {
        let (name, used_at) =
            (path.file_name()?.to_str()?.to_owned(), timestamp(path.metadata().ok()?.modified().ok()?));
        Some(DiskItem { kind: DiskKind::Downloads, name, bytes: 0, used_at, kept: !is_idle, path })
    };
    home.downloaded().into_iter().filter_map(item).collect()
}

fn of_clusters(home: &Home, is_idle: bool) -> Vec<DiskItem> {
    let workers = fs::read_dir(home.workers()).into_iter().flatten().flatten().map(|entry| entry.path());
    let is_at_work =
        |folder: &Path| !matches!(press_runtime::lock::attempt(&folder.with_extension("lock"), false), Ok(Some(_)));
    let workers = workers.filter(|path| path.is_dir()).map(|folder| (is_at_work(&folder), folder));
    let item = |(kept, path): (bool, PathBuf)| {
        let (name, used_at) =
            (path.file_name()?.to_str()?.to_owned(), timestamp(path.metadata().ok()?.modified().ok()?));
        Some(DiskItem { kind: DiskKind::Cluster, name, bytes: 0, used_at, kept, path })
    };
    workers.chain([home.transfers(), home.manager_logs()].map(|folder| (!is_idle, folder))).filter_map(item).collect()
}

fn pass_used_at(entry: &Path) -> Timestamp {
    let facts = entry.join(Home::PASS_MARK).metadata().or_else(|_| entry.symlink_metadata());
    facts.and_then(|facts| facts.modified()).map_or(0, timestamp)
}

fn of_jobs(home: &Home, kind: DiskKind, jobs: &[Listed], kept: &Kept) -> Vec<DiskItem> {
    let item = |job: &Listed| {
        let folder = home.job(job.id);
        let path = if kind == DiskKind::Logs { folder.log() } else { folder.output() };
        path.symlink_metadata().ok()?;
        // A folder that the user has moved elsewhere, and linked to, is no longer ours.
        let kept = kept.jobs.contains(&job.id)
            || folder.0.is_symlink()
            || (kind == DiskKind::Outputs && job.status != Status::Completed);
        let used_at = job.finished_at.unwrap_or_else(press_store::now);
        Some(DiskItem { kind, name: job.id.to_string(), bytes: 0, used_at, kept, path })
    };
    jobs.iter().filter_map(item).collect()
}

fn timestamp(time: SystemTime) -> Timestamp {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as Timestamp)
}
