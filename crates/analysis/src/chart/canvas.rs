//! What every chart is drawn with.

use std::fmt::Write;

use crate::markup::markup as escaped;

pub const WIDTH: f64 = 760.0;
/// Of a letter, on average, at the size that labels have.
pub const LETTER: f64 = 6.8;

#[derive(Clone, Copy)]
pub struct Ink {
    class: &'static str,
    colour: &'static str,
}

pub const TEXT: Ink = Ink { class: "text", colour: "#1d1e1a" };
pub const QUIET: Ink = Ink { class: "quiet", colour: "#65675e" };
pub const GRID: Ink = Ink { class: "grid", colour: "#e2e2db" };
pub const ACCENT: Ink = Ink { class: "accent", colour: "#566b1f" };

pub struct Canvas(String);

impl Canvas {
    pub fn new(height: f64, title: &str) -> Self {
        Self(format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {WIDTH} {height}\" width=\"{WIDTH}\" height=\"{height}\" \
             role=\"img\" aria-label=\"{}\" font-family=\"Inter Variable, Inter, Segoe UI, Liberation Sans, DejaVu Sans, sans-serif\" \
             font-size=\"12\"><rect class=\"paper\" width=\"100%\" height=\"100%\" fill=\"#fff\"/>",
            escaped(title)
        ))
    }

    /// `anchor` is `start`, `middle` or `end`.
    pub fn text(&mut self, (x, y): (f64, f64), anchor: &str, Ink { class, colour }: Ink, text: &str) {
        let place = format!("x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\"");
        let _ = write!(self.0, "<text class=\"fill-{class}\" fill=\"{colour}\" {place}>{}</text>", escaped(text));
    }

    pub fn line(&mut self, points: &[(f64, f64)], Ink { class, colour }: Ink, extra: &str) {
        let points = path(points);
        let _ = write!(
            self.0,
            "<polyline class=\"stroke-{class}\" stroke=\"{colour}\" fill=\"none\" points=\"{points}\" {extra}/>"
        );
    }

    /// `opacity` is that of its inside, and `title` what a pointer over it shows.
    pub fn shape(&mut self, points: &[(f64, f64)], Ink { class, colour }: Ink, opacity: f64, title: &str) {
        let _ = write!(
            self.0,
            "<polygon class=\"fill-{class} stroke-{class}\" fill=\"{colour}\" stroke=\"{colour}\" fill-opacity=\"{opacity}\" \
             points=\"{}\"><title>{}</title></polygon>",
            path(points),
            escaped(title)
        );
    }

    pub fn finish(self) -> String {
        self.0 + "</svg>"
    }
}

fn path(points: &[(f64, f64)]) -> String {
    Vec::from_iter(points.iter().map(|(x, y)| format!("{x:.1},{y:.1}"))).join(" ")
}

/// Variants' names tend to differ at their ends, so it is the middle that goes.
pub fn shortened(name: &str, most: usize) -> String {
    let letters = Vec::from_iter(name.chars());
    if letters.len() <= most {
        return name.to_owned();
    }
    letters[..most / 3].iter().chain(&['…']).chain(&letters[letters.len() + most / 3 + 1 - most..]).collect()
}
