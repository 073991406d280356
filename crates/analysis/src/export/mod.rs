//! A comparison as a file. In each format a user's text stays text.

mod card;
pub mod disagreements;
mod html;
pub mod json;
mod markdown;
mod sheets;
pub mod tables;

use press_records::Timestamp;

pub use card::Card;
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
