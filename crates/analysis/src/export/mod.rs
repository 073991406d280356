//! A comparison as a file. In each format a user's text stays text.

mod html;
pub mod json;
mod markdown;
mod sheets;
pub mod tables;

use press_records::Timestamp;

pub use html::html;
pub use markdown::markdown;
pub use sheets::{csv, xlsx};

use crate::compare::{Comparison, Session};

/// A comparison with what it rests on.
#[derive(Debug, Clone)]
pub struct Compared {
    pub comparison: Comparison,
    pub sessions: Vec<Session>,
    pub made_at: Timestamp,
}

/// For HTML and XML, in text or in a quoted attribute.
pub(crate) fn markup(text: &str) -> String {
    let is_forbidden =
        |letter: char| (letter.is_control() && letter != '\n') || matches!(letter, '\u{fffe}' | '\u{ffff}');
    text.replace(is_forbidden, " ")
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
