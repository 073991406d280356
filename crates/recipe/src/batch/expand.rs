//! From one batch to its runs.

use std::{
    collections::{HashMap, HashSet},
    rc::Rc,
};

use serde_json::{Map, Value};
use std::path::PathBuf;

use super::{
    BatchFile, Runners,
    configs::{Configs, Layer, label},
    file::{Problems, Settings, local_path},
    inputs::{AskTheHub, Input, Inputs, entries},
    matrix::{Combination, Matrix, matrices},
};
use crate::{Edit, Finding, Pointer, Recipe, document::Syntax, editing::edit, report::check_recipe};

/// Of all the recipes of one request, as text.
const MOST_BYTES: usize = 200_000_000;
const LONGEST_NAME: usize = 190;
/// Of one request, counted before `exclude` and before equal runs are dropped.
pub const MOST_RUNS: usize = 50_000;

#[derive(Debug, Clone, PartialEq)]
pub struct Batch {
    pub name: String,
    pub file: PathBuf,
    /// Each once, in the order of the runs.
    pub inputs: Vec<String>,
    pub runs: Vec<Run>,
    pub data: Option<PathBuf>,
    pub runners: Runners,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Run {
    /// Its batch's, and what sets it apart from the other runs.
    pub name: String,
    pub recipe: Recipe,
}

/// What applies to every run of a request.
#[derive(Debug, Clone, Copy, Default)]
pub struct Overrides<'a> {
    pub edits: &'a [Edit],
    /// As for `read_with`.
    pub other_olive: Option<bool>,
    /// Without it, a model on the hub gets no task.
    pub hub: Option<AskTheHub>,
}

/// What one request has used of the limits.
#[derive(Default)]
pub struct Room {
    runs: usize,
    bytes: usize,
}

struct Planned {
    input: Rc<Input>,
    /// Where the input is listed.
    at: Pointer,
    /// The batch's, the matrix's and then the input's own.
    layers: Vec<Layer>,
    labels: Vec<String>,
}

pub fn batch(file: &mut BatchFile, name: &str, overrides: Overrides, room: &mut Room) -> Batch {
    let BatchFile { root, folder, problems, path, .. } = file;
    let errors_before = problems.errors;
    let settings = Settings::of(root, name, problems);
    let database = settings.database(folder, problems);
    let runners = super::runners::read(&settings, folder, problems);
    let given = settings.get("data");
    let data = given
        .text()
        .zip(database.as_ref())
        .map(|(written, database)| [database, &*folder].map(|it| it.join(local_path(written))));
    let on_the_hub = given.text().filter(|name| name.starts_with("hf:")).map(Into::into);
    let data = on_the_hub.or_else(|| data?.into_iter().find(|file| file.exists()));
    if given.is_set() && database.is_some() && data.is_none() {
        problems.add(Finding::error(
            "missing-file",
            &given.at,
            format!("The data {} is not in the database.", given.value),
        ));
    }

    let planned = plan(&settings, Inputs::under(database, overrides.hub), Configs::beside(folder), room, problems);
    let mut seen = HashSet::new();
    let inputs =
        Vec::from_iter(planned.iter().map(|it| it.input.shown.clone()).filter(|shown| seen.insert(shown.clone())));
    // A recipe that lacks a config which could not be read would only add false mistakes.
    let planned = if problems.errors > errors_before { Vec::new() } else { planned };
    let (mut runs, mut recipes, mut names) = (Vec::new(), HashSet::new(), HashMap::<String, usize>::new());
    // All are merged first, so that too many are refused before any is checked.
    let mut texts = Vec::new();
    for one in &planned {
        texts.push(merged(one, overrides, problems).inspect(|text| room.bytes += text.len()));
        if room.bytes > MOST_BYTES {
            let message = "Its recipes take more than 200 MB together, the limit.";
            problems.add(Finding::error("too-large", &Pointer::to(&[&one.at.0[0]]), message));
            texts.clear();
            break;
        }
    }
    for (one, text) in planned.into_iter().zip(texts) {
        let Some(recipe) = text.and_then(|text| checked(&one, &text, overrides, problems)) else { continue };
        if !recipes
            .insert(blake3::hash(format!("{:?}{}", recipe.working_folder, canonical(&recipe.value, false)).as_bytes()))
        {
            continue;
        }
        let labels = (inputs.len() > 1)
            .then(|| one.input.name.clone())
            .into_iter()
            .chain(one.labels)
            .filter(|label| !label.is_empty());
        let whole = format!("{name}: {}", Vec::from_iter(labels).join(" "));
        let short =
            String::from_iter(whole.trim_end_matches(": ").chars().take(LONGEST_NAME)).replace(char::is_control, " ");
        let count = names.entry(short.clone()).and_modify(|count| *count += 1).or_insert(1);
        runs.push(Run { name: if *count > 1 { format!("{short} ({count})") } else { short }, recipe });
    }
    if problems.errors > errors_before {
        runs.clear();
    }
    Batch { name: name.to_owned(), file: crate::report::absolute(path), inputs, runs, data, runners }
}

