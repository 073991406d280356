//! Rewrites the keys of older Olive versions, on which the current one fails.

use press_records::{Error, Result};
use serde_json::{Map, Value, json};

use crate::{
    invalid,
    walk::{engine_setting, take_engine_setting},
};

/// Keys that changed nothing about the model, or that editors add.
const WITHOUT_EFFECT: [&str; 7] =
    ["output_name", "auto_optimizer_config", "azureml_client", "data_root", "$schema", "name", "description"];

pub fn upgrade(recipe: &mut Value, notes: &mut Vec<Error>) -> Result<()> {
    let mut note = |message: String| notes.push(Error::new("legacy-key", message));
    for key in WITHOUT_EFFECT {
        if take_engine_setting(recipe, key).is_some() {
            note(format!("`{key}` was left out: Olive does not accept it."));
        }
    }
    if let Some(flows) = take_engine_setting(recipe, "pass_flows").filter(|flows| !flows.is_null()) {
        follow_flow(recipe, &flows)?;
        note("`pass_flows` became the order of the passes.".to_owned());
    }
    for system in recipe.get_mut("systems").and_then(Value::as_object_mut).into_iter().flat_map(Map::values_mut) {
        for accelerator in accelerators_mut(system).into_iter().flatten().filter(|item| item.is_string()) {
            note(format!("The accelerator {accelerator} became {{\"device\": {accelerator}}}."));
            *accelerator = json!({ "device": accelerator });
        }
    }
    if let Some(providers) = take_engine_setting(recipe, "execution_providers") {
        move_providers(recipe, providers);
        note("`execution_providers` moved to the target's accelerator.".to_owned());
    }
    Ok(())
}

pub fn accelerators_mut(system: &mut Value) -> Option<&mut Vec<Value>> {
    let nested = system["config"].get("accelerators").is_some();
    system.pointer_mut(if nested { "/config/accelerators" } else { "/accelerators" })?.as_array_mut()
}

fn follow_flow(recipe: &mut Value, flows: &Value) -> Result<()> {
    let Some([Value::Array(flow)]) = flows.as_array().map(Vec::as_slice) else {
        return Err(Error::new("legacy-key", "`pass_flows` must hold one list of passes: Olive now runs one flow.")
            .hint("Save each flow as a recipe of its own."));
    };
    let mut ordered = Map::new();
    for name in flow {
        let found = name.as_str().and_then(|name| recipe["passes"].as_object()?.get_key_value(name));
        let (name, pass) = found.ok_or_else(|| invalid(format!("`pass_flows` names {name}, which is not a pass.")))?;
        ordered.insert(name.clone(), pass.clone());
    }
    recipe["passes"] = Value::Object(ordered);
    Ok(())
}

fn move_providers(recipe: &mut Value, providers: Value) {
    let target = engine_setting(recipe, "target").as_str().map(str::to_owned);
    let system = target.and_then(|name| recipe.get_mut("systems")?.get_mut(name));
    match system.and_then(accelerators_mut).and_then(|all| all.first_mut()).and_then(Value::as_object_mut) {
        Some(accelerator) => {
            accelerator.entry("execution_providers").or_insert(providers);
        }
        None => {
            take_engine_setting(recipe, "target");
            recipe["target"] = json!({ "type": "LocalSystem", "accelerators": [{ "execution_providers": providers }] });
        }
    }
}
