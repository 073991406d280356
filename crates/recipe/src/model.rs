//! Turns what a user calls a model into an `input_model`.

use std::path::Path;

use serde_json::{Map, Value, json};

use crate::{
    catalogue,
    edit::put,
    model_files::ModelSettings,
    paths::written,
    pointer::Spot,
    walk::{setting, type_of},
};

const HUB_PREFIXES: [&str; 4] = ["hf:", "https://huggingface.co/", "https://hf.co/", "huggingface.co/"];

/// Whether a dropped path or a pasted line is a model, with which a recipe can be started.
pub fn names_a_model(text: &str) -> bool {
    let text = unquoted(text);
    let path = Path::new(text);
    if path.exists() {
        return is_onnx(path) || (path.is_dir() && path.join("config.json").is_file()) || holds_onnx(path);
    }
    let is_word = |part: &str| {
        part.starts_with(char::is_alphanumeric)
            && part.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it))
    };
    let is_file_name = [".json", ".yaml", ".yml", ".onnx"].iter().any(|suffix| text.to_lowercase().ends_with(suffix));
    hub_id(text).is_some() || (!is_file_name && text.split('/').count() == 2 && text.split('/').all(is_word))
}

/// Keeps the model's other settings as far as its new type takes them.
pub fn set(recipe: &mut Value, model: &str, working_folder: &Path) {
    let model = unquoted(model);
    let hub = hub_id(model);
    let path = working_folder.join(model);
    let old = &recipe["input_model"];
    let is_own_kind = !["", "hfmodel", "onnxmodel"].contains(&type_of(old).as_str());
    let suffix = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let kind = match suffix.as_str() {
        _ if hub.is_none() && (is_onnx(&path) || (!model.is_empty() && holds_onnx(&path))) => "ONNXModel",
        // A loader script decides what its model_path means.
        _ if is_own_kind && !setting(old, "model_loader").is_null() => old["type"].as_str().unwrap_or_default(),
        "pt" | "pth" => "PyTorchModel",
        _ if hub.is_none() && path.join("model_index.json").is_file() => "DiffusersModel",
        _ => "HfModel",
    };
    if !kind.eq_ignore_ascii_case(&type_of(old)) {
        let keys = catalogue().models.iter().find(|known| known.name == kind).map_or(&[][..], |known| &known.keys);
        let kept =
            keys.iter().map(|key| (key.clone(), setting(old, key).clone())).filter(|(_, value)| !value.is_null());
        let fresh: Map<String, Value> = [("type".to_owned(), json!(kind))].into_iter().chain(kept).collect();
        recipe["input_model"] = fresh.into();
    }
    let spot = Spot::root(recipe).get("input_model");
    let (path_at, is_hub_kind) = (spot.setting("model_path").at, type_of(spot.value) == "hfmodel");
    let settings = ModelSettings::in_folder(&path).filter(|_| is_hub_kind && hub.is_none() && !model.is_empty());
    put(recipe, &path_at, hub.unwrap_or_else(|| written(Path::new(model))).into());
    if let Some(settings) = settings {
        settings.write(recipe);
    }
}

/// Windows' "Copy as path" adds quotes.
fn unquoted(text: &str) -> &str {
    text.trim().trim_matches('"')
}

fn hub_id(text: &str) -> Option<String> {
    let rest = HUB_PREFIXES.iter().find_map(|prefix| text.strip_prefix(prefix))?;
    Some(rest.split(['?', '#']).next()?.trim_matches('/').split('/').take(2).collect::<Vec<_>>().join("/"))
}

fn is_onnx(path: &Path) -> bool {
    path.extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case("onnx"))
}

/// A folder with an ONNX model and no weights of its framework.
fn holds_onnx(folder: &Path) -> bool {
    let files: Vec<_> =
        folder.read_dir().into_iter().flatten().flatten().take(1000).map(|entry| entry.path()).collect();
    let is_weights = |file: &std::path::PathBuf| file.extension().is_some_and(|it| it == "safetensors" || it == "bin");
    files.iter().any(|file| is_onnx(file)) && !files.iter().any(is_weights)
}

/// The recipe's own task, or else that of the config beside its model.
pub fn stated_task(recipe: &Value, working_folder: &Path) -> Option<String> {
    let model = &recipe["input_model"];
    if let Some(task) = setting(model, "task").as_str() {
        return Some(task.to_owned());
    }
    let path = working_folder.join(setting(model, "model_path").as_str()?);
    let folder = if path.is_file() { path.parent()? } else { &path };
    // Hub repositories keep their ONNX files in a folder below the config.
    let above = folder.parent().filter(|_| folder.ends_with("onnx"));
    // An export often has a head that its config, which names a bare model, does not show.
    let settings = ModelSettings::in_folder(folder).or_else(|| ModelSettings::in_folder(above?))?;
    (settings.task != "feature-extraction").then(|| settings.task.to_owned())
}
