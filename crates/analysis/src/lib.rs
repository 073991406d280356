//! Statistics and verdicts over stored samples. Does no I/O. The method is in `docs/measurement.md`.

mod metrics;
mod sentence;
mod speedup;
pub mod units;
mod verdict;

pub use metrics::{compression, metrics};
pub use sentence::{method, sentence};
pub use speedup::{Speedup, speedup};
pub use verdict::verdict;
