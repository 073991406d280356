use std::{
    cell::Cell,
    time::{Duration, Instant},
};

use indicatif::{ProgressBar, ProgressStyle};

use crate::print;

const STEPS: u64 = 1000;
/// With no terminal to redraw, a long stage reports this often.
const REMINDER: Duration = Duration::from_secs(10);

/// A bar on a terminal, and occasional plain lines anywhere else.
pub struct Progress {
    bar: ProgressBar,
    last_line: Cell<Instant>,
}

impl Progress {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("  {spinner:.green} {prefix} {bar:20.green/dim} {wide_msg:.dim}");
        let bar = ProgressBar::new(STEPS).with_style(style.expect("a valid template").progress_chars("━╸─"));
        Self { bar, last_line: Instant::now().into() }
    }

    /// An activity that a stage has reported, with the share of it that is done where that is known.
    pub fn show(&self, stage: &str, done: Option<f64>, activity: &str) {
        if self.bar.is_hidden() && self.last_line.get().elapsed() > REMINDER {
            self.line(&format!("  … {stage}: {activity}"));
        }
        self.draw(stage, done.unwrap_or(self.bar.position() as f64 / STEPS as f64), activity);
    }

    pub fn draw(&self, stage: &str, done: f64, message: &str) {
        self.bar.set_prefix(print::harmless(stage));
        self.bar.set_message(print::harmless(message));
        self.bar.set_position((done * STEPS as f64) as u64);
        self.bar.tick();
    }

    /// A line that stays, above the bar.
    pub fn line(&self, text: &str) {
        self.last_line.set(Instant::now());
        self.above(|| print::aside(text));
    }

    pub fn hide(&self) {
        self.bar.finish_and_clear();
    }

    pub fn above<T>(&self, write: impl FnOnce() -> T) -> T {
        self.bar.suspend(write)
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
