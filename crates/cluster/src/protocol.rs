//! What a submitter asks of a worker. A link can fail after a question has arrived, so each is safe to ask twice.

use press_records::{DataSummary, Error, Lineage, Measurement, Stage, Status, Timestamp, Usage};
use press_runtime::variables::Variables;
use press_store::Outcome;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::file_cache::Entry;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    /// How many of these passes, from the first, has it been given before? It needs no slot.
    Has(Vec<String>),
    /// How many bytes of each has it got?
    Offer(Vec<Entry>),
    /// With a chunk. How many bytes has it got now?
    Put {
        file: Entry,
        offset: u64,
    },
    Start(Box<Order>),
    /// Answered with `Progress` and more of the log, when there is news or a moment has passed.
    Follow {
        log_from: u64,
        usage_from: u32,
        seen: String,
        time_limit_seconds: Option<u32>,
    },
    /// Answered when the job's processes have gone.
    Stop,
    Results,
    /// A chunk of a result.
    Get {
        file: Entry,
        offset: u64,
    },
}

/// Its paths are among `files`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Order {
    pub name: String,
    pub batch: String,
    pub model_bytes: u64,
    pub recipe: Value,
    pub provider: String,
    pub working_folder: String,
    pub files: Vec<Entry>,
    /// The rows, as they were when the job was added.
    pub data: Option<(Entry, DataSummary)>,
    pub requirements: Option<String>,
    pub extra_packages: Vec<String>,
    pub task: Option<String>,
    pub metric: Option<press_records::Metric>,
    pub measure: bool,
    pub reuse: bool,
    pub build_only: bool,
    /// A key for each pass and all that comes before it.
    pub passes: Vec<String>,
    pub secrets: Variables,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Progress {
    pub status: Status,
    pub error: Option<Error>,
    pub stages: Vec<Stage>,
    pub outcome: Outcome,
    /// Of the four above.
    pub digest: String,
    pub log_has_more: bool,
    pub usage: Vec<Usage>,
    /// Where the worker has the inputs, as `error` names them.
    pub input_folder: String,
    /// By the worker's clock, as the stages' times are.
    pub now: Timestamp,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Results {
    pub files: Vec<Entry>,
    /// Where the worker has them, and the inputs, as `findings` names them.
    pub output_folder: String,
    pub input_folder: String,
    pub findings: Findings,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Findings {
    pub outcome: Outcome,
    pub measurements: Vec<Measurement>,
    pub lineage: Option<Lineage>,
}
