//! JSON and YAML, read into one kind of value that remembers where each part of it was written.

mod backslashes;
mod json;
mod yaml;

use std::{collections::HashMap, ops::Range, path::Path};

use serde_json::{Map, Value};

use crate::{Finding, Pointer};

/// Far beyond any real recipe, and within what the database's JSON reader takes back.
pub const MOST_NESTING: usize = 64;
/// Counted with YAML's aliases expanded.
pub const MOST_VALUES: usize = 200_000;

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

/// Byte ranges in the text.
#[derive(Debug, Clone, Default)]
struct Place {
    key: Option<Range<usize>>,
    value: Range<usize>,
    inner: HashMap<String, Place>,
}

#[derive(Clone)]
struct Node {
    value: Value,
    place: Place,
}

/// Why a text cannot be read, and the byte at which that shows.
struct Fault {
    at: usize,
    finding: Box<Finding>,
}

/// What both readers collect on their way.
#[derive(Default)]
struct Reading {
    values: usize,
    remarks: Vec<(Range<usize>, Finding)>,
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

impl Node {
    fn new(value: Value, range: Range<usize>) -> Self {
        Self { value, place: Place { key: None, value: range, inner: HashMap::new() } }
    }

    fn list(items: Vec<Self>, range: Range<usize>) -> Self {
        let (values, inner) =
            items.into_iter().enumerate().map(|(index, item)| (item.value, (index.to_string(), item.place))).unzip();
        Self { value: Value::Array(values), place: Place { key: None, value: range, inner } }
    }

    /// Of two equal keys the last gives the value and the first the position, as in Python.
    fn object(fields: Vec<(String, Self)>, range: Range<usize>) -> Self {
        let (mut values, mut inner) = (Map::new(), HashMap::new());
        for (key, field) in fields {
            values.insert(key.clone(), field.value);
            inner.insert(key, field.place);
        }
        Self { value: Value::Object(values), place: Place { key: None, value: range, inner } }
    }

    fn keyed(mut self, key: Range<usize>) -> Self {
        self.place.key = Some(key);
        self
    }
}

impl Fault {
    fn syntax(at: usize, message: impl Into<String>, hint: &str) -> Self {
        Self { at, finding: Box::new(Finding::error("syntax", &Pointer::default(), message).hint(hint)) }
    }

    fn too_large(at: usize, message: String) -> Self {
        let finding = Finding::error("too-large", &Pointer::default(), message);
        Self { at, finding: Box::new(finding.hint("Check that it is the right file.")) }
    }

    fn too_deep(at: usize) -> Self {
        Self::too_large(at, format!("It nests more than {MOST_NESTING} levels deep, the limit."))
    }

    fn not_finite(at: usize, written: &str) -> Self {
        Self::syntax(at, format!("{written} is not a finite number."), "Write a large number in its place.")
    }
}

impl Reading {
    fn count(&mut self, values: usize, depth: usize, at: usize) -> Result<(), Fault> {
        self.values += values;
        if self.values > MOST_VALUES {
            return Err(Fault::too_large(at, format!("It expands to more than {MOST_VALUES} values, the limit.")));
        }
        if depth > MOST_NESTING { Err(Fault::too_deep(at)) } else { Ok(()) }
    }

    fn note_duplicates(&mut self, fields: &[(String, Node)]) {
        let mut seen = std::collections::HashSet::new();
        for (key, field) in fields.iter().filter(|(key, _)| !seen.insert(key)) {
            let message = format!("`{key}` is given twice here, and only this later one counts.");
            let finding = Finding::warning("duplicate-key", &Pointer::default(), message)
                .hint("Remove one of them, or rename one if both are meant.")
                .fix("Keep the later one", []);
            self.remarks.push((field.place.key.clone().unwrap_or_default(), finding));
        }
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
