//! The `worker` and `cluster` commands, and the flags that say which cluster is meant.

use std::path::PathBuf;

use clap::{
    Args, Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
};
use press_engine::{Engine, Home, Joining, PROVIDERS};
use press_records::{Cluster, ClusterWorker, Context, Manager, Result, Settings};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{
    amounts,
    client::open_engine,
    machine::with_operation,
    print::{self, table},
};

#[derive(Subcommand)]
pub enum ClusterCommand {
    /// Join this machine to a Dask scheduler, and run the jobs that it is sent, until Ctrl-C
    Worker {
        /// The scheduler's address, as in tcp://scheduler:8786
        address: String,
        /// What the scheduler and the submitters call it
        #[arg(long)]
        name: Option<String>,
        /// The most jobs at once
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1024))]
        slots: Option<u32>,
        /// Set this provider up too. The CPU, CUDA where there is a GPU, and any that are set up already, are offered anyway
        #[arg(long, ignore_case = true, value_parser = PossibleValuesParser::new(PROVIDERS.map(|(name, ..)| name)))]
        provider: Vec<String>,
        /// End when the scheduler has been lost for this long. Otherwise it goes on trying to join it again
        #[arg(long, value_name = "TIME", value_parser = amounts::seconds)]
        leave_after: Option<u32>,
        #[command(flatten)]
        network: NetworkFlags,
    },
    /// List a Dask cluster's workers, start one to try, or keep its settings
    Cluster {
        #[command(subcommand)]
        action: ClusterAction,
    },
}

#[derive(Subcommand)]
pub enum ClusterAction {
    /// Run a scheduler and some workers on loopback, until Ctrl-C
    Start {
        /// The scheduler's port. With 0, any free port is used
        #[arg(long, default_value_t = 8786)]
        port: u16,
        #[arg(long, default_value_t = 2, value_name = "N", value_parser = clap::value_parser!(u32).range(..=64))]
        workers: u32,
    },
    /// List the workers of a scheduler: by default the saved one, else that of a running job
    Workers(ClusterFlags),
    /// Print the job script that Slurm or LSF would be given for each worker
    Script(ClusterFlags),
    /// Show or change what `batch --runner dask` uses where neither the batch nor a flag says
    Settings {
        /// Forget the saved settings first
        #[arg(long)]
        reset: bool,
        /// The most runs at once, and the number of workers that Slurm or LSF starts
        #[arg(long, value_name = "N")]
        concurrency: Option<u32>,
        /// The time limit for each run
        #[arg(long, value_name = "TIME", value_parser = amounts::seconds)]
        time_limit: Option<u32>,
        #[command(flatten)]
        flags: ClusterFlags,
    },
}

#[derive(Args)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterFlags {
    /// The address of an existing Dask scheduler, as in tcp://scheduler:8786
    #[arg(long)]
    address: Option<String>,
    /// Start workers through Slurm or LSF, in place of using an existing scheduler
    #[arg(long, conflicts_with = "address", value_parser = one_of::<Manager>(&["slurm", "lsf"]))]
    manager: Option<Manager>,
    /// The queue or partition of those workers' jobs
    #[arg(long)]
    queue: Option<String>,
    /// The account or project that they are charged to
    #[arg(long)]
    account: Option<String>,
    /// Memory for each worker, as in 16GB
    #[arg(long, value_name = "SIZE", value_parser = amounts::bytes)]
    memory: Option<u64>,
    /// CPU cores for each worker
    #[arg(long, value_name = "N")]
    cores: Option<u32>,
    /// GPUs for each worker
    #[arg(long, value_name = "N")]
    gpus: Option<u32>,
    /// How long each worker may run
    #[arg(long, value_name = "TIME", value_parser = amounts::seconds)]
    walltime: Option<u32>,
    /// Where olive-press is on the nodes, if not where it is here
    #[arg(long, value_name = "PATH")]
    program: Option<String>,
    /// Only the worker or machine with this name
    #[arg(long, value_name = "NAME")]
    worker: Option<String>,
    /// How long a run waits while no worker could take it
    #[arg(long, value_name = "TIME", value_parser = amounts::seconds)]
    wait: Option<u32>,
    #[command(flatten)]
    network: NetworkFlags,
}

#[derive(Args)]
pub struct NetworkFlags {
    /// The address of this machine on which a worker, or the scheduler for Slurm or LSF, listens
    #[arg(long, value_name = "HOST[:PORT]")]
    listen: Option<String>,
    /// Use TLS, with this authority's certificate. Otherwise Dask's own configuration holds
    #[arg(long, value_name = "FILE")]
    tls_ca_file: Option<PathBuf>,
    /// This machine's certificate
    #[arg(long, value_name = "FILE")]
    tls_cert: Option<PathBuf>,
    /// Its key, unless the certificate's file holds it
    #[arg(long, value_name = "FILE")]
    tls_key: Option<PathBuf>,
}

pub fn one_of<T: DeserializeOwned + Clone + Send + Sync + 'static>(
    names: &'static [&str],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(names.iter().copied()).try_map(|name| serde_json::from_value::<T>(name.into()))
}

