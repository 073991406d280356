//! What the JSON and the YAML reader both build, and the limits that they keep to.

use std::{collections::HashMap, ops::Range};

use serde_json::{Map, Value};

use crate::{Finding, Pointer};

/// Far beyond any real recipe, and within what the database's JSON reader takes back.
pub const MOST_NESTING: usize = 64;
/// Counted with YAML's aliases expanded.
pub const MOST_VALUES: usize = 200_000;

/// Byte ranges in the text.
#[derive(Debug, Clone, Default)]
pub struct Place {
    pub key: Option<Range<usize>>,
    pub value: Range<usize>,
    pub inner: HashMap<String, Place>,
}

#[derive(Clone)]
pub struct Node {
    pub value: Value,
    pub place: Place,
}

/// Why a text cannot be read, and the byte at which that shows.
pub struct Fault {
    pub at: usize,
    pub finding: Box<Finding>,
}

/// What both readers collect on their way.
#[derive(Default)]
pub struct Reading {
    pub values: usize,
    pub remarks: Vec<(Range<usize>, Finding)>,
}

impl Node {
    pub fn new(value: Value, range: Range<usize>) -> Self {
        Self { value, place: Place { key: None, value: range, inner: HashMap::new() } }
    }

    pub fn list(items: Vec<Self>, range: Range<usize>) -> Self {
        let (values, inner) =
            items.into_iter().enumerate().map(|(index, item)| (item.value, (index.to_string(), item.place))).unzip();
        Self { value: Value::Array(values), place: Place { key: None, value: range, inner } }
    }

    /// Of two equal keys the last gives the value and the first the position, as in Python.
    pub fn object(fields: Vec<(String, Self)>, range: Range<usize>) -> Self {
        let (mut values, mut inner) = (Map::new(), HashMap::new());
        for (key, field) in fields {
            values.insert(key.clone(), field.value);
            inner.insert(key, field.place);
        }
        Self { value: Value::Object(values), place: Place { key: None, value: range, inner } }
    }

    pub fn keyed(mut self, key: Range<usize>) -> Self {
        self.place.key = Some(key);
        self
    }
}

impl Fault {
    pub fn syntax(at: usize, message: impl Into<String>, hint: &str) -> Self {
        Self { at, finding: Box::new(Finding::error("syntax", &Pointer::default(), message).hint(hint)) }
    }

    pub fn too_large(at: usize, message: String) -> Self {
        let finding = Finding::error("too-large", &Pointer::default(), message);
        Self { at, finding: Box::new(finding.hint("Check that it is the right file.")) }
    }

    pub fn too_deep(at: usize) -> Self {
        Self::too_large(at, format!("It nests more than {MOST_NESTING} levels deep, the limit."))
    }

    pub fn not_finite(at: usize, written: &str) -> Self {
        Self::syntax(at, format!("{written} is not a finite number."), "Write a large number in its place.")
    }
}

impl Reading {
    pub fn count(&mut self, values: usize, depth: usize, at: usize) -> Result<(), Fault> {
        self.values += values;
        if self.values > MOST_VALUES {
            return Err(Fault::too_large(at, format!("It expands to more than {MOST_VALUES} values, the limit.")));
        }
        if depth > MOST_NESTING { Err(Fault::too_deep(at)) } else { Ok(()) }
    }

    pub fn note_duplicates(&mut self, fields: &[(String, Node)]) {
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
