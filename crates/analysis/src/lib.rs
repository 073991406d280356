//! Statistics, verdicts and comparisons over stored samples. Does no I/O. The method is in `docs/method.md`.

pub mod capacity;
pub mod chart;
pub mod compare;
pub mod export;
mod interval;
mod markup;
mod metrics;
mod quality;
mod scores;
pub mod search;
pub mod search_words;
mod sentence;
mod speedup;
pub mod stopping;
pub mod time_use;
pub mod units;
mod verdict;

pub use metrics::{compression, metrics};
pub use quality::Judgement;
pub use scores::scores;
pub use sentence::{busy_server, disturbance, method, sentence};
pub use verdict::verdict;
