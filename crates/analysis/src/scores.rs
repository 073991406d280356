//! A score's value from its samples, and how much of it a model has lost against another that had the same inputs.

use press_records::{DropUnit, ScoreMethod, ScoreResult, ScoreSamples, Scores};

use crate::interval::{Interval, mean, unseen_share};

/// An agreement among `own` must be one with that same baseline.
pub fn scores(own: &[ScoreSamples], baseline: &[ScoreSamples]) -> Scores {
    let result = |own: &ScoreSamples| {
        let other = baseline.iter().find(|it| it.score.key == own.score.key && !own.score.is_agreement);
        let lost = if own.score.is_agreement { shortfall(own) } else { other.and_then(|other| drop(own, other)) };
        Some(ScoreResult {
            value: value(own)?,
            baseline: other.and_then(value).or(own.floor),
            drop: lost.map(|it| it.estimate),
            drop_low: lost.map(|it| it.low),
            drop_high: lost.map(|it| it.high),
            score: own.score.clone(),
        })
    };
    Scores(own.iter().filter_map(result).collect())
}

pub(crate) fn main_drop(of: &Scores) -> Option<Interval> {
    let main = of.main()?;
    Some(Interval { estimate: main.drop?, low: main.drop_low?, high: main.drop_high? })
}

fn value(of: &ScoreSamples) -> Option<f64> {
    let first = *of.values.first()?;
    Some(match of.method {
        ScoreMethod::Share | ScoreMethod::Mean => mean(&of.values),
        ScoreMethod::GeometricMean => mean(&of.values).exp(),
        ScoreMethod::Bootstrap => first,
    })
}

/// In the score's unit, paired by input or by resample. Nothing, where the two cannot be paired.
pub(crate) fn drop(own: &ScoreSamples, other: &ScoreSamples) -> Option<Interval> {
    if own.method != other.method || own.values.len() != other.values.len() {
        return None;
    }
    let (base, worse) = (value(other)?, if own.score.higher_is_better { -100.0 } else { 100.0 });
    let is_percent = own.score.unit == DropUnit::Percent;
    let in_unit = |rise: f64, base: f64| (if is_percent { rise / base.abs() } else { rise }) * worse + 0.0;
    let pairs = || own.values.iter().zip(&other.values);
    let rises = Vec::from_iter(pairs().map(|(own, other)| own - other));
    let found = match own.method {
        // An agreement's share can be a part of a batch, so only the others count whole inputs.
        ScoreMethod::Share if !own.score.is_agreement => {
            let count = |sign: f64| rises.iter().filter(|rise| **rise * sign > 0.0).count() as f64;
            Interval::of_paired_shares(count(1.0), count(-1.0), rises.len() as f64).map(|rise| in_unit(rise, base))
        }
        ScoreMethod::Mean if !own.score.is_agreement && !is_percent => {
            Interval::of_paired_scores(&rises)?.map(|rise| in_unit(rise, base))
        }
        ScoreMethod::Share | ScoreMethod::Mean => Interval::of_mean(&rises)?.map(|rise| in_unit(rise, base)),
        ScoreMethod::GeometricMean => {
            Interval::of_mean(&rises)?.map(|rise| rise.exp_m1() * if is_percent { 1.0 } else { base } * worse + 0.0)
        }
        ScoreMethod::Bootstrap => {
            let drops = Vec::from_iter(pairs().map(|(own, other)| in_unit(own - other, *other)));
            with_unseen(Interval::of_bootstrap(&drops)?, own.inputs.or(other.inputs))
        }
    };
    // No percentage can be taken of a baseline that makes no error at all.
    [found.estimate, found.low, found.high].iter().all(|it| it.is_finite()).then_some(found)
}

/// No resample holds a wrong answer that the inputs have missed. Those can only add to a drop, so its low end stays.
fn with_unseen(drop: Interval, inputs: Option<u32>) -> Interval {
    inputs.map_or(drop, |inputs| Interval { low: drop.low, ..drop.widened(unseen_share(inputs.into()) * 100.0) })
}

/// The points by which an agreement falls short of the baseline's with itself.
fn shortfall(of: &ScoreSamples) -> Option<Interval> {
    let agreed = match of.method {
        ScoreMethod::Share => Interval::of_share(of.values.iter().sum(), of.values.len() as f64),
        ScoreMethod::Mean => Interval::of_mean(&of.values)?,
        ScoreMethod::GeometricMean => Interval::of_mean(&of.values)?.map(f64::exp),
        ScoreMethod::Bootstrap => Interval::of_bootstrap(&of.values)?,
    };
    let short = agreed.map(|agreed| match of.score.higher_is_better {
        true => (of.floor.unwrap_or(1.0) - agreed.min(1.0)) * 100.0,
        false => (agreed.max(0.0) - of.floor.unwrap_or(0.0)) * 100.0,
    });
    Some(with_unseen(short, of.inputs))
}

