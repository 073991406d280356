//! Throughput against latency, with batching and without.

use press_records::{Capacity, LoadTrial};

use super::{
    axis::Axis,
    canvas::{ACCENT, Canvas, GRID, QUIET, TEXT, WIDTH},
};
use crate::units::{milliseconds, rate};

const LEFT: f64 = 76.0;
const RIGHT: f64 = WIDTH - 24.0;
const TOP: f64 = 48.0;
const BOTTOM: f64 = 290.0;

/// Nothing, if no rate was tried.
pub fn load(found: &Capacity, slo_ms: f64) -> Option<String> {
    found.trials.first()?;
    let across = Axis::over(found.trials.iter().map(|it| it.throughput), (LEFT, RIGHT));
    let up = Axis::over(found.trials.iter().map(|it| it.p99_ms).chain([slo_ms]), (BOTTOM, TOP));
    let mut canvas = Canvas::new(BOTTOM + 44.0, "The 99th percentile of the latency against the throughput");
    for tick in across.ticks() {
        canvas.line(&[(across.place(tick), TOP), (across.place(tick), BOTTOM)], GRID, "");
        canvas.text((across.place(tick), BOTTOM + 16.0), "middle", QUIET, &rate(tick));
    }
    for tick in up.ticks() {
        canvas.line(&[(LEFT, up.place(tick)), (RIGHT, up.place(tick))], GRID, "");
        canvas.text((LEFT - 8.0, up.place(tick) + 4.0), "end", QUIET, &milliseconds(tick));
    }
    canvas.text((RIGHT, BOTTOM + 36.0), "end", TEXT, "Requests answered a second. A hollow mark did not hold");
    canvas.text((8.0, 24.0), "start", TEXT, "Latency, p99");
    canvas.line(&[(LEFT, up.place(slo_ms)), (RIGHT, up.place(slo_ms))], TEXT, "stroke-dasharray=\"5 4\"");
    canvas.text((LEFT + 6.0, up.place(slo_ms) - 6.0), "start", TEXT, "The objective");
    for (is_batched, name, ink, key) in
        [(false, "No batching", QUIET, RIGHT - 200.0), (true, "Batching", ACCENT, RIGHT - 70.0)]
    {
        let mark = |(x, y): (f64, f64)| match is_batched {
            true => [(x - 6.0, y), (x, y - 6.0), (x + 6.0, y), (x, y + 6.0)],
            false => [(x - 4.0, y - 4.0), (x + 4.0, y - 4.0), (x + 4.0, y + 4.0), (x - 4.0, y + 4.0)],
        };
        let mut own = Vec::from_iter(found.trials.iter().filter(|it| (it.serving.max_batch > 1) == is_batched));
        own.sort_by(|a, b| a.rate.total_cmp(&b.rate));
        let place = |it: &LoadTrial| (across.place(it.throughput), up.place(it.p99_ms));
        canvas.line(&Vec::from_iter(own.iter().map(|it| place(it))), ink, "");
        for it in &own {
            let title = format!("{name}: {} a second, p99 {}", rate(it.rate), milliseconds(it.p99_ms));
            canvas.shape(&mark(place(it)), ink, f64::from(it.holds), &title);
        }
        if !own.is_empty() {
            canvas.shape(&mark((key, 20.0)), ink, 1.0, name);
            canvas.text((key + 12.0, 24.0), "start", TEXT, name);
        }
    }
    Some(canvas.finish())
}
