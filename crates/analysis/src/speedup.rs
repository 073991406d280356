//! How many times faster a model is than its baseline.

use press_records::{Conditions, Samples};

use crate::interval::{Interval, mean};

const MOST_BLOCKS: usize = 20;

/// Of two models that were measured together under these conditions.
pub fn speedup(baseline: &Samples, candidate: &Samples, conditions: &Conditions) -> Option<Interval> {
    if conditions.by_generation {
        let runs = baseline.generations.iter().zip(&candidate.generations);
        let ratios = runs.map(|(baseline, own)| log_ratios(&baseline.token_ns, &own.token_ns));
        let blocks = Vec::from_iter(ratios.filter(|run| !run.is_empty()).map(|run| interquartile_mean(&run)));
        return Some(Interval::of_mean(&blocks)?.map(f64::exp));
    }
    of_calls(&baseline.latency_ns, &candidate.latency_ns, conditions.calls_per_visit.unwrap_or(1), conditions.blocks)
}

/// Takes the ratio within each round, so that input length and drift cancel, and the interval across blocks of
/// consecutive rounds, because neighbouring rounds are not independent. Needs at least four visits. Where the models
/// were not in memory together, `blocks` are those in which they took turns.
pub(crate) fn of_calls(
    baseline_ns: &[u64],
    candidate_ns: &[u64],
    calls_per_visit: u32,
    blocks: Option<u32>,
) -> Option<Interval> {
    let ratios = log_ratios(baseline_ns, candidate_ns);
    // The order of the models is reversed for every other visit, so a block holds whole pairs of visits.
    let pair = 2 * calls_per_visit.max(1) as usize;
    let pairs = ratios.len() / pair;
    let count = pairs.min(blocks.map_or(MOST_BLOCKS, |blocks| blocks as usize));
    let edge = |block: usize| pair * (block * pairs / count);
    let blocks: Vec<f64> = (0..count).map(|block| interquartile_mean(&ratios[edge(block)..edge(block + 1)])).collect();
    Some(Interval::of_mean(&blocks)?.map(f64::exp))
}

fn log_ratios(baseline_ns: &[u64], candidate_ns: &[u64]) -> Vec<f64> {
    let pairs = baseline_ns.iter().zip(candidate_ns);
    pairs.map(|(&baseline, &candidate)| (baseline.max(1) as f64 / candidate.max(1) as f64).ln()).collect()
}

/// The mean of the middle half, which a call that was interrupted does not move.
fn interquartile_mean(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let quarter = sorted.len() / 4;
    mean(&sorted[quarter..sorted.len() - quarter])
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    fn speedup(baseline_ns: &[u64], candidate_ns: &[u64]) -> Option<Interval> {
        of_calls(baseline_ns, candidate_ns, 1, None)
    }

    /// A seeded stream of numbers in [0, 1).
    pub fn noise(mut state: u64) -> impl FnMut() -> f64 {
        move || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            (state >> 11) as f64 / (1_u64 << 53) as f64
        }
    }

    #[test]
    fn matches_a_t_interval_worked_by_hand() {
        // Blocks of ln 1, ln 2 and ln 4: mean ln 2, deviation ln 2, margin 4.303 · ln 2 / √3 = 1.72201.
        let found = speedup(&[100, 100, 200, 200, 400, 400], &[100; 6]).unwrap();
        assert!((found.estimate - 2.0).abs() < 1e-12);
        assert!((found.low - 0.35741).abs() < 1e-4, "{found:?}");
        assert!((found.high - 11.1915).abs() < 3e-3, "{found:?}");
    }

    #[test]
    fn drift_and_input_length_cancel() {
        let candidate: Vec<u64> = (1..=200).map(|round| 1000 * round).collect();
        let baseline: Vec<u64> = candidate.iter().map(|time| time * 3 / 2).collect();
        let found = speedup(&baseline, &candidate).unwrap();
        assert!((found.low - 1.5).abs() < 1e-9 && (found.high - 1.5).abs() < 1e-9);
    }

    #[test]
    fn stalls_do_not_move_the_estimate() {
        let candidate: Vec<u64> = (0..400).map(|round| if round % 10 == 3 { 90_000 } else { 1000 }).collect();
        assert!((speedup(&[2000; 400], &candidate).unwrap().estimate - 2.0).abs() < 1e-9);
    }

    #[test]
    fn going_first_is_no_advantage() {
        let first = |offset: usize| (0..46).map(|round| [1000, 1300][(round + offset) % 2]).collect::<Vec<u64>>();
        assert!((speedup(&first(0), &first(1)).unwrap().estimate - 1.0).abs() < 1e-9);
    }

    #[test]
    fn the_interval_holds_the_truth_about_95_times_in_100() {
        let mut random = noise(7);
        let mut sample = |centre: f64| (0..120).map(|_| (centre * (0.7 + 0.6 * random())) as u64).collect::<Vec<_>>();
        let held = (0..1000)
            .filter(|_| speedup(&sample(1.5e6), &sample(1e6)).is_some_and(|s| (s.low..=s.high).contains(&1.5)))
            .count();
        assert!((930..=970).contains(&held), "{held}");
    }

    #[test]
    fn models_that_took_turns_in_blocks_get_the_wider_interval_of_their_blocks() {
        let drifting: Vec<u64> = (0..240).map(|round| [900, 1100, 1000][round / 40 % 3]).collect();
        let width = |blocks| of_calls(&[1000; 240], &drifting, 1, blocks).map(|it| it.high - it.low).unwrap();
        assert!(width(Some(6)) > 2.0 * width(None));
    }

    #[test]
    fn the_calls_of_one_visit_count_as_one_moment() {
        let mut random = noise(5);
        let mut sample =
            |centre: f64| Vec::from_iter((0..12).flat_map(|_| [(centre * (0.7 + 0.6 * random())) as u64; 30]));
        let holds = |found: Option<Interval>| found.is_some_and(|it| (it.low..=it.high).contains(&1.5));
        let held = (0..1000).filter(|_| holds(of_calls(&sample(1.5e6), &sample(1e6), 30, None))).count();
        assert!((930..=970).contains(&held), "{held}");
    }

    #[test]
    fn too_few_rounds_give_nothing() {
        assert_eq!(speedup(&[1, 2, 3], &[1, 2, 3]), None);
    }
}
