//! Jobs, measurements and errors, as they are stored and shown.
//!
//! These types are the `--json` output, the database's JSON columns and the window's bindings at once. A field
//! may be added, with a default for rows that lack it; none may be renamed or removed.

mod code;
mod error;
mod job;
mod measurement;
mod queue;
mod stage;

pub use code::{Code, CodeItem, CodeKind};
pub use error::{Context, Error, Result};
pub use job::{DataSummary, Environment, EvaluatorMetric, Job, JobId, Options, Status, Timestamp};
pub use measurement::{
    AgreementKind, BaselineOrigin, Conditions, Inputs, InputsOrigin, Machine, Measurement, Metrics, Model, ModelFormat,
    Quality, Samples, Speed, Subject, Verdict,
};
pub use queue::{Queue, QueueState, Settings};
pub use stage::{Stage, StageKind, StageStatus};
