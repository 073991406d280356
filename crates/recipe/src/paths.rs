//! The paths in a recipe, and the folder that they are relative to.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::{
    pointer::Spot,
    walk::{strings_mut, type_of},
};

pub const SCRIPT_KEYS: [&str; 3] = ["user_script", "model_script", "script_path"];
/// A job replaces these with its own.
pub const WRITTEN_TO: [&str; 2] = ["output_dir", "cache_dir"];

/// How far above the recipe its working folder is looked for.
const MOST_ANCESTORS: usize = 4;

pub fn names_a_path(key: &str) -> bool {
    ["_path", "_dir", "_script", "_file", "_files"].iter().any(|ending| key.ends_with(ending))
        || ["cost_model", "recipe"].contains(&key)
}

pub fn use_slashes(recipe: &mut Value) {
    strings_mut(recipe, "", &mut |key, value| {
        // A server's share, as in \\server\models, keeps its form.
        if let Some(path) =
            value.as_str().filter(|path| names_a_path(key) && path.contains('\\') && !path.starts_with(r"\\"))
        {
            *value = path.replace('\\', "/").into();
        }
    });
}

/// Every string that may name a file or folder to be read.
pub fn inputs(recipe: &Value) -> Vec<Spot<'_>> {
    Spot::root(recipe).search(|key, value, owner| {
        // The data set reader takes `data_files` either by split or as they are.
        let by_split = ["train", "validation", "test"].contains(&key) && owner.get("type").is_none();
        (names_a_path(key) || by_split) && !WRITTEN_TO.contains(&key) && value.as_str().is_some_and(is_one_path)
    })
}

pub fn input_paths(recipe: &Value) -> Vec<&str> {
    inputs(recipe).iter().filter_map(Spot::text).collect()
}

fn is_one_path(path: &str) -> bool {
    !path.is_empty() && !path.contains(['*', '?']) && !path.contains("://")
}

/// The paths without which the recipe is sure to fail.
pub fn needed(recipe: &Value) -> Vec<Spot<'_>> {
    let root = Spot::root(recipe);
    let mut needed = root.search(|key, value, owner| {
        (SCRIPT_KEYS.contains(&key) || key == "script_dir" || (key == "data_files" && reads_local_files(owner)))
            && value.as_str().is_some_and(is_one_path)
    });
    let model = root.get("input_model");
    let spot = model.setting("model_path");
    if let Some(path) = spot.text().filter(|path| is_one_path(path)) {
        // Any other name may be on the hub, or mean something to a loader script.
        let is_local = path.starts_with(['.', '/', '\\', '~']) || path.contains(':') || path.matches('/').count() > 1;
        match type_of(model.value).as_str() {
            "onnxmodel" | "openvinomodel" => needed.insert(0, spot),
            "hfmodel" if is_local => needed.insert(0, spot),
            _ => {}
        }
    }
    needed
}

/// With a hub data set or a `data_dir`, the files are named relative to that.
fn reads_local_files(owner: &Value) -> bool {
    let reader = owner["data_name"].as_str().unwrap_or_default();
    ["json", "csv", "text", "parquet"].contains(&reader) && owner.get("data_dir").is_none()
}

/// The nearest folder, from the recipe's own upwards, that lacks the fewest needed files, and then the fewest others.
pub fn working_folder(recipe: &Value, own_folder: &Path) -> PathBuf {
    let (needed, others) = (needed(recipe), inputs(recipe));
    let missing = |spots: &[Spot], folder: &Path| {
        spots.iter().filter_map(Spot::text).filter(|path| !folder.join(path).exists()).count()
    };
    let mut best = ((usize::MAX, 0), own_folder);
    for folder in own_folder.ancestors().take(MOST_ANCESTORS + 1) {
        let lacking = (missing(&needed, folder), missing(&others, folder));
        if lacking < best.0 {
            best = (lacking, folder);
        }
        if lacking == (0, 0) {
            break;
        }
    }
    best.1.to_owned()
}

/// As a recipe writes it, on any system.
pub fn written(path: &Path) -> String {
    let path = path.to_string_lossy();
    if cfg!(windows) && !path.starts_with(r"\\") { path.replace('\\', "/") } else { path.into_owned() }
}
