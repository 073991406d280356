use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{BaselineOrigin, Model};

/// A job's result, and the models that it came from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Lineage {
    pub baseline: Option<Baseline>,
    /// What each pass but the last gave.
    pub steps: Vec<Step>,
    pub result: Model,
    /// Of its input model, if that is on the hub.
    #[serde(default)]
    pub commit: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Baseline {
    #[serde(flatten)]
    pub origin: BaselineOrigin,
    pub model: Model,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Step {
    pub pass: String,
    pub model: Model,
}
