use std::{io, path::Path};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specta::Type;

pub type Result<T> = std::result::Result<T, Error>;

/// What went wrong, the same in the window and on the command line. A job's notes have this shape too.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, Type, thiserror::Error, JsonSchema)]
#[serde(rename = "Problem")]
#[error("{message}")]
pub struct Error {
    /// Stable, for programs.
    pub code: String,
    pub message: String,
    /// The next step; empty where there is none.
    pub hint: String,
}

impl Error {
    /// Of the note that says how a search's choice stands against its budget.
    pub const QUALITY_BUDGET: &str = "quality-budget";
    /// Of the note that says why a search did not choose a job's model.
    pub const RULED_OUT: &str = "ruled-out";
    /// Of the note that a later measurement has found a job's model degraded.
    pub const DEGRADED_LATER: &str = "degraded-later";
    const CANCELLED: &str = "cancelled";
    const OUT_OF_TIME: &str = "out-of-time";
    const UNREADABLE_JOB: &str = "unreadable-job";

    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.to_owned(), message: message.into(), hint: String::new() }
    }

    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = hint.into();
        self
    }

    /// Whether a text already holds the message, as a sentence or as a clause.
    pub fn is_said_in(&self, text: &str) -> bool {
        text.to_lowercase().contains(&self.message.trim_end_matches('.').to_lowercase())
    }

    pub fn cancelled() -> Self {
        Self::new(Self::CANCELLED, "The job was cancelled.")
    }

    pub fn is_cancelled(&self) -> bool {
        self.code == Self::CANCELLED
    }

    pub fn out_of_time() -> Self {
        Self::new(Self::OUT_OF_TIME, "The search's time ran out before it had a result.")
            .hint("Give it longer (--max-time). The passes that it finished are reused.")
    }

    pub fn is_out_of_time(&self) -> bool {
        self.code == Self::OUT_OF_TIME
    }

    /// What ran the job was lost, through no fault of the job's.
    pub fn is_interruption(&self) -> bool {
        self.code == "interrupted"
    }

    pub fn unreadable_job(column: &str, cause: &str) -> Self {
        Self::new(Self::UNREADABLE_JOB, format!("The job's `{column}` in the database cannot be read: {cause}."))
            .hint("Its row is kept as it is. Add its recipe again, or restore olive-press.db from a backup.")
    }

    pub fn is_unreadable_job(&self) -> bool {
        self.code == Self::UNREADABLE_JOB
    }

    /// A fault of ours, not of the user's input.
    pub fn internal(cause: impl std::fmt::Display) -> Self {
        Self::new("internal", format!("Olive Press met an internal error: {cause}"))
            .hint("Please report it, with the job's log.")
    }

    pub fn io(action: &str, path: &Path, cause: &io::Error) -> Self {
        let path = path.display();
        match cause.kind() {
            io::ErrorKind::NotFound => {
                Self::new("missing-file", format!("Could not {action} {path}: it does not exist."))
                    .hint("Check the path.")
            }
            io::ErrorKind::PermissionDenied => {
                Self::new("permission-denied", format!("Could not {action} {path}: permission is denied."))
                    .hint("Check who owns it, and whether another program has it open.")
            }
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                Self::new("disk-full", format!("Could not {action} {path}: the disk is full."))
                    .hint("Free some space, then retry.")
            }
            _ => Self::new("file-error", format!("Could not {action} {path}: {cause}.")),
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(cause: serde_json::Error) -> Self {
        Self::internal(cause)
    }
}

/// Names the action and the file in an I/O error.
pub trait Context<T> {
    fn doing(self, action: &str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> Context<T> for io::Result<T> {
    fn doing(self, action: &str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|cause| Error::io(action, path.as_ref(), &cause))
    }
}
