//! The three scores that have fields of their own, from the release that had no others: accuracy, perplexity, agreement.
//!
//! Programs read those fields, so they are still filled, and rows and exports that have only those are read as scores.
//! No other code knows a score by its name, and no score is ever added here.

use crate::{
    AgreementKind, Conditions, DataKind, DropUnit, Error, Evidence, InputsOrigin, Metrics, Samples, Score, ScoreFormat,
    ScoreMethod, ScoreResult, ScoreSamples, Scores,
};

const ACCURACY: &str = "accuracy";
const PERPLEXITY: &str = "perplexity";
const AGREEMENT: &str = "agreement";

fn score(key: &str, [label, heading, phrase]: [&str; 3], format: ScoreFormat) -> Score {
    let is_perplexity = key == PERPLEXITY;
    Score {
        key: key.to_owned(),
        label: label.to_owned(),
        heading: heading.to_owned(),
        phrase: phrase.to_owned(),
        higher_is_better: !is_perplexity,
        unit: if is_perplexity { DropUnit::Percent } else { DropUnit::Points },
        format,
        is_agreement: key == AGREEMENT,
        has_limit: true,
        limit: is_perplexity.then_some(5.0),
        budget: None,
        selection_drop: None,
        evidence: Evidence::default(),
    }
}

fn accuracy() -> Score {
    score(ACCURACY, ["Accuracy", "Accuracy", "accuracy {value}"], ScoreFormat::Percent)
}

fn perplexity() -> Score {
    score(PERPLEXITY, ["Perplexity", "Perplexity", "perplexity {value}"], ScoreFormat::Number)
}

impl AgreementKind {
    /// That of a score among these, if it is one of the three.
    pub fn among<'a>(mut scores: impl Iterator<Item = &'a ScoreSamples>) -> Option<Self> {
        let label = &scores.find(|it| it.score.key == AGREEMENT)?.score.label;
        [Self::TopClass, Self::Cosine, Self::Token].into_iter().find(|kind| kind.score().label == *label)
    }

    pub fn score(self) -> Score {
        let words = match self {
            Self::TopClass => ["Same top class", "Same class", "same top class on {value} of {inputs}"],
            Self::Cosine => ["Cosine similarity", "Cosine", "cosine similarity {value} on {inputs}"],
            Self::Token => ["Same next token", "Same token", "same next token at {value} of places in the {inputs}"],
        };
        if self != Self::Cosine {
            return score(AGREEMENT, words, ScoreFormat::Percent);
        }
        let doubt = Error::new("only-cosine", "it was measured by one cosine alone, which can hide damage")
            .hint("Measure it again, and every output is checked.");
        let evidence = Evidence { doubts: vec![doubt], ..Evidence::default() };
        Score { evidence, ..score(AGREEMENT, words, ScoreFormat::Decimal) }
    }
}

impl Metrics {
    /// With the fields that repeat these scores.
    #[must_use]
    pub fn with_scores(self, scores: &Scores) -> Self {
        let (value, main) = (|key| scores.get(key).map(|it| it.value), scores.main());
        Self {
            accuracy: value(ACCURACY),
            perplexity: value(PERPLEXITY),
            agreement: scores.0.iter().find(|it| it.score.is_agreement).map(|it| it.value),
            quality_drop: main.and_then(|it| it.drop),
            quality_drop_low: main.and_then(|it| it.drop_low),
            quality_drop_high: main.and_then(|it| it.drop_high),
            ..self
        }
    }
}

impl Samples {
    /// Fills the fields that repeat its scores.
    pub fn repeat_scores(&mut self) {
        let values = |key| {
            let found = self.scores.iter().find(|it| it.score.key == key && it.method != ScoreMethod::Bootstrap);
            found.map(|it| it.values.clone()).unwrap_or_default()
        };
        (self.agreement, self.losses) = (values(AGREEMENT), values(PERPLEXITY));
    }

    /// For samples that were stored with no scores.
    pub fn upgrade(&mut self, labels: &[i64], conditions: &Conditions) {
        if !self.scores.is_empty() {
            return;
        }
        let labels = if labels.len() == self.classes.len() { labels } else { &[] };
        let hits = self.classes.iter().zip(labels).map(|(class, label)| f64::from(class == label)).collect();
        let agreement = conditions.agreement_kind.map(|kind| {
            let method = if kind == AgreementKind::TopClass { ScoreMethod::Share } else { ScoreMethod::Mean };
            (kind.score(), method, self.agreement.clone())
        });
        let all =
            [(accuracy(), ScoreMethod::Share, hits), (perplexity(), ScoreMethod::GeometricMean, self.losses.clone())];
        let measured = all.into_iter().chain(agreement).filter(|(.., values)| !values.is_empty());
        let samples = |(score, method, values)| ScoreSamples { score, method, values, floor: None, inputs: None };
        self.scores = measured.map(samples).collect();
    }
}

impl Scores {
    /// For figures that were stored with no scores. Only the main one's drop was stored.
    pub fn of_metrics(own: &Metrics, baseline: &Metrics, conditions: &Conditions) -> Self {
        let all = [
            (Some(accuracy()), own.accuracy, baseline.accuracy),
            (Some(perplexity()), own.perplexity, baseline.perplexity),
            (conditions.agreement_kind.map(AgreementKind::score), own.agreement, None),
        ];
        let mut drop = Some((own.quality_drop, own.quality_drop_low, own.quality_drop_high));
        let result = |(score, value, baseline): (Option<Score>, Option<f64>, Option<f64>)| {
            let (score, value) = score.zip(value)?;
            let (drop, drop_low, drop_high) = drop.take().unwrap_or_default();
            let lost = baseline.filter(|_| score.key == ACCURACY).map(|baseline| (baseline - value) * 100.0);
            Some(ScoreResult { value, baseline, drop: drop.or(lost), drop_low, drop_high, score })
        };
        Self(all.into_iter().filter_map(result).collect())
    }
}

impl Conditions {
    /// Its task. One that was stored with none has a task only where what it measured leaves no doubt.
    pub fn measured_as(&self, data: Option<DataKind>) -> Option<String> {
        if self.task.is_some() {
            return self.task.clone();
        }
        let task = match (self.agreement_kind?, data.filter(|_| self.inputs.origin == InputsOrigin::File)) {
            (AgreementKind::Token, _) => "text-generation",
            (AgreementKind::TopClass, Some(DataKind::Text)) => "text-classification",
            (AgreementKind::TopClass, Some(DataKind::Images)) => "image-classification",
            _ => return None,
        };
        Some(task.to_owned())
    }
}
