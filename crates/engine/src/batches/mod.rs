//! Batches: reading their files, queuing their runs, and following them.

mod draft;
mod progress;
mod queuing;

pub use draft::{BatchDraft, BatchInspection, sweep};
pub use progress::BatchProgress;
pub use queuing::BatchRequest;
