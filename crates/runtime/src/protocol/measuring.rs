//! The requests that measure models.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use press_records::{Generation, Inputs, JobId, Metric, Model, ScoreSamples, Target};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ModelToMeasure {
    pub name: String,
    /// The job that built it, if one did.
    pub job: Option<JobId>,
    #[serde(flatten)]
    pub model: Model,
    /// The `input_model` that it was made from, where its tokenizer is found, and the folder that its paths start in.
    pub source: Value,
    pub folder: String,
    /// If it was calibrated on a part of its job's data, how many rows that data has.
    #[serde(default)]
    pub calibrated_on: Option<u32>,
}

/// How models are loaded.
#[derive(Clone, Copy, Serialize, JsonSchema)]
pub struct Placement<'a> {
    pub target: &'a Target,
    pub threads: u32,
    /// The user chose that number, so it holds even for a model that was tuned to another.
    pub threads_chosen: bool,
    /// ONNX files go to OpenVINO's own runtime, which cannot share a process with ONNX Runtime's provider for it.
    pub through_openvino: bool,
    /// Idle threads spin, as they do by default. Sessions that share the cores do better without.
    pub spins: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Generate<'a> {
    pub models: Vec<&'a Model>,
    pub on: &'a Placement<'a>,
}

#[derive(Serialize, JsonSchema)]
pub struct Profile<'a> {
    pub models: &'a [&'a ModelToMeasure],
    pub on: &'a Placement<'a>,
    pub file: &'a Path,
}

#[derive(Serialize, JsonSchema)]
pub struct Prepare<'a> {
    pub recipe: &'a Value,
    /// Without one, it is decided from the recipe, the first candidate's config or its graph.
    pub task: Option<&'a str>,
    pub candidates: &'a [ModelToMeasure],
    pub baseline: Option<&'a ModelToMeasure>,
    pub data: Option<&'a Path>,
    pub batch_size: Option<u32>,
    pub shapes: &'a BTreeMap<String, Vec<u32>>,
    /// Fail where the models take different inputs, in place of doing without the baseline.
    pub strict: bool,
    /// Only these of the rows, as `inputs/parts.py` names them.
    pub part: Option<&'a str>,
    /// Where the inputs are written.
    pub file: &'a Path,
}

#[derive(Serialize, JsonSchema)]
pub struct InspectData<'a> {
    /// Its rows name pictures or clips.
    pub data: &'a Path,
}

#[derive(Deserialize, JsonSchema)]
pub struct Prepared {
    pub task: String,
    pub inputs: Inputs,
    /// Whether the baseline can take them too.
    pub paired: bool,
    /// Of each candidate as it is now, and then of the baseline.
    pub sizes: Vec<Option<u64>>,
}

#[derive(Serialize, JsonSchema)]
pub struct Measure<'a> {
    pub candidates: &'a [ModelToMeasure],
    pub baseline: Option<&'a ModelToMeasure>,
    pub on: &'a Placement<'a>,
    pub file: &'a Path,
    /// Where the digests of large files are remembered.
    pub digests: &'a Path,
    pub metric: Option<&'a Metric>,
    pub outputs: Option<KeptOutputs>,
    /// After this time no more inputs are scored.
    pub scoring_seconds: Option<f64>,
    /// The longest that the timing goes on.
    pub seconds: f64,
    /// Whether the models fit in memory together.
    pub together: bool,
    /// Time each token too, of the models that generate.
    pub generates: bool,
    #[serde(skip)]
    pub have_enough: HaveEnough,
}

/// From each model's samples, and the calls in a visit.
type HaveEnough = fn(&[Vec<u64>], u32) -> Vec<bool>;

/// Where the outputs of models are kept for later measurements.
#[derive(Serialize, JsonSchema)]
pub struct KeptOutputs {
    pub folder: PathBuf,
    /// All that they depend on beside the model, its placement and its inputs.
    pub conditions: Value,
}

#[derive(Deserialize, JsonSchema)]
pub struct Measured {
    pub runtime: String,
    /// How many of the inputs were used.
    pub count: u32,
    /// The class of each input, for a task that has classes.
    pub labels: Vec<i64>,
    pub other_load: Option<f64>,
    pub blocks: Option<u32>,
    pub calls_per_visit: u32,
    /// They stop on a busy machine.
    pub spins: bool,
    /// They are language models, whose single calls were timed only briefly.
    pub by_generation: bool,
    pub candidates: Vec<Sampled>,
    pub baseline: Option<Sampled>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Sampled {
    pub digest: Option<String>,
    pub threads: u32,
    pub latency_ns: Vec<u64>,
    pub audio_seconds: Option<f64>,
    pub engine_build_seconds: Option<f64>,
    pub generations: Vec<Generation>,
    pub classes: Vec<i64>,
    pub scores: Vec<ScoreSamples>,
}

#[derive(Serialize, JsonSchema)]
pub struct Memory<'a> {
    pub model: &'a Model,
    pub on: &'a Placement<'a>,
    pub file: &'a Path,
}

#[derive(Deserialize, JsonSchema)]
pub struct PeakMemory {
    pub bytes: u64,
}
