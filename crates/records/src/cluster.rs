use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Error, Machine, Result, Timestamp};

/// What starts workers for us, through dask-jobqueue.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum Manager {
    Slurm,
    Lsf,
}

macro_rules! layered {
    ($($(#[$about:meta])* $field:ident: $kind:ty,)*) => {
        /// Where a batch's jobs go, as the settings, a batch or a request say. What is absent is left to the layer below.
        #[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, Type)]
        pub struct Cluster {
            $($(#[$about])* #[serde(default, skip_serializing_if = "Option::is_none")] pub $field: Option<$kind>,)*
        }

        impl Cluster {
            /// An address and a manager are two answers to one question, so either replaces both.
            #[must_use]
            pub fn over(self, mut below: Self) -> Self {
                if self.address.is_some() || self.manager.is_some() {
                    (below.address, below.manager) = (None, None);
                }
                Self { $($field: self.$field.or(below.$field),)* }
            }
        }
    };
}

layered! {
    /// Of an existing scheduler.
    address: String,
    manager: Manager,
    /// These six are for each of a manager's jobs.
    queue: String,
    account: String,
    memory_bytes: u64,
    cores: u32,
    gpus: u32,
    walltime_seconds: u32,
    /// The most jobs at once, and the number of workers that a manager starts.
    concurrency: u32,
    /// For each run, from when a worker has it.
    time_limit_seconds: u32,
    /// How long a job waits while no worker could take it.
    wait_seconds: u32,
    /// Only the worker, or the workers of the machine, with this name.
    worker: String,
    /// The address that a scheduler or worker of ours listens on.
    listen: String,
    /// Where `olive-press` is on a manager's nodes.
    program: String,
    tls_ca_file: String,
    tls_cert: String,
    tls_key: String,
}

impl Cluster {
    pub fn validate(&self) -> Result<()> {
        let refuse = |message: String| Err(Error::new("invalid-setting", message));
        // They become words of a job script.
        let is_plain = |letter: char| letter.is_alphanumeric() || "-_.,:/@[]".contains(letter);
        let words = [("address", &self.address), ("queue", &self.queue), ("account", &self.account)];
        for (name, word) in words.into_iter().chain([("address to listen on", &self.listen)]) {
            if let Some(odd) = word.as_ref().filter(|it| it.is_empty() || !it.chars().all(is_plain)) {
                return refuse(format!(
                    "{odd:?} cannot be the {name}: that is one word, of letters, digits and -_.,:/@[]."
                ));
            }
        }
        let scheme = self.address.as_ref().and_then(|address| Some(address.split_once("://")?.0));
        if let Some(other) = scheme.filter(|scheme| !["tcp", "tls"].contains(scheme)) {
            return refuse(format!("A scheduler's address starts with tcp:// or tls://, not {other}://."));
        }
        let counts = [self.cores, self.concurrency, self.walltime_seconds];
        if counts.contains(&Some(0)) || self.memory_bytes == Some(0) {
            return refuse("The cores, memory, wall time and concurrency of a cluster must be above 0.".to_owned());
        }
        if self.address.is_some() && self.manager.is_some() {
            return refuse("Give either a scheduler's address or settings for Slurm or LSF, not both.".to_owned());
        }
        Ok(())
    }
}

/// How a job runs on a cluster.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct Remote {
    pub cluster: Cluster,
    /// The Dask resources that its worker must have.
    pub resources: Vec<String>,
    /// Files and folders to send beside those that the recipe names.
    pub send: Vec<String>,
    /// The user allows the Hugging Face token, and the recipe's own secrets, to go to the worker.
    pub send_token: bool,
    /// When it was last queued. What went wrong with the cluster before then is not held against it.
    pub asked_at: Timestamp,
}

impl Remote {
    /// The same for jobs that wait for the same workers.
    pub fn lane(&self) -> String {
        serde_json::json!([self.cluster, self.resources]).to_string()
    }
}

/// One worker of a Dask cluster, ours or not.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct ClusterWorker {
    pub name: String,
    pub address: String,
    pub slots: u32,
    pub busy: u32,
    pub resources: Vec<String>,
    #[serde(default)]
    pub machine: Option<Machine>,
    /// Those that it has proven.
    #[serde(default)]
    pub providers: Vec<String>,
    #[serde(default)]
    pub gpus: Vec<String>,
    /// Why it gets none of our jobs.
    #[serde(default)]
    pub refusal: Option<String>,
}

impl ClusterWorker {
    /// Itself, or its machine.
    pub fn is_named(&self, name: &str) -> bool {
        self.name == name || self.machine.as_ref().is_some_and(|it| it.name == name)
    }
}
