//! Finds texts that come with a translation or a summary, which is then their label.

use std::collections::HashSet;

use press_records::Result;
use serde_json::{Map, Value};

use crate::{
    Choice,
    columns::{self, Chosen, ROW_NUMBERS, holds_prose},
    rows::invalid,
    table::Table,
};

const TARGETS: [&str; 8] = ["summary", "highlights", "abstract", "translation", "reference", "target", "tgt", "output"];

/// On the hub, one column holds an object with a text for each language. Each becomes a column, and the others go.
pub fn split_languages(table: &mut Table) -> Result<bool> {
    let object = |cell: &str| serde_json::from_str::<Map<String, Value>>(cell).ok();
    let column = table.column(&["translation"]);
    let Some(column) = column.filter(|&it| table.rows.first().is_some_and(|row| object(row.cell(it)).is_some())) else {
        return Ok(false);
    };
    for row in std::mem::take(table).rows {
        let texts = object(row.cell(column)).ok_or_else(|| {
            invalid(format!("the `translation` on line {} is not an object.", row.line))
                .hint("Write it as {\"en\": \"A dog runs.\", \"de\": \"Ein Hund rennt.\"}.")
        })?;
        table.add(row.line, texts)?;
    }
    Ok(true)
}

/// As `columns::choose`, which knows only classes and numbers as labels.
pub fn choose(table: &Table, choice: &Choice, are_languages: bool) -> Result<Chosen> {
    let (usual, row_numbers) = (columns::choose(table, choice), table.named(ROW_NUMBERS));
    if choice.label_column.is_some() || usual.as_ref().is_ok_and(|it| it.label.is_some() || it.texts.len() > 1) {
        return usual;
    }
    let others = || (0..table.columns.len()).filter(|column| !row_numbers.contains(column));
    let free = Vec::from_iter(others().filter(|&column| are_languages || is_target(table, column)));
    let named = table.column(&TARGETS).filter(|target| free.contains(target));
    let (source, target) = match (&usual, named, free.as_slice()) {
        (Ok(chosen), Some(target), _) if chosen.texts != [target] => (chosen.texts[0], target),
        (Ok(chosen), _, &[one, other]) if are_languages => (chosen.texts[0], one + other - chosen.texts[0]),
        _ if !choice.text_columns.is_empty() => return usual,
        (Err(_), Some(target), &[one, other]) => (one + other - target, target),
        (Err(_), None, &[one, other]) if others().count() == 2 => (one, other),
        _ => return usual,
    };
    Ok(Chosen { texts: vec![source], label: Some(target), unused: None })
}

/// The names of classes can be several words too, but they repeat.
pub fn is_target(table: &Table, column: usize) -> bool {
    let different: HashSet<&str> = table.rows.iter().map(|row| row.cell(column)).collect();
    holds_prose(table, column) && different.len() * 2 > table.rows.len()
}
