use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::Timestamp;

/// One step of a job: a pass, or our own work around the passes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type)]
pub struct Stage {
    pub name: String,
    pub kind: StageKind,
    pub status: StageStatus,
    /// A pass's type, or what the stage is about.
    pub detail: String,
    pub started_at: Option<Timestamp>,
    /// Zero until the stage ends.
    pub seconds: f64,
    /// Before it started, for the machine or for a pass that another job was building.
    #[serde(default)]
    pub waited_seconds: f64,
    /// Its result was reused, not made again.
    pub cached: bool,
    /// From 0 to 1, while it runs, where the stage can count its work.
    pub progress: Option<f64>,
    /// What it is doing right now.
    pub activity: Option<String>,
}

impl Stage {
    pub fn pending(kind: StageKind, name: &str, detail: &str) -> Self {
        Self {
            name: name.to_owned(),
            kind,
            status: StageStatus::Pending,
            detail: detail.to_owned(),
            started_at: None,
            seconds: 0.0,
            waited_seconds: 0.0,
            cached: false,
            progress: None,
            activity: None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StageKind {
    Environment,
    Probe,
    Download,
    Startup,
    Pass,
    Evaluation,
    Verification,
    Inputs,
    Measurement,
    /// Waiting for a worker of a cluster. Its detail is the name of the one that came.
    Dispatch,
    /// Files on their way to or from one.
    Transfer,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum StageStatus {
    Pending,
    Running,
    Done,
    Failed,
    /// Cancelled or interrupted while it ran.
    Stopped,
}

/// How far a job at work has come. Its figures are estimates, and are absent where its length depends on what it finds.
#[derive(Debug, Clone, PartialEq, Serialize, Type)]
pub struct Progress {
    /// The running stage, in plain words.
    pub doing: String,
    /// The share of its whole time that has passed.
    pub done: Option<f64>,
    pub seconds_left: Option<u32>,
}
