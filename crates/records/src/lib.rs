//! Jobs, measurements and errors, as they are stored and shown.
//!
//! These types are the `--json` output, the database's JSON columns and the window's bindings at once. A field
//! may be added, with a default for rows that lack it; none may be renamed or removed.

mod batch;
mod capacity;
mod cluster;
mod code;
mod error;
mod hardware;
mod ids;
mod job;
mod kind;
mod lineage;
mod measurement;
mod metric;
mod named_scores;
mod plan;
mod queue;
mod remedy;
mod score;
mod search;
mod stage;
mod using;

pub use batch::{BatchId, InBatch};
pub use capacity::{Capacity, GridPoint, Load, LoadTrial, ServerSettings, Serving};
pub use cluster::{Cluster, ClusterWorker, Manager, Remote};
pub use code::{Code, CodeItem, CodeKind};
pub use error::{Context, Error, Result};
pub use hardware::{Driver, Gpu, GpuUsage, Hardware, Usage};
pub use ids::{JobId, Timestamp};
pub use job::{Actions, DataKind, DataSummary, Environment, EvaluatorMetric, Job, Options, Status, Trial};
pub use kind::{Kind, MeasuredModels, Timing};
pub use lineage::{Baseline, Lineage, Step};
pub use measurement::{
    AgreementKind, BaselineOrigin, Conditions, Generation, Inputs, InputsOrigin, Machine, Measurement, Metrics, Model,
    ModelFormat, OperatorTime, Quality, Samples, Speed, Subject, Verdict,
};
pub use metric::Metric;
pub use plan::{Need, Plan, Target};
pub use queue::{Queue, QueueState, Settings, Theme};
pub use remedy::Remedy;
pub use score::{DropUnit, Evidence, Score, ScoreFormat, ScoreMethod, ScoreResult, ScoreSamples, Scores};
pub use search::{Candidate, Fate, Findings, NodeError, Repair, RepairTrial, Runtime, Search, SearchGoal, Standing};
pub use stage::{Progress, Stage, StageKind, StageStatus};
pub use using::{BaseModel, Disagreement, Disagreements, Effect, InputKind, Intake, Packaged, Saved, SavedFile, Tried};
