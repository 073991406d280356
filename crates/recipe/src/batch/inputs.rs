//! From what a batch lists to recipes and models.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    rc::Rc,
};

use press_records::{Error, Result};
use serde_json::{Value, json};
use walkdir::WalkDir;

use super::{
    file::{Problems, local_path},
    matrix::{Combination, filled},
};
use crate::{
    Finding, ModelSettings,
    document::{Document, Syntax},
    model,
    paths::written,
    pointer::Spot,
    report::{absolute, refusal, settle},
    text_of,
};

const MOST_ENTRIES: usize = 200_000;
const RECIPES: [&str; 5] = ["json", "jsonc", "json5", "yaml", "yml"];
const MODELS: [&str; 3] = ["onnx", "pt", "pth"];

/// What the hub says of the model of a recipe that has this working folder.
pub type AskTheHub = fn(&Value, &Path) -> Option<ModelSettings>;

pub struct Input {
    /// As `--list-inputs` shows it.
    pub shown: String,
    pub name: String,
    /// Its runs are read as if they were saved here.
    pub source: PathBuf,
    pub recipe: Value,
}

/// One item of `inputs`.
pub struct Entry<'a> {
    pub what: Spot<'a>,
    pub configs: Vec<Spot<'a>>,
    /// Its path, where that is the key of a mapping.
    key: Option<&'a str>,
}

pub fn entries<'a>(inputs: &Spot<'a>, problems: &mut Problems) -> Vec<Entry<'a>> {
    let items = if inputs.is_set() { inputs.one_or_many() } else { Vec::new() };
    if items.is_empty() {
        problems.add(
            Finding::error("no-inputs", &inputs.at, "This batch has no inputs.")
                .hint("List recipes, models or hf:org/name."),
        );
    }
    let mut found = Vec::new();
    for item in items {
        match item.value {
            Value::Object(fields) if !fields.is_empty() && !fields.contains_key("input_model") => {
                let keyed = |(key, configs): (&'a str, Spot<'a>)| Entry {
                    what: configs.clone(),
                    configs: vec![configs],
                    key: Some(key),
                };
                found.extend(item.fields().into_iter().map(keyed));
            }
            Value::Array(parts) if !parts.is_empty() => {
                let mut configs = item.items();
                found.push(Entry { what: configs.remove(0), configs, key: None });
            }
            _ => found.push(Entry { what: item, configs: Vec::new(), key: None }),
        }
    }
    found
}

/// Finds what each path names, once.
pub struct Inputs {
    /// Absent where it does not exist, which has been reported.
    database: Option<PathBuf>,
    hub: Option<AskTheHub>,
    found: HashMap<String, Result<Vec<Rc<Input>>>>,
}

impl Inputs {
    pub fn under(database: Option<PathBuf>, hub: Option<AskTheHub>) -> Self {
        Self { database, hub, found: HashMap::new() }
    }

    pub fn of(&mut self, entry: &Entry, with: &Combination, problems: &mut Problems) -> Vec<Rc<Input>> {
        let at = &entry.what.at;
        let given = entry.key.map_or_else(|| filled(entry.what.value, at, with, problems), |_| None);
        let given = given.or_else(|| filled(&entry.key?.into(), at, with, problems));
        let (Some(given), Some(database)) = (given, &self.database) else { return Vec::new() };
        let hub = self.hub;
        let find = || match &given {
            Value::String(path) if !path.trim().is_empty() => find(path.trim(), database, hub),
            Value::Object(fields) if fields.contains_key("input_model") => {
                Ok(vec![Rc::new(inline(given.clone(), database))])
            }
            Value::Number(_) | Value::Bool(_) => find(&given.to_string(), database, hub),
            _ => Err(Error::new("empty-input", "This input is empty.")
                .hint("Name a recipe, a model or hf:org/name, or remove the line.")),
        };
        self.found.entry(given.to_string()).or_insert_with(find).clone().unwrap_or_else(|error| {
            let finding = Finding::error(&error.code, at, error.message).hint(error.hint);
            problems.add(if entry.key.is_some() { finding.on_key() } else { finding });
            Vec::new()
        })
    }
}

