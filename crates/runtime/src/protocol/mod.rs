//! What the runner and the launcher say to each other, one JSON object a line. The other end is `python/launcher`.

use std::{collections::BTreeMap, path::Path, time::Duration};

use press_records::{
    AgreementKind, Baseline, Error, EvaluatorMetric, Generation, Inputs, JobId, Model, OperatorTime, Samples,
    StageKind, Step, Target, Trial,
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::hub::HubModel;

pub const VERSION: u32 = 1;

/// A request, with the type of its answer.
pub trait Task: Serialize {
    const NAME: &'static str;
    type Answer: DeserializeOwned;

    /// Whether a timing may end with these samples, of which each model has one list.
    fn is_enough(&self, _latency_ns: &[Vec<u64>]) -> bool {
        true
    }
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
    /// The id of the process that does the work.
    Ready {
        process: u32,
    },
    /// The stage has spent this long waiting for another job.
    Waited {
        seconds: f64,
    },
    /// The launcher waits for an answer, which comes when the machine is free for the stage.
    StageStarted {
        kind: StageKind,
        name: String,
        detail: String,
        alone: bool,
    },
    Progress {
        fraction: Option<f64>,
        detail: String,
    },
    /// The launcher waits for the word whether that is enough.
    Sampled {
        latency_ns: Vec<Vec<u64>>,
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
    fn started(&self, kind: StageKind, name: &str, detail: &str);
    /// So that a stage's time does not count its waiting.
    fn waited(&self, _time: Duration) {}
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

mod inquiring;
pub use inquiring::{Calibrate, Census, Describe, Described, FindCapacity, RankNodes};

task!("probe", Probe, Probed);
task!("prove", Prove<'_>, Value);
task!("download", Download<'_>, Downloaded);
task!("generate", Generate<'_>, Vec<Vec<Generation>>);
task!("profile", Profile<'_>, Vec<Vec<OperatorTime>>);
task!("build", Build<'_>, Built);
task!("verify", Verify<'_>, Verified);
task!("inputs", Prepare<'_>, Prepared);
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
    /// Other jobs may be at work, so those entries must not replace theirs.
    pub apart: bool,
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
    pub steps: Vec<Step>,
    /// The files and folders that it was made from. Absent where it depends on something else too.
    pub sources: Option<Vec<Stamp>>,
    pub evaluator: Vec<EvaluatorMetric>,
}

/// A file or folder as it was when it was read.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Stamp {
    path: String,
    size: u64,
    modified_ns: i64,
    /// When its inode last changed, which a copy that keeps the other times does not keep. 0 on Windows.
    changed_ns: i64,
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        let facts = std::fs::metadata(path).ok()?;
        let modified_ns = facts.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?.as_nanos() as i64;
        #[cfg(unix)]
        let changed_ns = std::os::unix::fs::MetadataExt::ctime(&facts) * 1_000_000_000
            + std::os::unix::fs::MetadataExt::ctime_nsec(&facts);
        #[cfg(windows)]
        let changed_ns = 0;
        Some(Self { path: path.display().to_string(), size: facts.len(), modified_ns, changed_ns })
    }

    pub fn holds(&self) -> bool {
        let path = Path::new(&self.path);
        Self::of(path).is_some_and(|now| {
            (now.size == self.size || path.is_dir())
                && (now.modified_ns, now.changed_ns) == (self.modified_ns, self.changed_ns)
        })
    }
}

/// A model that is to be measured.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Entrant {
    pub name: String,
    /// The job that built it, if one did.
    pub job: Option<JobId>,
    #[serde(flatten)]
    pub model: Model,
    /// The `input_model` that it was made from, where its tokenizer is found, and the folder that its paths start in.
    pub source: Value,
    pub folder: String,
}

/// How models are loaded.
#[derive(Serialize)]
pub struct Placement<'a> {
    pub target: &'a Target,
    pub threads: u32,
    /// The user chose that number, so it holds even for a model that was tuned to another.
    pub threads_chosen: bool,
    /// ONNX files go to OpenVINO's own runtime, which cannot share a process with ONNX Runtime's provider for it.
    pub through_openvino: bool,
}

#[derive(Serialize)]
pub struct Generate<'a> {
    pub models: Vec<&'a Model>,
    pub on: &'a Placement<'a>,
}

#[derive(Serialize)]
pub struct Profile<'a> {
    pub models: &'a [&'a Entrant],
    pub on: &'a Placement<'a>,
    pub file: &'a Path,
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
    pub candidates: &'a [Entrant],
    pub baseline: Option<&'a Entrant>,
    pub data: Option<&'a Path>,
    pub batch_size: Option<u32>,
    pub shapes: &'a BTreeMap<String, Vec<u32>>,
    /// Fail where the models take different inputs, in place of doing without the baseline.
    pub strict: bool,
    /// Fail where the user's data does not fit, in place of using other inputs.
    pub insists_on_data: bool,
    /// Only these of the rows, as `inputs/parts.py` names them.
    pub part: Option<&'a str>,
    /// Where the inputs are written.
    pub file: &'a Path,
}

#[derive(Deserialize)]
pub struct Prepared {
    pub inputs: Inputs,
    /// Whether the baseline can take them too.
    pub paired: bool,
    /// Of each candidate as it is now, and then of the baseline.
    pub sizes: Vec<Option<u64>>,
}

#[derive(Serialize)]
pub struct Measure<'a> {
    pub candidates: &'a [Entrant],
    pub baseline: Option<&'a Entrant>,
    pub on: &'a Placement<'a>,
    pub file: &'a Path,
    /// Where the digests of large files are remembered.
    pub digests: &'a Path,
    /// A folder in which outputs are kept for the job's next measurement.
    pub remembered: Option<&'a Path>,
    /// The longest that the timing goes on.
    pub seconds: u32,
    /// Whether the models fit in memory together.
    pub together: bool,
    #[serde(skip)]
    pub is_enough: fn(&[Vec<u64>]) -> bool,
}

impl Task for Measure<'_> {
    const NAME: &'static str = "measure";
    type Answer = Measured;

    fn is_enough(&self, latency_ns: &[Vec<u64>]) -> bool {
        (self.is_enough)(latency_ns)
    }
}

#[derive(Deserialize)]
pub struct Measured {
    pub runtime: String,
    /// How many of the inputs were used.
    pub count: u32,
    pub agreement_kind: Option<AgreementKind>,
    pub labels: Vec<i64>,
    pub other_load: Option<f64>,
    pub blocks: Option<u32>,
    pub candidates: Vec<Sampled>,
    pub baseline: Option<Sampled>,
}

#[derive(Deserialize)]
pub struct Sampled {
    pub digest: Option<String>,
    pub samples: Samples,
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
