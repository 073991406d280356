use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::Inputs;

/// The objective, and the requests that it is to be kept under.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
pub struct Load {
    /// For the 99th percentile of the latency.
    pub slo_ms: f64,
    pub bursty: bool,
    pub seed: u32,
    /// How long a request may wait for its batch to fill.
    pub wait_ms: f64,
    /// The longest that one rate is tried for.
    pub seconds: u32,
    /// Only this many requests a second are tried, with the settings that the latest search found.
    pub rate: Option<f64>,
    /// Those settings. They are filled in when it is queued.
    pub serving: Option<Serving>,
    /// The requests go to the endpoint that `serve` would start.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub over_http: bool,
    /// Its settings, which are filled in too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub server: Option<ServerSettings>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
pub struct ServerSettings {
    pub slo_ms: f64,
    pub wait_ms: f64,
    pub batched: Serving,
    /// For a model whose requests turn out not to be fit for batches.
    pub alone: Serving,
    /// Requests share a batch only where each then gets the answer that it gets alone.
    pub is_exact: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Type, JsonSchema)]
pub struct Serving {
    pub sessions: u32,
    /// Of each session.
    pub threads: u32,
    pub max_batch: u32,
}

/// What was measured.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
pub struct Capacity {
    pub inputs: Inputs,
    /// Set for a model that takes no other batch size.
    pub fixed_batch: Option<u32>,
    /// The model's, as `ModelFormat` spells it.
    #[serde(default)]
    pub format: Option<String>,
    /// Whether every input and output of an ONNX model starts with a free axis.
    #[serde(default)]
    pub has_batch_axis: Option<bool>,
    /// Those that the sessions had, apart from their threads and caches.
    #[serde(default)]
    pub provider_options: BTreeMap<String, String>,
    /// The 99th percentile of single requests, on the layout where it is least.
    pub alone_ms: Option<f64>,
    pub grid: Vec<GridPoint>,
    /// In the order in which they ran.
    pub trials: Vec<LoadTrial>,
    /// The place of the trial with the highest rate that held twice, without batching and with it.
    pub unbatched: Option<usize>,
    pub batched: Option<usize>,
    /// The cores that other programs kept busy, on average.
    pub other_load: Option<f64>,
}

/// Batches of one size, with every session kept busy.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
pub struct GridPoint {
    pub serving: Serving,
    pub calls: u32,
    /// The median.
    pub latency_ms: f64,
    pub slowest_ms: f64,
    pub throughput: f64,
}

/// One run at one rate.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
pub struct LoadTrial {
    pub serving: Serving,
    /// Requests a second: those that arrived, and those that were answered.
    pub rate: f64,
    pub throughput: f64,
    pub requests: u32,
    pub misses: u32,
    /// It was given up, since so many had missed.
    pub cut_short: bool,
    /// Few enough missed to prove the objective or, with too few requests for that, none.
    pub holds: bool,
    pub p50_ms: f64,
    pub p99_ms: f64,
    /// From 0 to 99, and then 99.5, 99.9 and 100.
    pub percentiles_ms: Vec<f64>,
    /// These three are means, and add up to the mean latency.
    pub queueing_ms: f64,
    pub preparation_ms: f64,
    pub inference_ms: f64,
    pub mean_batch: f64,
    pub largest_batch: u32,
}
