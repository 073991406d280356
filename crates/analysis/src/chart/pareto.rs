//! Any two figures against each other, with the models that no other beats in both.

use press_records::{Error, Result};
use serde::{Deserialize, Serialize};
use specta::Type;

use super::{
    axis::Axis,
    canvas::{ACCENT, Canvas, GRID, LETTER, QUIET, TEXT, WIDTH, shortened},
};
use crate::compare::{Cell, Column, Comparison, Row};

const HEIGHT: f64 = 400.0;
const LEFT: f64 = 78.0;
const RIGHT: f64 = WIDTH - 24.0;
const TOP: f64 = 40.0;
const BOTTOM: f64 = HEIGHT - 70.0;

/// The keys of two columns. By default, speed and quality, or else whatever was measured.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct Axes {
    pub x: Option<String>,
    pub y: Option<String>,
}

impl Axes {
    /// The places of the two columns. Nothing, if the comparison has only one.
    pub fn columns(&self, of: &Comparison) -> Result<Option<(usize, usize)>> {
        let find = |key: &str| of.columns.iter().position(|column| column.key == key);
        let chosen = |key: &Option<String>| {
            let unknown = |key| {
                let known = Vec::from_iter(of.columns.iter().map(|column| column.key.as_str())).join(", ");
                Error::new("unknown-figure", format!("No model has a figure `{key}`."))
                    .hint(format!("They have {known}."))
            };
            key.as_deref().map(|key| find(key).ok_or_else(|| unknown(key))).transpose()
        };
        let (x, y) = (chosen(&self.x)?, chosen(&self.y)?);
        let usual =
            |keys: &[&str], taken: Option<usize>| keys.iter().filter_map(|key| find(key)).find(|at| Some(*at) != taken);
        let x = x.or_else(|| usual(&["speedup", "latency_ms", "size_bytes"], y));
        let scores = of.rows.iter().filter_map(|row| row.scores.main()).filter(|it| !it.score.is_agreement);
        let keys = scores.map(|it| it.score.key.as_str()).chain(["quality_drop", "size_bytes", "latency_ms"]);
        Ok(x.zip(y.or_else(|| usual(&Vec::from_iter(keys), x))))
    }
}

/// Among the models that are in the running, from the least to the greatest `x`.
pub fn front(of: &Comparison, (x, y): (usize, usize)) -> Vec<&Row> {
    let merit =
        |row: &Row, at: usize| row.cells[at].value.map(|it| if of.columns[at].higher_is_better { it } else { -it });
    let running = of.rows.iter().filter(|row| row.is_running());
    let points = Vec::from_iter(running.filter_map(|row| Some((row, merit(row, x)?, merit(row, y)?))));
    let is_beaten = |a: f64, b: f64| points.iter().any(|&(_, c, d)| c >= a && d >= b && (c > a || d > b));
    let mut best = Vec::from_iter(points.iter().filter(|&&(_, a, b)| !is_beaten(a, b)).map(|(row, ..)| *row));
    best.sort_by(|a, b| a.cells[x].value.unwrap_or(0.0).total_cmp(&b.cells[x].value.unwrap_or(0.0)));
    best
}

