//! Configs: mappings that are merged into a recipe, and the names of files and presets that stand for them.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use super::{
    file::{Problems, local_path, with_nearest},
    matrix::{Combination, filled, plain},
};
use crate::{
    Finding, Pointer,
    document::{Document, Syntax},
    pointer::Spot,
    presets::{self, PRESETS},
    target, text_of,
};

/// One change to a recipe, with the place where it was asked for.
#[derive(Clone)]
pub struct Layer {
    pub at: Pointer,
    change: Change,
    /// Its name, if it has one.
    name: Option<String>,
}

#[derive(Clone)]
enum Change {
    Merge(Value),
    Preset,
    Platform,
}

/// Reads each file of a batch file's `configs` folder once.
pub struct Configs {
    folder: PathBuf,
    read: HashMap<String, Result<Option<Value>, Box<Finding>>>,
}

impl Configs {
    pub fn beside(batch_folder: &Path) -> Self {
        Self { folder: batch_folder.join("configs"), read: HashMap::new() }
    }

    /// Of one config or a list of them. A mistake is reported, and gives no layer.
    pub fn layers(&mut self, spot: &Spot, with: &Combination, problems: &mut Problems) -> Vec<Layer> {
        if spot.value.is_array() {
            return spot.items().iter().flat_map(|item| self.layers(item, with, problems)).collect();
        }
        let at = spot.at.clone();
        match filled(spot.value, &at, with, problems) {
            None | Some(Value::Null) => Vec::new(),
            Some(mapping @ Value::Object(_)) => vec![Layer { at, change: Change::Merge(mapping), name: None }],
            Some(Value::String(name)) => Vec::from_iter(self.named(name, at, with, problems)),
            Some(list @ Value::Array(_)) => self.layers(&Spot { value: &list, at }, &Vec::new(), problems),
            Some(other) => {
                problems.add(Finding::error(
                    "wrong-type",
                    &at,
                    format!("A config is a name or a mapping, not {other}."),
                ));
                Vec::new()
            }
        }
    }

    fn named(&mut self, name: String, at: Pointer, with: &Combination, problems: &mut Problems) -> Option<Layer> {
        let change = match self.read.entry(name.clone()).or_insert_with(|| read(&self.folder, &name)) {
            Ok(Some(mapping)) => Change::Merge(filled(mapping, &at, with, problems)?),
            Ok(None) if PRESETS.iter().any(|preset| preset.name.eq_ignore_ascii_case(&name)) => Change::Preset,
            Ok(None) => {
                let files = self.folder.read_dir().into_iter().flatten().flatten();
                let stems = Vec::from_iter(
                    files.take(200).filter_map(|file| Some(file.path().file_stem()?.to_str()?.to_owned())),
                );
                let message = format!("`{name}` is neither a file in `configs` beside the batch file, nor a preset.");
                let known = stems.iter().map(String::as_str).chain(PRESETS.map(|preset| preset.name));
                problems.add(with_nearest(Finding::error("unknown-config", &at, message), &name, known));
                return None;
            }
            Err(fault) => {
                problems.add(Finding::error(&fault.code, &at, &fault.message).hint(&fault.hint));
                return None;
            }
        };
        Some(Layer { at, change, name: Some(name) })
    }
}

fn read(folder: &Path, name: &str) -> Result<Option<Value>, Box<Finding>> {
    let files =
        ["yaml", "yml", "json", "YAML", "JSON"].map(|suffix| folder.join(local_path(&format!("{name}.{suffix}"))));
    let Some(file) = files.into_iter().chain([folder.join(local_path(name))]).find(|file| file.is_file()) else {
        return Ok(None);
    };
    let text = text_of(&file).map_err(Finding::from)?;
    let in_file = |fault: Box<Finding>| Finding {
        message: format!("{}, line {}: {}", file.display(), fault.line, fault.message),
        ..*fault
    };
    match Document::parse(&text, Syntax::of(&file, &text)).map_err(in_file)?.value {
        mapping @ Value::Object(_) => Ok(Some(mapping)),
        _ => {
            Err(Finding::error("wrong-type", &Pointer::default(), format!("{} is not a mapping.", file.display()))
                .into())
        }
    }
}

impl Layer {
    pub fn platform(spot: &Spot, with: &Combination, problems: &mut Problems) -> Option<Self> {
        let name = plain(&filled(spot.value, &spot.at, with, problems).filter(|value| !value.is_null())?);
        let layer = Self { at: spot.at.clone(), change: Change::Platform, name: Some(name) };
        // Now, so that it is reported even where no input can be read.
        layer.apply(&mut json!({}), Path::new(""), problems).then_some(layer)
    }

    pub fn apply(&self, recipe: &mut Value, own_folder: &Path, problems: &mut Problems) -> bool {
        let name = self.name.as_deref().unwrap_or_default();
        let applied = match &self.change {
            Change::Merge(mapping) => {
                merge(recipe, mapping);
                Ok(())
            }
            Change::Preset => presets::apply(recipe, name, own_folder),
            Change::Platform => target::set_provider(recipe, name),
        };
        applied
            .map_err(|error| problems.add(Finding::error(&error.code, &self.at, error.message).hint(error.hint)))
            .is_ok()
    }

    /// Where it wrote what a pointer into the recipe names, if it did.
    pub fn place_of(&self, pointer: &Pointer) -> Option<Pointer> {
        let Change::Merge(mapping) = &self.change else { return None };
        let written = pointer
            .0
            .iter()
            .try_fold(mapping, |value, step| value.get(step).or_else(|| value.get(step.parse::<usize>().ok()?)));
        written.filter(|_| !pointer.0.is_empty())?;
        Some(if self.name.is_some() {
            self.at.clone()
        } else {
            Pointer([self.at.0.clone(), pointer.0.clone()].concat())
        })
    }

    /// For the name of a run.
    pub fn label(&self) -> String {
        match (&self.name, &self.change) {
            (None, Change::Merge(mapping)) => label(mapping),
            (name, _) => name.clone().unwrap_or_default(),
        }
    }
}

/// A mapping as its innermost keys with their values.
pub fn label(value: &Value) -> String {
    let part = |(key, inner): (&String, &Value)| {
        if inner.is_object() || key == "type" { label(inner) } else { format!("{key}={}", label(inner)) }
    };
    match value {
        Value::Object(fields) => Vec::from_iter(fields.iter().map(part)).join(" "),
        Value::Array(items) => Vec::from_iter(items.iter().map(label)).join("+"),
        other => plain(other),
    }
}

/// Mappings merge, a key keeps its place, null removes one, and anything else replaces what was there.
pub fn merge(into: &mut Value, change: &Value) {
    let Some(fields) = change.as_object() else { return into.clone_from(change) };
    if !into.is_object() {
        *into = json!({});
    }
    for (key, value) in fields {
        match into.as_object_mut().filter(|_| value.is_null()) {
            Some(own) => drop(own.shift_remove(key)),
            None => merge(&mut into[key], value),
        }
    }
}
