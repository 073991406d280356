use std::path::{Component, Path};

use serde_json::Value;

use crate::{
    Pointer,
    paths::{SCRIPT_KEYS, WRITTEN_TO},
    pointer::Spot,
    walk::{strings_mut, take_engine_setting},
};

/// Each of these would make Olive write to, read from or empty a folder that is not the job's.
const FOLDER_SETTINGS: [&str; 8] = [
    "output_dir",
    "cache_dir",
    "cache_config",
    "clean_cache",
    "clean_evaluation_cache",
    "enable_shared_cache",
    "log_to_file",
    "workflow_id",
];

/// What these name is only ever read.
const READ_FROM: [&str; 6] = ["model_path", "adapter_path", "script_dir", "data_files", "data_dir", "data_name"];

/// The recipe as a job runs it: in the job's own folders, whatever folders it names.
pub fn confine(recipe: &Value, output: &Path, cache: &Path) -> Value {
    let mut confined = recipe.clone();
    for key in FOLDER_SETTINGS {
        take_engine_setting(&mut confined, key);
    }
    confined["output_dir"] = output.to_string_lossy().into();
    confined["cache_dir"] = cache.to_string_lossy().into();
    confined
}

/// The first setting that leads out of the job's own folders and may be written to, such as a pass's `external_data_name`.
pub fn outside_file(recipe: &Value, working_folder: &Path) -> Option<Pointer> {
    let leads_out = |written: &str| {
        let path = Path::new(written);
        // The names of nodes look like whole paths too, but not like those in a folder that exists.
        let is_in_a_folder = path.has_root() && path.parent().is_some_and(|it| it.parent().is_some() && it.exists());
        is_in_a_folder || path.components().any(|it| it == Component::ParentDir) || working_folder.join(path).is_file()
    };
    let is_harmless = |key: &str| [&READ_FROM[..], &SCRIPT_KEYS, &WRITTEN_TO].concat().contains(&key);
    let found = Spot::root(recipe).search(|key, value, _| !is_harmless(key) && value.as_str().is_some_and(leads_out));
    found.into_iter().map(|it| it.at).find(|at| !["input_model", "data_configs"].contains(&at.0[0].as_str()))
}

/// Takes a Hugging Face token out of a recipe, which is stored. `true` in its place means "use HF_TOKEN".
pub fn take_token(recipe: &mut Value) -> Option<String> {
    let mut token = None;
    strings_mut(recipe, "", &mut |key, value| {
        if let Some(text) = value.as_str().filter(|text| key.ends_with("token") && text.starts_with("hf_")) {
            token = Some(text.to_owned());
            // ModelBuilder's options are strings.
            *value = if key == "hf_token" { "true".into() } else { true.into() };
        }
    });
    token
}
