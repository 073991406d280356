//! Batches: reading their files, queuing their runs, and following them.

mod draft;
mod progress;
mod queuing;

pub use draft::{BatchDraft, BatchInspection, batch_overrides, sweep};
pub use progress::BatchProgress;
pub use queuing::BatchRequest;