#[cfg(test)]
pub(crate) mod tests {
    use serde_json::json;

    use super::*;

    /// `changes` are to a score in points, of which more is better.
    pub fn samples(key: &str, method: &str, values: &[f64], changes: serde_json::Value) -> ScoreSamples {
        let mut all = json!({
            "key": key, "label": key, "heading": key, "phrase": format!("{key} {{value}}"), "higher_is_better": true,
            "unit": "points", "format": "percent", "is_agreement": false, "has_limit": true,
            "method": method, "values": values,
        });
        all.as_object_mut().unwrap().extend(changes.as_object().cloned().unwrap());
        serde_json::from_value(all).unwrap()
    }

    fn lost(method: &str, own: &[f64], other: &[f64], changes: serde_json::Value) -> Option<[f64; 3]> {
        let found = drop(&samples("s", method, own, changes.clone()), &samples("s", method, other, changes))?;
        Some([found.estimate, found.low, found.high].map(|it| (it * 100.0).round() / 100.0))
    }

    #[test]
    fn a_drop_is_positive_for_a_worse_model_in_either_direction_and_unit() {
        let error = || json!({ "higher_is_better": false, "unit": "percent" });
        assert_eq!(lost("share", &[1., 0., 0., 1.], &[1., 1., 1., 0.], json!({})), Some([25.0, -47.29, 80.62]));
        assert_eq!(lost("mean", &[0.5, 0.7], &[0.6, 0.8], json!({})), Some([10.0; 3]));
        assert_eq!(lost("mean", &[3.0, 3.0], &[2.0, 2.0], error()), Some([50.0; 3]));
        assert_eq!(lost("geometric_mean", &[2.0 + 1.5_f64.ln(), 1.5_f64.ln()], &[2.0, 0.0], error()), Some([50.0; 3]));
        assert_eq!(lost("bootstrap", &[1.0, 1.0, 2.0], &[2.0, 2.0, 4.0], error()), Some([-50.0; 3]));
    }

    #[test]
    fn a_bootstrap_is_paired_by_resample() {
        // The two vary far more from one resample to the next than they differ.
        let other = Vec::from_iter((0..=1001).map(|at| f64::from(at % 7) / 10.0));
        let gaps = [0.01].into_iter().chain((0..=1000).map(|at| f64::from(at) / 50_000.0));
        let own = Vec::from_iter(other.iter().zip(gaps).map(|(other, gap)| other - gap));
        assert_eq!(lost("bootstrap", &own, &other, json!({})), Some([1.0, 0.05, 1.95]));
    }

    #[test]
    fn unchanged_answers_prove_no_more_by_a_bootstrap_than_by_an_accuracy() {
        let (same, counted) = ([0.9; 1001], json!({ "inputs": 98 }));
        assert_eq!(lost("share", &[1.0; 98], &[1.0; 98], json!({})), Some([0.0, -1.96, 1.96]));
        assert_eq!(lost("bootstrap", &same, &same, counted.clone()), Some([0.0, 0.0, 1.96]));
        // A loss that every resample shows stays certain.
        assert_eq!(lost("bootstrap", &[0.89; 1001], &same, counted.clone()), Some([1.0, 1.0, 2.96]));
        assert_eq!(lost("bootstrap", &same, &same, json!({})), Some([0.0; 3]));
        let agreement = shortfall(&samples("same", "bootstrap", &[1.0; 1001], counted)).unwrap();
        assert_eq!([agreement.estimate, agreement.low, (agreement.high * 100.0).round()], [0.0, 0.0, 196.0]);
    }

    #[test]
    fn the_main_score_is_the_first_that_can_be_set_against_the_baseline() {
        let error = |values| samples("error", "bootstrap", values, json!({ "unit": "percent" }));
        let same = samples("same", "share", &[1.0, 0.0, 0.0, 0.0], json!({ "is_agreement": true }));
        let own = [error(&[2.0, 2.0]), same];
        let main = |baseline: &[ScoreSamples]| scores(&own, baseline).main().map(|it| (it.score.key.clone(), it.drop));
        assert_eq!(main(&[error(&[4.0, 4.0])]), Some(("error".into(), Some(50.0))));
        for unpaired in [&[error(&[0.0, 0.0])][..], &[error(&[4.0, 4.0, 4.0])], &[]] {
            assert_eq!(main(unpaired), Some(("same".into(), Some(75.0))));
        }
    }
}
