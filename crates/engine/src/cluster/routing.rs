//! Decides, as a batch is queued, where its jobs go and what a worker must have to take each.

use press_cluster::dask::{GPU, PROVIDER};
use press_jobs::planning::{Work, is_nvidia};
use press_recipe::batch::Runners;
use press_records::{Cluster, Error, Manager, Remote, Result, Settings};
use press_runtime::environment::Needs;
use serde::Deserialize;
use specta::Type;

use crate::PROVIDERS;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum Runner {
    #[default]
    Local,
    /// A scheduler's address or a manager, whichever is given last.
    Dask,
    Slurm,
    Lsf,
}

/// A request's word on where a batch runs.
#[derive(Debug, Clone, Default, Deserialize, Type)]
pub struct Dispatch {
    pub runner: Runner,
    pub cluster: Cluster,
    pub send_token: bool,
}

impl Dispatch {
    /// Nothing for the local runner. The resources are left for each job to fill in.
    pub(crate) fn remote(&self, batch: &Runners, settings: &Settings) -> Result<Option<Remote>> {
        let named = match self.runner {
            Runner::Local if self.cluster == Cluster::default() && !self.send_token => return Ok(None),
            Runner::Local => {
                return Err(Error::new(
                    "no-cluster",
                    "Settings for a cluster were given, but the batch is to run on this machine.",
                )
                .hint("To run it on the cluster, add --runner dask."));
            }
            Runner::Dask => self.cluster.manager,
            Runner::Slurm => Some(Manager::Slurm),
            Runner::Lsf => Some(Manager::Lsf),
        };
        let asked = Cluster { manager: named, ..self.cluster.clone() };
        let has_address = asked.address.is_some() || batch.dask.address.is_some();
        let block = batch.managers.iter().find(|it| if named.is_some() { it.manager == named } else { !has_address });
        let cluster =
            asked.over(block.cloned().unwrap_or_default().over(batch.dask.clone()).over(settings.cluster.clone()));
        cluster.validate()?;
        if cluster.address.is_none() && cluster.manager.is_none() {
            return Err(Error::new("no-cluster", "Nothing says which Dask cluster to use.").hint(
                "Give a scheduler's address (--address, the Cluster button, or `dask:` in the batch), or a `slurm:` or \
                 `lsf:` block. `olive-press cluster start`, or the Machine screen, starts one to try.",
            ));
        }
        let send = batch.send.iter().map(|path| path.display().to_string()).collect();
        Ok(Some(Remote {
            cluster,
            resources: Vec::new(),
            send,
            send_token: self.send_token,
            asked_at: press_store::now(),
        }))
    }
}

/// With `build_only`, a worker need not have the provider.
pub(crate) fn resources_for(work: &Work, build_only: bool) -> Vec<String> {
    let short = work.target.provider.trim_end_matches("ExecutionProvider");
    let known = || PROVIDERS.iter().filter(|(_, provider, _)| *provider == short);
    let name = known().find(|(.., device)| *device == work.target.device).or(known().next()).map_or(short, |it| it.0);
    let has_gpu_pass = Needs::of(work.recipe, work.working_folder).gpu_pass.is_some();
    let providers = [(!build_only).then_some(name), has_gpu_pass.then_some("cuda")];
    let mut all = Vec::from_iter(providers.into_iter().flatten().map(|name| format!("{PROVIDER}{name}")));
    all.dedup();
    all.extend((has_gpu_pass || (!build_only && is_nvidia(&work.target))).then(|| GPU.to_owned()));
    all
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    #[test]
    fn the_request_beats_the_batch_which_beats_the_settings() {
        let cluster = |value: Value| from_value::<Cluster>(value).unwrap();
        let saved = cluster(json!({ "address": "saved", "queue": "saved", "memory_bytes": 1, "concurrency": 1 }));
        let lsf = cluster(json!({ "manager": "lsf", "queue": "batch", "concurrency": 2, "time_limit_seconds": 2 }));
        let merged = |runner, asked, dask, managers| {
            let batch = Runners { dask: cluster(dask), managers, ..Runners::default() };
            let dispatch = Dispatch { runner, cluster: cluster(asked), send_token: false };
            json!(
                dispatch
                    .remote(&batch, &Settings { cluster: saved.clone(), ..Settings::default() })
                    .unwrap()
                    .map(|it| it.cluster)
            )
        };
        assert_eq!(
            merged(
                Runner::Dask,
                json!({ "concurrency": 3 }),
                json!({ "queue": "dask", "cores": 4 }),
                vec![lsf.clone()]
            ),
            json!({ "manager": "lsf", "queue": "batch", "memory_bytes": 1, "cores": 4, "concurrency": 3, "time_limit_seconds": 2 })
        );
        assert_eq!(merged(Runner::Dask, json!({}), json!({}), vec![]), json!(saved));
        assert_eq!(
            merged(Runner::Dask, json!({}), json!({ "address": "batch" }), vec![lsf.clone()])["address"],
            "batch"
        );
        assert_eq!(merged(Runner::Dask, json!({ "address": "asked" }), json!({}), vec![lsf.clone()])["queue"], "saved");
        let slurm = merged(Runner::Slurm, json!({}), json!({ "address": "batch" }), vec![lsf.clone()]);
        assert_eq!(slurm, json!({ "manager": "slurm", "queue": "saved", "memory_bytes": 1, "concurrency": 1 }));
        assert_eq!(merged(Runner::Local, json!({}), json!({ "address": "batch" }), vec![lsf]), Value::Null);
    }
}
