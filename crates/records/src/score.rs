//! Scores are data. The launcher's tasks define them, and all that reads one goes by these fields alone.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specta::Type;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, Type, JsonSchema)]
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
    /// It tells how close the predictions are to the baseline's, and is 1 where they are the same.
    pub is_agreement: bool,
    /// The limits in the settings apply to it, so it can decide the verdict.
    pub has_limit: bool,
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

impl Scores {
    /// The one that budgets go by: the first that could be set against the baseline.
    pub fn main(&self) -> Option<&ScoreResult> {
        self.0.iter().find(|it| it.drop.is_some()).or(self.0.first())
    }

    pub fn main_key(&self) -> Option<String> {
        self.main().map(|it| it.score.key.clone())
    }

    /// The one that the verdict goes by. It is the main one, unless that has no limit.
    pub fn deciding(&self) -> Option<&ScoreResult> {
        self.0.iter().find(|it| it.score.has_limit && (it.score.is_agreement || it.drop.is_some()))
    }

    pub fn get(&self, key: &str) -> Option<&ScoreResult> {
        self.0.iter().find(|it| it.score.key == key)
    }

    pub fn drop_unit(&self) -> DropUnit {
        self.main().map(|it| it.score.unit).unwrap_or_default()
    }
}

impl DropUnit {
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
