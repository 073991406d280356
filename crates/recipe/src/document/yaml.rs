//! Builds values from YAML's events. Plain words mean what they mean to PyYAML, with which Olive reads.

use std::{collections::HashMap, ops::Range};

use serde_json::{Number, Value};
use serde_saphyr::granit_parser::{Event, Marker, Parser, ScalarStyle};

use super::node::{Fault, Node, Reading};

/// An alias of a long string is one value, so it is counted as one for each so many bytes.
const BYTES_A_VALUE: usize = 64;

/// A finished value, with what a copy of it costs.
#[derive(Clone)]
struct Built {
    node: Node,
    values: usize,
    depth: usize,
}

struct Open {
    is_mapping: bool,
    anchor: usize,
    start: usize,
    /// In a mapping, keys and values by turns.
    parts: Vec<Built>,
}

pub(super) fn read(text: &str, reading: &mut Reading) -> Result<Option<Node>, Fault> {
    let byte = |marker: &Marker| marker.byte_offset().unwrap_or(marker.index()).min(text.len());
    let (mut open, mut anchors, mut root) = (Vec::<Open>::new(), HashMap::<usize, Built>::new(), None);
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|fault| {
            let (at, cause) = (byte(fault.marker()), fault.info());
            if cause.contains("recursion limit") {
                return Fault::too_deep(at);
            }
            let hint = "Check the indentation, which takes no tabs, and put quotes around text that holds `: `.";
            Fault::syntax(at, format!("This is not valid YAML: {cause}."), hint)
        })?;
        let range = byte(&span.start)..byte(&span.end);
        let at = range.start;
        let is_mapping = matches!(event, Event::MappingStart { .. });
        let (built, anchor) = match event {
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                open.push(Open { is_mapping, anchor: anchor_id, start: at, parts: Vec::new() });
                reading.count(1, open.len(), at)?;
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Some(done) = open.pop() else { continue };
                let anchor = done.anchor;
                (close(done, range.end, reading)?, anchor)
            }
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let values = 1 + value.len() / BYTES_A_VALUE;
                reading.count(values, open.len() + 1, at)?;
                let is_key = open.last().is_some_and(|parent| parent.is_mapping && parent.parts.len() % 2 == 0);
                let is_text =
                    tag.map_or(!matches!(style, ScalarStyle::Plain { .. }), |tag| tag.suffix().ends_with("str"));
                let value = if is_key || is_text { value.into() } else { plain(&value, at)? };
                (Built { node: Node::new(value, range), values, depth: 1 }, anchor_id)
            }
            Event::Alias { anchor_id, .. } => {
                let inside = || Fault::syntax(at, "This alias stands inside its own anchor.", "Write the value out.");
                let built = anchors.get(&anchor_id).ok_or_else(inside)?;
                reading.count(built.values, open.len() + built.depth, at)?;
                (built.clone(), 0)
            }
            _ => continue,
        };
        if anchor != 0 {
            reading.count(built.values, 0, at)?;
            anchors.insert(anchor, built.clone());
        }
        match open.last_mut() {
            Some(parent) => parent.parts.push(built),
            None if built.node.value.is_null() => {}
            None if root.is_some() => {
                let start = built.node.place.value.start;
                return Err(Fault::syntax(start, "A second document starts here.", "Save each in a file of its own."));
            }
            None => root = Some(built.node),
        }
    }
    Ok(root)
}

fn close(done: Open, end: usize, reading: &mut Reading) -> Result<Built, Fault> {
    let values = 1 + done.parts.iter().map(|part| part.values).sum::<usize>();
    let depth = 1 + done.parts.iter().map(|part| part.depth).max().unwrap_or(0);
    let parts = done.parts.into_iter().map(|part| part.node);
    let range = done.start..end;
    let node = if done.is_mapping { mapping(parts, range, reading)? } else { Node::list(parts.collect(), range) };
    Ok(Built { node, values, depth })
}

/// Merged keys come first and yield to the mapping's own. Of several merged mappings the first wins.
fn mapping(mut parts: impl Iterator<Item = Node>, range: Range<usize>, reading: &mut Reading) -> Result<Node, Fault> {
    let (mut merged, mut own) = (Vec::new(), Vec::new());
    while let (Some(key), Some(value)) = (parts.next(), parts.next()) {
        let at = key.place.value.start;
        match key.value {
            Value::String(name) if name == "<<" => {
                let sources = if value.value.is_array() { inner(value) } else { vec![(name, value)] };
                for (_, source) in sources.into_iter().rev() {
                    if !source.value.is_object() {
                        return Err(Fault::syntax(at, "Only mappings can be merged with `<<`.", "Check the alias."));
                    }
                    merged.extend(inner(source));
                }
            }
            Value::String(name) => own.push((name, value.keyed(key.place.value))),
            _ => {
                return Err(Fault::syntax(at, "This key is not text.", "Put quotes around text that starts with `{`."));
            }
        }
    }
    reading.note_duplicates(&own);
    merged.extend(own);
    Ok(Node::object(merged, range))
}

fn inner(Node { value, mut place }: Node) -> Vec<(String, Node)> {
    let values: Vec<(String, Value)> = match value {
        Value::Object(fields) => fields.into_iter().collect(),
        Value::Array(items) => items.into_iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
        _ => Vec::new(),
    };
    let with_place = |(key, value): (String, Value)| {
        let place = place.inner.remove(&key).unwrap_or_default();
        (key, Node { value, place })
    };
    values.into_iter().map(with_place).collect()
}

fn plain(word: &str, at: usize) -> Result<Value, Fault> {
    let digits = word.trim_start_matches(['-', '+']);
    Ok(match word {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => true.into(),
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => false.into(),
        _ if [".inf", ".nan"].iter().any(|name| digits.eq_ignore_ascii_case(name)) => {
            return Err(Fault::not_finite(at, word));
        }
        // A commit such as 0123456 is not a number.
        _ if digits.starts_with('0') && digits[1..].starts_with(|next: char| next.is_ascii_digit()) => word.into(),
        _ if digits.starts_with(|first: char| first.is_ascii_digit() || first == '.') => {
            number(&word.replace('_', "")).unwrap_or_else(|| word.into())
        }
        _ => word.into(),
    })
}

pub(super) fn number(written: &str) -> Option<Value> {
    let hexadecimal =
        || i64::from_str_radix(&written.replacen("0x", "", 1), 16).ok().filter(|_| written.contains("0x"));
    let whole = written.parse::<i64>().ok().or_else(hexadecimal).map(Value::from);
    let whole = whole.or_else(|| written.parse::<u64>().ok().map(Value::from));
    whole.or_else(|| Number::from_f64(written.parse().ok()?).map(Value::Number))
}
