//! Lays models side by side against one baseline, and says which to choose. The method is in `docs/reference/comparing.md`.

mod budgets;
pub(crate) mod columns;
mod differences;
mod evidence;
mod gate;
mod names;
mod operators;
mod ranking;
mod rows;

pub use budgets::{Budgets, Goal, Question};
pub use columns::{Cell, Column};
pub use differences::Difference;
pub use evidence::{Entry, Pairing, Session};
pub use gate::{Gate, regressions};
pub use operators::{Fallback, OperatorRow};
use std::cmp::Ordering;

use press_records::{DropUnit, Error, Findings, Result, Settings};
pub use rows::Row;
use serde::Serialize;
use specta::Type;

use crate::search_words;

#[derive(Debug, Clone, Serialize, Type)]
pub struct Comparison {
    /// Names the winner, or says why there is none.
    pub sentence: String,
    /// The best for the goal, then any that cannot be told apart from it.
    pub winners: Vec<String>,
    /// What the models' names have in common, and their short names leave out.
    pub subject: Option<String>,
    pub question: Question,
    /// That of the budget for quality.
    pub drop_unit: DropUnit,
    pub rows: Vec<Row>,
    /// Those that some model has a figure for.
    pub columns: Vec<Column>,
    /// How each session was measured, in a sentence.
    pub methods: Vec<String>,
    /// What holds for whole sessions, such as other load on the machine.
    pub notes: Vec<Error>,
    pub differences: Vec<Difference>,
    /// Only where a profile was taken.
    pub operators: Vec<OperatorRow>,
    pub fallbacks: Vec<Fallback>,
}

impl Comparison {
    /// By a job's id or a name.
    pub fn row(&self, wanted: &str) -> Result<&Row> {
        let at = rows::find(self.rows.iter().map(|row| (row.name.as_str(), row.job)), wanted)?;
        Ok(&self.rows[at])
    }

    /// The places of its rows: the winners, then those in the running from the best, then the rest.
    pub fn ranked(&self) -> Vec<usize> {
        let merit = |row: &Row| {
            let cost = ranking::cost(&row.metrics, self.question.goal).unwrap_or(f64::INFINITY);
            (!self.winners.contains(&row.name), !row.is_running(), cost)
        };
        let mut places = Vec::from_iter(0..self.rows.len());
        places.sort_by(|a, b| merit(&self.rows[*a]).partial_cmp(&merit(&self.rows[*b])).unwrap_or(Ordering::Equal));
        places
    }

    /// A search has chosen on other rows than these, which only checked its choice. So its word stands.
    pub fn defer_to(&mut self, search: &Findings) {
        for row in &mut self.rows {
            let Some(own) = search.candidates.iter().find(|it| Some(it.job) == row.job) else { continue };
            row.is_finalist = search_words::is_finalist(own);
            row.ruled_out = (!row.is_finalist).then(|| search_words::account(own, true));
        }
        let choice = self.rows.iter().filter(|row| row.job.is_some() && row.job == search.choice);
        (self.winners, self.sentence) = (choice.map(|row| row.name.clone()).collect(), search.sentence.clone());
    }

    /// Whether every model that was asked about is within the budgets. With none, there is nothing to miss.
    pub fn meets_budgets(&self) -> bool {
        let is_judged = |row: &&Row| !row.is_reference && (!row.is_baseline || self.rows.len() == 1);
        self.question.budgets.is_empty() || self.rows.iter().filter(is_judged).all(|row| row.misses.is_empty())
    }
}

pub fn compare(sessions: &[Session], question: &Question, limits: &Settings) -> Result<Comparison> {
    question.budgets.validate()?;
    let (members, mut rows) = rows::against_baseline(sessions, question, limits)?;
    let measured = || sessions.iter().filter_map(|session| session.conditions.as_ref());
    let mut columns = columns::all(rows.iter().flat_map(|row| &row.scores.0).map(|it| &it.score));
    // The baseline is as fast and as good as itself even where nothing was measured.
    let tells = |row: &Row, column: &Column| !row.is_baseline || !rows::BY_DEFINITION.contains(&column.key.as_str());
    let cell = |row: &Row, column: &Column| column.cell(&row.metrics, &row.scores);
    columns.retain(|column| rows.iter().any(|row| tells(row, column) && cell(row, column).value.is_some()));
    for row in &mut rows {
        row.cells = columns.iter().map(|column| cell(row, column)).collect();
    }
    let judged = rows.iter().find(|row| !row.is_baseline && row.metrics.quality_drop.is_some()).or(rows.first());
    let drop_unit = judged.map(|row| row.scores.drop_unit()).unwrap_or_default();
    let subject = names::shorten(&mut rows);
    let (winners, sentence) = ranking::decide(&members, &rows, question);
    let mut notes = Vec::from_iter(measured().filter_map(crate::disturbance));
    let mut methods = Vec::from_iter(measured().map(crate::method));
    notes.truncate(1);
    notes.extend((measured().count() > 1).then(|| {
        Error::new(
            "several-sessions",
            "The models were timed at different moments, so their latencies can drift apart.",
        )
        .hint("Go by the speed-ups, or measure them together.")
    }));
    methods.dedup();
    Ok(Comparison {
        sentence,
        winners,
        subject,
        question: question.clone(),
        drop_unit,
        columns,
        methods,
        notes,
        differences: differences::among(&members),
        operators: operators::by_type(&members),
        fallbacks: operators::fallbacks(&members, &rows),
        rows,
    })
}
