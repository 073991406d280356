//! The one judge of quality, for jobs, comparisons, gates, searches and repairs. The method is in `docs/reference/quality.md`.

use press_records::{DropUnit, Error, Quality, ScoreResult, Scores, Settings};

use crate::units::signed;

/// A drop whose interval reaches this far past its limit, in its unit, may be real damage.
const LEEWAY: f64 = 3.0;
/// Keeps a drop of exactly the limit, such as 2 rows in 100, on the right side of it.
pub(crate) const ROUNDING: f64 = 1e-9;
const OVER_LIMIT: &str = "over-limit";
const OVER_BUDGET: &str = "over-budget";
const MORE_DATA: &str = "Search again on more data.";
/// The doubt whether a drop in agreement matters, which a budget for that drop answers.
const LARGE_ERROR: &str = "large-error";

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Judgement {
    pub quality: Quality,
    /// Why it is not kept, the weightiest first. Each message is a clause.
    pub reasons: Vec<Error>,
}

impl Judgement {
    pub fn of(scores: &Scores, limits: &Settings) -> Self {
        Self::of_some(scores, limits, scores.deciding().collect())
    }

    /// Of all but the main score's drop, for which the user has given a budget of their own. Its companions, such as the
    /// exact match beside an F1, may lose as much.
    pub fn beside_budget(scores: &Scores, limits: &Settings, budget: f64) -> Self {
        let allowed = if scores.drop_unit() == DropUnit::Points { budget } else { 0.0 };
        let limits = &Settings { max_accuracy_drop: limits.max_accuracy_drop.max(allowed), ..limits.clone() };
        let mut judged =
            Self::of_some(scores, limits, scores.deciding().filter(|it| Some(*it) != scores.main()).collect());
        if judged.reasons.extract_if(.., |it| it.code == LARGE_ERROR).count() > 0 && judged.reasons.is_empty() {
            judged.quality = Quality::Kept;
        }
        let doubt = scores.main().and_then(|it| past_budget_in_selection(it, budget));
        if let Some(doubt) = doubt.filter(|_| judged.quality == Quality::Kept) {
            return Self { quality: Quality::Unknown, reasons: vec![doubt] };
        }
        judged
    }

    fn of_some(scores: &Scores, limits: &Settings, deciding: Vec<&ScoreResult>) -> Self {
        let evidence = || scores.0.iter().map(|it| &it.score.evidence);
        // A random original loses against itself too, by chance.
        let is_random = scores.0.iter().any(|it| it.score.is_agreement && it.baseline.is_some());
        let over = deciding.iter().find(|it| {
            it.drop_low.filter(|_| is_random).or(it.lost()).is_some_and(|lost| lost > limit(it, limits) + ROUNDING)
        });
        let mut reasons = Vec::from_iter(evidence().flat_map(|it| it.damage.clone()));
        match over.map(|it| (it, &it.score.evidence.worst_part)) {
            Some((it, part)) if part.is_empty() => reasons.insert(0, over_limit(it, limits)),
            Some((_, part)) if reasons.is_empty() => reasons.push(Error::new("wrong-values", part)),
            _ => {}
        }
        let over_budget =
            |drop: fn(&ScoreResult) -> Option<f64>| deciding.iter().find_map(|it| past_budget(it, drop(it)?));
        if reasons.is_empty() {
            reasons.extend(over_budget(|it| it.drop_low));
        }
        if !reasons.is_empty() {
            return Self { quality: Quality::Degraded, reasons };
        }
        reasons.extend(evidence().flat_map(|it| it.doubts.clone()));
        reasons.extend(over_budget(|it| it.drop).map(|it| {
            let message = format!("{}, though that may be chance", it.message);
            Error { message, ..it }.hint(MORE_DATA)
        }));
        if reasons.is_empty() {
            reasons.extend(deciding.iter().find_map(|it| past_budget_in_selection(it, it.score.budget?)));
        }
        if reasons.is_empty() {
            reasons.extend(deciding.iter().find_map(|it| too_wide(it, limits)));
        }
        let is_kept = reasons.is_empty() && scores.deciding().next().is_some();
        Self { quality: if is_kept { Quality::Kept } else { Quality::Unknown }, reasons }
    }

