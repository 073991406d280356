//! Places values along a line, with ticks at round numbers.

/// A range that is wider than this is drawn on a logarithmic scale.
const LOGARITHMIC_FROM: f64 = 12.0;

pub struct Axis {
    range: (f64, f64),
    ends: (f64, f64),
    pub is_logarithmic: bool,
}

impl Axis {
    /// `ends` are where the least and the greatest value lie on the canvas.
    pub fn over(values: impl Iterator<Item = f64>, ends: (f64, f64)) -> Self {
        let (low, high) =
            values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), it| (low.min(it), high.max(it)));
        let is_logarithmic = low > 0.0 && high / low > LOGARITHMIC_FROM;
        let (from, to) = if is_logarithmic { (low.log10(), high.log10()) } else { (low, high) };
        let margin = if to > from { (to - from) * 0.08 } else { from.abs().max(0.1) * 0.1 };
        let start = if !is_logarithmic && low > 0.0 { (from - margin).max(0.0) } else { from - margin };
        Self { range: (start, to + margin), ends, is_logarithmic }
    }

    pub fn place(&self, value: f64) -> f64 {
        let value = if self.is_logarithmic { value.log10() } else { value };
        self.ends.0 + (value - self.range.0) / (self.range.1 - self.range.0) * (self.ends.1 - self.ends.0)
    }

    pub fn ticks(&self) -> Vec<f64> {
        let (from, to) = self.range;
        if self.is_logarithmic {
            let multiples: &[f64] = if to - from > 2.5 { &[1.0] } else { &[1.0, 2.0, 5.0] };
            let powers = (from.floor() as i32..=to.ceil() as i32).step_by((to - from) as usize / 8 + 1);
            let all = powers.flat_map(|power| multiples.iter().map(move |it| it * 10_f64.powi(power)));
            return all.filter(|tick| (from..=to).contains(&tick.log10())).collect();
        }
        let power = 10_f64.powf(((to - from) / 7.0).log10().floor());
        let step = [1.0, 2.0, 5.0]
            .map(|it| it * power)
            .into_iter()
            .find(|step| (to - from) / step <= 7.0)
            .unwrap_or(10.0 * power);
        (0..9).map(|count| ((from / step).ceil() + f64::from(count)) * step).filter(|tick| *tick <= to).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_a_wide_range_is_logarithmic() {
        let ticks = |values: &[f64]| Axis::over(values.iter().copied(), (0.0, 100.0)).ticks();
        assert_eq!(ticks(&[37.0, 267.0]), [50.0, 100.0, 150.0, 200.0, 250.0]);
        assert_eq!(ticks(&[1.0, 40.0]), [1.0, 2.0, 5.0, 10.0, 20.0, 50.0]);
        assert!(ticks(&[0.0]).contains(&0.0));
    }
}
