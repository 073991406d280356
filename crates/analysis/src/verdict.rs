use press_records::{Metrics, Speed, Verdict};

use crate::Judgement;

/// A difference smaller than this is called the same speed, however sure it is.
const SAME_WITHIN: f64 = 1.03;
/// An interval that holds 1 and reaches further than this shows only that the timing was too noisy.
const NOISY_BEYOND: f64 = 1.10;

pub fn verdict(metrics: &Metrics, judgement: &Judgement) -> Verdict {
    Verdict { speed: speed(metrics), quality: judgement.quality }
}

pub(crate) fn speed(metrics: &Metrics) -> Speed {
    let (Some(estimate), Some(low), Some(high)) = (metrics.speedup, metrics.speedup_low, metrics.speedup_high) else {
        return Speed::Unknown;
    };
    if low > 1.0 && estimate > SAME_WITHIN {
        Speed::Faster
    } else if high < 1.0 && estimate < 1.0 / SAME_WITHIN {
        Speed::Slower
    } else if low > 1.0 / NOISY_BEYOND && high < NOISY_BEYOND {
        Speed::Same
    } else {
        Speed::Unknown
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn speed_needs_both_a_size_and_certainty() {
        for (low, estimate, high, expected) in [
            (1.72, 1.76, 1.80, Speed::Faster),
            (0.80, 0.83, 0.86, Speed::Slower),
            (1.01, 1.02, 1.03, Speed::Same),
            (0.97, 1.04, 1.09, Speed::Same),
            (0.70, 1.20, 1.90, Speed::Unknown),
        ] {
            let metrics = Metrics {
                speedup: Some(estimate),
                speedup_low: Some(low),
                speedup_high: Some(high),
                ..Metrics::default()
            };
            assert_eq!(speed(&metrics), expected, "{estimate}");
        }
        assert_eq!(speed(&Metrics::default()), Speed::Unknown);
    }
}
