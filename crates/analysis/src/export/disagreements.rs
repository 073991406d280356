//! The rows on which a model and its baseline disagree, for a spreadsheet and in a sentence.

use press_records::{Disagreements, Effect, Result};
use serde_json::{Value, json};

use super::sheets::{csv_of, xlsx_of};

const COLUMNS: [&str; 8] = ["row", "line", "input", "label", "baseline", "result", "effect", "distance"];

fn table(of: &Disagreements) -> Vec<Vec<Value>> {
    let rows = of.found.iter().map(|row| json!(row)).map(|row| COLUMNS.map(|name| row[name].clone()).into());
    [COLUMNS.map(Value::from).into()].into_iter().chain(rows).collect()
}

/// With a byte order mark, without which Excel misreads the texts.
pub fn csv(of: &Disagreements) -> Result<Vec<u8>> {
    Ok(["\u{feff}".as_bytes(), &csv_of(&table(of))?].concat())
}

pub fn xlsx(of: &Disagreements) -> Result<Vec<u8>> {
    xlsx_of(&[("Disagreements", table(of))])
}

pub fn sentence(Disagreements { rows, found }: &Disagreements) -> String {
    if found.is_empty() {
        return format!("The result and the original agree on all {rows} rows.");
    }
    let [worse, better] =
        [Effect::Worse, Effect::Better].map(|own| found.iter().filter(|it| it.effect == Some(own)).count());
    let by_labels = found
        .iter()
        .any(|it| it.effect.is_some())
        .then(|| format!(" By the labels, the result is worse on {worse} and better on {better}."));
    format!("The result and the original disagree on {} of {rows} rows.{}", found.len(), by_labels.unwrap_or_default())
}
