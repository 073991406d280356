//! Calibrates a convolutional network on a part of the job's own data. Only then is its INT8 faster.
//!
//! A recipe asks for that with a data config that has our name and no source. Plain Olive passes over it.

use std::path::Path;

use serde_json::{Value, json};

use crate::{
    exporters::{MATRICES, keep_to},
    onnx_file,
    paths::working_folder,
    walk::{setting, type_of},
};

pub(crate) const NAME: &str = "calibration";
/// With what lies between them, so that the values stay integers from one to the next.
pub(crate) const CONVOLUTIONS: [&str; 4] = ["Conv", "Relu", "Clip", "MaxPool"];
pub(crate) const PASS: &str = "calibrate";

fn request() -> Value {
    json!({ "name": NAME, "type": "RawDataContainer" })
}

fn place_of_request(recipe: &Value) -> Option<usize> {
    recipe["data_configs"].as_array()?.iter().position(|config| *config == request())
}

/// Adds the request if the model has convolutions enough to gain from it, and else removes it.
pub(crate) fn ask(recipe: &mut Value, is_wanted: bool, own_folder: &Path) {
    let mut configs = recipe["data_configs"].as_array().cloned().unwrap_or_default();
    let had_request = configs.extract_if(.., |config| *config == request()).count() > 0;
    if is_wanted && configs.iter().all(|config| config["name"] != NAME) && convolves(recipe, own_folder) {
        configs.push(request());
    }
    if !configs.is_empty() {
        recipe["data_configs"] = configs.into();
    } else if let Some(fields) = recipe.as_object_mut().filter(|_| had_request) {
        fields.shift_remove("data_configs");
    }
}

/// The config of a picture model does not tell, and a transformer for pictures loses nothing by it.
fn convolves(recipe: &Value, own_folder: &Path) -> bool {
    let model = &recipe["input_model"];
    if type_of(model) != "onnxmodel" {
        return setting(model, "task") == "image-classification";
    }
    let Some(file) = onnx_file::of_model(model, &working_folder(recipe, own_folder)) else { return false };
    let contents = onnx_file::read(&file);
    let count = |name: &str| contents.operators.get(name).copied().unwrap_or(0);
    count("Conv") * 2 > count("MatMul") + count("Gemm")
}

/// Whether it has the request, and no pass that calibrates yet.
pub fn is_asked_for(recipe: &Value) -> bool {
    place_of_request(recipe).is_some() && !is_needed(recipe) && dynamic_pass(recipe).is_some()
}

/// Whether a pass reads the data config that has no source.
pub fn is_needed(recipe: &Value) -> bool {
    place_of_request(recipe).is_some() && passes(recipe).any(|(_, pass)| calibrates(pass))
}

fn passes(recipe: &Value) -> impl Iterator<Item = (&String, &Value)> {
    recipe["passes"].as_object().into_iter().flatten()
}

fn calibrates(pass: &Value) -> bool {
    setting(pass, "data_config") == NAME
}

fn dynamic_pass(recipe: &Value) -> Option<(usize, String)> {
    let found = passes(recipe).enumerate().find(|(_, (_, pass))| type_of(pass) == "onnxdynamicquantization");
    found.filter(|_| recipe["passes"].get(PASS).is_none()).map(|(place, (name, _))| (place, name.clone()))
}

/// The convolutions get a static pass of their own, and the dynamic one keeps the matrices.
pub fn add_pass(recipe: &mut Value) {
    let Some((place, dynamic)) = dynamic_pass(recipe) else { return };
    let own = &mut recipe["passes"][&dynamic];
    // Its preprocessing would fold the weights that the first pass has quantised back into floats.
    own["quant_preprocess"] = false.into();
    keep_to(own, &MATRICES);
    let mut pass = json!({ "type": "OnnxStaticQuantization", "data_config": NAME, "activation_type": "uint8" });
    keep_to(&mut pass, &CONVOLUTIONS);
    recipe["passes"].as_object_mut().map(|passes| passes.shift_insert(place, PASS.to_owned(), pass));
}

/// The recipe that makes the model which is to be calibrated. Nothing, if that is the input model.
pub fn before(recipe: &Value) -> Option<Value> {
    let earlier = passes(recipe).take_while(|(_, pass)| !calibrates(pass));
    let earlier = serde_json::Map::from_iter(earlier.map(|(name, pass)| (name.clone(), pass.clone())));
    (!earlier.is_empty()).then(|| {
        let mut shorter = recipe.clone();
        shorter["passes"] = earlier.into();
        shorter
    })
}

/// `source` is the settings of a raw data set.
pub fn with_source(recipe: &Value, source: Value) -> Value {
    let mut whole = recipe.clone();
    if let Some(place) = place_of_request(recipe) {
        whole["data_configs"][place]["load_dataset_config"] = source;
    }
    whole
}
