use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;
use specta::Type;

use crate::{
    Capacity, Code, Conditions, Error, Findings, InBatch, JobId, Kind, Metric, Metrics, Plan, Progress, Remedy, Remote,
    Scores, Stage, Target, Timestamp, Usage, Verdict, kind::StoredRequest,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Queued,
    SettingUp,
    Running,
    Measuring,
    Completed,
    Failed,
    Cancelled,
    Interrupted,
}

impl Status {
    pub fn is_active(self) -> bool {
        matches!(self, Self::SettingUp | Self::Running | Self::Measuring)
    }

    pub fn has_ended(self) -> bool {
        self != Self::Queued && !self.is_active()
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Queued => "queued",
            Self::SettingUp => "setting up",
            Self::Running => "running",
            Self::Measuring => "measuring",
            Self::Completed => "completed",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
            Self::Interrupted => "interrupted",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Type)]
pub struct Job {
    pub id: JobId,
    pub name: String,
    /// The name of the batch that queued it.
    pub batch: Option<String>,
    pub status: Status,
    /// The result in one sentence, once the job has completed.
    pub summary: Option<String>,
    /// Against what and on what it was measured, in one sentence.
    pub method: Option<String>,
    pub error: Option<Error>,
    /// What Olive Press can do about the error.
    pub remedy: Option<Remedy>,
    /// A change to its recipe that cures its error or one of its notes, in a few words. A rerun can make it.
    pub fix: Option<String>,
    /// What can be asked of it next.
    pub can: Actions,
    /// What the user should know about a result: what was not measured, and why.
    pub notes: Vec<Error>,
    pub verdict: Verdict,
    /// Why its quality is degraded, or unknown and what would settle that.
    pub reasons: Vec<Error>,
    pub metrics: Metrics,
    pub baseline: Metrics,
    /// What its model is for. Unless the user has said, it is decided when the inputs are prepared.
    pub task: Option<String>,
    /// The key of the score that budgets go by.
    pub main_score: Option<String>,
    pub scores: Scores,
    /// How its measurement was taken.
    pub conditions: Option<Conditions>,
    /// What the recipe's own evaluator reported, under its own names.
    pub evaluator: Vec<EvaluatorMetric>,
    /// What a search tried.
    pub trials: Vec<Trial>,
    /// The highest sampled value of each figure, over the whole job.
    pub peak_usage: Option<Usage>,
    /// The main result.
    pub output: Option<String>,
    /// Every model, component or adapter.
    pub outputs: Vec<String>,
    /// A clean-up has taken them.
    pub output_removed: bool,
    /// Whether the outputs were loaded on the recipe's provider. False means built, not run here.
    pub verified: bool,
    pub stages: Vec<Stage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub progress: Option<Progress>,
    /// How often it has been started.
    pub attempts: u32,
    pub cancel_requested: bool,
    /// It is about to go back to the head of the queue.
    pub stop_requested: bool,
    /// Among queued jobs, the lowest runs first.
    pub position: i64,
    /// For each attempt.
    pub time_limit_seconds: Option<u32>,
    /// Kept by every clean-up.
    pub pinned: bool,
    pub machine: String,
    /// The worker of a cluster that took it last.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub worker: Option<String>,
    pub environment: Option<Environment>,
    /// The file that the recipe was read from.
    pub source: String,
    /// The folder that the recipe's paths are relative to.
    pub working_folder: String,
    #[serde(flatten, serialize_with = "with_result")]
    #[specta(type = OptionsAndResult<'static>)]
    pub options: Options,
    pub created_at: Timestamp,
    pub started_at: Option<Timestamp>,
    pub finished_at: Option<Timestamp>,
    /// A plain Olive recipe.
    pub recipe: Value,
}

impl Job {
    pub fn kind(&self) -> &Kind {
        &self.options.kind
    }

    /// For whatever would act on its request. What could not be read of that is empty.
    pub fn readable(self) -> Result<Self, Error> {
        self.error.clone().filter(Error::is_unreadable_job).map_or(Ok(self), Err)
    }

    /// It has measured the runs of a batch, which show its figures, so it is of no interest itself.
    pub fn is_spent_measurement(&self) -> bool {
        self.status == Status::Completed && self.batch.is_some() && !self.kind().is_build()
    }
}

