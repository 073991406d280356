//! Figures with their units, as people read them.

use press_records::ScoreFormat;

/// Decimal units, as disks and the model hub count.
pub fn bytes(count: u64) -> String {
    let count = count as f64;
    match [("GB", 1e9), ("MB", 1e6), ("kB", 1e3)].into_iter().find(|(_, size)| count >= size * 0.9995) {
        Some((unit, size)) => format!("{} {unit}", three_figures(count / size)),
        None => format!("{count} B"),
    }
}

pub fn milliseconds(value: f64) -> String {
    if value < 0.9995 {
        format!("{} µs", three_figures(value * 1000.0))
    } else {
        format!("{} ms", three_figures(value))
    }
}

pub fn seconds(value: f64) -> String {
    let whole = value.round() as u64;
    match whole {
        0..60 => format!("{value:.1} s"),
        60..3600 => format!("{} min {:02} s", whole / 60, whole % 60),
        _ => format!("{} h {:02} min", whole / 3600, whole % 3600 / 60),
    }
}

/// A length of time that someone chose, such as a limit.
pub fn duration(seconds: u32) -> String {
    let parts = [(seconds / 3600, "h"), (seconds % 3600 / 60, "min"), (seconds % 60, "s")];
    parts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, unit)| format!("{count} {unit}"))
        .collect::<Vec<_>>()
        .join(" ")
}

/// Of requests. Never rounded up, so that the figure which is shown holds too.
pub fn rate(value: f64) -> String {
    let step = 10_f64.powi(value.max(1.0).log10().floor() as i32 - 2);
    three_figures((value / step + 1e-9).floor() * step)
}

pub(crate) fn signed(value: f64) -> String {
    format!("{value:.2}").replace("-0.00", "0.00").replace('-', "−")
}

pub fn thousands(count: u64) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", thousands(count / 1000), count % 1000) }
}

/// An estimate, with no more precision than it has.
pub fn roughly(seconds: u32) -> String {
    match seconds {
        0..55 => format!("{} s", seconds.div_ceil(5).max(1) * 5),
        55..5400 => format!("{} min", (seconds + 30) / 60),
        _ => format!("{} h", (seconds + 1800) / 3600),
    }
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

pub fn score(value: f64, format: ScoreFormat) -> String {
    match format {
        ScoreFormat::Percent => percent(value),
        ScoreFormat::Decimal => format!("{value:.4}"),
        ScoreFormat::Number if value.abs() >= 1.0 || value == 0.0 => three_figures(value),
        ScoreFormat::Number => format!("{value:.*}", (2.0 - value.abs().log10().floor()).min(12.0) as usize),
    }
}

pub fn three_figures(value: f64) -> String {
    let decimals = if value >= 99.95 { 0 } else { 1 + usize::from(value < 9.995) };
    format!("{value:.decimals$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_change_where_rounding_would_overflow_them() {
        assert_eq!([999, 999_600, 67_300_000, 267_000_000].map(bytes), ["999 B", "1.00 MB", "67.3 MB", "267 MB"]);
        assert_eq!([0.0123, 0.9999, 11.24].map(milliseconds), ["12.3 µs", "1.00 ms", "11.2 ms"]);
        assert_eq!([6.14, 59.7, 7260.0].map(seconds), ["6.1 s", "1 min 00 s", "2 h 01 min"]);
        let numbers = [0.0, 0.001234, -0.5, 41.23].map(|it| score(it, ScoreFormat::Number));
        assert_eq!(numbers, ["0.00", "0.00123", "-0.500", "41.2"]);
        assert_eq!([5, 7200, 5400].map(duration), ["5 s", "2 h", "1 h 30 min"]);
    }
}
