//! Shares out the time of a search that has a limit.

use std::time::{Duration, Instant};

/// For ending the processes that are at work, and storing the result.
const TO_FINISH: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Copy)]
pub struct TimeLimit {
    pub end: Option<Instant>,
}

impl TimeLimit {
    pub fn new(began: Instant, seconds: Option<u32>) -> Self {
        Self { end: seconds.map(|it| began + Duration::from_secs(it.into()).saturating_sub(TO_FINISH)) }
    }

    /// This share of the seconds that are left.
    pub fn seconds(self, share: f64) -> Option<f64> {
        self.end.map(|end| share * end.saturating_duration_since(Instant::now()).as_secs_f64())
    }

    /// When that share will have passed.
    pub fn moment(self, share: f64) -> Option<Instant> {
        self.seconds(share).map(|seconds| Instant::now() + Duration::from_secs_f64(seconds))
    }

    pub fn allows(self, work: Duration) -> bool {
        self.seconds(1.0).is_none_or(|left| left > work.as_secs_f64())
    }
}
