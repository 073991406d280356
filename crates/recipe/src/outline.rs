//! A recipe as a form shows it: each thing that can be edited, with the pointer that an edit needs.

use serde::Serialize;
use serde_json::Value;
use specta::Type;

use crate::{
    Pointer, catalogue,
    checks::{is_placeholder, names_under},
    pointer::Spot,
    presets,
    walk::type_of,
};

#[derive(Debug, Clone, PartialEq, Serialize, Type)]
pub struct Outline {
    pub model: String,
    pub is_hub_model: bool,
    pub task: Entry,
    pub passes: Vec<Step>,
    /// The names of its data configs.
    pub data: Vec<String>,
    /// A preset's file of texts: empty until one is chosen, and absent where none is needed.
    pub texts: Option<String>,
    /// The other placeholders that must be filled in.
    pub blanks: Vec<Entry>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Type)]
pub struct Step {
    pub name: String,
    pub kind: String,
    pub at: Pointer,
    /// Where a parameter that is not yet set goes.
    pub parameters_at: Pointer,
    pub parameters: Vec<Entry>,
    /// How many alternatives a search lists after this one.
    pub alternatives: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Type)]
pub struct Entry {
    pub key: String,
    pub at: Pointer,
    pub json: String,
}

pub fn outline(recipe: &Value) -> Outline {
    let root = Spot::root(recipe);
    let model = root.get("input_model");
    let (path, texts) = (model.setting("model_path"), presets::texts(recipe));
    let has_own_field = |spot: &Spot| spot.at == path.at || texts.as_ref().is_some_and(|texts| texts.at == spot.at);
    let blanks = root.search(|key, value, _| {
        !crate::paths::WRITTEN_TO.contains(&key) && value.as_str().is_some_and(|text| is_placeholder(key, text))
    });
    let chosen =
        |spot: &Spot| spot.text().filter(|text| !is_placeholder("data_files", text)).unwrap_or_default().to_owned();
    Outline {
        model: path.text().unwrap_or_default().to_owned(),
        is_hub_model: type_of(model.value) == "hfmodel",
        task: entry(&model.setting("task")),
        passes: root.get("passes").fields().into_iter().map(|(name, pass)| step(name, &pass)).collect(),
        data: names_under(recipe, "data_configs").into_iter().map(str::to_owned).collect(),
        texts: texts.as_ref().map(chosen),
        blanks: blanks.iter().filter(|spot| !has_own_field(spot)).map(entry).collect(),
    }
}

fn step(name: &str, pass: &Spot) -> Step {
    let choices = pass.one_or_many();
    let first = choices.first().unwrap_or(pass);
    let written = first.get("type").text().unwrap_or_default();
    let nested = first.get("config");
    let flat = first
        .fields()
        .into_iter()
        .filter(|(key, _)| !["type", "config"].contains(key) && nested.value.get(key).is_none());
    Step {
        name: name.to_owned(),
        kind: catalogue().pass(written).map_or(written, |kind| &kind.name).to_owned(),
        at: pass.at.clone(),
        parameters: flat.chain(nested.fields()).map(|(_, spot)| entry(&spot)).collect(),
        parameters_at: if nested.value.is_object() { nested.at } else { first.at.clone() },
        alternatives: choices.len().saturating_sub(1),
    }
}

fn entry(spot: &Spot) -> Entry {
    Entry { key: spot.at.key().to_owned(), at: spot.at.clone(), json: spot.value.to_string() }
}