    /// With what a job's notes say of its other measurements.
    #[must_use]
    pub fn with_notes(mut self, notes: &[Error]) -> Self {
        if notes.iter().any(|it| it.code == Error::DEGRADED_LATER) && self.quality != Quality::Degraded {
            self.quality = Quality::Unknown;
            self.reasons.insert(0, Error::new(Error::DEGRADED_LATER, "a later measurement found it degraded"));
        }
        self
    }

    /// The reason that the scores' figures do not show.
    pub fn finding(&self) -> Option<&str> {
        self.reasons.first().filter(|it| it.code != OVER_LIMIT).map(|it| it.message.as_str())
    }

    /// The reason that the main score's figures do not show.
    pub fn finding_beside(&self, main: Option<&ScoreResult>) -> Option<&str> {
        let is_shown =
            |it: &Error| it.code == OVER_LIMIT && main.is_none_or(|main| it.message.starts_with(&main.score.label));
        self.reasons.first().filter(|it| !is_shown(it)).map(|it| it.message.as_str())
    }

    /// As in "degraded: output `y`: every value is now 0". Nothing, unless there is a reason.
    pub fn with_reason(&self) -> Option<String> {
        let word = if self.quality == Quality::Degraded { "degraded" } else { "unknown" };
        self.reasons.first().map(|it| format!("{word}: {}", it.message))
    }

    pub fn sentences(&self) -> Vec<Error> {
        let whole = |it: &Error| Error { message: format!("{}.", capitalised(&it.message)), ..it.clone() };
        self.reasons.iter().map(whole).collect()
    }
}

pub(crate) fn capitalised(text: &str) -> String {
    let (first, rest) = text.split_at(text.ceil_char_boundary(1));
    first.to_uppercase() + rest
}

/// Of its drop.
fn limit(of: &ScoreResult, limits: &Settings) -> f64 {
    let general = if of.score.is_agreement { (1.0 - limits.min_agreement) * 100.0 } else { limits.max_accuracy_drop };
    limits.limits.get(&of.score.key).copied().or(of.score.limit).unwrap_or(general)
}

fn amount(value: f64, of: &ScoreResult) -> String {
    signed(value).trim_end_matches('0').trim_end_matches('.').to_owned() + of.score.unit.suffix()
}

fn over_limit(of: &ScoreResult, limits: &Settings) -> Error {
    let (lost, limit) = (amount(of.lost().unwrap_or_default(), of), amount(limit(of, limits), of));
    Error::new(OVER_LIMIT, format!("{} is worse by {lost}, and the limit is {limit}", of.score.label))
}

fn past_budget(of: &ScoreResult, drop: f64) -> Option<Error> {
    let budget = of.score.budget.filter(|budget| drop > budget + ROUNDING)?;
    let (lost, budget) = (amount(of.drop?, of), amount(budget, of));
    Some(Error::new(OVER_BUDGET, format!("it lost {lost}, and its search allowed {budget}")))
}

/// Unless the rows of the check show it to be within the budget.
fn past_budget_in_selection(of: &ScoreResult, budget: f64) -> Option<Error> {
    let lost = of.score.selection_drop.filter(|drop| drop.min(of.drop_high.unwrap_or(*drop)) > budget + ROUNDING)?;
    let (lost, budget) = (amount(lost, of), amount(budget, of));
    let message = format!("it lost {lost} on the other rows of its search, and the budget is {budget}");
    Some(Error::new(OVER_BUDGET, message).hint(MORE_DATA))
}

