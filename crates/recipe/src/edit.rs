//! The changes that can be made to a recipe, and the steps that they are made of.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use specta::Type;

use crate::Pointer;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum Edit {
    Set {
        at: Pointer,
        value: Value,
    },
    /// The value as it was typed, in JSON. That keeps 1.0 apart from 1, and keys that are numbers in their order.
    SetJson {
        at: Pointer,
        json: String,
    },
    Remove {
        at: Pointer,
    },
    Rename {
        at: Pointer,
        to: String,
    },
    /// Moves a key to a place among its neighbours.
    Move {
        at: Pointer,
        place: usize,
    },
    /// At the end, unless a place is given.
    AddPass {
        kind: String,
        place: Option<usize>,
    },
    /// A hub id, a model file or a model's folder.
    SetModel {
        model: String,
    },
    SetProvider {
        provider: String,
    },
    /// Replaces the passes.
    ApplyPreset {
        name: String,
    },
    /// The file of texts on which the preset calibrates or trains.
    SetTexts {
        file: String,
    },
}

impl Edit {
    /// Sets the value at a dotted path. Null removes its key.
    pub fn setting(path: &str, value: Value) -> Self {
        let at = Pointer::dotted(path);
        if value.is_null() { Self::Remove { at } } else { Self::Set { at, value } }
    }
}

/// Sets a value, making objects on the way to it where need be. A position past a list's end appends.
pub(crate) fn put(root: &mut Value, at: &Pointer, new: Value) {
    let place = at.0.iter().fold(root, |value, step| match (value, step.parse::<usize>()) {
        (Value::Array(items), Ok(index)) => {
            let index = index.min(items.len());
            items.resize(items.len().max(index + 1), Value::Null);
            &mut items[index]
        }
        (value, _) => {
            if !value.is_object() {
                *value = json!({});
            }
            &mut value[step]
        }
    });
    *place = new;
}

pub(crate) fn remove(root: &mut Value, at: &Pointer) -> Option<Value> {
    let step = at.0.last()?;
    match at.parent().find_mut(root)? {
        Value::Array(items) => {
            step.parse().ok().filter(|&index: &usize| index < items.len()).map(|at| items.remove(at))
        }
        other => other.as_object_mut()?.shift_remove(step),
    }
}

pub(crate) fn rename_key(root: &mut Value, at: &Pointer, to: &str) {
    if let Some((fields, key)) = holder(root, at) {
        let renamed = std::mem::take(fields).into_iter();
        *fields = renamed.map(|(name, value)| (if name == *key { to.to_owned() } else { name }, value)).collect();
    }
}

pub(crate) fn holder<'a>(root: &'a mut Value, at: &'a Pointer) -> Option<(&'a mut Map<String, Value>, &'a String)> {
    Some((at.parent().find_mut(root)?.as_object_mut()?, at.0.last()?))
}
