use press_records::{Metrics, Quality, ScoreResult, Scores, Settings, Speed, Verdict};

/// A difference smaller than this is called the same speed, however sure it is.
const SAME_WITHIN: f64 = 1.03;
/// An interval that holds 1 and reaches further than this shows only that the timing was too noisy.
const NOISY_BEYOND: f64 = 1.10;
/// Keeps a drop of exactly the limit, such as 2 rows in 100, on the right side of it.
pub(crate) const ROUNDING: f64 = 1e-9;

pub fn verdict(metrics: &Metrics, scores: &Scores, limits: &Settings) -> Verdict {
    Verdict { speed: speed(metrics), quality: quality(scores, limits) }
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

pub(crate) fn quality(scores: &Scores, limits: &Settings) -> Quality {
    let degraded = match scores.deciding() {
        Some(ScoreResult { value, score, .. }) if score.is_agreement => *value < limits.min_agreement - ROUNDING,
        Some(ScoreResult { drop: Some(drop), .. }) => *drop > limits.max_accuracy_drop + ROUNDING,
        _ => return Quality::Unknown,
    };
    if degraded { Quality::Degraded } else { Quality::Kept }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::scores::tests::samples;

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

    #[test]
    fn labels_decide_quality_where_there_are_any() {
        let judge = |before: Option<f64>, after: Option<f64>, agreement: Option<f64>, limits: Settings| {
            let of = |key, value: Option<f64>| {
                value.map(|it| samples(key, "mean", &[it; 2], json!({ "is_agreement": key == "same" })))
            };
            let own = Vec::from_iter([of("right", after), of("same", agreement)].into_iter().flatten());
            quality(&crate::scores(&own, of("right", before).as_slice()), &limits)
        };
        let usual = Settings::default;
        assert_eq!(judge(Some(0.93), Some(0.91), Some(0.5), usual()), Quality::Kept);
        assert_eq!(judge(Some(0.93), Some(0.909), Some(1.0), usual()), Quality::Degraded);
        assert_eq!(
            judge(Some(0.93), Some(0.92), None, Settings { max_accuracy_drop: 0.5, ..usual() }),
            Quality::Degraded
        );
        assert_eq!(judge(None, None, Some(0.9), usual()), Quality::Kept);
        assert_eq!(judge(None, None, Some(0.899), usual()), Quality::Degraded);
        assert_eq!(judge(None, Some(0.9), None, usual()), Quality::Unknown);
    }
}
