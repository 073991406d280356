//! The queue, its runner, and the API that the window and the command line both call.

mod about;
mod batches;
mod capacity;
mod cluster;
mod comparing;
mod control;
mod data;
mod diagnosis;
mod disk;
mod doctor;
mod entrants;
mod environments;
mod examples;
mod history;
mod home;
mod hub_token;
mod inquiries;
mod logs;
mod planning;
pub mod recipes;
mod report;
mod review;
pub mod runner;
mod secrets;
mod steering;
mod studies;
mod submit;

use std::{
    collections::HashSet,
    sync::{Arc, Mutex, OnceLock},
};

pub use about::{About, about};
pub use batches::{BatchDraft, BatchInspection, BatchProgress, BatchRequest, sweep};
pub use capacity::{CapacityExport, CapacityReport};
pub use cluster::{Dispatch, Joining, Runner};
pub use comparing::{Charts, ExportFormat, Picks, export, write_export};
pub use data::{DataChoice, DataReading};
pub use disk::{Cleaned, Cleaning, DiskItem, DiskKind, DiskUse, KindUse};
pub use doctor::{Diagnosis, MachineProblem, PROVIDERS, ProviderReport, ProviderState, target_named};
pub use environments::{Chore, EnvironmentState};
pub use examples::{EXAMPLES, Example, ExampleFiles};
pub use history::{Changes, JobFilter, Overview};
pub use home::{DataFolder, Home, choose_data_folder, data_folder};
pub use hub_token::TokenSource;
pub use inquiries::Optimization;
pub use logs::{Level, LogExtent, LogFilter, LogLine, LogReader};
pub use planning::Setup;
pub use press_analysis::{
    capacity::serving,
    chart::Axes,
    compare,
    export::{Compared, json::document},
    time_use, units,
};
use press_records::{Hardware, Result};
use press_store::Store;
pub use press_store::{Place, Revisions};
pub use review::Review;
pub use steering::{Rerun, Retry};
pub use studies::Together;
pub use submit::{Submission, Trust};

/// Starts a runner process for a data folder and returns at once. Each front has its own way.
pub type StartRunner = dyn Fn(&Home) -> Result<()> + Send + Sync;

#[derive(Clone)]
pub struct Engine {
    home: Home,
    store: Store,
    start_runner: Arc<StartRunner>,
    starts: Arc<Mutex<control::Starts>>,
    hardware: Arc<OnceLock<Hardware>>,
    /// The scripts that reviews have listed.
    reviewed: Arc<Mutex<HashSet<String>>>,
}

impl Engine {
    /// Starts no work, but marks the jobs of a runner that has died as interrupted.
    pub async fn open(home: Home, start_runner: Arc<StartRunner>) -> Result<Self> {
        let store = match Store::open(&home.database()).await {
            // Even reading needs a little room, and the user must be able to read and clean up.
            Err(error) if error.code == "disk-full" => {
                runner::reserve::release(&home);
                Store::open(&home.database()).await?
            }
            opened => opened?,
        };
        runner::Program::own()?.note(&home);
        let engine = Self {
            home,
            store,
            start_runner,
            starts: Arc::default(),
            hardware: Arc::default(),
            reviewed: Arc::default(),
        };
        engine.runner_is_alive().await?;
        Ok(engine)
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    /// As it was when first asked for. A job probes again when it starts.
    pub fn hardware(&self) -> &Hardware {
        self.hardware.get_or_init(|| press_runtime::hardware::probe(self.home.root()))
    }
}
