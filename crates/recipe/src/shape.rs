use press_records::{Error, Result};
use serde_json::Value;

use crate::{
    invalid,
    walk::{engine_setting, type_of},
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pass {
    pub name: String,
    pub kind: String,
}

/// The passes in the order that they run.
pub fn passes(recipe: &Value) -> Vec<Pass> {
    let kind = |pass: &Value| choices(pass).first().and_then(|first| first["type"].as_str()).unwrap_or("").to_owned();
    let passes = recipe["passes"].as_object().into_iter().flatten();
    passes.map(|(name, pass)| Pass { name: name.clone(), kind: kind(pass) }).collect()
}

/// A search may list several settings for one pass.
fn choices(pass: &Value) -> &[Value] {
    pass.as_array().map_or(std::slice::from_ref(pass), Vec::as_slice)
}

/// What the rest of the crate, and the launcher, rely on.
pub fn require_recipe(recipe: &Value) -> Result<()> {
    if recipe.get("input_model").is_none() {
        return Err(Error::new("not-a-recipe", "it has no input_model, so it is not an Olive recipe.")
            .hint("A recipe is an object with an input_model and passes."));
    }
    if type_of(&recipe["input_model"]).is_empty() {
        return Err(invalid("input_model has no type.")
            .hint("Write it as {\"type\": \"ONNXModel\", \"model_path\": \"model.onnx\"}, or with HfModel."));
    }
    for (key, value) in [("passes", &recipe["passes"]), ("engine", &recipe["engine"]), ("systems", &recipe["systems"])]
        .into_iter()
        .chain([("input_model.config", &recipe["input_model"]["config"])])
    {
        if !value.is_object() && !value.is_null() {
            return Err(invalid(format!("{key} is not an object.")).hint("Write it as names, each with its settings."));
        }
    }
    for (name, pass) in recipe["passes"].as_object().into_iter().flatten() {
        if choices(pass).is_empty() || choices(pass).iter().any(|choice| type_of(choice).is_empty()) {
            return Err(invalid(format!("the pass `{name}` has no type."))
                .hint("Write it as {\"type\": \"OnnxDynamicQuantization\"}, for example."));
        }
    }
    Ok(())
}

pub fn require_work(recipe: &Value) -> Result<()> {
    if passes(recipe).is_empty() && engine_setting(recipe, "evaluator").is_null() {
        return Err(invalid("it has no passes and no evaluator, so there is nothing to run.").hint("Add a pass."));
    }
    Ok(())
}