fn too_wide(of: &ScoreResult, limits: &Settings) -> Option<Error> {
    let high = of.drop_high.filter(|high| *high > limit(of, limits) + LEEWAY)?;
    let message = format!("the inputs are too few to rule out a loss of {}", amount(high, of));
    Some(
        Error::new("too-few-rows", message)
            .hint("Measure on more inputs (--data). Four times as many halve the margin."),
    )
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::scores::tests::samples;

    /// Each score as its key, the baseline's value, its own, and what sets it apart.
    fn scores(all: &[(&str, Option<f64>, f64, Value)]) -> Scores {
        let of = |key, value: f64, changes: &Value| samples(key, "mean", &[value; 2], changes.clone());
        let own = Vec::from_iter(all.iter().map(|(key, _, value, changes)| of(key, *value, changes)));
        let baseline = all.iter().filter_map(|(key, value, _, changes)| Some(of(key, (*value)?, changes)));
        crate::scores(&own, &Vec::from_iter(baseline))
    }

    fn quality(scores: &Scores) -> Quality {
        Judgement::of(scores, &Settings::default()).quality
    }

    fn agreement(value: f64, evidence: Value) -> (&'static str, Option<f64>, f64, Value) {
        ("same", None, value, json!({ "is_agreement": true, "evidence": evidence }))
    }

    fn found(kind: &str) -> Value {
        json!({ kind: [{ "code": "c", "message": kind, "hint": "" }] })
    }

    #[test]
    fn labels_decide_quality_where_there_are_any() {
        let labelled = |after, same| scores(&[("right", Some(0.93), after, json!({})), agreement(same, json!({}))]);
        assert_eq!(quality(&labelled(0.91, 0.5)), Quality::Kept);
        let judged = Judgement::of(&labelled(0.909, 1.0), &Settings::default());
        assert_eq!(judged.with_reason().unwrap(), "degraded: right is worse by 2.1 pt, and the limit is 2 pt");
        let strict = Settings { max_accuracy_drop: 0.5, ..Settings::default() };
        assert_eq!(Judgement::of(&labelled(0.92, 1.0), &strict).quality, Quality::Degraded);
        assert_eq!(quality(&scores(&[agreement(0.9, json!({}))])), Quality::Kept);
        assert_eq!(quality(&scores(&[agreement(0.899, json!({}))])), Quality::Degraded);
        assert_eq!(quality(&scores(&[("right", None, 0.9, json!({}))])), Quality::Unknown);
    }

    #[test]
    fn damage_and_doubts_outweigh_a_good_score_and_any_budget() {
        for (kind, expected) in [("damage", Quality::Degraded), ("doubts", Quality::Unknown)] {
            let scores = scores(&[("right", Some(0.9), 0.9, json!({})), agreement(1.0, found(kind))]);
            let usual = Settings::default();
            for judged in [Judgement::of(&scores, &usual), Judgement::beside_budget(&scores, &usual, 50.0)] {
                assert_eq!((judged.quality, judged.finding()), (expected, Some(kind)));
            }
        }
        let large =
            scores(&[agreement(0.95, json!({ "doubts": [{ "code": LARGE_ERROR, "message": "", "hint": "" }] }))]);
        let within_budget = Judgement::beside_budget(&large, &Settings::default(), 10.0);
        assert_eq!((quality(&large), within_budget.quality), (Quality::Unknown, Quality::Kept));
        let poor = scores(&[agreement(0.5, found("doubts"))]);
        assert_eq!(quality(&poor), Quality::Degraded);
        assert_eq!(Judgement::beside_budget(&poor, &Settings::default(), 60.0).quality, Quality::Unknown);
    }

    #[test]
    fn a_budget_holds_for_the_main_scores_companions_too() {
        let both = scores(&[("f1", Some(0.9), 0.86, json!({})), ("exact", Some(0.8), 0.76, json!({}))]);
        let within = |budget| Judgement::beside_budget(&both, &Settings::default(), budget).quality;
        assert_eq!([within(5.0), within(3.0)], [Quality::Kept, Quality::Degraded]);
    }

    #[test]
    fn a_loss_over_a_searchs_budget_is_never_kept_and_another_budget_replaces_that_one() {
        let right = |wrong: usize| {
            let values = Vec::from_iter((0..1000).map(|row| f64::from(row >= wrong)));
            samples("right", "share", &values, json!({ "budget": 0.5 }))
        };
        let losing = |rows| crate::scores(&[right(rows)], &[right(0)]);
        let judged = [4, 7, 18].map(|rows| Judgement::of(&losing(rows), &Settings::default()).with_reason());
        assert_eq!(
            judged.each_ref().map(Option::as_deref),
            [
                None,
                Some("unknown: it lost 0.7 pt, and its search allowed 0.5 pt, though that may be chance"),
                Some("degraded: it lost 1.8 pt, and its search allowed 0.5 pt")
            ]
        );
        assert_eq!(Judgement::beside_budget(&losing(18), &Settings::default(), 3.0).quality, Quality::Kept);
    }

    #[test]
    fn a_loss_in_a_searchs_selection_stands_until_the_check_rules_it_out() {
        let checked = |rows: usize| {
            let f1 = samples("f1", "mean", &vec![0.8; rows], json!({ "budget": 1.0, "selection_drop": 1.9 }));
            crate::scores(std::slice::from_ref(&f1), std::slice::from_ref(&f1))
        };
        // With no answer changed in 130 rows, one in 65 may still change.
        assert!((checked(130).0[0].drop_high.unwrap() - 1.485).abs() < 1e-3);
        assert_eq!([130, 1000].map(|rows| quality(&checked(rows))), [Quality::Unknown, Quality::Kept]);
        let exact = scores(&[("exact", Some(0.8), 0.8, json!({}))]);
        let both = Scores([checked(130).0, vec![ScoreResult { drop_high: Some(1.0), ..exact.0[0].clone() }]].concat());
        let within = |budget| Judgement::beside_budget(&both, &Settings::default(), budget).quality;
        assert_eq!([within(0.9), within(2.0)], [Quality::Unknown, Quality::Kept]);
    }

    #[test]
    fn a_score_has_its_own_limit_which_a_setting_replaces() {
        let perplexity = json!({ "higher_is_better": false, "unit": "percent", "limit": 5.0 });
        let divergence = json!({ "higher_is_better": false, "is_agreement": true, "limit": 10.0 });
        let of = |after, apart| {
            scores(&[
                ("perplexity", Some(32.0), after, perplexity.clone()),
                agreement(0.8, json!({})),
                ("divergence", None, apart, divergence.clone()),
            ])
        };
        assert_eq!(
            [of(33.0, 0.05), of(41.0, 0.05), of(31.0, 0.2)].map(|it| quality(&it)),
            [Quality::Kept, Quality::Degraded, Quality::Degraded]
        );
        let lenient = Settings { limits: [("perplexity".to_owned(), 30.0)].into(), ..Settings::default() };
        assert_eq!(Judgement::of(&of(41.0, 0.05), &lenient).quality, Quality::Kept);
    }

    #[test]
    fn a_drop_within_its_limit_needs_enough_inputs() {
        let right = |count: usize| samples("right", "share", &vec![1.0; count], json!({}));
        let judged = |count| Judgement::of(&crate::scores(&[right(count)], &[right(count)]), &Settings::default());
        assert_eq!(judged(8).with_reason().unwrap(), "unknown: the inputs are too few to rule out a loss of 19.6 pt");
        assert_eq!(judged(60).quality, Quality::Kept);
    }

    #[test]
    fn a_random_original_is_the_floor() {
        let with_floor = |value: f64| {
            let own = samples("same", "mean", &[value; 2], json!({ "is_agreement": true, "floor": 0.6 }));
            quality(&crate::scores(&[own], &[]))
        };
        assert_eq!([with_floor(0.55), with_floor(0.4)], [Quality::Kept, Quality::Degraded]);
    }
}
