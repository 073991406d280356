//! Finds what would go wrong in a run. An error is only for what is sure to fail in the Olive that will run it.

mod chain;
mod consent;
mod files;
mod onnx_input;
mod outer;
mod parameters;
mod systems;
mod traps;

use std::path::Path;

pub(crate) use files::is_placeholder;
use serde_json::Value;

use crate::{
    Finding,
    catalogue::{PassKind, catalogue},
    nearest,
    pointer::Spot,
    walk::type_of,
};

pub struct Context<'a> {
    pub own_folder: &'a Path,
    pub working_folder: &'a Path,
    pub provider: &'a str,
    /// The catalogue may then be wrong, so nothing that rests on it is an error.
    pub other_olive: bool,
}

struct Checks<'a> {
    recipe: Spot<'a>,
    context: &'a Context<'a>,
    found: Vec<Finding>,
    /// The input is ONNX, and float16 already.
    is_half: bool,
}

/// One pass, or one of the alternatives that a search lists for it.
struct Step<'a> {
    name: &'a str,
    spot: Spot<'a>,
    kind: Option<&'static PassKind>,
    is_alone: bool,
}

pub fn run(recipe: &Value, context: &Context, requirements: Option<&Path>) -> Vec<Finding> {
    let mut checks = Checks { recipe: Spot::root(recipe), context, found: Vec::new(), is_half: false };
    let steps = steps(recipe);
    checks.outer();
    checks.systems(&steps);
    checks.is_half = checks.onnx_input(&steps);
    for step in &steps {
        checks.parameters(step);
        checks.traps(step, &steps);
    }
    checks.chain(&steps);
    checks.files(&steps);
    checks.consent(requirements);
    checks.found
}

fn steps(recipe: &Value) -> Vec<Step<'_>> {
    let mut steps = Vec::new();
    for (name, pass) in Spot::root(recipe).get("passes").fields() {
        let choices = if pass.value.get(0).is_some() { pass.items() } else { vec![pass] };
        let is_alone = choices.len() == 1;
        for spot in choices {
            steps.push(Step { name, kind: catalogue().pass(&type_of(spot.value)), spot, is_alone });
        }
    }
    steps
}

impl<'a> Checks<'a> {
    fn add(&mut self, finding: Finding) {
        self.found.push(finding);
    }

    /// For what is sure only of the pinned Olive.
    fn add_by_catalogue(&mut self, finding: Finding) {
        self.found.push(finding.only_if_sure(!self.context.other_olive));
    }

    fn engine(&self, key: &str) -> Spot<'a> {
        self.recipe.nested("engine", key)
    }

    fn searches(&self) -> bool {
        let strategy = self.engine("search_strategy").value;
        *strategy == true || strategy.as_object().is_some_and(|fields| !fields.is_empty())
    }

    /// Whether it is an object. Anything else that is set is reported.
    fn expect_object(&mut self, spot: &Spot, example: &str) -> bool {
        if spot.is_set() && !spot.value.is_object() {
            let message = format!("`{}` holds {} where an object belongs.", spot.at.key(), shown(spot.value));
            self.add(Finding::error("wrong-type", &spot.at, message).hint(format!("Write it as {example}.")));
        }
        spot.value.is_object()
    }

    /// A string in `spot` must be the name of something under `heading`.
    fn reference(&mut self, spot: &Spot, heading: &str) {
        let Some(name) = spot.text() else { return };
        let names = names_under(self.recipe.value, heading);
        if !names.contains(&name) {
            let message = format!("`{}` names `{name}`, which is not among the recipe's {heading}.", spot.at.key());
            let only = names.first().copied().filter(|_| names.len() == 1);
            let finding = Finding::error("dangling-reference", &spot.at, message);
            self.add(finding.hint(format!("Define it under `{heading}`.")).suggest(nearest(name, names).or(only)));
        }
    }
}

pub(crate) fn names_under<'a>(recipe: &'a Value, heading: &str) -> Vec<&'a str> {
    match &recipe[heading] {
        Value::Array(items) => items.iter().filter_map(|item| item["name"].as_str()).collect(),
        other => other.as_object().into_iter().flatten().map(|(name, _)| name.as_str()).collect(),
    }
}

/// For a key by which a pass or a metric's `user_config` named its data before Olive 0.7. A script must change with it.
fn replaced(key: &str, spot: &Spot) -> Option<Finding> {
    let place = match key {
        "dataloader_func" | "dataloader_func_kwargs" | "user_config" => {
            "Register the function with @Registry.register_dataloader(), and name it in the `dataloader_config`"
        }
        "post_processing_func" | "func_kwargs" => {
            "Register the function with @Registry.register_post_process(), and name it in the `post_process_data_config`"
        }
        "data_dir" | "input_names" | "input_shapes" | "input_types" => "Move it to the `load_dataset_config`",
        "batch_size" => "Move it to the `dataloader_config`",
        _ => return None,
    };
    let finding = Finding::warning("legacy-key", &spot.at, format!("Olive no longer reads `{key}` here.")).on_key();
    Some(finding.hint(format!("{place} of an entry in `data_configs`. Name that entry here, as `data_config`.")))
}

/// A value, short enough for a message.
fn shown(value: &Value) -> String {
    const MOST_LETTERS: usize = 60;
    let text = value.to_string();
    match text.char_indices().nth(MOST_LETTERS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

fn names(names: &'static [String]) -> impl Iterator<Item = &'static str> {
    names.iter().map(String::as_str)
}
