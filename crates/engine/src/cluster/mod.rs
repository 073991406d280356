//! Sends batches to a cluster, lists its workers, and joins this machine to one.

mod routing;
mod trial;
mod worker;
mod worker_queue;

use std::fs;

use press_cluster::{
    Link,
    dask::{address_note, order_for, scope_for},
};
use press_records::{Cluster, ClusterWorker, Error, Result};
use press_runtime::dask::Line;
pub(crate) use routing::resources_for;
pub use routing::{Dispatch, Runner};
pub use worker::Joining;

use crate::{Engine, Operation};

impl Engine {
    /// Those of a scheduler that is running.
    pub async fn cluster_workers(&self, given: Cluster, operation: &Operation<'_>) -> Result<Vec<ClusterWorker>> {
        let cluster = self.with_address(given).await?;
        let scope = scope_for(&self.home, &operation.scope.variables)?;
        let link = operation.scope.unless_cancelled(Link::open(&self.home, &cluster, &scope, operation)).await?;
        let workers = link.workers();
        link.close().await;
        Ok(workers)
    }

    /// What Slurm or LSF would be given for each worker.
    pub async fn cluster_script(&self, given: Cluster, operation: &Operation<'_>) -> Result<String> {
        let cluster = given.over(self.settings().await?.cluster);
        cluster.validate()?;
        if cluster.manager.is_none() {
            return Err(Error::new("no-cluster", "There is a job script only for a Slurm or LSF cluster.")
                .hint("Name one (--manager)."));
        }
        let order = order_for("jobqueue", &cluster, &self.home)?;
        let (_, first) = Line::open(&self.home.environments(), &order, &operation.scope, operation).await?;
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
