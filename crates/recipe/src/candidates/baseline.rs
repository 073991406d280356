//! The plain export that a search's candidates start from, and are measured against.

use std::collections::BTreeMap;

use press_records::{Error, Result};
use serde_json::{Value, json};

use super::proposal::{merged, task_of};
use crate::{ModelSettings, exporters};

/// The recipes that can make the baseline of a model which is not ONNX: plain exports, at full precision.
///
/// A later one is for a model that the one before cannot export. `files` are the model's JSON files, by name.
pub fn conversions(bare: &Value, files: &BTreeMap<String, Value>, is_gpu: bool) -> Result<Vec<Value>> {
    let mut recipe = bare.clone();
    let (stated, own) = (&bare["input_model"]["task"], ModelSettings::of(|name| files.get(name).cloned()));
    let architecture = files.get("config.json").and_then(|it| it["architectures"][0].as_str()).unwrap_or("not stated");
    match own {
        Some(own) if stated.is_null() || stated == own.task => own.write(&mut recipe),
        None if stated.is_null() => {
            let message = format!("The model's task does not follow from its architecture ({architecture}).");
            return Err(Error::new("unknown-task", message)
                .hint("Name the task (--task), or export the model to ONNX and optimize that."));
        }
        _ => {}
    }
    let builder = json!({ "build": { "type": "ModelBuilder", "precision": if is_gpu { "fp16" } else { "fp32" } } });
    // ModelBuilder knows only architectures whose names end in ForCausalLM or ForConditionalGeneration.
    let may_build = task_of(&recipe).starts_with("text-generation") && !architecture.ends_with("LMHeadModel");
    let built = may_build.then(|| merged(recipe.clone(), json!({ "passes": builder })));
    recipe["passes"] = json!({ "convert": exporters::pass_for(&recipe["input_model"]) });
    if !exporters::is_for_optimum(&recipe["input_model"]) {
        // Only attention that was exported step by step can be fused, and one export is to serve every candidate.
        recipe["input_model"]["load_kwargs"]["attn_implementation"] = "eager".into();
    }
    Ok(built.into_iter().chain([recipe]).collect())
}
