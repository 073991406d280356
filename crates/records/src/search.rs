use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{JobId, Metrics, Scores};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, Type)]
pub struct Search {
    pub goal: SearchGoal,
    /// In the unit of the main score.
    pub max_quality_drop: f64,
    pub max_size_bytes: Option<u64>,
    pub max_latency_ms: Option<f64>,
    /// It ends within this time, counted from when its environment and its model are there.
    pub seconds: Option<u32>,
    /// Only candidates that run on this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runtime: Option<Runtime>,
    /// Also those that seldom win, and those that the first ones have made needless.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub all_candidates: bool,
}

impl Default for Search {
    fn default() -> Self {
        Self {
            goal: SearchGoal::Speed,
            max_quality_drop: 1.0,
            max_size_bytes: None,
            max_latency_ms: None,
            seconds: None,
            runtime: None,
            all_candidates: false,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Runtime {
    OnnxRuntime,
    OpenVino,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SearchGoal {
    Speed,
    Size,
}

/// What a search or a repair has found.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type)]
pub struct Findings {
    pub sentence: String,
    /// Absent where nothing beat the original.
    pub choice: Option<JobId>,
    /// The choice first, then the rest of the Pareto front, then the others.
    pub candidates: Vec<Candidate>,
    pub repair: Option<Repair>,
    /// The names of the candidates that suit the model, and were not needed or had no time.
    #[serde(default)]
    pub not_tried: Vec<String>,
    /// The search is still at work.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_interim: bool,
    /// Where there is no choice, a quality budget that the nearest miss would be within.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wider_budget: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type)]
pub struct Candidate {
    pub job: JobId,
    pub name: String,
    pub fate: Fate,
    /// Why it is out, if it is.
    pub reason: String,
    /// These are from the last round that it took part in.
    pub metrics: Metrics,
    #[serde(default)]
    pub scores: Scores,
    pub rows: u32,
    pub standing: Option<Standing>,
    /// What became of it, in a sentence. This and the next are filled in when the job is read.
    #[serde(default)]
    pub account: String,
    /// Its figures can be set beside the choice's. Those of the others may be from other rows.
    #[serde(default)]
    pub is_finalist: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Chosen,
    Front,
    OutInSelection,
    OutInScreening,
    NotBuilt,
}

/// Where the interval of a quality drop lies against the budget.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Met,
    Missed,
    CannotTell,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type)]
pub struct Repair {
    /// The damaged job, and the pass that quantised it.
    pub of: JobId,
    pub pass: String,
    /// The pass was also given unsigned activations, which ONNX Runtime runs faster.
    pub made_unsigned: bool,
    /// The worst first.
    pub nodes: Vec<NodeError>,
    pub trials: Vec<RepairTrial>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
pub struct NodeError {
    pub name: String,
    pub operator: String,
    /// Of its result, relative to the float model's on the same inputs.
    pub error: f64,
    pub has_weights: bool,
    #[serde(default)]
    pub excluded: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type)]
pub struct RepairTrial {
    pub excluded: u32,
    pub rows: u32,
    pub metrics: Metrics,
    pub within_budget: bool,
}
