//! The figures of a comparison's table: their names, their direction, and how each is written.

use press_records::{AgreementKind, Metrics};
use serde::Serialize;
use specta::Type;

use crate::units::{self, milliseconds, three_figures};

#[derive(Debug, Clone, PartialEq, Serialize, Type)]
pub struct Column {
    /// The figure's name in `Metrics`.
    pub key: &'static str,
    pub label: &'static str,
    pub higher_is_better: bool,
    #[serde(skip)]
    pub(crate) unit: Unit,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Unit {
    Times,
    Milliseconds,
    PerSecond,
    Bytes,
    Share,
    Cosine,
    Plain,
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

const fn column(key: &'static str, label: &'static str, higher_is_better: bool, unit: Unit) -> Column {
    Column { key, label, higher_is_better, unit }
}

/// Every one, whatever was measured.
pub(crate) fn all(agreement: Option<AgreementKind>) -> [Column; 18] {
    use Unit::{Bytes, Cosine, Drop, Milliseconds, PerSecond, Plain, Share, Times};
    [
        column("speedup", "Speed-up", true, Times),
        column("latency_ms", "Latency", false, Milliseconds),
        column("size_bytes", "Size", false, Bytes),
        column("accuracy", "Accuracy", true, Share),
        column("perplexity", "Perplexity", false, Plain),
        column("quality_drop", "Quality drop", false, Drop),
        match agreement {
            Some(AgreementKind::Cosine) => column("agreement", "Cosine", true, Cosine),
            Some(AgreementKind::Token) => column("agreement", "Same token", true, Share),
            Some(AgreementKind::TopClass) => column("agreement", "Same class", true, Share),
            None => column("agreement", "Agreement", true, Cosine),
        },
        column("tokens_per_second", "Tokens", true, PerSecond),
        column("time_to_first_token_ms", "First token", false, Milliseconds),
        column("latency_p90_ms", "p90", false, Milliseconds),
        column("latency_p95_ms", "p95", false, Milliseconds),
        column("latency_p99_ms", "p99", false, Milliseconds),
        column("throughput", "Throughput", true, PerSecond),
        column("capacity", "Capacity", true, PerSecond),
        column("capacity_slo_ms", "At p99", false, Milliseconds),
        column("compression", "Compression", true, Times),
        column("peak_memory_bytes", "Memory", false, Bytes),
        column("peak_vram_bytes", "VRAM", false, Bytes),
    ]
}

pub(crate) fn drop_unit(of: &Metrics) -> &'static str {
    if of.accuracy.is_none() && of.perplexity.is_some() { "%" } else { " pt" }
}

impl Column {
    pub(crate) fn cell(&self, of: &Metrics) -> Cell {
        let figures = serde_json::to_value(of).unwrap_or_default();
        let figure = |suffix: &str| figures[format!("{}{suffix}", self.key)].as_f64();
        let Some(value) = figure("") else { return Cell { text: "–".to_owned(), ..Cell::default() } };
        let interval = figure("_low").zip(figure("_high")).filter(|(low, high)| low < high);
        let detail = interval.map(|(low, high)| format!("{} to {}", signed(low), signed(high))).unwrap_or_default();
        let unit = if self.unit == Unit::Drop { drop_unit(of) } else { "" };
        Cell { value: Some(value), interval, text: self.text(value) + unit, detail }
    }

    pub(crate) fn text(&self, value: f64) -> String {
        match self.unit {
            Unit::Times => format!("{value:.2}×"),
            Unit::Milliseconds => milliseconds(value),
            Unit::PerSecond => format!("{}/s", three_figures(value)),
            Unit::Bytes => units::bytes(value as u64),
            Unit::Share => format!("{:.2}%", value * 100.0),
            Unit::Cosine => format!("{value:.4}"),
            Unit::Plain => three_figures(value),
            Unit::Drop => signed(value),
        }
    }
}

pub(crate) fn signed(value: f64) -> String {
    format!("{value:.2}").replace("-0.00", "0.00").replace('-', "−")
}
