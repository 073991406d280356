//! What the runner and the launcher say to each other, one JSON object a line. The other end is `python/launcher`.

use std::{collections::BTreeMap, path::Path};

use press_records::{AgreementKind, BaselineOrigin, Error, EvaluatorMetric, Inputs, Model, Samples, StageKind};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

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
task!("build", Build<'_>, Built);
task!("verify", Verify<'_>, Verified);
task!("inputs", Prepare<'_>, Prepared);
task!("measure", Measure<'_>, Measured);
task!("memory", Memory<'_>, PeakMemory);

#[derive(Serialize)]
pub struct Probe {}

#[derive(Deserialize)]
pub struct Probed {
    pub python: String,
    pub packages: BTreeMap<String, String>,
}

#[derive(Serialize)]
pub struct Build<'a> {
    pub recipe: &'a Value,
    pub job_folder: &'a Path,
    pub output_folder: &'a Path,
    pub pass_store: &'a Path,
    pub environment: &'a str,
    pub code_digest: Option<&'a str>,
    pub reuse: bool,
}

#[derive(Deserialize)]
pub struct Built {
    pub outputs: Vec<Model>,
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

#[derive(Serialize)]
pub struct Verify<'a> {
    pub models: &'a [Model],
    /// None where the provider is absent, so that only the files can be checked.
    pub provider: Option<&'a str>,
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
    pub provider: &'a str,
    pub file: &'a Path,
}

#[derive(Deserialize)]
pub struct Measured {
    pub runtime: String,
    pub agreement_kind: Option<AgreementKind>,
    pub labels: Vec<i64>,
    pub candidate: Samples,
    pub baseline: Option<Samples>,
}

#[derive(Serialize)]
pub struct Memory<'a> {
    pub model: &'a Model,
    pub provider: &'a str,
    pub file: &'a Path,
}

#[derive(Deserialize)]
pub struct PeakMemory {
    pub bytes: u64,
}
