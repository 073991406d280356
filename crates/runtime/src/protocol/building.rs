//! The requests that build and verify models.

use std::{collections::BTreeMap, path::Path};

use press_records::{Baseline, EvaluatorMetric, Model, Step, Trial};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::measuring::Placement;

#[derive(Serialize, JsonSchema)]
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

#[derive(Deserialize, JsonSchema)]
pub struct Built {
    /// The main result, or its components.
    pub outputs: Vec<Model>,
    /// The main result as one model, unless it has components that only its application can join.
    pub whole: Option<Model>,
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
    /// Of its input model, if that is on the hub.
    pub commit: Option<String>,
    pub evaluator: Vec<EvaluatorMetric>,
}

/// A file or folder as it was when it was read.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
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

#[derive(Serialize, JsonSchema)]
pub struct Verify<'a> {
    pub models: Vec<&'a Model>,
    /// None where the provider is absent, so that only the files can be checked.
    pub on: Option<&'a Placement<'a>>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Verified {
    pub loaded: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct TryInput<'a> {
    /// A recipe's `input_model`, which is ONNX.
    pub source: &'a Value,
    pub on: &'a Placement<'a>,
    pub data: Option<&'a Path>,
    pub task: Option<&'a str>,
}
