/// How many times faster a model is than its baseline, with a 95% interval.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Speedup {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

const MOST_BLOCKS: usize = 20;

/// Student's t at 97.5%, for 1 to 19 degrees of freedom.
const T_975: [f64; MOST_BLOCKS - 1] = [
    12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228, 2.201, 2.179, 2.160, 2.145, 2.131, 2.120,
    2.110, 2.101, 2.093,
];

/// Takes the ratio within each round, so that input length and drift cancel, and the interval across blocks of
/// consecutive rounds, because neighbouring rounds are not independent. Needs at least four rounds.
pub fn speedup(baseline_ns: &[u64], candidate_ns: &[u64]) -> Option<Speedup> {
    let ratios: Vec<f64> = baseline_ns
        .iter()
        .zip(candidate_ns)
        .map(|(&baseline, &candidate)| (baseline.max(1) as f64 / candidate.max(1) as f64).ln())
        .collect();
    // The order of the models alternates, so a block holds whole pairs of rounds.
    let pairs = ratios.len() / 2;
    let count = pairs.min(MOST_BLOCKS);
    if count < 2 {
        return None;
    }
    let edge = |block: usize| 2 * (block * pairs / count);
    let blocks: Vec<f64> = (0..count).map(|block| interquartile_mean(&ratios[edge(block)..edge(block + 1)])).collect();

    let centre = mean(&blocks);
    let variance = blocks.iter().map(|block| (block - centre).powi(2)).sum::<f64>() / (count - 1) as f64;
    let margin = T_975[count - 2] * (variance / count as f64).sqrt();
    Some(Speedup { estimate: centre.exp(), low: (centre - margin).exp(), high: (centre + margin).exp() })
}

pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The mean of the middle half, which a call that was interrupted does not move.
fn interquartile_mean(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let quarter = sorted.len() / 4;
    mean(&sorted[quarter..sorted.len() - quarter])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A seeded stream of numbers in [0, 1).
    fn noise(mut state: u64) -> impl FnMut() -> f64 {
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
        assert!((found.high - 11.1915).abs() < 1e-3, "{found:?}");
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
    fn too_few_rounds_give_nothing() {
        assert_eq!(speedup(&[1, 2, 3], &[1, 2, 3]), None);
    }
}
