//! Data as it has been read, and its limits.

use std::path::Path;

use press_records::{DataKind, DataSummary, Error, Result};
use serde::Serialize;
use walkdir::DirEntry;

pub const LIMIT_MB: u64 = 64;
pub const MOST_ROWS: usize = 100_000;
pub const MOST_COLUMNS: usize = 1000;
pub const CLIPS: [&str; 7] = ["wav", "flac", "mp3", "ogg", "opus", "aiff", "aif"];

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
    /// A column that was not read, and holds texts.
    #[serde(skip)]
    pub unread_text_column: Option<String>,
    /// Of a retrieval set, whose rows are its queries.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub passages: Vec<String>,
    /// Where the labels are translations or summaries: the names of the two columns, which may be their languages.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<String>,
    /// Of a file with a text on each line, the whole of it, where that is more than its rows. A language model reads this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub running_text: Option<String>,
    /// The ids and names of the objects that boxes are drawn around.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub classes: Vec<(i64, String)>,
    #[serde(skip)]
    pub summary: DataSummary,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Row {
    /// 0 for a file that no table names.
    pub line: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// One text, a pair, or the words of a sentence.
    pub texts: Vec<String>,
    /// Every row has one, or none has.
    pub label: Option<String>,
}

impl Data {
    pub(crate) fn new(rows: Vec<Row>, summary: DataSummary) -> Self {
        let name = Path::new(&summary.path).file_name().unwrap_or_default().to_string_lossy().into_owned();
        Self {
            name,
            kind: summary.kind,
            rows,
            file: None,
            label_array: None,
            unused_column: None,
            unread_text_column: None,
            passages: Vec::new(),
            columns: Vec::new(),
            running_text: None,
            classes: Vec::new(),
            summary,
        }
    }
}

/// That of what it holds, for a `.gz` file.
pub fn suffix(path: &Path) -> String {
    match path.extension().unwrap_or_default().to_string_lossy().to_lowercase() {
        packed if packed == "gz" => suffix(&path.with_extension("")),
        own => own,
    }
}

/// In a format that is not read too, so that a message can say so.
pub fn is_clip(file: &Path) -> bool {
    [&CLIPS[..], &["m4a", "aac", "wma", "webm", "amr"]].concat().contains(&suffix(file).as_str())
}

/// What archivers and file managers leave in a folder.
pub fn is_litter(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    entry.depth() > 0 && (name.starts_with('.') || name.starts_with("~$") || name == "__MACOSX" || name == "@eaDir")
}

pub fn in_file(error: Error, path: &Path) -> Error {
    Error { message: format!("{}: {}", path.display(), error.message), ..error }
}

pub fn too_large() -> Error {
    Error::new("too-large", format!("it holds more than {LIMIT_MB} MB of text, the limit for data."))
        .hint("Measure on a sample of it.")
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
