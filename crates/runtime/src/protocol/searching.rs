//! The requests of searches, repairs and load tests.

use std::{collections::BTreeMap, path::Path};

use press_records::{Inputs, Load, Model};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::measuring::Placement;

#[derive(Serialize, JsonSchema)]
pub struct Describe<'a> {
    /// An `input_model`.
    pub source: &'a Value,
}

#[derive(Deserialize, JsonSchema)]
pub struct Described {
    pub onnx: Option<Model>,
    /// Of a Hugging Face model: the JSON files that say what it is, by name.
    pub files: BTreeMap<String, Value>,
}

#[derive(Serialize, JsonSchema)]
pub struct Census<'a> {
    pub model: &'a Model,
}

/// Writes prepared inputs for Olive to read, and answers with the settings of their data set.
#[derive(Serialize, JsonSchema)]
pub struct Calibrate<'a> {
    pub model: &'a Model,
    pub file: &'a Path,
    pub folder: &'a Path,
}

#[derive(Serialize, JsonSchema)]
pub struct RankNodes<'a> {
    pub original: &'a Model,
    pub quantised: &'a Model,
    /// The quantiser optimised the original first.
    pub preprocessed: bool,
    pub file: &'a Path,
}

#[derive(Serialize, JsonSchema)]
pub struct FindCapacity<'a> {
    pub model: &'a Model,
    pub on: &'a Placement<'a>,
    pub file: &'a Path,
    pub inputs: &'a Inputs,
    pub load: &'a Load,
    /// How many sessions fit in memory.
    pub fitting: u64,
}
