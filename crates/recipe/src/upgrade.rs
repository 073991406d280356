//! Rewrites what older Olive versions took, and the pinned one refuses or silently ignores.

use serde_json::{Map, Value, json};

use crate::{
    Finding, Pointer, catalogue,
    edit::{put, remove, rename_key},
    pointer::Spot,
    target::system_of,
    walk::{take_engine_setting, type_of},
};

/// Keys that changed nothing about the model, or that editors add.
const WITHOUT_EFFECT: [&str; 8] = [
    "output_name",
    "auto_optimizer_config",
    "azureml_client",
    "data_root",
    "$schema",
    "name",
    "description",
    "comment",
];
const PASS_KEYS_WITHOUT_EFFECT: [&str; 3] = ["disable_search", "clean_run_cache", "output_name"];
const RENAMED_PASSES: [(&str, &str); 2] =
    [("OrtPerfTuning", "OrtSessionParamsTuning"), ("OnnxModelOptimizer", "OnnxPeepholeOptimizer")];

fn tell(told: &mut Vec<Finding>, at: &Pointer, message: impl Into<String>) {
    let finding = Finding::warning("legacy-key", at, message).on_key();
    told.push(finding.hint("It runs as upgraded. Export the recipe to keep the change.").fix("Upgrade", []));
}

/// The changes that suit any Olive of recent years.
pub fn upgrade(recipe: &mut Value, told: &mut Vec<Finding>) {
    let root = Spot::root(recipe);
    let is_idle =
        |key: &str| WITHOUT_EFFECT.contains(&key) || key.starts_with(['_', '.', '/', '#']) || key.starts_with("x-");
    let fields = root.fields().into_iter().chain(root.get("engine").fields());
    let idle: Vec<Pointer> = fields.filter(|(key, _)| is_idle(key)).map(|(_, spot)| spot.at).collect();
    for at in idle {
        tell(told, &at, format!("`{}` was left out: Olive does not accept it.", at.key()));
        remove(recipe, &at);
    }
    // YAML reads a heading with nothing under it as null, on which Olive fails.
    for key in ["passes", "evaluators", "data_configs", "pass_flows"] {
        if recipe[key].is_null() {
            remove(recipe, &Pointer::to(&[key]));
        }
    }
    follow_flow(recipe, told);
    let devices = Spot::root(recipe).search(|key, value, _| key == "accelerators" && value.is_string());
    for (at, device) in devices.into_iter().map(|spot| (spot.at, spot.value.clone())).collect::<Vec<_>>() {
        let accelerator = json!({ "device": device.as_str().map(str::to_lowercase) });
        tell(told, &at, format!("The accelerator {device} became {accelerator}."));
        let stands_alone = at.0.last().is_some_and(|step| step == "accelerators");
        put(recipe, &at, if stands_alone { json!([accelerator]) } else { accelerator });
    }
    move_providers(recipe, told);
}

fn follow_flow(recipe: &mut Value, told: &mut Vec<Finding>) {
    let flows = Spot::root(recipe).nested("engine", "pass_flows");
    if !flows.is_set() {
        return;
    }
    let Some([Value::Array(flow)]) = flows.value.as_array().map(Vec::as_slice) else {
        let mut finding =
            Finding::error("legacy-key", &flows.at, "Olive now runs one flow, and `pass_flows` is not one.")
                .hint("Save each flow as a recipe of its own.");
        if let Some(first) = flows.value.get(0).filter(|first| first.is_array()) {
            finding = finding.fix("Keep the first flow", [crate::Edit::Set { at: flows.at, value: json!([first]) }]);
        }
        return told.push(finding);
    };
    let mut ordered = Map::new();
    for (index, name) in flow.iter().enumerate() {
        let Some((name, pass)) = name.as_str().and_then(|name| recipe["passes"].as_object()?.get_key_value(name))
        else {
            let message = format!("`pass_flows` names {name}, which is not a pass.");
            let finding = Finding::error("dangling-reference", &flows.at.join(0).join(index), message);
            return told.push(finding.hint("Use a name from `passes`.").or_remove());
        };
        ordered.insert(name.clone(), pass.clone());
    }
    let order: Vec<&str> = ordered.keys().map(String::as_str).collect();
    tell(told, &flows.at, format!("`pass_flows` became the order of the passes: {}.", order.join(", ")));
    take_engine_setting(recipe, "pass_flows");
    recipe["passes"] = Value::Object(ordered);
}

