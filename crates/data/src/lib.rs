//! Reads evaluation data, with or without labels: texts, tagged words, questions, retrieval sets, pictures, clips or arrays.

mod arrays;
mod clips;
mod coco;
mod columns;
mod contents;
mod delimited;
mod entities;
mod file;
mod folder;
mod images;
mod json;
mod parallel;
mod parquet;
mod questions;
mod retrieval;
mod rows;
mod sheet;
mod table;
mod totals;

use std::path::Path;

pub use columns::Choice;
use contents::Contents;
use press_records::{DataKind, DataSummary, Result};
pub use rows::{Data, Row};
use rows::{in_file, invalid, suffix};
use table::Table;

pub fn read(path: &Path, choice: &Choice) -> Result<Data> {
    if path.is_dir() {
        return match contents::of(path).map_err(|error| in_file(error, path))? {
            Contents::Retrieval(files) => retrieval::read(path, &files),
            Contents::File(file) => read(&file, choice),
            Contents::Shards(files) => of_table(parquet::table(&files), path, choice),
            Contents::Pictures => images::read(path, choice).map_err(|error| in_file(error, path)),
            Contents::Clips => clips::of_folder(path, choice),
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
    let mut table = match path.is_dir().then(|| contents::of(path)).transpose()? {
        None => file::table(path, &Choice::default())?,
        Some(Contents::File(file)) => file::table(&file, &Choice::default())?,
        Some(Contents::Shards(files)) => parquet::table(&files[..1])?,
        Some(_) => Table::default(),
    };
    parallel::split_languages(&mut table)?;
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
    if coco::is_coco(text) {
        return coco::read(text, path, choice).map_err(|error| in_file(error, path));
    }
    let table = file::text_table(text, path, choice);
    let is_plain = table.as_ref().is_ok_and(|table| table.columns == ["1"]) && !file::is_json(text, path);
    let data = of_table(table, path, choice)?;
    let has_more = || !data.rows.iter().flat_map(|row| &row.texts).eq(text.trim_end().lines());
    Ok(Data { running_text: (is_plain && has_more()).then(|| text.to_owned()), ..data })
}

fn of_table(table: Result<Table>, path: &Path, choice: &Choice) -> Result<Data> {
    let read = || {
        let mut table = table?;
        totals::remove(&mut table);
        if table.rows.is_empty() {
            return Err(invalid("it has no rows.").hint("Give it one text a row."));
        }
        if let Some(column) = clips::column(&table) {
            return clips::of_table(&table, column, path, choice);
        }
        let (are_languages, mut is_parallel) = (parallel::split_languages(&mut table)?, false);
        let (kind, rows, chosen) = if let Some(chosen) = entities::columns(&table, choice)? {
            (DataKind::Entities, entities::rows(&table, &chosen)?, chosen)
        } else if let Some(chosen) = questions::columns(&table, choice)? {
            (DataKind::Questions, questions::rows(&table, &chosen)?, chosen)
        } else {
            let chosen = parallel::choose(&table, choice, are_languages)?;
            is_parallel = chosen.texts.len() == 1
                && chosen.label.is_some_and(|label| are_languages || parallel::is_target(&table, label));
            // A column that is named as a text serves any model that takes texts.
            let is_text = !is_parallel || table.named(columns::TEXTS).contains(&chosen.texts[0]);
            (if is_text { DataKind::Text } else { DataKind::Parallel }, chosen.rows(&table)?, chosen)
        };
        let name_of = |column: usize| table.columns[column].clone();
        let summary = DataSummary {
            path: path.display().to_string(),
            kind,
            rows: rows.len() as u32,
            text_columns: chosen.texts.iter().copied().map(name_of).collect(),
            label_column: chosen.label.filter(|_| rows[0].label.is_some()).map(name_of),
            all_pairs: None,
            lacks_answers: kind == DataKind::Text && questions::lack_answers(&rows),
        };
        let columns = chosen.texts.iter().chain(&chosen.label).filter(|_| is_parallel).map(|&it| name_of(it)).collect();
        let is_unread = |at: &usize| !chosen.texts.contains(at) && chosen.label != Some(*at);
        let unread_text = (0..table.columns.len()).filter(is_unread).find(|&at| columns::holds_prose(&table, at));
        Ok(Data {
            unread_text_column: unread_text.map(name_of),
            unused_column: chosen.unused.map(name_of),
            columns,
            ..Data::new(rows, summary)
        })
    };
    read().map_err(|error| in_file(error, path))
}
