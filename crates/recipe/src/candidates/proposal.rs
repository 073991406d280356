//! What candidates follow from, and what their recipes share.

use std::path::Path;

use press_records::{Runtime, SearchGoal};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{calibration::NAME as CALIBRATION, exporters};

/// How many of the baseline's weights each kind of operator has.
#[derive(Debug, Clone, Copy, Default, Deserialize, JsonSchema)]
pub struct Weights {
    pub matrices: u64,
    pub convolutions: u64,
    pub tables: u64,
    pub has_attention: bool,
    /// Of its last layer, the model reads only that.
    pub reads_first_token: bool,
    /// PyTorch's newer exporter wrote it, whose attention ONNX Runtime's own optimiser does not recognise.
    pub is_from_dynamo: bool,
    pub full_precision: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Ground {
    pub goal: SearchGoal,
    /// The only one that a candidate may need.
    pub runtime: Option<Runtime>,
    pub is_gpu: bool,
    /// It fuses by itself, and Olive's fusion fails on it.
    pub is_tensorrt: bool,
    pub int8_can_saturate: bool,
    pub has_bfloat16: bool,
}

/// What lies in the search's folder for its candidates.
#[derive(Debug, Clone, Copy)]
pub struct Files<'a> {
    /// The settings of a raw data set.
    pub calibration: &'a Value,
    /// The folder of our surgeons' scripts.
    pub surgeons: &'a Path,
}

#[derive(Debug, Clone)]
pub struct Proposal {
    pub name: String,
    pub recipe: Value,
}

/// When a candidate is built.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// It may well win.
    First,
    /// It gains less and loses less, so it is wanted only where the first ones fail or lose too much.
    Fallback,
    /// It gains a little more and loses more, so it is wanted only where the choice meets the budget for sure.
    Bolder,
    /// It seldom wins.
    OnRequest,
}

/// Olive's raw data has one shape for an input, which suits no cache, and no clips or pictures of any size.
pub fn can_calibrate(base: &Value) -> bool {
    !task_of(base).starts_with("text-generation") && !exporters::is_for_optimum(&base["input_model"])
}

pub(super) fn task_of(recipe: &Value) -> &str {
    recipe["input_model"]["task"].as_str().unwrap_or_default()
}

/// Whether the model writes one token after the other, which reads all its weights for each.
pub(super) fn generates(base: &Value) -> bool {
    task_of(base).ends_with("-with-past") || task_of(base).starts_with("text-generation")
}

/// The baseline's recipe with more passes, and the data that they calibrate on.
pub(super) fn with_passes<'a>(base: &Value, more: impl IntoIterator<Item = (&'a str, Value)>, files: Files) -> Value {
    let mut recipe = base.clone();
    for (name, pass) in more {
        if pass["data_config"] == CALIBRATION {
            let own =
                json!({ "name": CALIBRATION, "type": "RawDataContainer", "load_dataset_config": files.calibration });
            recipe["data_configs"] = json!([own]);
        }
        recipe["passes"][name] = pass;
    }
    recipe
}

/// On a CPU its products are taken in 8-bit integers.
pub(super) fn in_blocks(bits: u32, ground: Ground, more: Value) -> Value {
    let level = if ground.is_gpu { 0 } else { 4 };
    merged(json!({ "type": "OnnxBlockWiseRtnQuantization", "bits": bits, "accuracy_level": level }), more)
}

pub(super) fn merged(mut pass: Value, more: Value) -> Value {
    if let (Some(own), Value::Object(more)) = (pass.as_object_mut(), more) {
        own.extend(more);
    }
    pass
}
