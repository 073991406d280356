//! Reads evaluation data, with or without labels: texts, tagged words, questions, retrieval sets, pictures or arrays.

mod arrays;
mod columns;
mod delimited;
mod entities;
mod file;
mod folder;
mod images;
mod json;
mod parquet;
mod questions;
mod retrieval;
mod rows;
mod sheet;
mod table;
mod totals;

use std::path::Path;

pub use columns::Choice;
use folder::Contents;
use press_records::{DataKind, DataSummary, Result};
pub use rows::{Data, Row};
use rows::{in_file, invalid, suffix};
use table::Table;

pub fn read(path: &Path, choice: &Choice) -> Result<Data> {
    if path.is_dir() {
        return match folder::contents(path).map_err(|error| in_file(error, path))? {
            Contents::Retrieval(files) => retrieval::read(path, &files),
            Contents::File(file) => read(&file, choice),
            Contents::Shards(files) => of_table(parquet::table(&files), path, choice),
            Contents::Pictures => images::read(path, choice).map_err(|error| in_file(error, path)),
        };
    }
    match suffix(path).as_str() {
        "npz" | "npy" if path.is_file() => arrays::read(path, choice).map_err(|error| in_file(error, path)),
        _ if file::is_binary_table(path) => of_table(file::binary_table(path, choice), path, choice),
        _ => parse(&file::text(path)?, path, choice),
    }
}

/// The names that a `Choice` can use.
pub fn columns(path: &Path) -> Result<Vec<String>> {
    let table = match path.is_dir().then(|| folder::contents(path)).transpose()? {
        None => file::table(path, &Choice::default())?,
        Some(Contents::File(file)) => file::table(&file, &Choice::default())?,
        Some(Contents::Shards(files)) => parquet::table(&files[..1])?,
        Some(_) => Table::default(),
    };
    Ok(table.columns)
}

/// Whether a dropped file is evaluation data. A `.json` file could be a recipe or a batch, so it must show that it is not.
pub fn is_data_file(path: &Path) -> bool {
    let is_unmistakable = |DataSummary { kind, label_column, .. }| {
        kind != DataKind::Text || label_column.is_some_and(|name| columns::LABELS.contains(&&*table::plain(&name)))
    };
    match path.extension().is_some_and(|it| it.eq_ignore_ascii_case("json")) {
        true => read(path, &Choice::default()).is_ok_and(|data| is_unmistakable(data.summary)),
        false => file::has_known_suffix(path),
    }
}

pub fn holds_data(folder: &Path) -> bool {
    read(folder, &Choice::default()).is_ok()
}

pub fn parse(text: &str, path: &Path, choice: &Choice) -> Result<Data> {
    of_table(file::text_table(text, path, choice), path, choice)
}

fn of_table(table: Result<Table>, path: &Path, choice: &Choice) -> Result<Data> {
    let read = || {
        let mut table = table?;
        totals::remove(&mut table);
        if table.rows.is_empty() {
            return Err(invalid("it has no rows.").hint("Give it one text a row."));
        }
        let (kind, rows, chosen) = if let Some(chosen) = entities::columns(&table, choice)? {
            (DataKind::Entities, entities::rows(&table, &chosen)?, chosen)
        } else if let Some(chosen) = questions::columns(&table, choice)? {
            (DataKind::Questions, questions::rows(&table, &chosen)?, chosen)
        } else {
            let chosen = columns::choose(&table, choice)?;
            (DataKind::Text, chosen.rows(&table)?, chosen)
        };
        let name_of = |column: usize| table.columns[column].clone();
        let summary = DataSummary {
            path: path.display().to_string(),
            kind,
            rows: rows.len() as u32,
            text_columns: chosen.texts.iter().copied().map(name_of).collect(),
            label_column: chosen.label.filter(|_| rows[0].label.is_some()).map(name_of),
        };
        Ok(Data { unused_column: chosen.unused.map(name_of), ..Data::new(rows, summary) })
    };
    read().map_err(|error| in_file(error, path))
}