impl NetworkFlags {
    fn cluster(&self) -> Result<Cluster> {
        let whole = |file: &Option<PathBuf>| {
            let found = file.as_ref().map(|it| it.metadata().and_then(|_| std::path::absolute(it)).doing("read", it));
            found.transpose().map(|found| found.map(|path| path.display().to_string()))
        };
        Ok(Cluster {
            listen: self.listen.clone(),
            tls_ca_file: whole(&self.tls_ca_file)?,
            tls_cert: whole(&self.tls_cert)?,
            tls_key: whole(&self.tls_key)?,
            ..Cluster::default()
        })
    }
}

impl ClusterFlags {
    pub fn cluster(&self) -> Result<Cluster> {
        Ok(Cluster {
            address: self.address.clone(),
            manager: self.manager,
            queue: self.queue.clone(),
            account: self.account.clone(),
            memory_bytes: self.memory,
            cores: self.cores,
            gpus: self.gpus,
            walltime_seconds: self.walltime,
            program: self.program.clone(),
            worker: self.worker.clone(),
            wait_seconds: self.wait,
            ..self.network.cluster()?
        })
    }
}

pub async fn run(command: ClusterCommand, json: bool) -> Result<()> {
    let action = match command {
        ClusterCommand::Cluster { action } => action,
        ClusterCommand::Worker { address, name, slots, provider, leave_after, network } => {
            let cluster = Cluster { address: Some(address), ..network.cluster()? };
            let asked = Joining { cluster, name, slots, providers: provider, leave_after_seconds: leave_after };
            let (engine, _held) = Engine::open_for_worker(&Home::locate()?).await?;
            return with_operation(&engine, async |operation| {
                engine.work_for_cluster(asked, operation, &print::aside, press_runner::serve).await
            })
            .await;
        }
    };
    let engine = &open_engine().await?;
    match action {
        ClusterAction::Start { port, workers } => {
            let ready = |address: &str| {
                print::raw(&format!(
                    "{}\n",
                    if json { json!({ "address": address }).to_string() } else { address.to_owned() }
                ));
                print::aside(&format!(
                    "It has {}. Try: olive-press batch NAME --runner dask --address {address}\nCtrl-C ends it.",
                    print::counted(workers as usize, "worker")
                ));
            };
            with_operation(engine, async |operation| engine.trial_cluster(port, workers, operation, &ready).await)
                .await?;
        }
        ClusterAction::Workers(flags) => {
            let found =
                with_operation(engine, async |operation| engine.cluster_workers(flags.cluster()?, operation).await)
                    .await?;
            print::either(json, &found, || workers(&found));
        }
        ClusterAction::Script(flags) => {
            let script =
                with_operation(engine, async |operation| engine.cluster_script(flags.cluster()?, operation).await)
                    .await?;
            print::either(json, &json!({ "script": script }), || script.clone());
        }
        ClusterAction::Settings { reset, concurrency, time_limit, flags } => {
            let was = engine.settings().await?;
            let given = Cluster { concurrency, time_limit_seconds: time_limit, ..flags.cluster()? };
            let cluster = if reset { given } else { given.over(was.cluster.clone()) };
            engine.save_settings(&Settings { cluster: cluster.clone(), ..was }).await?;
            let rows = settings(&cluster);
            print::either(
                json,
                &cluster,
                || if rows.is_empty() { "No cluster is set.".to_owned() } else { table(&rows) },
            );
        }
    }
    Ok(())
}

/// Where a batch is to run, once its settings are merged.
pub fn destination(batch: &str, cluster: &Cluster) -> String {
    let listed = Vec::from_iter(settings(cluster).iter().map(|row| row.join(" "))).join(", ");
    let for_a_manager = ["queue", "account", "memory_bytes", "cores", "gpus", "walltime_seconds"];
    let has_unused = cluster.manager.is_none() && for_a_manager.iter().any(|key| json!(cluster).get(key).is_some());
    let warning = "\nwarning: a queue, account, memory, cores, GPUs and wall time count only where Slurm or LSF starts the workers.";
    format!("The cluster for {batch}: {listed}.{}", if has_unused { warning } else { "" })
}

fn settings(cluster: &Cluster) -> Vec<Vec<String>> {
    let row =
        |(key, it): (&String, &Value)| vec![key.replace('_', " "), it.as_str().map_or(it.to_string(), str::to_owned)];
    json!(cluster).as_object().into_iter().flatten().map(row).collect()
}

fn workers(all: &[ClusterWorker]) -> String {
    let row = |worker: &ClusterWorker| {
        let offers = [worker.providers.as_slice(), &worker.gpus].concat().join(", ");
        vec![
            worker.name.clone(),
            worker.machine.as_ref().map_or(worker.address.clone(), |it| it.name.clone()),
            format!("{} of {} busy", worker.busy, worker.slots),
            worker.refusal.as_ref().map_or(offers, |reason| format!("Refused: it {reason}")),
        ]
    };
    if all.is_empty() { "No worker has joined.".to_owned() } else { table(&Vec::from_iter(all.iter().map(row))) }
}
