//! A histogram of each model's latencies, on one axis.

use super::{
    axis::Axis,
    canvas::{ACCENT, Canvas, GRID, QUIET, TEXT, WIDTH, shortened},
};
use crate::{
    compare::{Comparison, Row, Session},
    units::milliseconds,
};

const ROW: f64 = 44.0;
const LEFT: f64 = 250.0;
const RIGHT: f64 = WIDTH - 24.0;
const BINS: usize = 90;

/// Nothing, if no model was timed.
pub fn distribution(of: &Comparison, sessions: &[Session]) -> Option<String> {
    let sorted = |row: &Row| {
        let mut times = Vec::from_iter(row.entry(sessions).samples.latency_ns.iter().map(|&ns| ns.max(1) as f64 / 1e6));
        times.sort_by(f64::total_cmp);
        times
    };
    let timed = Vec::from_iter(of.rows.iter().map(|row| (row, sorted(row))).filter(|(_, times)| !times.is_empty()));
    timed.first()?;
    // One interrupted call must not squeeze the rest into a corner.
    let axis = Axis::over(timed.iter().flat_map(|(_, times)| [times[0], times[times.len() * 99 / 100]]), (LEFT, RIGHT));
    let bottom = 12.0 + ROW * timed.len() as f64;
    let mut canvas = Canvas::new(bottom + 48.0, "The distribution of each model's latency");
    for tick in axis.ticks() {
        canvas.line(&[(axis.place(tick), 12.0), (axis.place(tick), bottom)], GRID, "");
        canvas.text((axis.place(tick), bottom + 16.0), "middle", QUIET, &milliseconds(tick));
    }
    let scale = if axis.is_logarithmic { " (logarithmic)" } else { "" };
    canvas.text(
        (RIGHT, bottom + 36.0),
        "end",
        TEXT,
        &format!("Latency{scale}. The line is the median, and the last bar holds all slower calls"),
    );

    let step = (RIGHT - LEFT) / BINS as f64;
    for ((row, times), number) in timed.iter().zip(1..) {
        let (floor, mut counts) = (8.0 + ROW * f64::from(number), [0_u32; BINS]);
        times.iter().for_each(|time| counts[(((axis.place(*time) - LEFT) / step) as usize).min(BINS - 1)] += 1);
        let tallest = f64::from(counts.iter().copied().max().unwrap_or(1));
        let bars = counts.iter().enumerate().flat_map(|(bin, count)| {
            [0.0, 1.0]
                .map(|side| (LEFT + (bin as f64 + side) * step, floor - f64::from(*count) / tallest * (ROW - 12.0)))
        });
        let outline = Vec::from_iter([(LEFT, floor)].into_iter().chain(bars).chain([(RIGHT, floor)]));
        canvas.shape(
            &outline,
            if of.winners.contains(&row.name) { ACCENT } else { QUIET },
            if row.is_running() { 0.4 } else { 0.0 },
            &row.name,
        );
        let median = row.metrics.latency_ms.unwrap_or(times[0]).max(times[0]);
        canvas.line(&[(axis.place(median), floor + 3.0), (axis.place(median), floor - ROW + 10.0)], TEXT, "");
        canvas.text(
            (LEFT - 12.0, floor - 17.0),
            "end",
            if row.is_running() { TEXT } else { QUIET },
            &shortened(&row.name, 34),
        );
        canvas.text(
            (LEFT - 12.0, floor - 2.0),
            "end",
            QUIET,
            &format!("{}, {} calls", milliseconds(median), times.len()),
        );
    }
    Some(canvas.finish())
}
