//! Estimates what a job will write, to warn before one that will not fit.

use std::{collections::HashMap, path::Path};

use press_recipe::walk::setting;
use press_records::{Error, Plan};
use press_runtime::{hardware::free_space, hub::HubModel, variables::Variables};
use serde_json::Value;

use super::sizes::Sizes;
use crate::{Home, units::bytes};

/// Wheels are about half the size of their content.
const UNPACKED: u64 = 2;

/// The data folder's disk, as the jobs of one request fill it.
pub(crate) struct Room {
    free: Option<u64>,
    taken: u64,
    /// What has been counted: environments, and the sizes of models.
    known: HashMap<String, u64>,
}

impl Room {
    pub fn of(home: &Home) -> Self {
        Self { free: free_space(home.root()), taken: 0, known: HashMap::new() }
    }

    pub fn model_bytes(&mut self, recipe: &Value, folder: &Path, variables: &Variables) -> u64 {
        let path = setting(&recipe["input_model"], "model_path").as_str().unwrap_or_default();
        *self.known.entry(folder.join(path).display().to_string()).or_insert_with(|| {
            match HubModel::of(recipe, folder) {
                Some(model) => model.weights_bytes(variables).unwrap_or(0),
                None if path.is_empty() => 0,
                None => local_bytes(&folder.join(path)),
            }
        })
    }

    /// Makes room for a job, and warns if there is none.
    pub fn take(&mut self, recipe: &Value, folder: &Path, plan: &Plan, variables: &Variables) -> Option<Error> {
        let is_new = self.known.insert(plan.environment.clone(), 0).is_none();
        let environment = if is_new { plan.download_bytes * UNPACKED } else { 0 };
        let model = self.model_bytes(recipe, folder, variables);
        // The input's copy or download, each pass's result, and the output, none taken to be smaller than the input.
        let needed = environment + model * (press_recipe::passes(recipe).len() as u64 + 2);
        let (free, before) = (self.free?, self.taken);
        self.taken += needed;
        let others = if before > 0 { format!(", the jobs added with it {}", bytes(before)) } else { String::new() };
        let message = format!(
            "It may not fit on the disk: it writes an estimated {}{others}, and {} is free.",
            bytes(needed),
            bytes(free)
        );
        (self.taken > free).then(|| {
            Error::new("low-disk", message).hint("Free some space first (olive-press clean, or the Machine screen).")
        })
    }
}

/// An ONNX file's external weights lie beside it, and as a rule under its name.
fn local_bytes(model: &Path) -> u64 {
    let model = model.canonicalize().unwrap_or_else(|_| model.to_owned());
    let beside = [".data", "_data"].map(|suffix| format!("{}{suffix}", model.display()));
    let mut sizes = Sizes::default();
    sizes.add(&model) + beside.iter().map(|file| sizes.add(file.as_ref())).sum::<u64>()
}
