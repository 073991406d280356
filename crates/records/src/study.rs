use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{BaselineOrigin, JobId, Model};

/// What a job does that builds nothing, and measures existing models together.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct Study {
    /// The jobs that built the models.
    pub jobs: Vec<JobId>,
    /// The models' paths.
    pub models: Vec<String>,
    pub timing: Timing,
}

/// The user's word on how models are timed. What is absent is chosen as for any job.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct Timing {
    pub batch_size: Option<u32>,
    /// The shape of an input, or the one size of a free dimension, by its name.
    pub shapes: BTreeMap<String, Vec<u32>>,
    pub threads: Option<u32>,
    /// Sampling ends then, even if the intervals are still wide.
    pub seconds: Option<u32>,
    /// Models that would take more than this together are loaded one at a time.
    pub memory_bytes: Option<u64>,
    /// Also time each type of operator.
    pub profile: bool,
}

/// A job's result, and the models that it came from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Lineage {
    pub baseline: Option<Baseline>,
    /// What each pass but the last gave.
    pub steps: Vec<Step>,
    pub result: Model,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Baseline {
    #[serde(flatten)]
    pub origin: BaselineOrigin,
    pub model: Model,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub pass: String,
    pub model: Model,
}
