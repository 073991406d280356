//! The numbers by which records refer to a job or a moment.

pub type JobId = i64;

/// Milliseconds since the Unix epoch.
pub type Timestamp = i64;
