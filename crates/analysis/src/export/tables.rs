//! The tables and paragraphs that every format for people shares.

use super::Compared;
use crate::{
    compare::{Cell, Comparison, Row},
    search_words::amount,
    units::{bytes, milliseconds},
};

/// The first row is the head.
pub type Table = Vec<Vec<String>>;

fn headed(first: &str, rest: impl Iterator<Item = String>) -> Vec<String> {
    [first.to_owned()].into_iter().chain(rest).collect()
}

impl Comparison {
    /// Whether it is the baseline, and how it stands.
    pub fn role(&self, row: &Row) -> String {
        let standing = match (row.standing(&self.winners, &self.question), row.metrics.quality_drop) {
            ("degraded", Some(drop)) if drop >= 0.005 => format!("degraded by {}", amount(drop, &row.scores, true)),
            (word, _) => word.to_owned(),
        };
        let words = [if row.is_baseline { "baseline" } else { "" }, &standing];
        Vec::from_iter(words.into_iter().filter(|word| !word.is_empty())).join(", ")
    }

    /// For beside a table that says once what the names share.
    pub fn short_sentence(&self) -> String {
        let mut rows = Vec::from_iter(&self.rows);
        rows.sort_by_key(|row| std::cmp::Reverse(row.name.len()));
        rows.iter().fold(self.sentence.clone(), |sentence, row| sentence.replace(&row.name, &row.short_name))
    }

    /// The main figures, or all the others.
    pub fn figures(&self, main: bool) -> Table {
        let shown = Vec::from_iter((0..self.columns.len()).filter(|&at| self.columns[at].is_brief == main));
        let labels = shown.iter().map(|&at| self.columns[at].label.clone());
        let mut table = vec![headed("Model", labels.chain(main.then(|| "Standing".to_owned())))];
        for row in &self.rows {
            table.push(headed(
                &row.name,
                shown.iter().map(|&at| row.cells[at].with_detail()).chain(main.then(|| self.role(row))),
            ));
        }
        table
    }

    /// The main figures from the best model down, with the shared part of the names only in the head.
    pub fn ranked_figures(&self) -> Table {
        let mut table = self.figures(true);
        let names = self.subject.iter().zip(table.first_mut());
        names.for_each(|(subject, head)| head[0].clone_from(subject));
        let row = |at: usize| headed(&self.rows[at].short_name, table[at + 1][1..].iter().cloned());
        [table[0].clone()].into_iter().chain(self.ranked().into_iter().map(row)).collect()
    }

    pub fn differences_table(&self) -> Table {
        let rows = self.differences.iter().map(|it| {
            headed(
                &format!("{}: {}", it.group, it.name),
                it.values.iter().map(|value| value.clone().unwrap_or_else(|| "–".to_owned())),
            )
        });
        [headed("What differs", self.names())].into_iter().chain(rows).collect()
    }

    pub fn operators_table(&self) -> Table {
        let rows = self.operators.iter().map(|it| headed(&it.operator, it.cells.iter().map(Cell::with_detail)));
        [headed("Operator", self.names())].into_iter().chain(rows).collect()
    }

    /// Everything that qualifies the figures.
    pub fn caveats(&self) -> Vec<String> {
        let of_rows = self
            .rows
            .iter()
            .filter(|row| !row.remarks().is_empty())
            .map(|row| format!("{}: {}", row.short_name, row.remarks().join(" ")));
        let notes = self.notes.iter().map(|note| format!("{} {}", note.message, note.hint));
        notes.chain(of_rows).chain(self.fallbacks.iter().map(ToString::to_string)).collect()
    }

    fn names(&self) -> impl Iterator<Item = String> {
        self.rows.iter().map(|row| row.name.clone())
    }
}

impl Compared {
    /// The budgets, and how, where and when each session was measured.
    pub fn method(&self) -> Vec<String> {
        let budgets = &self.comparison.question.budgets;
        let set = [
            budgets.max_quality_drop.map(|it| format!("a quality drop of at most {it}")),
            budgets.max_size_bytes.map(|it| format!("a size of at most {}", bytes(it))),
            budgets.max_latency_ms.map(|it| format!("a median latency of at most {}", milliseconds(it))),
            budgets.max_memory_bytes.map(|it| format!("at most {} of memory", bytes(it))),
            budgets.max_vram_bytes.map(|it| format!("at most {} of VRAM", bytes(it))),
            budgets.min_speedup.map(|it| format!("a speed-up of at least {it}×")),
        ];
        let set = Vec::from_iter(set.into_iter().flatten());
        let mut lines = Vec::from_iter((!set.is_empty()).then(|| format!("Budgets: {}.", set.join(", "))));
        for session in &self.sessions {
            let Some(taken) = &session.conditions else { continue };
            let names = Vec::from_iter(session.models.iter().map(|model| model.name.as_str())).join(", ");
            let machine = &taken.machine;
            let parts = [
                taken.gpu.clone(),
                machine.cpu.clone(),
                machine.memory_bytes.map(bytes),
                Some(machine.os.clone()),
                Some(taken.runtime.clone()),
            ];
            let (parts, when) = (
                Vec::from_iter(parts.into_iter().flatten()).join(", "),
                session.taken_at.map(date).unwrap_or_default(),
            );
            lines.push(format!(
                "{names}: {} On {} ({parts}), {when}.",
                crate::method(taken).replace('`', ""),
                machine.name
            ));
        }
        lines
    }
}

pub(super) const STATISTICS: &str = "Brackets hold 95% intervals. Models take turns on the same inputs, so a speed-up is a ratio \
    within each round, with a Student's t interval across blocks of rounds. Speeds within 3% are called the same. Latency is \
    the median. Quality drop is what the main score has lost against the baseline, in points (pt) or in percent, paired \
    by input. A dash is a figure that was not measured.";

pub(super) fn date(at: i64) -> String {
    jiff::Timestamp::from_millisecond(at).map(|at| at.strftime("%Y-%m-%d %H:%M UTC").to_string()).unwrap_or_default()
}
