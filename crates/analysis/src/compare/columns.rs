//! The figures of a comparison's table: their names, their direction, and how each is written.

use press_records::{Metrics, Score, ScoreFormat, Scores};
use serde::Serialize;
use specta::Type;

use crate::units::{self, milliseconds, signed, three_figures};

#[derive(Debug, Clone, PartialEq, Serialize, Type)]
pub struct Column {
    /// A score's key, or the figure's name in `Metrics`.
    pub key: String,
    pub label: String,
    pub higher_is_better: bool,
    /// It is among those that fit a terminal and a pull request.
    pub is_brief: bool,
    #[serde(skip)]
    pub(crate) unit: Unit,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Unit {
    Times,
    Milliseconds,
    Seconds,
    PerSecond,
    Bytes,
    Score(ScoreFormat),
    Drop,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Type)]
pub struct Cell {
    /// Absent where it was not measured.
    pub value: Option<f64>,
    pub interval: Option<(f64, f64)>,
    pub text: String,
    /// The interval, or empty.
    pub detail: String,
}

impl Cell {
    pub fn with_detail(&self) -> String {
        if self.detail.is_empty() { self.text.clone() } else { format!("{} ({})", self.text, self.detail) }
    }
}

/// One for each of these scores, among those for every other figure, whatever was measured.
pub(crate) fn all<'a>(scores: impl Iterator<Item = &'a Score>) -> Vec<Column> {
    use Unit::{Bytes, Drop, Milliseconds, PerSecond, Seconds, Times};
    let brief = |key: &str, label: &str, higher_is_better, unit| Column {
        key: key.to_owned(),
        label: label.to_owned(),
        higher_is_better,
        is_brief: true,
        unit,
    };
    let more =
        |key, label, higher_is_better, unit| Column { is_brief: false, ..brief(key, label, higher_is_better, unit) };
    let (mut own, mut agreements) = (Vec::<Column>::new(), Vec::new());
    for score in scores {
        let columns = if score.is_agreement { &mut agreements } else { &mut own };
        match columns.iter_mut().find(|it| it.key == score.key) {
            None => columns.push(brief(&score.key, &score.heading, score.higher_is_better, Unit::Score(score.format))),
            // Models of different tasks each agree with their baseline in their own way.
            Some(it) if score.is_agreement && it.label != score.heading => {
                (it.label, it.unit) = ("Agreement".to_owned(), Unit::Score(ScoreFormat::Decimal));
            }
            Some(_) => {}
        }
    }
    let first = vec![
        brief("speedup", "Speed-up", true, Times),
        brief("latency_ms", "Latency", false, Milliseconds),
        brief("size_bytes", "Size", false, Bytes),
    ];
    let last = vec![
        brief("times_real_time", "Real time", true, Times),
        brief("tokens_per_second", "Tokens", true, PerSecond),
        brief("time_to_first_token_ms", "First token", false, Milliseconds),
        more("latency_p90_ms", "p90", false, Milliseconds),
        more("latency_p95_ms", "p95", false, Milliseconds),
        more("latency_p99_ms", "p99", false, Milliseconds),
        more("throughput", "Throughput", true, PerSecond),
        more("capacity", "Capacity", true, PerSecond),
        more("capacity_slo_ms", "At p99", false, Milliseconds),
        more("compression", "Compression", true, Times),
        brief("peak_memory_bytes", "Memory", false, Bytes),
        more("peak_vram_bytes", "VRAM", false, Bytes),
        more("engine_build_seconds", "Engine build", false, Seconds),
    ];
    [first, own, vec![brief("quality_drop", "Quality drop", false, Drop)], agreements, last].concat()
}

impl Column {
    pub(crate) fn cell(&self, of: &Metrics, scores: &Scores) -> Cell {
        let figures = match self.unit {
            Unit::Score(_) => serde_json::json!({ &self.key: scores.get(&self.key).map(|it| it.value) }),
            _ => serde_json::json!(of),
        };
        let figure = |suffix: &str| figures[format!("{}{suffix}", self.key)].as_f64();
        let Some(value) = figure("") else { return Cell { text: "–".to_owned(), ..Cell::default() } };
        let interval = figure("_low").zip(figure("_high")).filter(|(low, high)| low < high);
        let detail = interval.map(|(low, high)| format!("{} to {}", signed(low), signed(high))).unwrap_or_default();
        let unit = if self.unit == Unit::Drop { scores.drop_unit().suffix() } else { "" };
        Cell { value: Some(value), interval, text: self.text(value) + unit, detail }
    }

    pub(crate) fn text(&self, value: f64) -> String {
        match self.unit {
            Unit::Times => format!("{value:.2}×"),
            Unit::Milliseconds => milliseconds(value),
            Unit::Seconds => units::seconds(value),
            Unit::PerSecond => format!("{}/s", three_figures(value)),
            Unit::Bytes => units::bytes(value as u64),
            Unit::Score(ScoreFormat::Percent) => format!("{:.2}%", value * 100.0),
            Unit::Score(format) => units::score(value, format),
            Unit::Drop => signed(value),
        }
    }
}
