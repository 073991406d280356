use std::time::Instant;

#[derive(Default)]
pub struct Score {
    pub missed: u32,
}

impl Score {
    pub fn at_most(&mut self, target: f64, found: f64, what: &str) {
        self.missed += u32::from(found > target);
        println!("  {} {found:8.3} (at most {target})  {what}", if found > target { "MISSED" } else { "met   " });
    }

    pub fn ratio(&mut self, target: f64, [ours, baseline]: [f64; 2], unit: &str, what: &str) {
        self.at_most(target, ours / baseline, &format!("{what}: {ours:.3} {unit} against {baseline:.3} {unit}"));
    }
}

pub fn seconds<T>(work: impl FnOnce() -> T) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64()
}

/// The median of each figure. `round` takes ours and its baseline in turn, so that drift falls on both.
pub fn medians<const N: usize>(rounds: usize, mut round: impl FnMut() -> [f64; N]) -> [f64; N] {
    let samples: Vec<[f64; N]> = (0..rounds).map(|_| round()).collect();
    std::array::from_fn(|figure| {
        let mut values: Vec<f64> = samples.iter().map(|sample| sample[figure]).collect();
        values.sort_by(f64::total_cmp);
        values[rounds / 2]
    })
}
