use press_records::{Conditions, Metrics, Samples};

use crate::{
    interval::{Interval, mean},
    speedup::speedup,
};

/// The figures of speed that one model's samples support. Size, memory and scores are left to the caller.
pub fn metrics(samples: &Samples, baseline: Option<&Samples>, conditions: &Conditions) -> Metrics {
    let faster = baseline.and_then(|baseline| speedup(baseline, samples, conditions));
    with_speedup(alone(samples, conditions.inputs.batch_size), faster)
}

pub(crate) fn with_speedup(own: Metrics, speedup: Option<Interval>) -> Metrics {
    Metrics {
        speedup: speedup.map(|found| found.estimate),
        speedup_low: speedup.map(|found| found.low),
        speedup_high: speedup.map(|found| found.high),
        ..own
    }
}

pub(crate) fn alone(samples: &Samples, batch_size: u32) -> Metrics {
    let mut times: Vec<f64> = samples.latency_ns.iter().map(|&ns| ns as f64 / 1e6).collect();
    times.sort_by(f64::total_cmp);
    let latency_mean_ms = (!times.is_empty()).then(|| mean(&times));
    let token_seconds: Vec<f64> =
        samples.generations.iter().flat_map(|run| &run.token_ns).map(|&ns| ns as f64 / 1e9).collect();
    let mut first_tokens: Vec<f64> = samples.generations.iter().map(|run| run.first_token_ns as f64 / 1e6).collect();
    first_tokens.sort_by(f64::total_cmp);
    Metrics {
        tokens_per_second: (!token_seconds.is_empty()).then(|| 1.0 / mean(&token_seconds)),
        time_to_first_token_ms: percentile(&first_tokens, 50),
        times_real_time: samples.audio_seconds.map(|seconds| seconds * 1000.0 / times.iter().sum::<f64>()),
        engine_build_seconds: samples.engine_build_seconds,
        latency_ms: percentile(&times, 50),
        latency_p90_ms: percentile(&times, 90),
        latency_p95_ms: percentile(&times, 95),
        latency_p99_ms: percentile(&times, 99),
        latency_mean_ms,
        throughput: latency_mean_ms.map(|ms| f64::from(batch_size) * 1000.0 / ms),
        ..Metrics::default()
    }
}

pub fn compression(baseline_bytes: Option<u64>, bytes: Option<u64>) -> Option<f64> {
    Some(baseline_bytes? as f64 / bytes.filter(|&bytes| bytes > 0)? as f64)
}

/// Interpolated. Absent unless there are enough samples for one to lie beyond it: 100 for the 99th.
fn percentile(sorted: &[f64], percent: usize) -> Option<f64> {
    if sorted.len() * (100 - percent) < 100 {
        return None;
    }
    let place = (sorted.len() - 1) as f64 * percent as f64 / 100.0;
    let (below, above) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
    Some(below + (above - below) * place.fract())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn timed(milliseconds: impl Iterator<Item = u64>) -> Samples {
        Samples { latency_ns: milliseconds.map(|ms| ms * 1_000_000).collect(), ..Samples::default() }
    }

    #[test]
    fn percentiles_and_throughput_match_known_values() {
        let found = alone(&timed((1..=100).rev()), 4);
        assert_eq!(found.latency_ms, Some(50.5));
        assert!((found.latency_p90_ms.unwrap() - 90.1).abs() < 1e-9);
        assert!((found.latency_p99_ms.unwrap() - 99.01).abs() < 1e-9);
        assert!((found.throughput.unwrap() - 4000.0 / 50.5).abs() < 1e-9);
    }

    #[test]
    fn what_the_samples_cannot_support_is_absent() {
        let found = alone(&timed(1..=12), 1);
        assert!(found.latency_p90_ms.is_some());
        assert_eq!((found.latency_p95_ms, found.latency_p99_ms), (None, None));
        assert_eq!(alone(&Samples::default(), 1), Metrics::default());
    }

    #[test]
    fn real_time_is_all_of_the_sound_over_all_of_the_time() {
        let samples = Samples { audio_seconds: Some(20.0), ..timed([100, 400].into_iter()) };
        assert_eq!(alone(&samples, 1).times_real_time, Some(40.0));
    }

    #[test]
    fn the_first_token_is_timed_apart_from_the_rest() {
        let run = |first_token_ns| press_records::Generation { first_token_ns, token_ns: vec![10_000_000, 30_000_000] };
        let samples = Samples { generations: vec![run(100_000_000), run(300_000_000)], ..Samples::default() };
        let found = alone(&samples, 1);
        assert_eq!((found.tokens_per_second, found.time_to_first_token_ms), (Some(50.0), Some(200.0)));
    }
}