fn find(given: &str, database: &Path, hub: Option<AskTheHub>) -> Result<Vec<Rc<Input>>> {
    if given.starts_with("hf:") || given.starts_with("https://") {
        let mut input = of_model(given, given.to_owned(), database);
        if let Some(settings) = hub.and_then(|ask| ask(&input.recipe, database)) {
            settings.write(&mut input.recipe);
        }
        return Ok(vec![Rc::new(input)]);
    }
    let path = database.join(local_path(given));
    let found = if path.is_file() || is_model_folder(&path) {
        vec![of_path(&path, database)?]
    } else if path.is_dir() {
        search(&path, "**", database)?
    } else {
        // The part before the first wildcard is walked, and the rest is matched.
        let relative = local_path(given);
        let plain = relative.iter().take_while(|part| !part.to_string_lossy().contains(['*', '?', '[', '{'])).count();
        let (start, pattern): (PathBuf, PathBuf) =
            (relative.iter().take(plain).collect(), relative.iter().skip(plain).collect());
        if pattern.as_os_str().is_empty() {
            Vec::new()
        } else {
            search(&database.join(start), &written(&pattern), database)?
        }
    };
    if found.is_empty() {
        return Err(Error::new("no-match", format!("`{given}` matches no recipe or model in {}.", database.display()))
            .hint("Paths are relative to `database`. A model on the hub is written hf:org/name."));
    }
    Ok(found.into_iter().map(Rc::new).collect())
}

/// What is neither a recipe nor a model is passed over.
fn search(root: &Path, pattern: &str, database: &Path) -> Result<Vec<Input>> {
    let glob = globset::GlobBuilder::new(pattern).literal_separator(true).case_insensitive(true).build();
    let glob = glob
        .map_err(|fault| Error::new("no-match", format!("This is not a valid wildcard: {fault}.")))?
        .compile_matcher();
    let depth = if pattern.contains("**") { usize::MAX } else { pattern.split('/').count() };
    let mut walk = WalkDir::new(root).min_depth(1).max_depth(depth).follow_links(true).sort_by_file_name().into_iter();
    let mut found = Vec::new();
    for _ in 0..MOST_ENTRIES {
        let Some(entry) = walk.next() else { return Ok(found) };
        let Ok(entry) = entry else { continue };
        let (path, is_folder) = (entry.path(), entry.file_type().is_dir());
        let is_hidden = entry.file_name().to_string_lossy().starts_with('.') || entry.file_name() == "__MACOSX";
        let is_match = !is_hidden && path.strip_prefix(root).is_ok_and(|rest| glob.is_match(rest));
        let is_recipe =
            || RECIPES.contains(&suffix(path).as_str()) && text_of(path).is_ok_and(|text| text.contains("input_model"));
        let is_model =
            is_match && if is_folder { is_model_folder(path) } else { MODELS.contains(&suffix(path).as_str()) };
        if is_model || (is_match && !is_folder && is_recipe()) {
            match of_path(path, database) {
                Err(error) if error.code == "not-a-recipe" => {}
                input => found.push(input?),
            }
        } else if is_match && is_folder && depth == entry.depth() {
            found.extend(search(path, "**", database)?);
        }
        if is_folder && (is_hidden || is_model) {
            walk.skip_current_dir();
        }
    }
    Err(Error::new("too-large", format!("{} holds more than {MOST_ENTRIES} files, the limit.", root.display())))
}

fn is_model_folder(path: &Path) -> bool {
    let has = |name: &str| path.join(name).is_file();
    let weights =
        ["model.safetensors", "model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json"];
    has("model_index.json") || (has("config.json") && weights.into_iter().any(has))
}

fn suffix(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn of_path(path: &Path, database: &Path) -> Result<Input> {
    let source = absolute(path);
    let shown = source.display().to_string();
    if path.is_dir() || MODELS.contains(&suffix(path).as_str()) {
        let input = of_model(&written(source.strip_prefix(database).unwrap_or(&source)), shown, database);
        return Ok(Input { source, ..input });
    }
    // Not checked yet, since a config may mend it.
    let text = text_of(path)?;
    let mut recipe =
        Document::parse(&text, Syntax::of(path, &text)).map_err(|fault| refusal(&shown, [&*fault].into_iter()))?.value;
    if recipe.get("input_model").is_none() {
        return Err(Error::new("not-a-recipe", format!("{shown} has no input_model, so it is not a recipe.")));
    }
    settle(&mut recipe, &source, Some(true), &mut Vec::new());
    Ok(Input { name: source.file_stem().unwrap_or_default().to_string_lossy().into_owned(), shown, source, recipe })
}

fn of_model(model: &str, shown: String, database: &Path) -> Input {
    let mut recipe = json!({ "input_model": {}, "passes": {} });
    model::set(&mut recipe, model, database);
    Input { shown, ..inline(recipe, database) }
}

fn inline(recipe: Value, database: &Path) -> Input {
    let model = crate::walk::setting(&recipe["input_model"], "model_path").as_str().unwrap_or("recipe");
    let last = model.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or("model");
    Input {
        shown: model.to_owned(),
        name: last.trim_end_matches(".onnx").to_owned(),
        source: database.join(last),
        recipe,
    }
}
