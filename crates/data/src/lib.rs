//! Reads evaluation data: rows of text, with or without labels, as CSV, TSV, JSON lines or plain lines.

mod columns;
mod delimited;
mod json;
mod table;

use std::path::Path;

pub use columns::Choice;
use press_records::{DataSummary, Error, Result};
use serde::Serialize;
use table::Table;

const LIMIT_MB: u64 = 64;
const MOST_ROWS: usize = 100_000;
const MOST_COLUMNS: usize = 1000;

/// The rows of a file, in the form that the launcher reads.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Data {
    pub name: String,
    pub rows: Vec<Row>,
    #[serde(skip)]
    pub summary: DataSummary,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Row {
    pub line: usize,
    /// One text, or a pair.
    pub texts: Vec<String>,
    /// Every row has one, or none has.
    pub label: Option<String>,
}

pub fn read(path: &Path, choice: &Choice) -> Result<Data> {
    parse(&text_of(path)?, path, choice)
}

/// The names that a `Choice` can use.
pub fn columns(path: &Path) -> Result<Vec<String>> {
    Ok(table(&text_of(path)?, path, &Choice::default()).map_err(|error| in_file(error, path))?.columns)
}

/// Whether a dropped file is evaluation data and not a recipe. A `.json` file could be either, and counts as a recipe.
pub fn has_data_suffix(path: &Path) -> bool {
    ["csv", "tsv", "tab", "txt", "jsonl", "ndjson"].contains(&suffix(path).as_str())
}

pub fn parse(text: &str, path: &Path, choice: &Choice) -> Result<Data> {
    let read = || {
        let table = table(text, path, choice)?;
        let chosen = columns::choose(&table, choice)?;
        let rows = table.rows_of(&chosen)?;
        let name_of = |column: usize| table.columns[column].clone();
        let summary = DataSummary {
            path: path.display().to_string(),
            rows: rows.len() as u32,
            text_columns: chosen.texts.iter().copied().map(name_of).collect(),
            label_column: chosen.label.filter(|_| rows[0].label.is_some()).map(name_of),
        };
        Ok(Data { name: path.file_name().unwrap_or_default().to_string_lossy().into_owned(), rows, summary })
    };
    read().map_err(|error| in_file(error, path))
}

fn text_of(path: &Path) -> Result<String> {
    if ["xlsx", "xls", "ods", "parquet", "npz", "npy"].contains(&suffix(path).as_str()) && path.is_file() {
        let message = format!("{} is a .{} file, and evaluation data is text.", path.display(), suffix(path));
        return Err(Error::new("unsupported-data", message).hint("Save it as CSV, TSV or JSON lines."));
    }
    press_text::read(path, "evaluation data", LIMIT_MB)
}

fn table(text: &str, path: &Path, choice: &Choice) -> Result<Table> {
    let start = text.trim_start();
    let is_json = ["json", "jsonl", "ndjson"].contains(&suffix(path).as_str())
        || ["{\"", "[{"].iter().any(|opening| start.starts_with(opening));
    let table = if is_json { json::table(text)? } else { delimited::table(text, &suffix(path), choice)? };
    if table.rows.is_empty() {
        return Err(invalid("it has no rows.").hint("Give it one text a row."));
    }
    Ok(table)
}

fn suffix(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new("invalid-data", message)
}

fn within_limits(rows: usize, columns: usize) -> Result<()> {
    if rows > MOST_ROWS || columns > MOST_COLUMNS {
        let message = format!("it has more than {MOST_ROWS} rows or {MOST_COLUMNS} columns, the limits for data.");
        return Err(Error::new("too-large", message).hint("Measure on a sample of it."));
    }
    Ok(())
}

fn in_file(error: Error, path: &Path) -> Error {
    Error { message: format!("{}: {}", path.display(), error.message), ..error }
}
