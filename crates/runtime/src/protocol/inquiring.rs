//! The tasks of searches, repairs and capacity tests.

use std::path::Path;

use press_recipe::candidates::{Configuration, Weights};
use press_records::{Load, Model, NodeError};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Placement, Task};

task!("describe", Describe<'_>, Described);
task!("census", Census<'_>, Weights);
task!("calibration", Calibrate<'_>, Value);
task!("damage", RankNodes<'_>, Vec<NodeError>);
task!("capacity", FindCapacity<'_>, Value);

#[derive(Serialize)]
pub struct Describe<'a> {
    /// An `input_model`.
    pub source: &'a Value,
}

#[derive(Deserialize)]
pub struct Described {
    pub onnx: Option<Model>,
    #[serde(flatten)]
    pub configuration: Configuration,
}

#[derive(Serialize)]
pub struct Census<'a> {
    pub model: &'a Model,
}

/// Writes prepared inputs for Olive to read, and answers with the settings of their data set.
#[derive(Serialize)]
pub struct Calibrate<'a> {
    pub model: &'a Model,
    pub file: &'a Path,
    pub folder: &'a Path,
}

#[derive(Serialize)]
pub struct RankNodes<'a> {
    pub original: &'a Model,
    pub quantised: &'a Model,
    /// The quantiser optimised the original first.
    pub preprocessed: bool,
    pub file: &'a Path,
}

/// Answers with a `Capacity`, but for its inputs.
#[derive(Serialize)]
pub struct FindCapacity<'a> {
    pub model: &'a Model,
    pub on: &'a Placement<'a>,
    pub file: &'a Path,
    pub load: &'a Load,
    /// How many sessions fit in memory.
    pub fitting: u64,
}
