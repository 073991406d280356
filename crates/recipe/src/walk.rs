//! Finds settings wherever Olive allows them: flat or under `config`, at the top or under `engine`.

use serde_json::Value;

/// Every object in the recipe, outermost first.
pub fn objects(value: &Value) -> Vec<&Value> {
    match value {
        Value::Object(fields) => std::iter::once(value).chain(fields.values().flat_map(objects)).collect(),
        Value::Array(items) => items.iter().flat_map(objects).collect(),
        _ => Vec::new(),
    }
}

/// Calls `visit` with every string and the nearest key above it.
pub fn strings_mut(value: &mut Value, key: &str, visit: &mut impl FnMut(&str, &mut Value)) {
    match value {
        Value::Object(fields) => fields.iter_mut().for_each(|(key, field)| strings_mut(field, key, visit)),
        Value::Array(items) => items.iter_mut().for_each(|item| strings_mut(item, key, visit)),
        Value::String(_) => visit(key, value),
        _ => {}
    }
}

/// A setting of a model, system or pass. The one under `config` wins, as in Olive.
pub fn setting<'a>(owner: &'a Value, key: &str) -> &'a Value {
    owner["config"].get(key).unwrap_or(&owner[key])
}

/// A setting of the engine. The one under `engine` wins, as in Olive.
pub fn engine_setting<'a>(recipe: &'a Value, key: &str) -> &'a Value {
    recipe["engine"].get(key).unwrap_or(&recipe[key])
}

/// Removes an engine setting from both of its places, and returns the one that would have won.
pub fn take_engine_setting(recipe: &mut Value, key: &str) -> Option<Value> {
    let top = recipe.as_object_mut()?.shift_remove(key);
    recipe.get_mut("engine").and_then(Value::as_object_mut).and_then(|engine| engine.shift_remove(key)).or(top)
}

/// The lower-case type of a model, system or pass.
pub fn type_of(owner: &Value) -> String {
    owner["type"].as_str().unwrap_or_default().to_lowercase()
}
