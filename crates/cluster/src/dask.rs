//! What our Dask processes are told as they start, and the resources by which jobs and workers find each other.

use std::path::PathBuf;

use press_home::{Home, Program};
use press_records::{Cluster, Result};
use press_runtime::{Launcher, Log, Scope, variables};
use serde_json::{Value, json};

/// That a manager starts, where no concurrency is given.
const USUAL_WORKERS: u32 = 2;
/// Followed by a version, it is the Dask resource that only workers of that version have.
pub const OURS: &str = "olive-press-";
pub const PROVIDER: &str = "provider-";
pub const GPU: &str = "GPU";

/// Builds between two releases differ too, where what they run does.
pub fn version() -> String {
    format!("{}+{}", env!("CARGO_PKG_VERSION"), &Launcher::digest()[..6])
}

/// What the Dask side prints is no job's, since jobs share it.
pub fn scope_for(home: &Home, variables: &variables::Variables) -> Result<Scope> {
    Ok(Scope::new(variables.clone(), Log::append_to(&home.cluster_log(), &variables::secret_values(variables))?))
}

pub fn order_for(role: &str, cluster: &Cluster, home: &Home) -> Result<Value> {
    let program = cluster.program.clone().map_or_else(|| Program::own().map(|own| own.words()), |it| Ok(vec![it]))?;
    let count = cluster.concurrency.unwrap_or(USUAL_WORKERS);
    Ok(json!({ "role": role, "cluster": cluster, "program": program, "count": count, "folder": home.manager_logs() }))
}

/// Where the runner tells other processes the address of the scheduler that it has started for a manager's workers.
pub fn address_note(home: &Home, cluster: &Cluster) -> Option<PathBuf> {
    let digest = blake3::hash(json!(cluster).to_string().as_bytes()).to_hex();
    cluster.manager.map(|_| home.manager_logs().join(format!("scheduler-{}.txt", &digest[..12])))
}