/// What a job is offered for. A request may still be refused, as when a file has gone.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Type)]
pub struct Actions {
    pub compare: bool,
    pub explain: bool,
    pub repair: bool,
    pub load_test: bool,
    pub rerun: bool,
    /// Its quality is unknown, and another measurement may settle it.
    pub measure_again: bool,
    /// It is a search that could not tell whether its choice is within the budget.
    pub search_on_more_data: bool,
    pub save: bool,
    /// Its model, or that of its choice, can be tried and served.
    pub try_and_serve: bool,
}

/// The result of a job's kind stands beside its options in the JSON, not among them.
#[derive(Serialize, Type)]
struct OptionsAndResult<'a> {
    options: &'a Options,
    #[serde(skip_serializing_if = "Option::is_none")]
    findings: Option<&'a Findings>,
    #[serde(skip_serializing_if = "Option::is_none")]
    capacity: Option<&'a Capacity>,
}

fn with_result<S: Serializer>(options: &Options, to: S) -> Result<S::Ok, S::Error> {
    OptionsAndResult { options, findings: options.kind.findings(), capacity: options.kind.capacity() }.serialize(to)
}

/// What was asked for beside the recipe.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type)]
pub struct Options {
    pub target: Target,
    pub measure: bool,
    /// Take pass results from the pass store where it has them.
    pub reuse: bool,
    /// When the user asked for no reuse. What the job has built since then is still its own to resume from.
    #[serde(default)]
    pub rebuild_from: Option<Timestamp>,
    /// Build even though the provider is absent here.
    pub build_only: bool,
    pub data: Option<DataSummary>,
    /// The user's word, or that of the job which this one follows from.
    #[serde(default)]
    pub task: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub metric: Option<Metric>,
    /// The requirements file that is honoured.
    pub requirements: Option<String>,
    /// Requirements that are installed as well.
    #[serde(default)]
    pub extra_packages: Vec<String>,
    /// The user's own interpreter, in place of an environment of ours.
    pub python: Option<String>,
    /// The one GPU that the job may use.
    pub gpu: Option<u32>,
    /// The environment, as it was planned when the job was added.
    pub plan: Plan,
    /// The code that the user consented to.
    pub code: Option<Code>,
    #[serde(flatten)]
    #[specta(type = StoredRequest)]
    pub kind: Kind,
    #[serde(default)]
    pub batch: Option<InBatch>,
    /// Set for a job that a Dask worker runs.
    #[serde(default)]
    pub remote: Option<Remote>,
    /// The agent that added it, by the name that its program gave.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// For a search, an estimate of its time without setting up and downloading.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected_seconds: Option<u32>,
}

/// How an evaluation data file was read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct DataSummary {
    pub path: String,
    #[serde(default)]
    pub kind: DataKind,
    pub rows: u32,
    pub text_columns: Vec<String>,
    pub label_column: Option<String>,
    /// Of a retrieval set whose qrels list only relevant passages: its queries times its passages.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub all_pairs: Option<u64>,
    /// Of labelled pairs of texts: the labels hardly ever occur in the second text. It is not stored.
    #[serde(skip)]
    pub lacks_answers: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum DataKind {
    #[default]
    Text,
    /// A folder of pictures, with a folder for each class.
    Images,
    /// A NumPy file.
    Arrays,
    /// Sentences whose words have tags.
    Entities,
    /// Questions, each with its context.
    Questions,
    /// Queries, passages and their qrels.
    Retrieval,
    /// Texts with their translations or summaries.
    Parallel,
    /// Sound files, with their transcripts.
    Clips,
    /// Pictures, with a box around each object.
    Boxes,
}

impl DataKind {
    /// Its rows name files, which are read only when they are measured on.
    pub fn stays_in_files(self) -> bool {
        matches!(self, Self::Images | Self::Arrays | Self::Clips | Self::Boxes)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct Environment {
    /// Its folder's name, which holds the digest of its lock.
    pub id: String,
    pub python: String,
    pub packages: BTreeMap<String, String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
pub struct EvaluatorMetric {
    pub name: String,
    /// Its value on the recipe's input model, which need not be the baseline.
    pub input: Option<f64>,
    pub output: Option<f64>,
    pub higher_is_better: Option<bool>,
}

/// One point of a search.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
pub struct Trial {
    /// The settings that differ between trials, as `pass.parameter`.
    pub settings: BTreeMap<String, Value>,
    /// What the recipe's evaluator reported; empty if a pass refused or failed.
    pub metrics: BTreeMap<String, f64>,
    /// Its model, if Olive returned it among the best.
    pub output: Option<String>,
}
