//! Estimates with their 95% intervals.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// The normal distribution's quantile at 97.5%.
pub const Z: f64 = 1.959_963_984_540_054;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Interval {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

impl Interval {
    /// Student's t interval. Needs two values.
    pub fn of_mean(values: &[f64]) -> Option<Self> {
        let (count, estimate) = (values.len() as f64, mean(values));
        let quantile = StudentsT::new(0.0, 1.0, count - 1.0).ok()?.inverse_cdf(0.975);
        let variance = values.iter().map(|value| (value - estimate).powi(2)).sum::<f64>() / (count - 1.0);
        Some(Self::around(estimate, quantile * (variance / count).sqrt()))
    }

    /// Of differences between scores from 0 to 1. Where most are 0, a few rows may have missed the large ones.
    pub fn of_paired_scores(differences: &[f64]) -> Option<Self> {
        let are_few = differences.iter().filter(|it| **it != 0.0).count() * 2 < differences.len();
        let unseen = if are_few { unseen_share(differences.len() as f64) } else { 0.0 };
        Some(Self::of_mean(differences)?.widened(unseen))
    }

    /// Wilson's interval, which keeps a width where every trial, or none, succeeds.
    pub fn of_share(successes: f64, trials: f64) -> Self {
        let centre = (successes + Z * Z / 2.0) / (trials + Z * Z);
        let margin = Z / (trials + Z * Z) * (successes * (trials - successes) / trials + Z * Z / 4.0).sqrt();
        Self { estimate: successes / trials, low: (centre - margin).max(0.0), high: (centre + margin).min(1.0) }
    }

    /// The difference of two shares of the same trials, from those in which only one succeeded. Half a trial is added
    /// to each of the four outcomes (Agresti and Min), so that few disagreements do not read as certainty.
    pub fn of_paired_shares(only_first: f64, only_second: f64, trials: f64) -> Self {
        let (lead, count) = (only_first - only_second, trials + 2.0);
        let margin = Z * (only_first + only_second + 1.0 - lead * lead / count).sqrt() / count;
        let estimate = lead / trials;
        Self {
            estimate,
            low: (lead / count - margin).clamp(-1.0, estimate),
            high: (lead / count + margin).clamp(estimate, 1.0),
        }
    }

    /// From an estimate, followed by its value on each resample: the middle 95% of those.
    pub fn of_bootstrap(values: &[f64]) -> Option<Self> {
        let (&estimate, resamples) = values.split_first()?;
        let mut sorted = resamples.to_vec();
        sorted.sort_by(f64::total_cmp);
        let outside = sorted.len() / 40;
        let (low, high) = (sorted.get(outside)?, sorted[sorted.len() - 1 - outside]);
        Some(Self { estimate, low: low.min(estimate), high: high.max(estimate) })
    }

    /// One ratio over another that was measured independently of it.
    pub fn over(self, other: Self) -> Self {
        let margin = |ratio: Self| (ratio.high / ratio.low).ln() / 2.0;
        Self::around((self.estimate / other.estimate).ln(), margin(self).hypot(margin(other))).map(f64::exp)
    }

    /// By an error that is independent of its own.
    pub fn widened(self, margin: f64) -> Self {
        let Self { estimate, low, high } = self;
        Self {
            estimate,
            low: estimate - (estimate - low).hypot(margin),
            high: estimate + (high - estimate).hypot(margin),
        }
    }

    /// Through a function that only rises or only falls.
    pub fn map(self, change: impl Fn(f64) -> f64) -> Self {
        let (one, other) = (change(self.low), change(self.high));
        Self { estimate: change(self.estimate), low: one.min(other), high: one.max(other) }
    }

    fn around(estimate: f64, margin: f64) -> Self {
        Self { estimate, low: estimate - margin, high: estimate + margin }
    }
}

/// The share of changed answers that so many inputs may have missed: the margin of `of_paired_shares` with no change.
pub fn unseen_share(inputs: f64) -> f64 {
    Z / (inputs + 2.0)
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_near(found: Interval, expected: [f64; 3]) {
        let errors = [found.estimate - expected[0], found.low - expected[1], found.high - expected[2]];
        assert!(errors.iter().all(|error| error.abs() < 6e-5), "{found:?}");
    }

    #[test]
    fn the_t_interval_matches_students_sleep_data() {
        let gains = [1.2, 2.4, 1.3, 1.3, 0.0, 1.0, 1.8, 0.8, 4.6, 1.4];
        assert_near(Interval::of_mean(&gains).unwrap(), [1.58, 0.7001, 2.4599]);
        assert_eq!((Interval::of_mean(&[1.0]), Interval::of_mean(&[])), (None, None));
    }

    #[test]
    fn wilsons_interval_matches_known_values() {
        assert_near(Interval::of_share(81.0, 263.0), [0.3080, 0.2553, 0.3662]);
        assert_near(Interval::of_share(0.0, 20.0), [0.0, 0.0, 0.1611]);
    }

    #[test]
    fn paired_shares_match_a_sum_worked_apart() {
        // 64 / 1602 ± 1.96 · √(237 − 64² / 1602) / 1602
        assert_near(Interval::of_paired_shares(150.0, 86.0, 1600.0), [0.04, 0.02122, 0.05868]);
        assert_near(Interval::of_paired_shares(0.0, 0.0, 98.0), [0.0, -0.0196, 0.0196]);
    }

    #[test]
    fn the_margins_of_a_chained_ratio_add_in_quadrature() {
        let ratio = |estimate: f64, margin| Interval::around(estimate.ln(), margin).map(f64::exp);
        assert_near(ratio(3.0, 0.03).over(ratio(1.5, 0.04)), [2.0, 1.90246, 2.10254]);
    }
}
