//! Reads questions, each with the context that holds its answer.

use press_records::Result;
use serde_json::{Value, json};

use crate::{
    Choice,
    columns::{Chosen, LABELS},
    rows::{Row, invalid},
    table::{Record, Table},
};

const ANSWERS: [&str; 3] = ["answers", "answer", "answertext"];

pub fn columns(table: &Table, choice: &Choice) -> Result<Option<Chosen>> {
    let (Some(question), Some(context)) = (table.column(&["question"]), table.column(&["context"])) else {
        return Ok(None);
    };
    let texts = vec![question, context];
    let are_chosen =
        choice.text_columns.is_empty() || texts.iter().map(|&it| &table.columns[it]).eq(&choice.text_columns);
    let label = choice.label(table)?.unwrap_or(table.column(&ANSWERS));
    let has_classes = !table.named(LABELS).is_empty() && label.is_none_or(|it| table.named(LABELS).contains(&it));
    Ok((are_chosen && !has_classes).then_some(Chosen { texts, label, unused: None }))
}

/// A row's label is the list of its right answers, as JSON. It is empty where the context has no answer.
pub fn rows(table: &Table, chosen: &Chosen) -> Result<Vec<Row>> {
    let mut rows = Chosen { label: None, ..chosen.clone() }.rows(table)?;
    let Some(column) = chosen.label else { return Ok(rows) };
    let all = table.rows.iter().map(|record| answers(record, column)).collect::<Result<Vec<_>>>()?;
    // Test sets withhold their answers.
    if all.iter().any(|answers| !answers.is_empty()) {
        rows.iter_mut().zip(all).for_each(|(row, answers)| row.label = Some(json!(answers).to_string()));
    }
    Ok(rows)
}

/// SQuAD has `[{"text": …}]`, its copy on the hub `{"text": […]}`, and a spreadsheet the answer itself.
fn answers(row: &Record, column: usize) -> Result<Vec<String>> {
    let cell = row.cell(column);
    let listed = match serde_json::from_str(cell) {
        Ok(Value::Array(listed)) => listed,
        Ok(Value::Object(mut fields)) => match fields.remove("text") {
            Some(Value::Array(listed)) => listed,
            other => vec![other.unwrap_or_default()],
        },
        _ if cell.is_empty() => Vec::new(),
        _ if ["{'", "['", "[{'"].iter().any(|python| cell.starts_with(python)) => vec![Value::Null],
        _ => vec![cell.into()],
    };
    let texts = listed.iter().map(|it| Some(it.as_str().or(it["text"].as_str())?.to_owned()));
    texts.collect::<Option<_>>().ok_or_else(|| {
        invalid(format!("the answers on line {} are neither a text nor a JSON list of texts.", row.line))
            .hint("Write one answer, or save the table as JSON lines or Parquet.")
    })
}

/// Whether these are labelled pairs, and hardly any label is a part of its second text.
pub fn lack_answers(rows: &[Row]) -> bool {
    let is_found = |row: &Row| Some(row.texts.get(1)?.to_lowercase().contains(&row.label.as_ref()?.to_lowercase()));
    let found: Option<Vec<bool>> = rows.iter().map(is_found).collect();
    found.is_some_and(|all| all.iter().filter(|it| **it).count() * 10 < all.len())
}
