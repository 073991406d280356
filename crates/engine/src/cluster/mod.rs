//! Jobs on other machines. Dask grants a job a seat on a worker and carries the messages; the worker runs it as an
//! ordinary job of a data folder of its own. `runner/remote` is the submitter's end of that.

pub(crate) mod depot;
mod hosting;
pub(crate) mod link;
pub(crate) mod parcel;
pub(crate) mod protocol;
mod routing;
mod trial;
mod worker;

use std::{fs, path::PathBuf};

use press_records::{Cluster, ClusterWorker, Error, Result};
use press_runtime::{Launcher, Log, Scope, dask::Line, variables};
pub use routing::{Dispatch, Runner};
pub(crate) use routing::{resources_for, unplanned};
use serde_json::{Value, json};
pub use worker::Joining;

use crate::{Chore, Engine, Home, runner::Program};

/// Followed by a version, it is the Dask resource that only workers of that version have.
const OURS: &str = "olive-press-";
const PROVIDER: &str = "provider-";
const GPU: &str = "GPU";

/// Builds between two releases differ too, where what they run does.
fn version() -> String {
    format!("{}+{}", env!("CARGO_PKG_VERSION"), &Launcher::digest()[..6])
}

/// What the Dask side prints is no job's, since jobs share it.
fn scope_for(home: &Home, variables: &variables::Variables) -> Result<Scope> {
    Ok(Scope::new(variables.clone(), Log::append_to(&home.cluster_log(), &variables::secret_values(variables))?))
}

fn order_for(role: &str, cluster: &Cluster, home: &Home) -> Result<Value> {
    let program = cluster.program.clone().map_or_else(|| Program::own().map(|own| own.words()), |it| Ok(vec![it]))?;
    let count = cluster.concurrency.unwrap_or(routing::USUAL_WORKERS);
    Ok(json!({ "role": role, "cluster": cluster, "program": program, "count": count, "folder": home.manager_logs() }))
}

/// Where the runner tells other processes the address of the scheduler that it has started for a manager's workers.
fn address_note(home: &Home, cluster: &Cluster) -> Option<PathBuf> {
    let digest = blake3::hash(json!(cluster).to_string().as_bytes()).to_hex();
    cluster.manager.map(|_| home.manager_logs().join(format!("scheduler-{}.txt", &digest[..12])))
}

impl Engine {
    /// Those of a scheduler that is running.
    pub async fn cluster_workers(&self, given: Cluster, chore: &Chore<'_>) -> Result<Vec<ClusterWorker>> {
        let cluster = self.with_address(given).await?;
        let scope = scope_for(&self.home, &chore.scope.variables)?;
        let link = chore.scope.unless_cancelled(link::Link::open(&self.home, &cluster, &scope, chore)).await?;
        let workers = link.workers();
        link.close().await;
        Ok(workers)
    }

    /// What Slurm or LSF would be given for each worker.
    pub async fn cluster_script(&self, given: Cluster, chore: &Chore<'_>) -> Result<String> {
        let cluster = given.over(self.settings().await?.cluster);
        cluster.validate()?;
        if cluster.manager.is_none() {
            return Err(
                Error::new("no-cluster", "Only Slurm and LSF are given a job script.").hint("Name one (--manager).")
            );
        }
        let order = order_for("jobqueue", &cluster, &self.home)?;
        let (_, first) = Line::open(&self.home.environments(), &order, &chore.scope, chore).await?;
        Ok(first["ready"].as_str().unwrap_or_default().to_owned())
    }

    /// The scheduler of a job that is at work, if there is one.
    pub async fn cluster_in_use(&self) -> Result<Option<Cluster>> {
        let jobs = self.these_jobs(&self.active_jobs().await?).await?;
        let reachable = |cluster: Cluster| {
            let noted = address_note(&self.home, &cluster).and_then(|note| fs::read_to_string(note).ok());
            let address = noted.filter(|it| !it.is_empty()).or(cluster.address)?;
            Some(Cluster { address: Some(address), manager: None, listen: None, ..cluster })
        };
        Ok(jobs.into_iter().find_map(|job| reachable(job.options.remote?.cluster)))
    }

    async fn with_address(&self, given: Cluster) -> Result<Cluster> {
        let saved = self.settings().await?.cluster;
        let in_use =
            if given.address.is_none() && saved.address.is_none() { self.cluster_in_use().await? } else { None };
        let cluster = given.over(in_use.unwrap_or(saved));
        cluster.validate()?;
        if cluster.address.is_none() {
            return Err(Error::new("no-cluster", "No scheduler's address has been given.")
                .hint("Give one (--address), or keep one with `olive-press cluster settings`."));
        }
        Ok(cluster)
    }
}
