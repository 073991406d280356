//! Writes to the standard streams. A reader that has gone, as after `| head`, is no error.

use std::{
    io::{self, Write, stderr, stdout},
    sync::OnceLock,
};

use console::{Alignment, measure_text_width, pad_str, style};
use press_records::{Error, Result};
use serde::Serialize;
use serde_json::json;

static FAILED_WRITE: OnceLock<Error> = OnceLock::new();

pub fn either(as_json: bool, value: &impl Serialize, words: impl FnOnce() -> String) {
    if as_json { json(value) } else { text(&words()) }
}

pub fn json(value: &impl Serialize) {
    raw(&format!("{}\n", serde_json::to_string_pretty(value).expect("records are plain data")));
}

pub fn text(text: &str) {
    raw(&format!("{}\n", harmless(text.trim_end())));
}

pub fn raw(content: &(impl AsRef<[u8]> + ?Sized)) {
    written(stdout().write_all(content.as_ref()));
}

/// Whether a write to standard output went through. A failure is kept for `finish`.
pub fn written(result: io::Result<()>) -> bool {
    if let Some(cause) = result.as_ref().err().filter(|cause| cause.kind() != io::ErrorKind::BrokenPipe) {
        FAILED_WRITE.get_or_init(|| Error::io("write to", "standard output".as_ref(), cause));
    }
    result.is_ok()
}

/// Fails if any of the output was lost.
pub fn finish() -> Result<()> {
    written(stdout().flush());
    FAILED_WRITE.get().cloned().map_or(Ok(()), Err)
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

pub fn note(note: &Error) -> String {
    format!("Note: {} {}", note.message, note.hint).trim_end().to_owned()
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
