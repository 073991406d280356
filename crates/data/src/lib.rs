//! Reads evaluation data, with or without labels: rows of text, a folder of pictures, or NumPy arrays.

mod arrays;
mod columns;
mod delimited;
mod images;
mod json;
mod rows;
mod sheet;
mod table;

use std::path::Path;

pub use columns::Choice;
use press_records::{DataKind, DataSummary, Error, Result};
pub use rows::{Data, Row};
use rows::{LIMIT_MB, invalid, suffix};
use table::Table;

pub fn read(path: &Path, choice: &Choice) -> Result<Data> {
    match suffix(path).as_str() {
        _ if path.is_dir() => images::read(path, choice).map_err(|error| in_file(error, path)),
        "npz" | "npy" if path.is_file() => arrays::read(path, choice).map_err(|error| in_file(error, path)),
        _ if is_sheet(path) => of_table(sheet::table(path, choice), path, choice),
        _ => parse(&text_of(path)?, path, choice),
    }
}

/// The names that a `Choice` can use.
pub fn columns(path: &Path) -> Result<Vec<String>> {
    let any = Choice::default();
    let table = if is_sheet(path) { sheet::table(path, &any) } else { table(&text_of(path)?, path, &any) };
    Ok(table.map_err(|error| in_file(error, path))?.columns)
}

/// Whether a dropped file is evaluation data and not a recipe. A `.json` file could be either, and counts as a recipe.
pub fn has_data_suffix(path: &Path) -> bool {
    ["csv", "tsv", "tab", "txt", "jsonl", "ndjson", "npz", "npy"].contains(&suffix(path).as_str()) || is_sheet(path)
}

pub fn holds_pictures(folder: &Path) -> bool {
    images::read(folder, &Choice::default()).is_ok()
}

pub fn parse(text: &str, path: &Path, choice: &Choice) -> Result<Data> {
    of_table(table(text, path, choice), path, choice)
}

fn of_table(table: Result<Table>, path: &Path, choice: &Choice) -> Result<Data> {
    let read = || {
        let table = table?;
        if table.rows.is_empty() {
            return Err(invalid("it has no rows.").hint("Give it one text a row."));
        }
        let chosen = columns::choose(&table, choice)?;
        let rows = chosen.rows(&table)?;
        let name_of = |column: usize| table.columns[column].clone();
        let summary = DataSummary {
            path: path.display().to_string(),
            kind: DataKind::Text,
            rows: rows.len() as u32,
            text_columns: chosen.texts.iter().copied().map(name_of).collect(),
            label_column: chosen.label.filter(|_| rows[0].label.is_some()).map(name_of),
        };
        Ok(Data { unused_column: chosen.unused.map(name_of), ..Data::new(rows, summary) })
    };
    read().map_err(|error| in_file(error, path))
}

fn text_of(path: &Path) -> Result<String> {
    if ["parquet", "arrow", "pkl", "pt"].contains(&suffix(path).as_str()) && path.is_file() {
        let message = format!("{} is a .{} file, which is not read.", path.display(), suffix(path));
        return Err(Error::new("unsupported-data", message).hint("Save it as CSV, TSV, JSON lines or .npz."));
    }
    press_text::read(path, "evaluation data", LIMIT_MB)
}

fn table(text: &str, path: &Path, choice: &Choice) -> Result<Table> {
    let start = text.trim_start();
    let is_json = ["json", "jsonl", "ndjson"].contains(&suffix(path).as_str())
        || ["{\"", "[{"].iter().any(|opening| start.starts_with(opening));
    if is_json { json::table(text) } else { delimited::table(text, &suffix(path), choice) }
}

fn is_sheet(path: &Path) -> bool {
    ["xlsx", "xlsm", "xls", "ods"].contains(&suffix(path).as_str()) && path.is_file()
}

fn in_file(error: Error, path: &Path) -> Error {
    Error { message: format!("{}: {}", path.display(), error.message), ..error }
}
