//! Scores are data. The launcher's tasks define them, and all that reads one goes by these fields alone.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::Error;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
pub struct Score {
    pub key: String,
    pub label: String,
    /// The label, short enough to head a column.
    pub heading: String,
    /// How a sentence gives it. `{value}` stands for the figures, and `{inputs}` for the kind of inputs.
    pub phrase: String,
    pub higher_is_better: bool,
    /// Of its drop.
    pub unit: DropUnit,
    pub format: ScoreFormat,
    /// It tells how close the predictions are to the baseline's, and is 1 where they are the same, or 0 if lower is better.
    pub is_agreement: bool,
    /// It can decide the verdict.
    pub has_limit: bool,
    /// The drop that its field accepts, in place of the general limits in the settings.
    #[serde(default)]
    pub limit: Option<f64>,
    /// The quality budget of the search that measured it. A model that has lost more is not called kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub budget: Option<f64>,
    /// Of the rows that a search has checked: the drop on the other rows, on which it chose.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub selection_drop: Option<f64>,
    #[serde(default)]
    pub evidence: Evidence,
}

/// What was found against the baseline that the score's value does not show. Each message is a clause.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(default)]
pub struct Evidence {
    /// The part of the outputs that gave the value, and what is wrong with it.
    pub worst_part: String,
    /// Any of it makes the model degraded.
    pub damage: Vec<Error>,
    /// Any of them keeps the model from being called intact.
    pub doubts: Vec<Error>,
    /// An estimate of the main score's drop, from the distance between the two models' probabilities. No verdict uses it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_drop: Option<f64>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DropUnit {
    /// The difference, in hundredths.
    #[default]
    Points,
    /// Of the baseline's value.
    Percent,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ScoreFormat {
    /// It is stored from 0 to 1.
    Percent,
    /// With four decimal places.
    Decimal,
    /// With three significant figures.
    Number,
}

/// What one model's score rests on. It is enough to compare any two models that had the same inputs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ScoreSamples {
    #[serde(flatten)]
    pub score: Score,
    pub method: ScoreMethod,
    pub values: Vec<f64>,
    /// The agreement of a random baseline with itself.
    #[serde(default)]
    pub floor: Option<f64>,
    /// How many inputs a bootstrap resampled, where one changed answer moves the score by a whole step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inputs: Option<u32>,
}

/// What the values are, and so how the score and its interval follow from them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ScoreMethod {
    /// For each input, 1 if it counts and 0 if not.
    Share,
    /// One for each input.
    Mean,
    /// The logarithm of one for each input.
    GeometricMean,
    /// The score itself, and then its value on each of the same seeded resamples of the inputs.
    Bootstrap,
}

/// A figure that was not measured is absent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type)]
pub struct ScoreResult {
    pub value: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<f64>,
    /// Positive where the model is worse than its baseline, with its 95% interval.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub drop: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub drop_low: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub drop_high: Option<f64>,
    #[serde(flatten)]
    pub score: Score,
}

/// One model's, in the order of its task. In JSON they are an object, by their keys.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(transparent)]
pub struct Scores(
    #[serde(with = "by_key")]
    #[specta(type = BTreeMap<String, ScoreResult>)]
    pub Vec<ScoreResult>,
);

impl ScoreResult {
    /// Its drop. An agreement that was stored without one has it by its value.
    pub fn lost(&self) -> Option<f64> {
        self.drop.or(self.score.is_agreement.then_some((1.0 - self.value) * 100.0))
    }
}

impl Scores {
    /// The one that budgets go by: the first that could be set against the baseline.
    pub fn main(&self) -> Option<&ScoreResult> {
        self.0.iter().find(|it| it.drop.is_some()).or(self.0.first())
    }

    pub fn main_key(&self) -> Option<String> {
        self.main().map(|it| it.score.key.clone())
    }

    /// Those that the verdict goes by. An agreement gives way to any other score, unless it has a limit of its own.
    pub fn deciding(&self) -> impl Iterator<Item = &ScoreResult> {
        let limited = || self.0.iter().filter(|it| it.score.has_limit && it.lost().is_some());
        let has_other = limited().any(|it| !it.score.is_agreement);
        limited().filter(move |it| !(has_other && it.score.is_agreement && it.score.limit.is_none()))
    }

    pub fn get(&self, key: &str) -> Option<&ScoreResult> {
        self.0.iter().find(|it| it.score.key == key)
    }

    pub fn drop_unit(&self) -> DropUnit {
        self.main().map(|it| it.score.unit).unwrap_or_default()
    }
}

impl DropUnit {
    pub fn name(self) -> &'static str {
        match self {
            Self::Points => "points",
            Self::Percent => "percent",
        }
    }

    /// As it follows a number.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Points => " pt",
            Self::Percent => "%",
        }
    }
}

mod by_key {
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    use super::ScoreResult;

    pub fn serialize<S: Serializer>(scores: &[ScoreResult], to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(scores.iter().map(|it| (&it.score.key, it)))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<ScoreResult>, D::Error> {
        serde_json::Map::deserialize(from)?
            .values()
            .map(|it| ScoreResult::deserialize(it).map_err(Error::custom))
            .collect()
    }
}