fn move_providers(recipe: &mut Value, told: &mut Vec<Finding>) {
    let at = Spot::root(recipe).nested("engine", "execution_providers").at;
    let Some(providers) = take_engine_setting(recipe, "execution_providers") else { return };
    tell(told, &at, "`execution_providers` moved to the target's accelerator.");
    let system = system_of(recipe);
    let accelerators = system.setting("accelerators");
    let (at, value) = match accelerators.items().first() {
        Some(first) if first.get("execution_providers").is_set() => return,
        Some(first) => (first.at.join("execution_providers"), providers),
        None if system.is_set() => (accelerators.at, json!([{ "execution_providers": providers }])),
        None => {
            take_engine_setting(recipe, "target");
            let target = json!({ "type": "LocalSystem", "accelerators": [{ "execution_providers": providers }] });
            (Pointer::to(&["target"]), target)
        }
    };
    put(recipe, &at, value);
}

/// The changes that suit only the pinned Olive, since an older one knows the old names alone.
pub fn rename(recipe: &mut Value, told: &mut Vec<Finding>) {
    hub_model(recipe, told);
    let algorithm = Spot::root(recipe).nested("engine", "search_strategy").get("search_algorithm");
    if let Some(sampler) = algorithm.text().map(|old| old.replace("exhaustive", "sequential")) {
        let at = algorithm.at;
        tell(told, &at, format!("`search_algorithm` became `sampler`, with the value {sampler}."));
        put(recipe, &at, sampler.into());
        rename_key(recipe, &at, "sampler");
    }
    let passes = Spot::root(recipe).get("passes").fields().into_iter().flat_map(|(_, pass)| pass.one_or_many());
    for (at, mut pass) in passes.map(|pass| (pass.at, pass.value.clone())).collect::<Vec<_>>() {
        rename_in_pass(&mut pass, &at, told);
        put(recipe, &at, pass);
    }
}

fn rename_in_pass(pass: &mut Value, at: &Pointer, told: &mut Vec<Finding>) {
    let within = |inner: &Pointer| Pointer([at.0.as_slice(), &inner.0].concat());
    if let Some((old, new)) = RENAMED_PASSES.iter().find(|(old, _)| old.eq_ignore_ascii_case(&type_of(pass))) {
        tell(told, &at.join("type"), format!("The pass {old} became {new}."));
        pass["type"] = (*new).into();
    }
    let Some(kind) = catalogue().pass(&type_of(pass)) else { return };
    for key in PASS_KEYS_WITHOUT_EFFECT.into_iter().filter(|key| kind.parameter(key).is_none()) {
        if remove(pass, &Pointer::to(&[key])).is_some() {
            tell(told, &at.join(key), format!("`{key}` was left out: Olive no longer reads it."));
        }
    }
    for (old, new) in [("weight_type", "precision"), ("activation_type", "activation_type")] {
        let spot = Spot::root(pass).setting(old);
        let precision = spot.text().and_then(|written| written.strip_prefix('Q')).map(str::to_lowercase);
        let fits = |precision: &String| kind.parameter(new).is_some_and(|it| it.admits(&precision.as_str().into()));
        let is_free = old == new || !Spot::root(pass).setting(new).is_set();
        if let Some(precision) = precision.filter(|precision| is_free && fits(precision)) {
            let inner = spot.at;
            tell(told, &within(&inner), format!("`{old}`: {} became `{new}`: \"{precision}\".", spot.value));
            put(pass, &inner, precision.into());
            rename_key(pass, &inner, new);
        }
    }
}

/// Hub models were once a PyTorchModel with an `hf_config`.
fn hub_model(recipe: &mut Value, told: &mut Vec<Finding>) {
    let model = Spot::root(recipe).get("input_model");
    let old = model.setting("hf_config");
    let moves = [("model_name", "model_path"), ("task", "task"), ("from_pretrained_args", "load_kwargs")];
    let is_plain = old.fields().iter().all(|(key, _)| moves.iter().any(|(from, _)| from == key))
        && ["model_path", "model_loader"].iter().all(|key| !model.setting(key).is_set());
    if type_of(model.value) != "pytorchmodel" || !old.get("model_name").is_set() || !is_plain {
        return;
    }
    let at = old.at;
    tell(told, &at, "The PyTorchModel with an `hf_config` became an HfModel.");
    let old = remove(recipe, &at).unwrap_or_default();
    recipe["input_model"]["type"] = "HfModel".into();
    for (from, to) in moves.into_iter().filter(|(from, _)| !old[from].is_null()) {
        put(recipe, &at.parent().join(to), old[from].clone());
    }
}