/// Nothing, if no model has both figures.
pub fn pareto(of: &Comparison, (x, y): (usize, usize)) -> Option<String> {
    let mut rows = Vec::from_iter(of.rows.iter().filter(|row| row.cells[x].value.and(row.cells[y].value).is_some()));
    rows.first()?;
    let extent = |cell: &Cell| cell.value.into_iter().chain(cell.interval.into_iter().flat_map(<[f64; 2]>::from));
    let across = Axis::over(rows.iter().flat_map(|row| extent(&row.cells[x])), (LEFT, RIGHT));
    let up = Axis::over(rows.iter().flat_map(|row| extent(&row.cells[y])), (BOTTOM, TOP));
    let place =
        |row: &Row| (across.place(row.cells[x].value.unwrap_or(0.0)), up.place(row.cells[y].value.unwrap_or(0.0)));
    let best = front(of, (x, y));
    let names = Vec::from_iter(best.iter().map(|row| row.name.as_str())).join(", ");
    let title = format!("{} against {}. On the front: {names}", of.columns[y].label, of.columns[x].label);

    let mut canvas = Canvas::new(HEIGHT, &title);
    grid(&mut canvas, (&across, &of.columns[x]), (&up, &of.columns[y]));
    canvas.line(&Vec::from_iter(best.iter().map(|row| place(row))), ACCENT, "stroke-dasharray=\"4 4\"");
    // Those that matter most get the first choice of a place for their label.
    let is_best = |row: &Row| best.iter().any(|it| it.name == row.name);
    rows.sort_by_key(|row| (!of.winners.contains(&row.name), !row.is_baseline, !is_best(row)));
    let mut taken =
        Vec::from_iter(rows.iter().map(|row| place(row)).map(|(x, y)| [x - 6.0, y - 6.0, x + 6.0, y + 6.0]));
    for row in rows {
        let ((left, top), ink) = (place(row), if is_best(row) { ACCENT } else { QUIET });
        if let Some((low, high)) = row.cells[x].interval {
            canvas.line(&[(across.place(low), top), (across.place(high), top)], ink, "");
        }
        if let Some((low, high)) = row.cells[y].interval {
            canvas.line(&[(left, up.place(low)), (left, up.place(high))], ink, "");
        }
        let tip = format!("{}: {}, {}", row.name, row.cells[x].text, row.cells[y].text);
        canvas.shape(&marker((left, top), row.is_baseline), ink, f64::from(row.is_running()), &tip);
        let name = shortened(&row.short_name, 34);
        if let Some(at) = free_place((left, top), name.chars().count() as f64 * LETTER, &mut taken) {
            canvas.text(at, "start", if row.is_running() { TEXT } else { QUIET }, &name);
        }
    }
    let mut left = LEFT;
    for (meaning, ink, opacity) in [
        ("On the Pareto front", ACCENT, 1.0),
        ("Beaten in both", QUIET, 1.0),
        ("Fails, or is not ranked", QUIET, 0.0),
        ("Baseline", QUIET, 1.0),
    ] {
        canvas.shape(&marker((left, HEIGHT - 14.0), meaning == "Baseline"), ink, opacity, meaning);
        canvas.text((left + 10.0, HEIGHT - 10.0), "start", QUIET, meaning);
        left += meaning.len() as f64 * LETTER + 28.0;
    }
    Some(canvas.finish())
}

fn grid(canvas: &mut Canvas, (across, x): (&Axis, &Column), (up, y): (&Axis, &Column)) {
    for tick in across.ticks() {
        canvas.line(&[(across.place(tick), TOP), (across.place(tick), BOTTOM)], GRID, "");
        canvas.text((across.place(tick), BOTTOM + 16.0), "middle", QUIET, &x.text(tick));
    }
    for tick in up.ticks() {
        canvas.line(&[(LEFT, up.place(tick)), (RIGHT, up.place(tick))], GRID, "");
        canvas.text((LEFT - 8.0, up.place(tick) + 4.0), "end", QUIET, &y.text(tick));
    }
    let caption = |axis: &Axis, column: &Column| {
        let scale = if axis.is_logarithmic { ", logarithmic" } else { "" };
        format!("{} ({} is better{scale})", column.label, if column.higher_is_better { "higher" } else { "lower" })
    };
    canvas.text(((LEFT + RIGHT) / 2.0, BOTTOM + 36.0), "middle", TEXT, &caption(across, x));
    canvas.text((12.0, 20.0), "start", TEXT, &caption(up, y));
}

/// A diamond for the baseline, and a circle for the rest.
fn marker((x, y): (f64, f64), is_baseline: bool) -> Vec<(f64, f64)> {
    let (corners, radius) = if is_baseline { (4, 6.5) } else { (16, 4.5) };
    let angles = (0..corners).map(|corner| std::f64::consts::TAU * f64::from(corner) / f64::from(corners));
    angles.map(|angle| (x + radius * angle.cos(), y + radius * angle.sin())).collect()
}

/// Where a label starts if it can lie near its point and cover nothing. It is then taken.
fn free_place((x, y): (f64, f64), width: f64, taken: &mut Vec<[f64; 4]>) -> Option<(f64, f64)> {
    let places =
        [-7.0, 16.0, -21.0, 30.0].into_iter().flat_map(|down| [(x + 7.0, y + down), (x - 7.0 - width, y + down)]);
    let boxes = places.map(|(left, bottom)| [left, bottom - 11.0, left + width, bottom + 2.0]);
    let mut inside = boxes.filter(|own| own[0] > LEFT && own[2] < WIDTH && own[1] > TOP - 14.0 && own[3] < BOTTOM);
    let free = inside
        .find(|own| !taken.iter().any(|it| own[0] < it[2] && it[0] < own[2] && own[1] < it[3] && it[1] < own[3]))?;
    taken.push(free);
    Some((free[0], free[3] - 2.0))
}
