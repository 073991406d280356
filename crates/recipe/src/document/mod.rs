//! JSON and YAML, read into one kind of value that remembers where each part of it was written.

mod backslashes;
mod json;
mod node;
mod yaml;

use std::{ops::Range, path::Path};

use node::{Fault, Node, Place, Reading};
pub use node::{MOST_NESTING, MOST_VALUES};
use serde_json::Value;

use crate::Finding;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Json,
    Yaml,
}

impl Syntax {
    /// By the suffix, or by the text where the suffix says nothing.
    pub fn of(path: &Path, text: &str) -> Self {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "yaml" | "yml" => Self::Yaml,
            "json" | "jsonc" | "json5" => Self::Json,
            _ => Self::of_text(text),
        }
    }

    pub fn of_text(text: &str) -> Self {
        let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("```"));
        if lines.next().is_some_and(|line| line.starts_with(['{', '[', '/'])) { Self::Json } else { Self::Yaml }
    }
}

#[derive(Debug)]
pub struct Document {
    pub value: Value,
    /// Warnings about the writing itself, such as a key that is given twice.
    pub findings: Vec<Finding>,
    places: Place,
    lines: Lines,
}

impl Document {
    pub fn parse(text: &str, syntax: Syntax) -> Result<Self, Box<Finding>> {
        let lines = Lines::of(text);
        let mut reading = Reading::default();
        let text = backslashes::mend(&without_fence(text), &mut reading);
        let node = match syntax {
            Syntax::Json => json::read(&text, &mut reading),
            Syntax::Yaml => yaml::read(&text, &mut reading),
        };
        let empty = || Fault::syntax(0, "It is empty.", "A recipe needs an input_model and passes.");
        let Node { value, place } = node
            .and_then(|node| node.ok_or_else(empty))
            .map_err(|Fault { at, finding }| Box::new(lines.place(*finding, &(at..at))))?;
        let findings = reading.remarks.into_iter().map(|(range, finding)| lines.place(finding, &range)).collect();
        Ok(Self { value, findings, places: place, lines })
    }

    /// Gives a finding the line and column of what it points at, or of the nearest thing around that.
    pub fn locate(&self, finding: Finding) -> Finding {
        let (mut place, mut is_exact) = (&self.places, true);
        for step in &finding.pointer.0 {
            let Some(inner) = place.inner.get(step) else {
                is_exact = false;
                break;
            };
            place = inner;
        }
        let on_key = finding.on_key || !is_exact || !place.inner.is_empty();
        let start = place.value.start;
        let whole = if place.inner.is_empty() { place.value.clone() } else { start..start };
        self.lines.place(finding, &place.key.clone().filter(|_| on_key).unwrap_or(whole))
    }
}

/// Text copied from a web page or a chat may bring its Markdown fence. Blanking it keeps every position.
fn without_fence(text: &str) -> String {
    if !text.trim_start().starts_with("```") {
        return text.to_owned();
    }
    let blank = |line: &str| if line.trim_start().starts_with("```") { " ".repeat(line.len()) } else { line.into() };
    text.split('\n').map(blank).collect::<Vec<String>>().join("\n")
}

/// Turns bytes into lines and columns without scanning, since a minified file is one long line.
#[derive(Debug)]
struct Lines {
    starts: Vec<usize>,
    /// The bytes that begin no character.
    continuations: Vec<usize>,
}

impl Lines {
    fn of(text: &str) -> Self {
        let starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { starts, continuations: (0..text.len()).filter(|&at| !text.is_char_boundary(at)).collect() }
    }

    fn place(&self, mut finding: Finding, range: &Range<usize>) -> Finding {
        let characters = |at: usize| at - self.continuations.partition_point(|&byte| byte < at);
        let position = |at: usize| {
            let line = self.starts.partition_point(|&start| start <= at);
            (line, characters(at) - characters(self.starts[line - 1]) + 1)
        };
        (finding.line, finding.column) = position(range.start);
        (finding.end_line, finding.end_column) = position(range.end.max(range.start));
        finding
    }
}
