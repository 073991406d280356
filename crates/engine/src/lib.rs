//! What a user can ask for: the API of every front. It queues jobs, and runs none.

mod about;
mod agents;
mod batches;
mod capacity;
mod catalogue;
mod cluster;
mod comparing;
mod control;
mod data;
mod disk;
mod doctor;
mod engine;
mod environments;
mod examples;
mod follow_up;
mod history;
mod hub_token;
mod logs;
mod measuring;
mod metric;
mod optimizing;
mod previewing;
mod proof;
mod providers;
pub mod recipes;
mod repair;
mod report;
mod review;
mod search_inputs;
mod steering;
mod submit;
mod tasks;
mod using;
mod window_drafts;

pub use about::{About, about};
pub use batches::{BatchDraft, BatchInspection, BatchProgress, BatchRequest, batch_overrides, sweep};
pub use capacity::{CapacityExport, CapacityReport};
pub use catalogue::{CatalogueEntry, CatalogueSource, Outlook, Runs};
pub use cluster::{Dispatch, Joining, Runner};
pub use comparing::{Charts, ExportFormat, GateResult, Picks, export, write_export};
pub use data::{DataChoice, DataReading};
pub use disk::{Cleaned, Cleaning, DiskItem, DiskKind, DiskUse, KindUse};
pub use doctor::{Diagnosis, MachineProblem, ProviderReport, ProviderState};
pub use engine::{Engine, StartRunner};
pub use environments::{EnvironmentState, Operation};
pub use examples::{EXAMPLES, Example, ExampleFiles};
pub use history::{Changes, JobFilter, Overview};
pub use hub_token::TokenSource;
pub use logs::{Level, LogExtent, LogFilter, LogLine, LogReader};
pub use measuring::MeasureRequest;
pub use optimizing::Optimization;
pub use press_analysis::{
    capacity::serving,
    chart::Axes,
    compare,
    export::{Compared, disagreements::sentence as disagreements_sentence, json::document},
    time_use, units,
};
pub use press_home::{DataFolder, Home, Program, TO_COMMAND_LINE, choose_data_folder, data_folder};
pub use press_jobs::planning::Setup;
pub use press_store::{JobGroup, Place, Revisions};
pub use previewing::Preview;
pub use proof::{Proof, ProofStep, SkippedProvider};
pub use providers::{PROVIDERS, target_named};
pub use review::{Review, Scoring};
pub use steering::{Rerun, Retry};
pub use submit::{Submission, Trust};
pub use tasks::tasks;
pub use using::{Pair, ServeRequest, Server, ServerState, export_disagreements};
