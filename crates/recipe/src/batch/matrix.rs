//! The combinations of a batch's matrices, and the placeholders that take their values.

use serde_json::{Map, Value};

use super::file::{Problems, with_nearest};
use crate::{Finding, Pointer, pointer::Spot};

const OPENING: &str = "${matrix.";

/// One value for each key of one matrix, in the order written.
pub type Combination<'a> = Vec<(&'a str, Spot<'a>)>;

pub struct Matrix<'a> {
    axes: Vec<(&'a str, Vec<Spot<'a>>)>,
    excluded: Vec<Spot<'a>>,
}

/// A batch with no matrix has one of no keys, which has one combination.
pub fn matrices<'a>(batch: &Spot<'a>, problems: &mut Problems) -> Vec<Matrix<'a>> {
    let (given, mut all) = (batch.get("matrix"), Vec::new());
    let listed = |spot: Spot<'a>| if spot.is_set() { spot.one_or_many() } else { Vec::new() };
    for spot in if given.is_set() { given.one_or_many() } else { vec![given.clone()] } {
        if spot.is_set() && !spot.value.is_object() {
            problems.wrong(&spot.at, "a mapping of keys to lists of values, or a list of such mappings");
        }
        let axes = spot.fields().into_iter().filter(|(key, _)| *key != "exclude");
        let axes = Vec::from_iter(
            axes.map(|(key, values)| (key, if values.value.is_array() { values.items() } else { vec![values] })),
        );
        for (key, _) in axes.iter().filter(|(_, values)| values.is_empty()) {
            problems.add(Finding::error(
                "wrong-value",
                &spot.at.join(key),
                format!("`{key}` has no values, so there would be no runs."),
            ));
        }
        all.push(Matrix { axes, excluded: [listed(spot.get("exclude")), listed(batch.get("exclude"))].concat() });
    }
    let keys = Vec::from_iter(all.iter().flat_map(|matrix| &matrix.axes).map(|(key, _)| *key));
    for rule in all.iter().flat_map(|matrix| &matrix.excluded) {
        if rule.fields().is_empty() {
            problems.wrong(&rule.at, "a list of mappings, as in [{ bits: 4, platform: cuda }]");
        }
        problems.only_keys(rule, &keys);
    }
    all
}

impl<'a> Matrix<'a> {
    pub fn size(&self) -> usize {
        self.axes.iter().fold(1, |size, (_, values)| size.saturating_mul(values.len()))
    }

    /// The first key changes slowest.
    pub fn combinations(&self) -> impl Iterator<Item = Combination<'a>> {
        let numbered = |mut number: usize| {
            let mut combination = Vec::new();
            for (key, values) in self.axes.iter().rev() {
                combination.insert(0, (*key, values[number % values.len()].clone()));
                number /= values.len();
            }
            combination
        };
        let drops = |rule: &Spot, combination: &Combination| {
            let holds = |(key, wanted): &(&str, Spot)| {
                let is_it =
                    |own: &Spot| own.value == wanted.value || wanted.items().iter().any(|one| one.value == own.value);
                combination.iter().any(|(name, own)| name == key && is_it(own))
            };
            rule.value.is_object() && rule.fields().iter().all(holds)
        };
        (0..self.size())
            .map(numbered)
            .filter(move |combination| !self.excluded.iter().any(|rule| drops(rule, combination)))
    }

    pub fn values(&self) -> impl Iterator<Item = (&'a str, &Spot<'a>)> {
        self.axes.iter().flat_map(|(key, values)| values.iter().map(|value| (*key, value)))
    }
}

/// The value with its placeholders filled in. Nothing, if one names a key that the combination lacks.
pub fn filled(value: &Value, at: &Pointer, with: &Combination, problems: &mut Problems) -> Option<Value> {
    // Every part is visited, so that each mistake is reported.
    Some(match value {
        Value::String(text) => filled_text(text, at, with, problems)?,
        Value::Array(items) => {
            let parts = Vec::from_iter(
                items.iter().enumerate().map(|(place, item)| filled(item, &at.join(place), with, problems)),
            );
            Value::Array(parts.into_iter().collect::<Option<_>>()?)
        }
        Value::Object(fields) => {
            let mut field = |(key, inner): (&String, &Value)| {
                let at = at.join(key);
                filled_text(key, &at, with, problems).map(|key| plain(&key)).zip(filled(inner, &at, with, problems))
            };
            Value::Object(Vec::from_iter(fields.iter().map(&mut field)).into_iter().collect::<Option<Map<_, _>>>()?)
        }
        other => other.clone(),
    })
}

fn filled_text(text: &str, at: &Pointer, with: &Combination, problems: &mut Problems) -> Option<Value> {
    let (mut written, mut rest) = (String::new(), text);
    // GitHub's workflows write it with two braces, and so do people who are used to them.
    if text.contains("matrix.") && (text.contains("${{") || text.contains("${ ")) {
        problems.add(
            Finding::error("unknown-matrix-key", at, format!("`{text}` is not a placeholder."))
                .hint("Write it as ${matrix.KEY}."),
        );
        return None;
    }
    while let Some((before, after)) = rest.split_once(OPENING) {
        let (path, after) = after.split_once('}').unwrap_or((after, ""));
        let whole = with.iter().find(|(key, _)| *key == path).map(|(_, spot)| spot.value);
        let inner = || {
            let (_, spot) = with.iter().find(|(key, _)| path.split('.').next() == Some(key))?;
            path.split('.').skip(1).try_fold(spot.value, |value, step| value.get(step))
        };
        let Some(value) = whole.or_else(inner) else {
            let finding = Finding::error("unknown-matrix-key", at, format!("The matrix has no key `{path}`."));
            problems.add(with_nearest(finding, path, with.iter().map(|(key, _)| *key)));
            return None;
        };
        if before.is_empty() && after.is_empty() && rest == text {
            return Some(value.clone());
        }
        written += &format!("{before}{}", plain(value));
        rest = after;
    }
    Some(Value::String(written + rest))
}

pub fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
