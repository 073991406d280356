//! What the user wants and can afford, and how a model falls short of it.

use press_records::{DropUnit, Error, Metrics, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{
    quality::ROUNDING,
    units::{bytes, milliseconds},
};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type)]
pub struct Question {
    /// A job's id or a model's name. By default, the model that most were measured against.
    pub baseline: Option<String>,
    pub goal: Goal,
    pub budgets: Budgets,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Goal {
    #[default]
    Speed,
    Size,
    Memory,
    Quality,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, Type)]
pub struct Budgets {
    /// In the unit of the main score.
    pub max_quality_drop: Option<f64>,
    pub max_size_bytes: Option<u64>,
    /// Of the median.
    pub max_latency_ms: Option<f64>,
    pub max_memory_bytes: Option<u64>,
    pub max_vram_bytes: Option<u64>,
    pub min_speedup: Option<f64>,
}

impl Budgets {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn depend_on_inputs(&self) -> bool {
        !Self { max_size_bytes: None, ..*self }.is_empty()
    }

    pub(super) fn validate(&self) -> Result<()> {
        match [self.max_quality_drop, self.max_latency_ms, self.min_speedup]
            .into_iter()
            .flatten()
            .find(|it| !it.is_finite() || *it < 0.0)
        {
            Some(odd) => {
                Err(Error::new("invalid-budget", format!("A budget must be a number of 0 or more, not {odd}.")))
            }
            None => Ok(()),
        }
    }

    /// A figure that was not measured meets no budget. Timing is noisy, so a speed-up misses only if its whole
    /// interval does.
    pub(super) fn missed_by(&self, of: &Metrics, unit: DropUnit) -> Vec<String> {
        let size = |count: f64| bytes(count as u64);
        let points = |lost: f64| format!("{lost:.2}{}", unit.suffix());
        let float = |count: Option<u64>| count.map(|count| count as f64);
        let most: [(&str, _, _, &dyn Fn(f64) -> String); 5] = [
            ("quality drop", self.max_quality_drop, of.quality_drop, &points),
            ("size", float(self.max_size_bytes), float(of.size_bytes), &size),
            ("latency", self.max_latency_ms, of.latency_ms, &milliseconds),
            ("peak memory", float(self.max_memory_bytes), float(of.peak_memory_bytes), &size),
            ("peak VRAM", float(self.max_vram_bytes), float(of.peak_vram_bytes), &size),
        ];
        let over = most.into_iter().filter_map(|(name, limit, found, text)| match (limit?, found) {
            (_, None) => Some(format!("its {name} was not measured")),
            (limit, Some(found)) => {
                (found > limit + ROUNDING).then(|| format!("its {name} of {} is over {}", text(found), text(limit)))
            }
        });
        let slow = self.min_speedup.and_then(|limit| match of.speedup.zip(of.speedup_high) {
            None => Some("its speed-up was not measured".to_owned()),
            Some((found, high)) => (high < limit).then(|| format!("its speed-up of {found:.2}× is under {limit:.2}×")),
        });
        over.chain(slow).collect()
    }

    /// Where a budget lies inside an interval, so that another measurement could fall on its other side.
    pub(super) fn doubts(&self, of: &Metrics) -> Vec<Error> {
        let intervals = [
            (
                "quality drop",
                self.max_quality_drop,
                of.quality_drop_low,
                of.quality_drop_high,
                "Measure on more inputs.",
            ),
            ("speed-up", self.min_speedup, of.speedup_low, of.speedup_high, "Measure for longer."),
        ];
        let doubt = |(name, limit, low, high, hint): (&str, Option<f64>, Option<f64>, Option<f64>, &str)| {
            let message = format!(
                "Its {name} may be anywhere from {:.2} to {:.2}, which is on both sides of the budget.",
                low?, high?
            );
            (low? < limit? && limit? < high?).then(|| Error::new("near-budget", message).hint(hint))
        };
        intervals.into_iter().filter_map(doubt).collect()
    }
}
