//! What comes of saving a model and of trying it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use specta::Type;

use crate::{Error, JobId};

/// What a model takes from someone who uses it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
pub struct Intake {
    pub task: String,
    pub kind: InputKind,
    /// What each text of an input is.
    pub fields: Vec<String>,
    /// A text, a list of texts, or the name of a file.
    pub example: Value,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum InputKind {
    Text,
    Picture,
    Clip,
    Arrays,
}

impl Intake {
    /// The example as one word of a shell's command line.
    pub fn example_argument(&self) -> String {
        if self.example.is_string() { self.example.to_string() } else { format!("'{}'", self.example) }
    }
}

/// The model that a job started from.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, JsonSchema)]
pub struct BaseModel {
    pub hub_name: Option<String>,
    pub commit: Option<String>,
    /// These three as its own card states them.
    pub licence: Option<String>,
    pub licence_name: Option<String>,
    pub licence_link: Option<String>,
}

/// What was added to a saved model so that it can be used.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
pub struct Packaged {
    pub base: BaseModel,
    pub intake: Intake,
    /// Within the saved folder, the one that holds the model with its config.
    pub folder: String,
    pub has_script: bool,
    /// On so many rows of the data, the script gave the model the inputs that were measured.
    pub checked_rows: u32,
    /// The Python class that loads that folder, with its module.
    pub loader: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Type)]
pub struct Saved {
    pub job: JobId,
    pub folder: String,
    pub files: Vec<SavedFile>,
    /// The commands that run it, in that folder. There are none where it has no script.
    pub commands: Vec<String>,
    pub notes: Vec<Error>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Type)]
pub struct SavedFile {
    /// Within the folder, with forward slashes.
    pub path: String,
    pub size_bytes: u64,
    pub sha256: String,
}

/// The answers to one input. Each has the shape of a line of `predict.py`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
pub struct Tried {
    pub input: String,
    /// Null where the baseline cannot be run.
    pub baseline: Value,
    pub result: Value,
    /// In the model itself, for this one try.
    pub baseline_ms: Option<f64>,
    pub result_ms: f64,
    pub baseline_in_words: Option<String>,
    pub result_in_words: String,
    pub differ: Option<bool>,
    /// 0 for the same answer.
    pub distance: Option<f64>,
    /// Those that the input held.
    pub texts: Vec<String>,
    /// A small copy as a data URL, where that was asked for.
    pub picture: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
pub struct Disagreements {
    /// How many were answered.
    pub rows: u32,
    /// The worst first.
    pub found: Vec<Disagreement>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
pub struct Disagreement {
    /// Among the rows of the data, from 1.
    pub row: u32,
    pub line: Option<u32>,
    pub input: String,
    /// As `try` takes it. Absent for arrays that are too large to list.
    pub to_try: Option<String>,
    /// These three are in words.
    pub label: Option<String>,
    pub baseline: String,
    pub result: String,
    /// Against the label.
    pub effect: Option<Effect>,
    pub distance: f64,
}

/// Whether the result's answer is further from the label than the baseline's, as far, or nearer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Worse,
    Same,
    Better,
}
