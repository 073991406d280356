//! Data as it has been read, and its limits.

use std::path::Path;

use press_records::{DataKind, DataSummary, Error, Result};
use serde::Serialize;

pub const LIMIT_MB: u64 = 64;
pub const MOST_ROWS: usize = 100_000;
pub const MOST_COLUMNS: usize = 1000;

/// The rows of a file, in the form that the launcher reads.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Data {
    pub name: String,
    pub kind: DataKind,
    pub rows: Vec<Row>,
    /// Where the arrays are, and which of them holds the labels.
    pub file: Option<String>,
    pub label_array: Option<String>,
    /// A column that was not read, and may hold labels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unused_column: Option<String>,
    #[serde(skip)]
    pub summary: DataSummary,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Row {
    /// 0 for a picture.
    pub line: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// One text, or a pair.
    pub texts: Vec<String>,
    /// Every row has one, or none has.
    pub label: Option<String>,
}

impl Data {
    pub(crate) fn new(rows: Vec<Row>, summary: DataSummary) -> Self {
        let name = Path::new(&summary.path).file_name().unwrap_or_default().to_string_lossy().into_owned();
        Self { name, kind: summary.kind, rows, file: None, label_array: None, unused_column: None, summary }
    }
}

pub fn suffix(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub fn invalid(message: impl Into<String>) -> Error {
    Error::new("invalid-data", message)
}

pub fn within_limits(rows: usize, columns: usize) -> Result<()> {
    if rows > MOST_ROWS || columns > MOST_COLUMNS {
        let message = format!("it has more than {MOST_ROWS} rows or {MOST_COLUMNS} columns, the limits for data.");
        return Err(Error::new("too-large", message).hint("Measure on a sample of it."));
    }
    Ok(())
}
