//! Removes the rows of totals under a table.

use crate::{
    columns::is_prose,
    table::{Record, Table, number, plain},
};

const TOTALS: [&str; 12] = [
    "total",
    "totals",
    "totalrows",
    "totalcount",
    "grandtotal",
    "subtotal",
    "sum",
    "summe",
    "gesamt",
    "totale",
    "totaal",
    "合计",
];
/// A short review could say the same, so these count only where the arithmetic agrees.
const OTHER_SUMMARIES: [&str; 4] = ["average", "mean", "count", "all"];
const MOST_SUMMARIES: usize = 3;

pub fn remove(table: &mut Table) {
    let count = table.rows.len();
    let is_all_summaries = |from: &usize| table.rows[*from..].iter().all(|row| is_summary(row, &table.rows[..*from]));
    if let Some(from) = (count.saturating_sub(MOST_SUMMARIES).max(2)..count).find(is_all_summaries)
        && table.columns.len() > 1
    {
        table.rows.truncate(from);
    }
}

fn is_summary(row: &Record, above: &[Record]) -> bool {
    let mut words = row.cells.iter().enumerate().filter(|(_, cell)| !cell.trim().is_empty() && number(cell).is_none());
    let (Some((place, word)), None) = (words.next(), words.next()) else { return false };
    let word = plain(&word.replace(|letter: char| letter.is_ascii_digit(), ""));
    let columns = || 0..above[0].cells.len();
    let sums_up = |column: usize| {
        let Some(given) = number(row.cell(column)) else { return false };
        let (sum, count) = (above.iter().filter_map(|it| number(it.cell(column))).sum::<f64>(), above.len() as f64);
        let is_new = above.iter().all(|it| number(it.cell(column)) != Some(given));
        is_new && [sum, count, sum / count].iter().any(|value| (value - given).abs() < 0.006)
    };
    let lacks_its_text = |column: usize| {
        (column == place || row.cell(column).is_empty())
            && above.iter().filter(|it| is_prose(it.cell(column))).count() * 2 >= above.len()
    };
    let is_total = TOTALS.contains(&word.as_str());
    (is_total && columns().any(lacks_its_text))
        || ((is_total || OTHER_SUMMARIES.contains(&word.as_str())) && columns().any(sums_up))
}
