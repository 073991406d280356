//! What the hub and the package index have said of what recipes need. It is kept, so that a search can be offline.

use std::{collections::BTreeMap, fs, path::Path};

use press_recipe::{
    Recipe,
    imports::{Import, imports_of},
    walk::{engine_setting, setting, type_of},
};
use press_runtime::{
    environment::{Blueprint, Resolution},
    hub::{self, HubModel},
    variables::Variables,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Engine, Operation};

const FILE: &str = "answers.json";
/// Olive calibrates these passes on it, unless they are given data.
const USUAL_DATA: &str = "Salesforce/wikitext";
const WITH_USUAL_DATA: [&str; 3] = ["gptq", "autoclip", "spinquant"];
const LOCAL_READERS: [&str; 4] = ["json", "csv", "text", "parquet"];

/// Each error is a sentence for the user. What was not asked, or gave no answer, is absent.
#[derive(Default, Serialize, Deserialize)]
pub struct Answers {
    /// With the size of the weights.
    pub models: BTreeMap<String, Result<Option<u64>, String>>,
    pub data_sets: BTreeMap<String, Result<(), String>>,
    /// By the environment's id.
    pub packages: BTreeMap<String, Resolution>,
}

/// What a recipe needs from outside its folder.
pub struct Wants {
    pub model: Option<HubModel>,
    /// The recipe's script loads it, and may mean something else by its name.
    pub has_model_loader: bool,
    pub data_sets: Vec<String>,
    /// A script or an evaluator fetches data, which only running it would show.
    pub has_own_data: bool,
    pub blueprint: Blueprint,
    pub imports: Vec<Import>,
}

impl Wants {
    pub fn of(Recipe { value, working_folder, .. }: &Recipe, blueprint: Blueprint) -> Self {
        let (mut data_sets, mut has_own_data) = (Vec::new(), false);
        for data in value["data_configs"].as_array().into_iter().flatten() {
            let (kind, loader) = (type_of(data), &data["load_dataset_config"]);
            let name = loader["params"].get("data_name").unwrap_or(&loader["data_name"]).as_str();
            match name.filter(|_| ["", "huggingface_dataset"].contains(&&*type_of(loader))) {
                Some(name) if LOCAL_READERS.contains(&name) => {}
                Some(name) => data_sets.push(name.to_owned()),
                None => has_own_data |= !kind.contains("dummy"),
            }
        }
        let passes = value["passes"].as_object().into_iter().flat_map(|all| all.values());
        if passes.into_iter().any(takes_usual_data) {
            data_sets.push(USUAL_DATA.to_owned());
        }
        let evaluator = engine_setting(value, "evaluator");
        let evaluator = evaluator.as_str().map_or(evaluator, |name| &value["evaluators"][name]);
        has_own_data |= ["lmevaluator", "mtebevaluator"].contains(&&*type_of(evaluator));

        let has_model_loader = !setting(&value["input_model"], "model_loader").is_null();
        let named = setting(&value["input_model"], "model_path").as_str().filter(|it| it.matches('/').count() == 1);
        let for_loader = named.filter(|name| has_model_loader && !working_folder.join(name).exists());
        let model = HubModel::of(value, working_folder).or_else(|| for_loader.map(HubModel::named));
        let imports = imports_of(value, working_folder).into_iter().filter(|it| it.is_certain).collect();
        Self { model, has_model_loader, data_sets, has_own_data, blueprint, imports }
    }
}

fn takes_usual_data(pass: &Value) -> bool {
    let scores_by_data = setting(pass, "algorithm").as_str().is_some_and(|it| it.starts_with("kld"));
    (scores_by_data || WITH_USUAL_DATA.iter().any(|it| type_of(pass).starts_with(it)))
        && setting(pass, "data_config").is_null()
}

impl Answers {
    pub fn read(root: &Path) -> Self {
        fs::read(root.join(FILE)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    /// In the place of the earlier ones to the same questions.
    pub fn keep(self, root: &Path) -> press_records::Result<()> {
        let mut all = Self::read(root);
        all.models.extend(self.models);
        all.data_sets.extend(self.data_sets);
        all.packages.extend(self.packages);
        press_files::replace(&root.join(FILE), serde_json::to_vec(&all)?)
    }
}

impl Engine {
    /// Adds the answers that are lacking, and stops at the first refusal.
    pub(super) async fn ask_about(
        &self,
        wants: &Wants,
        answers: &mut Answers,
        variables: &Variables,
        operation: &Operation<'_>,
    ) -> press_records::Result<()> {
        if let Some(model) = &wants.model {
            if !answers.models.contains_key(&model.name) {
                let answer = model.ask(variables).map(|it| it.map(|()| model.weights_bytes(variables)));
                answers.models.extend(answer.map(|it| (model.name.clone(), it.map_err(|error| error.message))));
            }
            if answers.models.get(&model.name).is_some_and(Result::is_err) {
                return Ok(());
            }
        }
        for name in &wants.data_sets {
            if !answers.data_sets.contains_key(name) {
                let answer = hub::ask_about_data_set(name, variables);
                answers.data_sets.extend(answer.map(|it| (name.clone(), it.map_err(|error| error.message))));
            }
            if answers.data_sets.get(name).is_some_and(Result::is_err) {
                return Ok(());
            }
        }
        let id = wants.blueprint.id();
        if !answers.packages.contains_key(&id) {
            let environments = self.home.environments();
            let found = environments.resolve_without_code(&wants.blueprint, &operation.scope, operation).await?;
            answers.packages.extend(found.map(|it| (id, it)));
        }
        Ok(())
    }
}
