use std::path::Path;

use serde_json::Value;

use crate::walk::{strings_mut, take_engine_setting};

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
