use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use specta::Type;

use crate::{JobId, ScoreSamples, Scores, Timestamp};

/// Models that were run together on the same inputs, with every sample.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    /// Absent until it is stored.
    pub id: Option<i64>,
    pub taken_at: Timestamp,
    pub conditions: Conditions,
    /// The class of each input; empty where the inputs have no labels.
    pub labels: Vec<i64>,
    pub baseline: Option<Subject>,
    pub candidates: Vec<Subject>,
}

/// One model's part in a measurement.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    /// The job that built it, if one did.
    pub job: Option<JobId>,
    /// What it was called when it was measured.
    pub name: String,
    pub model: Model,
    pub metrics: Metrics,
    pub scores: Scores,
    pub samples: Samples,
}

impl Subject {
    pub fn set_budget(&mut self, budget: f64, selection_drop: Option<f64>) {
        let main = self.scores.main_key();
        let all = self.scores.0.iter_mut().map(|it| &mut it.score);
        for score in all.chain(self.samples.scores.iter_mut().map(|it| &mut it.score)) {
            if main.as_ref() == Some(&score.key) {
                (score.budget, score.selection_drop) = (Some(budget), selection_drop);
            }
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Model {
    pub format: ModelFormat,
    pub path: String,
    pub size_bytes: Option<u64>,
    /// Of its content, once it has been measured.
    #[serde(default)]
    pub digest: Option<String>,
    /// Olive's own description, from which the launcher loads it.
    pub olive: Value,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ModelFormat {
    Onnx,
    /// An encoder and its decoder, as ONNX files in one folder.
    OnnxEncoderDecoder,
    Pytorch,
    Openvino,
    Other,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Samples {
    pub threads: u32,
    /// One a round. The same index in another subject is the same input at the same moment.
    pub latency_ns: Vec<u64>,
    /// The top class for each input; empty unless the model is a classifier.
    pub classes: Vec<i64>,
    #[serde(default)]
    pub scores: Vec<ScoreSamples>,
    /// Repeats a score: agreement with the baseline for each input.
    pub agreement: Vec<f64>,
    /// For a model that generates with a cache.
    #[serde(default)]
    pub generations: Vec<Generation>,
    /// Of a speech model, the length of the sound in all rounds together.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub audio_seconds: Option<f64>,
    /// On TensorRT, for all of its engines together.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub engine_build_seconds: Option<f64>,
    /// Repeats a score: a language model's mean loss for a token, in each piece of the text.
    #[serde(default)]
    pub losses: Vec<f64>,
    /// Only where a profile was asked for.
    #[serde(default)]
    pub operators: Vec<OperatorTime>,
}

/// The nodes of one type that ran on one provider, after ONNX Runtime's own optimisations.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct OperatorTime {
    pub operator: String,
    pub provider: String,
    pub nodes: Vec<String>,
    /// Of all of them, in one call of the model.
    pub call_ns: u64,
}

/// One greedy continuation of a fixed prompt.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Generation {
    pub first_token_ns: u64,
    /// One for each token after the first.
    pub token_ns: Vec<u64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type)]
pub struct Conditions {
    /// What the models were taken to be for.
    #[serde(default)]
    pub task: Option<String>,
    pub baseline: Option<BaselineOrigin>,
    pub inputs: Inputs,
    pub agreement_kind: Option<AgreementKind>,
    pub provider: String,
    /// The GPU's name, where it ran on one that NVML knows.
    pub gpu: Option<String>,
    pub runtime: String,
    pub threads: u32,
    pub rounds: u32,
    pub machine: Machine,
    /// The cores that other programs kept busy during the timing, on average.
    #[serde(default)]
    pub other_load: Option<f64>,
    /// Set where the models did not fit in memory together, and took turns in this many blocks.
    #[serde(default)]
    pub blocks: Option<u32>,
    /// The calls that a model made in a row. The first release had one, and no spinning.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calls_per_visit: Option<u32>,
    /// Idle threads spun, as they do by default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spins: Option<bool>,
    /// Speed-ups are those of the tokens that the models generate, and not of one call.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_generation: bool,
    /// A server of ours answered requests during the timing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub beside_a_server: bool,
}

/// Which model served as the baseline.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(tag = "origin", rename_all = "snake_case")]
pub enum BaselineOrigin {
    /// The recipe's input, which is ONNX.
    Input,
    /// The first full-precision ONNX model in the chain.
    Pass { pass: String },
    /// The recipe's input, in its own framework.
    Framework,
    /// The user chose it.
    Chosen,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, Type, JsonSchema)]
pub struct Inputs {
    pub origin: InputsOrigin,
    pub name: String,
    pub count: u32,
    pub batch_size: u32,
    /// Of the first input, as it was timed.
    #[serde(default)]
    pub shape: String,
    /// Of their content.
    #[serde(default)]
    pub digest: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum InputsOrigin {
    File,
    Recipe,
    Synthesised,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum AgreementKind {
    TopClass,
    Cosine,
    /// The share of positions in a text at which a language model predicts the same next token.
    Token,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct Machine {
    pub name: String,
    pub os: String,
    pub cpu: Option<String>,
    pub cores: Option<u32>,
    pub memory_bytes: Option<u64>,
}

macro_rules! optional_figures {
    ($(#[$outer:meta])* $name:ident { $($(#[$inner:meta])* $field:ident: $kind:ty,)* }) => {
        $(#[$outer])*
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type)]
        pub struct $name {
            $($(#[$inner])* #[serde(default, skip_serializing_if = "Option::is_none")] pub $field: Option<$kind>,)*
        }
    };
}

optional_figures! {
    /// A figure that was not measured is absent, never zero.
    Metrics {
        /// The baseline's time over this model's, with its 95% interval.
        speedup: f64,
        speedup_low: f64,
        speedup_high: f64,
        /// The median.
        latency_ms: f64,
        latency_p90_ms: f64,
        latency_p95_ms: f64,
        latency_p99_ms: f64,
        latency_mean_ms: f64,
        /// Samples a second.
        throughput: f64,
        size_bytes: u64,
        /// The baseline's size over this model's.
        compression: f64,
        peak_memory_bytes: u64,
        peak_vram_bytes: u64,
        /// What TensorRT took to build its engines, which is in no latency.
        engine_build_seconds: f64,
        tokens_per_second: f64,
        time_to_first_token_ms: f64,
        /// The seconds of sound that a speech model takes in a second.
        times_real_time: f64,
        /// These three repeat scores.
        agreement: f64,
        accuracy: f64,
        perplexity: f64,
        /// The main score's drop against the baseline, in its unit, with its 95% interval.
        quality_drop: f64,
        quality_drop_low: f64,
        quality_drop_high: f64,
        /// Requests a second, and the 99th percentile that it keeps at that rate. Only in comparisons.
        capacity: f64,
        capacity_slo_ms: f64,
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, Type, JsonSchema)]
pub struct Verdict {
    pub speed: Speed,
    pub quality: Quality,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Speed {
    Faster,
    Slower,
    Same,
    #[default]
    Unknown,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Quality {
    Kept,
    Degraded,
    #[default]
    Unknown,
}
