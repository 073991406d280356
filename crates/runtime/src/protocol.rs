//! What the runner and the launcher say to each other, one JSON object a line. The other end is `python/launcher`.

use std::{collections::BTreeMap, path::Path};

use press_records::{
    AgreementKind, BaselineOrigin, Error, EvaluatorMetric, Generation, Inputs, Model, Samples, StageKind, Target, Trial,
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::hub::HubModel;

pub const VERSION: u32 = 1;

/// A request, with the type of its answer.
pub trait Task: Serialize {
    const NAME: &'static str;
    type Answer: DeserializeOwned;
}

#[derive(Debug, Deserialize)]
pub(crate) struct Message {
    pub v: u32,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub(crate) enum Event {
    /// The launcher waits for an answer, which comes when the machine is free for the stage.
    StageStarted {
        kind: StageKind,
        name: String,
        detail: String,
        alone: bool,
    },
    Progress {
        fraction: f64,
        detail: String,
    },
    StageFinished {
        cached: bool,
        failed: bool,
    },
    Note {
        note: Error,
    },
    Done {
        result: Value,
    },
    Failed {
        error: Error,
    },
}

/// Follows a task as it runs.
pub trait Observer {
    /// Called again for the same stage after a wait, so that its time does not count the waiting.
    fn started(&self, kind: StageKind, name: &str, detail: &str);
    fn progress(&self, fraction: Option<f64>, activity: &str);
    fn finished(&self, cached: bool, failed: bool);
    fn note(&self, note: Error);
}

macro_rules! task {
    ($name:literal, $task:ty, $answer:ty) => {
        impl Task for $task {
            const NAME: &'static str = $name;
            type Answer = $answer;
        }
    };
}

task!("probe", Probe, Probed);
task!("prove", Prove<'_>, Value);
task!("download", Download<'_>, Downloaded);
task!("generate", Generate<'_>, Vec<Generation>);
task!("build", Build<'_>, Built);
task!("verify", Verify<'_>, Verified);
task!("inputs", Prepare<'_>, Prepared);
task!("measure", Measure<'_>, Measured);
task!("memory", Memory<'_>, PeakMemory);

#[derive(Serialize)]
pub struct Probe {
    /// Whether to import Olive as well as list the packages.
    pub import: bool,
}

#[derive(Deserialize)]
pub struct Probed {
    pub python: String,
    pub packages: BTreeMap<String, String>,
    /// Whether a package is installed from a folder that can change under the same version.
    pub editable: bool,
}

/// Runs a convolution on a provider, and checks the result.
#[derive(Serialize)]
pub struct Prove<'a> {
    pub target: &'a Target,
    /// Torch must be able to use the GPU too.
    pub torch_cuda: bool,
}

#[derive(Serialize)]
pub struct Download<'a> {
    pub model: &'a HubModel,
}

#[derive(Deserialize)]
pub struct Downloaded {
    /// The hub did not answer, and the cached model is used.
    pub offline: bool,
}

#[derive(Serialize)]
pub struct Build<'a> {
    pub recipe: &'a Value,
    pub job_folder: &'a Path,
    pub output_folder: &'a Path,
    pub pass_store: &'a Path,
    /// The environment's, which every stored pass depends on.
    pub packages: &'a BTreeMap<String, String>,
    pub code_digest: Option<&'a str>,
    /// False where what a pass depends on can change unseen, so that nothing stored can be trusted.
    pub reuse: bool,
    /// Set where only the passes that were stored under this name may be reused.
    pub only_own: Option<&'a str>,
    /// The target is absent, so nothing can be evaluated on it.
    pub build_only: bool,
}

#[derive(Deserialize)]
pub struct Built {
    /// The main result, or its components.
    pub outputs: Vec<Model>,
    /// The other models that a search returned.
    pub alternatives: Vec<Model>,
    /// Adapter weights that lie beside an ONNX model.
    pub adapters: Vec<String>,
    pub trials: Vec<Trial>,
    /// Of all outputs together.
    pub size_bytes: Option<u64>,
    pub baseline: Option<Baseline>,
    pub evaluator: Vec<EvaluatorMetric>,
}

#[derive(Deserialize)]
pub struct Baseline {
    #[serde(flatten)]
    pub origin: BaselineOrigin,
    pub model: Model,
}

/// How models are loaded.
#[derive(Serialize)]
pub struct Placement<'a> {
    pub target: &'a Target,
    pub threads: u32,
    /// ONNX files go to OpenVINO's own runtime, which cannot share a process with ONNX Runtime's provider for it.
    pub through_openvino: bool,
}

#[derive(Serialize)]
pub struct Generate<'a> {
    pub model: &'a Model,
    pub on: &'a Placement<'a>,
}

#[derive(Serialize)]
pub struct Verify<'a> {
    pub models: Vec<&'a Model>,
    /// None where the provider is absent, so that only the files can be checked.
    pub on: Option<&'a Placement<'a>>,
}

#[derive(Deserialize)]
pub struct Verified {
    pub loaded: bool,
}

#[derive(Serialize)]
pub struct Prepare<'a> {
    pub recipe: &'a Value,
    pub candidate: &'a Model,
    pub baseline: Option<&'a Model>,
    pub data: Option<&'a Path>,
    /// Where the inputs are written.
    pub file: &'a Path,
}

#[derive(Deserialize)]
pub struct Prepared {
    pub inputs: Inputs,
    /// Whether the baseline can take them too.
    pub paired: bool,
}

#[derive(Serialize)]
pub struct Measure<'a> {
    pub candidate: &'a Model,
    pub baseline: Option<&'a Model>,
    pub on: &'a Placement<'a>,
    pub file: &'a Path,
}

#[derive(Deserialize)]
pub struct Measured {
    pub runtime: String,
    /// How many of the inputs were used.
    pub count: u32,
    pub agreement_kind: Option<AgreementKind>,
    pub labels: Vec<i64>,
    pub candidate: Samples,
    pub baseline: Option<Samples>,
}

#[derive(Serialize)]
pub struct Memory<'a> {
    pub model: &'a Model,
    pub on: &'a Placement<'a>,
    pub file: &'a Path,
}

#[derive(Deserialize)]
pub struct PeakMemory {
    pub bytes: u64,
}
