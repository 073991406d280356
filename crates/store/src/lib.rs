//! All of Olive Press's SQL. Knows nothing about processes.
//!
//! Queries name their columns. A runner or a window that is at work during an upgrade outlives the migration, and a
//! prepared `SELECT *` does not survive a new column.

mod batches;
mod columns;
mod consents;
mod history;
pub mod library;
mod lifecycle;
mod listing;
mod measurements;
mod open;
mod paths;
mod queue;
mod related;
mod remote;
mod steering;
mod usage;

use std::{
    collections::BTreeMap,
    time::{SystemTime, UNIX_EPOCH},
};

pub use batches::{NewBatch, NewRun, StoredBatch};
pub use history::{Outcome, Selection, unknown_job};
pub use lifecycle::{NewJob, Orders, Requeue};
pub use listing::{JobGroup, Listed, Revisions};
use press_records::Timestamp;
use sqlx::SqlitePool;
pub use steering::Place;

/// The submitter's environment variables that bear on a job. Never a secret.
pub type Variables = BTreeMap<String, String>;

#[derive(Debug, Clone)]
pub struct Store {
    pool: SqlitePool,
}

pub fn now() -> Timestamp {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as Timestamp)
}
