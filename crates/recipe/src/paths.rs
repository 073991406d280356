//! Finds the folder that a recipe's paths are relative to.

use std::path::{Path, PathBuf};

use press_records::{Error, Result};
use serde_json::Value;

use crate::walk::{objects, setting, strings_mut, type_of};

pub const SCRIPT_KEYS: [&str; 3] = ["user_script", "model_script", "script_path"];

/// How far above the recipe its working folder is looked for.
const MOST_ANCESTORS: usize = 4;

/// The nearest folder, from the recipe's own upwards, that holds every file which the recipe is sure to need.
pub fn resolve(recipe: &mut Value, own_folder: &Path) -> Result<PathBuf> {
    strings_mut(recipe, "", &mut |key, value| {
        if let Some(path) = value.as_str().filter(|path| names_a_path(key) && path.contains('\\')) {
            // A server's share, as in \\server\models, keeps its form.
            if !path.starts_with(r"\\") {
                *value = path.replace('\\', "/").into();
            }
        }
    });
    let needed = needed_files(recipe);
    let missing = |folder: &Path| needed.iter().filter(|(_, path)| !folder.join(path).exists()).collect::<Vec<_>>();
    let folders = own_folder.ancestors().take(MOST_ANCESTORS + 1);
    let best = folders.min_by_key(|folder| missing(folder).len()).unwrap_or(own_folder);
    match missing(best).first() {
        None => Ok(best.to_owned()),
        Some((key, path)) => Err(Error::new("missing-file", format!("its {key}, {path}, does not exist."))
            .hint(format!("Paths are relative to {}, or to a folder above it.", own_folder.display()))),
    }
}

fn names_a_path(key: &str) -> bool {
    ["_path", "_dir", "_script", "_file", "_files"].iter().any(|ending| key.ends_with(ending))
}

fn needed_files(recipe: &Value) -> Vec<(&str, &str)> {
    let mut needed = Vec::new();
    for fields in objects(recipe).into_iter().filter_map(Value::as_object) {
        for (key, value) in fields {
            let is_local_data = key == "data_files" && reads_local_files(fields);
            if let Some(path) = value.as_str().filter(|path| !path.is_empty())
                && (SCRIPT_KEYS.contains(&key.as_str()) || key == "script_dir" || is_local_data)
                && !path.contains(['*', '?'])
                && !path.contains("://")
            {
                needed.push((key.as_str(), path));
            }
        }
    }
    let model = &recipe["input_model"];
    if let Some(path) = setting(model, "model_path").as_str().filter(|path| !path.contains("://")) {
        // Any other name may be on the hub, or mean something to a loader script.
        let is_local = path.starts_with(['.', '/']) || path.contains(':') || path.matches('/').count() > 1;
        if type_of(model) == "onnxmodel" || (is_local && type_of(model) == "hfmodel") {
            needed.insert(0, ("model", path));
        }
    }
    needed
}

/// With a hub data set or a `data_dir`, the files are named relative to that.
fn reads_local_files(fields: &serde_json::Map<String, Value>) -> bool {
    let reader = fields.get("data_name").and_then(Value::as_str).unwrap_or_default();
    ["json", "csv", "text", "parquet"].contains(&reader) && !fields.contains_key("data_dir")
}
