//! Joins this machine to a cluster, and joins it again whenever the scheduler has been lost.

use std::{
    collections::BTreeMap,
    fs::File,
    sync::Arc,
    time::{Duration, Instant},
};

use press_cluster::{
    Host,
    dask::{GPU, OURS, PROVIDER, scope_for, version},
};
use press_home::Home;
use press_jobs::planning::usual_concurrency;
use press_records::{Cluster, Error, Result, Settings};
use press_runtime::{
    dask::Line,
    hardware::{self, usable_gpus},
};
use press_store::Store;
use serde_json::json;

use super::worker_queue::OwnQueue;
use crate::{Engine, Operation, ProviderState, target_named};

const PAUSE: Duration = Duration::from_secs(2);
/// What starts the line that says so.
pub(super) const JOINED: &str = "Joined ";

#[derive(Debug, Clone, Default)]
pub struct Joining {
    /// Its address, its TLS files and what to listen on.
    pub cluster: Cluster,
    pub name: Option<String>,
    /// The most jobs at once.
    pub slots: Option<u32>,
    /// To set up and prove, beside the CPU, CUDA where there is a GPU, and any that work already.
    pub providers: Vec<String>,
    /// Otherwise it goes on trying to join a scheduler that it has lost.
    pub leave_after_seconds: Option<u32>,
}

impl Engine {
    /// On a data folder within the user's, which is this worker's own while the file is kept. The user's database is
    /// never opened, since the folder may be shared between machines.
    pub async fn open_for_worker(users: &Home) -> Result<(Self, File)> {
        let (home, held) = users.for_worker(&hardware::probe(users.root()).machine.name)?;
        let own = Self::open(home, Arc::new(|_| Ok(()))).await?;
        let Settings { cluster, concurrency, .. } = Store::settings_at(&users.database()).await.unwrap_or_default();
        own.save_settings(&Settings { notify: false, cluster, concurrency, ..Settings::default() }).await?;
        Ok((own, held))
    }

    /// For an engine from `open_for_worker`. Until the operation is cancelled. Call it on a thread that lasts as long as the work.
    /// `run_queue` is the runner of the worker's own data folder, which lives in the same process.
    pub async fn work_for_cluster(
        &self,
        asked: Joining,
        operation: &Operation<'_>,
        say: &dyn Fn(&str),
        run_queue: impl AsyncFn(&Home) -> Result<()>,
    ) -> Result<()> {
        let cluster =
            Cluster { listen: asked.cluster.listen.clone(), ..self.with_address(asked.cluster.clone()).await? };
        let machine = &self.hardware().machine;
        let gpus = usable_gpus(self.hardware(), None, &operation.scope.variables);
        let (providers, slots) = (self.proven(&asked.providers, !gpus.is_empty(), operation, say).await?, asked.slots);
        let slots = slots.or(self.settings().await?.concurrency).unwrap_or_else(usual_concurrency);
        let names = providers.iter().map(|name| format!("{PROVIDER}{name}")).chain([format!("{OURS}{}", version())]);
        let mut resources = BTreeMap::from_iter(names.map(|name| (name, slots)));
        resources.extend((!gpus.is_empty()).then(|| (GPU.to_owned(), gpus.len() as u32)));
        let name = asked.name.clone().unwrap_or_else(|| format!("{}-{}", machine.name, std::process::id()));
        let joined = format!("as {name}, for {slots} at once, with {}.", providers.join(", "));
        let order = json!({
            "role": "worker", "cluster": cluster, "name": name, "slots": slots, "resources": resources,
            "folder": self.home.root(),
            "facts": { "machine": machine, "providers": providers, "gpus": Vec::from_iter(gpus.iter().map(|gpu| &gpu.name)) },
        });

        let (host, scope) = (
            Host::new(&self.home, &self.store, OwnQueue { engine: self, slots }, say),
            scope_for(&self.home, &operation.scope.variables)?,
        );
        let membership = async {
            let (mut lost, environments) = (None::<Instant>, self.home.environments());
            loop {
                host.clear().await?;
                match operation.scope.unless_cancelled(Line::open(&environments, &order, &scope, operation)).await {
                    Ok((mut line, first)) => {
                        say(&format!("{JOINED}{} {joined}", first["ready"].as_str().unwrap_or_default()));
                        let ended = operation.scope.unless_cancelled(host.serve(&mut line)).await;
                        line.close().await;
                        if ended.is_err_and(|error| error.is_cancelled()) {
                            return host.clear().await;
                        }
                        say("The connection to the scheduler was lost. Trying to join it again.");
                        lost = Some(Instant::now());
                    }
                    Err(error) => {
                        let is_over = |since: Instant| {
                            asked.leave_after_seconds.is_some_and(|it| since.elapsed().as_secs() >= it.into())
                        };
                        if error.is_cancelled() || lost.is_none_or(is_over) {
                            return if error.is_cancelled() { Ok(()) } else { Err(error) };
                        }
                        tokio::time::sleep(PAUSE).await;
                    }
                }
            }
        };
        let queue = async {
            loop {
                run_queue(&self.home).await?;
                // It returns at once while another process has the lock.
                tokio::time::sleep(PAUSE / 20).await;
            }
        };
        tokio::select! {
            ended = membership => ended,
            failed = queue => failed,
        }
    }

    async fn proven(
        &self,
        wanted: &[String],
        has_gpu: bool,
        operation: &Operation<'_>,
        say: &dyn Fn(&str),
    ) -> Result<Vec<&'static str>> {
        let required = || ["cpu"].into_iter().chain(wanted.iter().map(String::as_str));
        for name in required() {
            self.prepare_provider(&target_named(name)?, &[], operation).await?;
        }
        if has_gpu {
            match self.prepare_provider(&target_named("cuda")?, &[], operation).await {
                Err(error) if error.is_cancelled() => return Err(error),
                prepared => prepared.err().into_iter().for_each(|error| say(&format!("CUDA is not offered. {error}"))),
            }
        }
        let reports = self.diagnose(operation).await?.providers;
        for report in reports.iter().filter(|it| it.state == ProviderState::Broken) {
            if required().any(|name| name.eq_ignore_ascii_case(report.name)) {
                return Err(Error::new("provider-broken", &report.detail).hint("`olive-press doctor` names the fix."));
            }
            say(&format!("{} is not offered. {}", report.name, report.detail));
        }
        Ok(reports.iter().filter(|it| it.state == ProviderState::Working).map(|it| it.name).collect())
    }
}
