use serde::{Deserialize, Serialize};
use specta::Type;

pub type BatchId = i64;

/// How a job belongs to the batch that queued it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct InBatch {
    pub name: String,
    /// The most jobs that may be at work beside each other while this one is.
    pub concurrency: u32,
    /// A later job measures its model together with the batch's other variants.
    pub measured_later: bool,
    /// The size of its input model, from which its need of memory is estimated.
    pub model_bytes: u64,
    /// If it needs a GPU to itself, those that it may be given.
    pub gpus: Vec<u32>,
}
