//! Writes to the standard streams. A reader that has gone, as after `| head`, is no error.

use std::io::{Write, stderr, stdout};

use console::{Alignment, measure_text_width, pad_str, style};
use press_records::Error;
use serde::Serialize;
use serde_json::json;

pub fn either(as_json: bool, value: &impl Serialize, words: impl FnOnce() -> String) {
    if as_json { json(value) } else { text(&words()) }
}

pub fn json(value: &impl Serialize) {
    raw(&format!("{}\n", serde_json::to_string_pretty(value).expect("records are plain data")));
}

pub fn text(text: &str) {
    raw(&format!("{}\n", harmless(text.trim_end())));
}

pub fn raw(text: &str) {
    let _ = stdout().write_all(text.as_bytes());
}

/// Progress and remarks, which are not the command's result.
pub fn aside(text: &str) {
    let _ = writeln!(stderr(), "{}", harmless(text));
}

pub fn error(error: &Error, as_json: bool) {
    if as_json {
        json(&json!({ "error": error }));
    }
    for line in error.message.lines() {
        let _ = writeln!(stderr(), "{} {}", style("error:").red().bold().for_stderr(), harmless(line));
    }
    if !error.hint.is_empty() {
        let _ = writeln!(stderr(), "{} {}", style("hint:").bold().for_stderr(), harmless(&error.hint));
    }
}

/// Names and messages come from users' files, and must not steer the terminal.
pub fn harmless(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\n' && letter != '\t', "\u{fffd}")
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).map(|(cell, &width)| pad_str(cell, width, Alignment::Left, None));
        cells.collect::<Vec<_>>().join("   ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}