fn plan(
    settings: &Settings,
    mut inputs: Inputs,
    mut configs: Configs,
    room: &mut Room,
    problems: &mut Problems,
) -> Vec<Planned> {
    let own = &settings.own;
    let (entries, matrices) = (entries(&own.get("inputs"), problems), matrices(own, problems));
    let size = matrices.iter().map(Matrix::size).fold(0, usize::saturating_add);
    let too_many = |count: usize| {
        let message = format!("This expands to at least {count} runs, and one request takes up to {MOST_RUNS}.");
        Finding::error("too-large", &own.at, message).on_key().hint("Split it, or give its matrix fewer values.")
    };
    let least = room.runs.saturating_add(size.saturating_mul(entries.len().max(1)));
    if least > MOST_RUNS {
        problems.add(too_many(least));
        return Vec::new();
    }
    let mut first = HashMap::new();
    let varying: HashSet<&str> = matrices
        .iter()
        .flat_map(Matrix::values)
        .filter(|(key, it)| *first.entry(*key).or_insert(it.value) != it.value)
        .map(|(key, _)| key)
        .collect();
    let combinations: Vec<Combination> = matrices.iter().flat_map(Matrix::combinations).collect();
    if combinations.is_empty() && size > 0 {
        problems.add(
            Finding::error("wrong-value", &own.at, "Every combination is excluded, so there would be no runs.")
                .on_key(),
        );
    }

    let mut planned = Vec::new();
    for entry in &entries {
        let mut of_entry = Vec::new();
        for with in &combinations {
            let mut layers = configs.layers(&settings.get("configs"), with, problems);
            layers.extend(Layer::platform(&settings.get("platform"), with, problems));
            let mut labels = Vec::new();
            for (key, spot) in with {
                let own = match *key {
                    "configs" => configs.layers(spot, with, problems),
                    "platform" => Vec::from_iter(Layer::platform(spot, with, problems)),
                    _ => Vec::new(),
                };
                let named = Vec::from_iter(own.iter().map(Layer::label)).join("+");
                let is_bare = ["configs", "platform"].contains(key);
                labels.extend(
                    (varying.contains(key) || matrices.len() > 1)
                        .then(|| if is_bare { named } else { format!("{key}={}", label(spot.value)) }),
                );
                layers.extend(own);
            }
            for layer in entry.configs.iter().flat_map(|spot| configs.layers(spot, with, problems)) {
                labels.push(layer.label());
                layers.push(layer);
            }
            let found = inputs.of(entry, with, problems);
            room.runs += found.len();
            if room.runs > MOST_RUNS {
                problems.add(too_many(room.runs));
                return Vec::new();
            }
            let run =
                |input| Planned { input, at: entry.what.at.clone(), layers: layers.clone(), labels: labels.clone() };
            of_entry.extend(found.into_iter().map(run).enumerate());
        }
        // The variants of one input follow each other, so that they find its passes freshly built.
        of_entry.sort_by_key(|(place, _)| *place);
        planned.extend(of_entry.into_iter().map(|(_, one)| one));
    }
    planned
}

fn merged(one: &Planned, overrides: Overrides, problems: &mut Problems) -> Option<String> {
    let mut value = one.input.recipe.clone();
    let folder = one.input.source.parent()?;
    one.layers.iter().all(|layer| layer.apply(&mut value, folder, problems)).then_some(())?;
    if let Err(error) = overrides.edits.iter().try_for_each(|change| edit(&mut value, change, folder)) {
        problems.add(Finding::error(&error.code, &one.at, error.message).hint(error.hint));
        return None;
    }
    if value.get("input_model").is_none() {
        problems.add(Finding::error("not-a-recipe", &one.at, "A config removes this input's input_model."));
        return None;
    }
    // Every job's text is held at once, and a string that grew by doubling can take twice its length.
    Some(value.to_string().into_boxed_str().into())
}

/// What is wrong with the merged recipe is reported where it was written.
fn checked(one: &Planned, text: &str, overrides: Overrides, problems: &mut Problems) -> Option<Recipe> {
    let checked = check_recipe(text, Syntax::Json, &one.input.source, overrides.other_olive);
    for finding in checked.report.problems.into_iter().filter(|finding| finding.code != "runs-code") {
        let (pointer, message) = match one.layers.iter().rev().find_map(|layer| layer.place_of(&finding.pointer)) {
            Some(place) => (place, finding.message.clone()),
            None => (one.at.clone(), format!("{}: {}", one.input.name, finding.message)),
        };
        problems.add(Finding { pointer, message, fix: None, ..finding });
    }
    checked.recipe
}

/// Only the order of the passes means anything.
fn canonical(value: &Value, keeps_order: bool) -> Value {
    match value {
        Value::Object(fields) => {
            let mut own =
                Map::from_iter(fields.iter().map(|(key, inner)| (key.clone(), canonical(inner, key == "passes"))));
            if !keeps_order {
                own.sort_keys();
            }
            own.into()
        }
        Value::Array(items) => items.iter().map(|item| canonical(item, false)).collect(),
        other => other.clone(),
    }
}
