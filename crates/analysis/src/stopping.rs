//! When a timing can end, for each of its models. The baseline's samples come first.

use press_records::{Metrics, Speed};

use crate::{interval::Interval, metrics::with_speedup, speedup::of_calls, verdict::speed};

/// Of the figures that are reported: a third of the difference below which two models are called the same.
const TIGHT_WITHIN: f64 = 1.01;
/// Of a search's rounds, which only choose.
const ROUGHLY_WITHIN: f64 = 1.02;
/// Before the first, the 99th percentile has no sample beyond it, and before the second the 95th has none.
const ROUNDS_FOR_TAIL: usize = 100;
const ROUNDS_FOR_LOSER: usize = 20;
/// An interval that is looked at many times is often wrong once. Doubled, it spans five standard errors at the first look.
const WIDENING: f64 = 2.0;

/// The user has chosen each of the models, so all are timed to the end.
pub fn for_report(latency_ns: &[Vec<u64>], calls_per_visit: u32) -> Vec<bool> {
    let is_tight =
        |own| of_calls(&latency_ns[0], own, calls_per_visit, None).is_some_and(|it| is_within(it, TIGHT_WITHIN));
    let can_end =
        latency_ns.iter().all(|own| own.len() >= ROUNDS_FOR_TAIL) && latency_ns.iter().skip(1).all(|own| is_tight(own));
    vec![can_end; latency_ns.len()]
}

pub fn for_batch(latency_ns: &[Vec<u64>], calls_per_visit: u32) -> Vec<bool> {
    have_enough(latency_ns, calls_per_visit, TIGHT_WITHIN, ROUNDS_FOR_TAIL)
}

pub fn for_choice(latency_ns: &[Vec<u64>], calls_per_visit: u32) -> Vec<bool> {
    have_enough(latency_ns, calls_per_visit, ROUGHLY_WITHIN, ROUNDS_FOR_LOSER)
}

/// The timing ends when all are tight, which favours no verdict. A clear loser leaves before that.
fn have_enough(latency_ns: &[Vec<u64>], calls: u32, within: f64, rounds: usize) -> Vec<bool> {
    let Some((baseline, others)) = latency_ns.split_first() else { return Vec::new() };
    let found = Vec::from_iter(others.iter().map(|own| of_calls(baseline, own, calls, None)));
    let lead = found.iter().flatten().map(|it| widened(*it).low).fold(0.0, f64::max);
    let verdict = |it| speed(&with_speedup(Metrics::default(), Some(it)));
    let has_lost = |it: Interval| {
        let is_settled = verdict(it) != Speed::Unknown && verdict(it) == verdict(widened(it));
        baseline.len() >= ROUNDS_FOR_LOSER && is_settled && widened(it).high < lead
    };
    let has_left = |at: usize| others[at].len() < baseline.len() || found[at].is_some_and(has_lost);
    let is_tight = |at: usize| found[at].is_some_and(|it| is_within(it, within));
    let can_end = baseline.len() >= rounds && (0..others.len()).all(|at| has_left(at) || is_tight(at));
    [can_end].into_iter().chain((0..others.len()).map(|at| can_end || has_left(at))).collect()
}

fn is_within(found: Interval, factor: f64) -> bool {
    found.high / found.estimate < factor
}

fn widened(of: Interval) -> Interval {
    of.map(|bound| of.estimate * (bound / of.estimate).powf(WIDENING))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::speedup::tests::noise;

    fn model(random: &mut impl FnMut() -> f64, rounds: usize, time: f64, spread: f64) -> Vec<u64> {
        Vec::from_iter((0..rounds).map(|_| (1e6 * time * (1.0 + spread * (random() - 0.5))) as u64))
    }

    #[test]
    fn a_timing_ends_only_when_every_interval_is_tight() {
        let random = &mut noise(3);
        let [baseline, steady, noisy] = [0.02, 0.02, 0.8].map(|spread| model(random, 200, 1.0, spread));
        assert_eq!(for_report(&[baseline.clone(), steady.clone()], 1), [true, true]);
        assert_eq!(for_report(&[baseline[..40].to_vec(), steady[..40].to_vec()], 1), [false, false]);
        assert_eq!(for_report(&[baseline, steady, noisy], 1), [false; 3]);
    }

    #[test]
    fn a_clear_loser_leaves_and_those_that_may_lead_stay() {
        let random = &mut noise(4);
        let all = [1.0, 0.5, 0.51, 0.75, 2.0].map(|time| model(random, 40, time, 0.2));
        assert_eq!(for_batch(&all, 2), [false, false, false, true, true]);
        assert_eq!(for_report(&all, 2), [false; 5]);
    }

    #[test]
    fn looking_often_calls_a_copy_faster_or_slower_no_more_often_than_looking_once() {
        let random = &mut noise(9);
        let (mut often, mut once) = (0, 0);
        for _ in 0..500 {
            let all = [1.0, 0.3, 1.0].map(|time| model(random, 120, time, 0.4));
            let upto = |rounds: usize| all.each_ref().map(|own| own[..rounds].to_vec());
            let is_wrong = |rounds: usize| {
                let found = with_speedup(Metrics::default(), of_calls(&all[0], &all[2][..rounds], 2, None));
                u32::from(matches!(speed(&found), Speed::Faster | Speed::Slower))
            };
            often += is_wrong((24..120).step_by(4).find(|rounds| for_batch(&upto(*rounds), 2)[2]).unwrap_or(120));
            once += is_wrong(120);
        }
        assert!(often <= once + 3, "{often} against {once}");
    }
}
