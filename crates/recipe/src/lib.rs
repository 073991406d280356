//! Reads, checks and edits Olive recipes. Never runs Python, and never touches the database.

pub mod batch;
pub mod belongings;
pub mod calibration;
pub mod candidates;
pub mod catalogue;
mod checks;
mod code;
mod confine;
mod cures;
pub mod digests;
pub mod document;
mod edit;
mod editing;
pub mod exclusion;
mod export;
mod exporters;
mod find;
mod finding;
pub mod imports;
mod model;
mod model_files;
pub mod onnx_file;
mod outline;
mod paths;
mod pointer;
pub mod presets;
mod reading;
mod report;
mod requirements;
mod shape;
mod steps;
pub mod surgeon;
mod target;
mod upgrade;
pub mod walk;

use std::path::PathBuf;

pub use catalogue::catalogue;
pub use code::code_of;
pub use confine::{confine, outside_file, take_token};
pub use cures::cure;
pub use edit::Edit;
pub use editing::{edit, edit_text};
pub use export::export;
pub use find::{check, find};
pub use finding::{Finding, Fix, Severity, nearest};
pub use model::{names_a_model, stated_task};
pub use model_files::{ModelSettings, is_transformers_task};
pub use outline::{Outline, outline};
pub use paths::input_paths;
pub use pointer::Pointer;
use press_records::Error;
pub use reading::{check_file, check_text, read, read_with};
pub use report::{Checked, Kind, Report, text_of};
pub use requirements::Requirements;
use serde_json::Value;
pub use shape::{Pass, passes};
pub use steps::AwaitedModel;
pub use target::{CPU_PROVIDER, PROVIDERS, Provider};

/// A recipe that plain Olive can run from `working_folder`.
#[derive(Debug, Clone, PartialEq)]
pub struct Recipe {
    pub source: PathBuf,
    pub working_folder: PathBuf,
    pub value: Value,
    /// The execution provider that its output is meant for.
    pub provider: String,
    /// The checks' warnings, but for `runs-code`.
    pub notes: Vec<Error>,
}
