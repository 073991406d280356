//! All of Olive Press's SQL. Knows nothing about processes.

mod columns;
mod consents;
mod history;
pub mod library;
mod lifecycle;
mod measurements;
mod open;
mod queue;
mod usage;

use std::time::{SystemTime, UNIX_EPOCH};

pub use history::{Outcome, Selection};
pub use lifecycle::{NewJob, Variables};
use press_records::Timestamp;
use sqlx::SqlitePool;

#[derive(Debug, Clone)]
pub struct Store {
    pool: SqlitePool,
}

pub fn now() -> Timestamp {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as Timestamp)
}
