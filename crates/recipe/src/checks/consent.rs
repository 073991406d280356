//! Says where `code_of` will ask for consent. It opens only a script that may be ours, where that one hashes models and script trees.

use std::path::Path;

use serde_json::Value;

use super::Checks;
use crate::{
    Finding, Pointer,
    paths::SCRIPT_KEYS,
    surgeon,
    walk::{setting, type_of},
};

const HINT: &str = "It is queued only with your consent (--trust).";

impl Checks<'_> {
    pub(super) fn consent(&mut self, requirements: Option<&Path>) {
        let model = self.recipe.get("input_model").value;
        let has_script = !self.recipe.search(|key, value, _| is_script(key, value)).is_empty();
        let folder = self.context.working_folder;
        let is_pickle = |owner: &Value| {
            setting(owner, "model_path").as_str().is_some_and(|path| !has_script || folder.join(path).exists())
        };
        let reason = |key: &str, value: &Value, owner: &Value| match key {
            _ if is_script(key, value) && surgeon::is_ours(&folder.join(value.as_str()?)) => None,
            _ if is_script(key, value) => Some(format!("It runs the script {}.", value.as_str()?)),
            "script_dir" if !has_script => Some(format!("It can import code from {}.", value.as_str()?)),
            "trust_remote_code" | "confirm_run_unsafe_code" | "hf_remote"
                if is_true(value) && !(key == "hf_remote" && value == "false") =>
            {
                Some(format!("`{key}` lets it run code that is published with a model or a data set."))
            }
            "weights_only" if !is_true(value) && is_pickle(model) => Some("It unpickles the model.".to_owned()),
            "type" => match type_of(owner).as_str() {
                "pytorchmodel" if is_pickle(owner) => Some("It unpickles the model, which can run code.".to_owned()),
                "pythonenvironment" | "isolatedort" => Some("It starts another Python.".to_owned()),
                "docker" => Some("It builds and starts a container.".to_owned()),
                _ => None,
            },
            "execution_providers" => {
                let library = value.as_array()?.iter().find_map(|provider| provider[1].as_str())?;
                Some(format!("It loads the provider library {library}."))
            }
            _ => None,
        };
        let mut found: Vec<Finding> = Vec::new();
        for owner in self.recipe.search(|_, value, _| value.is_object()) {
            for (key, value) in owner.value.as_object().into_iter().flatten() {
                let is_new = |message: &String| found.iter().all(|earlier| earlier.message != *message);
                if let Some(message) = reason(key, value, owner.value).filter(is_new) {
                    found.push(Finding::warning("runs-code", &owner.at.join(key), message).hint(HINT));
                }
            }
        }
        self.found.append(&mut found);
        if let Some(file) = requirements {
            let name = file.strip_prefix(self.context.own_folder).unwrap_or(file).display();
            let message = format!("The packages in {name} are installed for it, which runs their code.");
            self.add(Finding::warning("runs-code", &Pointer::default(), message).hint(HINT));
        }
    }
}

fn is_script(key: &str, value: &Value) -> bool {
    SCRIPT_KEYS.contains(&key) && value.as_str().is_some_and(|path| !path.is_empty())
}

/// Python takes even the string "false" for true where a setting is not validated.
fn is_true(value: &Value) -> bool {
    !(value.is_null() || *value == false || *value == 0 || *value == "")
}
