//! The requests that save, try and serve a finished model.

use std::path::Path;

use press_records::{Inputs, Intake, Load, Model, ServerSettings, Serving};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::measuring::{KeptOutputs, ModelToMeasure, Placement};

#[derive(Clone, Copy, Serialize, JsonSchema)]
pub struct ModelInUse<'a> {
    pub model: &'a ModelToMeasure,
    pub on: Placement<'a>,
    /// Its job's.
    pub data: Option<&'a Path>,
    pub task: Option<&'a str>,
    /// Of the model on the hub that it was built from.
    pub commit: Option<&'a str>,
    pub runs_here: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Package<'a> {
    pub of: ModelInUse<'a>,
    pub output: &'a Path,
    /// Holds a copy of that output, as `model`.
    pub folder: &'a Path,
    /// The folders that no file may name.
    pub private: &'a [String],
    /// Outputs that a pass has renamed get their names back.
    pub restores_names: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct LoadPair<'a> {
    pub of: ModelInUse<'a>,
    pub baseline: Option<&'a ModelToMeasure>,
    pub digests: &'a Path,
    pub outputs: Option<KeptOutputs>,
}

/// With the pair that the process has loaded, as the next one is.
#[derive(Serialize, JsonSchema)]
pub struct TryOne<'a> {
    pub input: &'a str,
    pub preview: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct FindDisagreements {}

#[derive(Serialize, JsonSchema)]
pub struct LoadServer<'a> {
    pub of: ModelInUse<'a>,
    pub name: &'a str,
    pub settings: ServerSettings,
    pub most_body_bytes: usize,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct ServedModel {
    /// These three as the Open Inference Protocol has them.
    pub platform: String,
    pub inputs: Vec<Value>,
    pub outputs: Vec<Value>,
    pub serving: Serving,
    pub intake: Intake,
}

/// From here on the launcher reads only `HttpRequest`s, and answers them in any order.
#[derive(Serialize, JsonSchema)]
pub(crate) struct AnswerRequests {}

#[derive(Debug, Serialize, JsonSchema)]
pub struct HttpRequest {
    pub id: u64,
    pub route: Route,
    /// In Base64.
    pub body: String,
    /// Of the JSON, where binary tensors follow it.
    pub header_length: Option<usize>,
    pub is_json: bool,
    pub is_compressed: bool,
}

#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Route {
    Infer,
    Predict,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Answered {
    pub id: u64,
    pub status: u16,
    /// In Base64.
    pub body: String,
    pub header_length: Option<usize>,
    pub queue_seconds: f64,
    pub inference_seconds: f64,
    /// 0 if it did not reach the model.
    pub batch_size: u32,
}

#[derive(Serialize, JsonSchema)]
pub struct DriveEndpoint<'a> {
    pub model: &'a Model,
    pub file: &'a Path,
    pub inputs: &'a Inputs,
    pub load: &'a Load,
    /// On loopback.
    pub port: u16,
    pub name: &'a str,
    /// These two as the server has them.
    pub takes: &'a [Value],
    pub serving: Serving,
}
