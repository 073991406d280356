use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Cluster, Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum QueueState {
    /// Not started, or it has worked through everything.
    Idle,
    Running,
    /// Stopped by the user: it takes no further job until it is started.
    Halted,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct Queue {
    pub state: QueueState,
    pub queued: u32,
    /// Jobs that are being set up, run or measured.
    pub active: u32,
    /// Queued jobs that will start with no further word from the user.
    pub due: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type)]
#[serde(default)]
pub struct Settings {
    /// Quality is degraded when a score against labels drops by more than this, in its unit.
    pub max_accuracy_drop: f64,
    /// With no labels, quality is degraded when agreement with the baseline is under this.
    pub min_agreement: f64,
    /// The largest drop of a score, by its key, in place of its own limit and the two above.
    pub limits: std::collections::BTreeMap<String, f64>,
    /// For new jobs that are given none of their own.
    pub time_limit_seconds: Option<u32>,
    /// Show a desktop notification when the queue ends.
    pub notify: bool,
    /// The most builds of a batch at once. By default it follows the number of cores.
    pub concurrency: Option<u32>,
    pub theme: Theme,
    /// For batches that are sent to Dask.
    pub cluster: Cluster,
}

/// Of the window.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum Theme {
    #[default]
    System,
    Light,
    Dark,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            max_accuracy_drop: 2.0,
            min_agreement: 0.9,
            limits: Default::default(),
            time_limit_seconds: None,
            notify: true,
            concurrency: None,
            theme: Theme::System,
            cluster: Cluster::default(),
        }
    }
}

impl Settings {
    pub fn validate(&self) -> Result<()> {
        let refuse = |message: String| Err(Error::new("invalid-setting", message));
        if !(0.0..=100.0).contains(&self.max_accuracy_drop) {
            return refuse(format!("The accuracy drop must be from 0 to 100 points, not {}.", self.max_accuracy_drop));
        }
        if let Some((key, limit)) = self.limits.iter().find(|(_, limit)| !(0.0..=1e6).contains(*limit)) {
            return refuse(format!("The limit for {key} must be a drop of 0 or more, not {limit}."));
        }
        if !(0.0..=1.0).contains(&self.min_agreement) {
            return refuse(format!("The lowest accepted agreement must be from 0 to 1, not {}.", self.min_agreement));
        }
        if self.time_limit_seconds == Some(0) {
            return refuse("A time limit must be at least one second.".to_owned());
        }
        if self.concurrency == Some(0) {
            return refuse("The concurrency must be at least 1.".to_owned());
        }
        self.cluster.validate()
    }
}
