//! Everything around the passes: the top-level keys, the model, the data and the evaluators.

use std::collections::HashSet;

use super::{Checks, names, replaced, shown};
use crate::{Edit, Finding, catalogue, nearest, pointer::Spot, walk::type_of};

/// A job replaces these, or the upgrade has already reported them.
const UNCHECKED: [&str; 4] = ["pass_flows", "output_dir", "cache_dir", "cache_config"];

const METRIC: &str = r#"{"name": "latency", "type": "latency", "sub_types": […]}"#;

impl Checks<'_> {
    pub(super) fn outer(&mut self) {
        let root = self.recipe.clone();
        self.expect_object(&root.get("engine"), "settings, each with its value");
        self.expect_object(&root.get("passes"), r#"{"quantize": {"type": "OnnxDynamicQuantization"}}"#);
        self.expect_object(&root.get("evaluators"), "names, each with its metrics");
        self.keys();
        self.model();
        self.data();
        let inline = self.engine("evaluator");
        self.reference(&inline, "evaluators");
        let named = root.get("evaluators").fields().into_iter().map(|(_, evaluator)| evaluator);
        for evaluator in named.chain(inline.text().is_none().then(|| inline.clone())) {
            self.evaluator(&evaluator);
        }

        let passes = root.get("passes");
        if !inline.is_set() && self.searches() {
            let at = self.engine("search_strategy").at;
            let finding = Finding::error("missing-parameter", &at, "A search needs an `evaluator` to rank its trials.");
            self.add(finding.hint("Name one, or remove `search_strategy`.").or_remove());
        }
        if !inline.is_set() && passes.fields().is_empty() && (!passes.is_set() || passes.value.is_object()) {
            let message = "It has no passes and no evaluator, so there is nothing to run.";
            let mut finding =
                Finding::error("nothing-to-run", &passes.at, message).hint("Add a pass, or name an `evaluator`.");
            if let Some((name, _)) = root.get("evaluators").fields().first() {
                finding =
                    finding.fix(format!("Evaluate with {name}"), [Edit::Set { at: inline.at, value: (*name).into() }]);
            }
            self.add(finding);
        }
    }

    fn keys(&mut self) {
        let known = catalogue();
        let top = self.recipe.fields().into_iter().filter(|(key, _)| !names(&known.recipe_keys).any(|it| it == *key));
        for (key, spot) in top.chain(self.recipe.get("engine").fields()).filter(|(key, _)| !UNCHECKED.contains(key)) {
            let Some(setting) = known.engine.iter().find(|setting| setting.name == key) else {
                let all = names(&known.recipe_keys).chain(known.engine.iter().map(|setting| setting.name.as_str()));
                let finding = Finding::error("unknown-key", &spot.at, format!("Olive refuses the key `{key}` here."));
                let finding = finding.on_key().hint("Remove it, or move it to where it belongs.");
                self.add_by_catalogue(finding.suggest(nearest(key, all.filter(|name| *name != key))).or_remove());
                continue;
            };
            let is_name = ["host", "target", "evaluator"].contains(&key) && spot.value.is_string();
            if spot.is_set() && !is_name && !setting.admits(spot.value) {
                let message = format!("`{key}` takes {}, not {}.", setting.describe(), shown(spot.value));
                let finding = Finding::error("wrong-type", &spot.at, message).hint(&setting.help);
                self.add_by_catalogue(finding.only_if_sure(self.engine(key).at == spot.at).or_remove());
            }
        }
    }

    fn model(&mut self) {
        const EXAMPLE: &str = r#"{"type": "ONNXModel", "model_path": "model.onnx"}, or with HfModel"#;
        let model = self.recipe.get("input_model");
        if model.is_set() && !self.expect_object(&model, EXAMPLE) {
            return;
        }
        self.expect_object(&model.get("config"), "settings, each with its value");
        let Some(written) = model.get("type").text() else {
            let finding = Finding::error("missing-parameter", &model.at, "`input_model` has no type.");
            return self.add(finding.hint(format!("Write it as {EXAMPLE}.")));
        };
        let models = &catalogue().models;
        let Some(kind) = models.iter().find(|kind| kind.name.eq_ignore_ascii_case(written)) else {
            let all: Vec<&str> = models.iter().map(|kind| kind.name.as_str()).collect();
            let finding =
                Finding::error("wrong-value", &model.at.join("type"), format!("Olive has no model type `{written}`."));
            let right = nearest(written, all.clone()).or_else(|| nearest(&format!("{written}Model"), all.clone()));
            return self.add_by_catalogue(finding.hint(format!("There are: {}.", all.join(", "))).suggest(right));
        };
        let flat = model.fields().into_iter().filter(|(key, _)| !["type", "config"].contains(key));
        let mut misspelt = Vec::new();
        for (key, spot) in
            flat.chain(model.get("config").fields()).filter(|(key, _)| !names(&kind.keys).any(|it| it == *key))
        {
            let right = nearest(key, names(&kind.keys));
            misspelt.extend(right);
            let finding = Finding::error("unknown-key", &spot.at, format!("{} refuses the key `{key}`.", kind.name));
            let finding = finding.on_key().hint(format!("It takes: {}.", kind.keys.join(", ")));
            self.add_by_catalogue(finding.suggest(right).or_remove());
        }
        let path = model.setting("model_path");
        let implied = (type_of(model.value) == "onnxmodel").then_some("model_path");
        for key in names(&kind.required).chain(implied).filter(|key| !misspelt.contains(key)) {
            let spot = model.setting(key);
            if !spot.is_set() || spot.text() == Some("") {
                let finding = Finding::error("missing-parameter", &spot.at, format!("{} needs `{key}`.", kind.name));
                self.add(finding.hint("Name the model: a file, a folder or a hub id."));
            }
        }
        if path.is_set() && !path.value.is_string() && !path.value.is_object() {
            let message = format!("`model_path` takes text, not {}.", shown(path.value));
            self.add(Finding::error("wrong-type", &path.at, message).hint("Put it in quotes."));
        }
    }

    fn data(&mut self) {
        let all = self.recipe.get("data_configs");
        if all.is_set() && !all.value.is_array() {
            let finding = Finding::error("wrong-type", &all.at, "`data_configs` is not a list.");
            return self.add(finding.hint(r#"Write it as [{"name": "calibration", …}]."#));
        }
        // A script may register containers of its own.
        let has_script = all.items().iter().any(|data| data.get("user_script").is_set());
        let mut seen = HashSet::new();
        for data in all.items() {
            let spot = data.get("name");
            let is_plain = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
            let fault = match spot.text() {
                None | Some("") => Some(("missing-parameter", "This data config has no name.".to_owned())),
                Some(name) if !seen.insert(name) => {
                    Some(("duplicate-key", format!("Two data configs are named `{name}`.")))
                }
                Some(name) if !name.chars().all(is_plain) => {
                    Some(("wrong-value", format!("Olive refuses the name `{name}`.")))
                }
                Some(_) => None,
            };
            if let Some((code, message)) = fault {
                let hint = "Give each a name of its own, of letters, digits and underscores.";
                self.add(Finding::error(code, &spot.at, message).hint(hint));
            }
            let (kind, known) = (data.get("type"), &catalogue().data_containers);
            if let Some(written) =
                kind.text().filter(|it| !has_script && !names(known).any(|name| name.eq_ignore_ascii_case(it)))
            {
                let finding =
                    Finding::error("wrong-value", &kind.at, format!("Olive has no data container `{written}`."));
                let finding = finding.hint(format!("There are: {}.", known.join(", ")));
                self.add_by_catalogue(finding.suggest(nearest(written, names(known))));
            }
        }
    }

    pub(super) fn evaluator(&mut self, evaluator: &Spot) {
        for metric in evaluator.get("metrics").items() {
            if !self.expect_object(&metric, METRIC) {
                continue;
            }
            self.reference(&metric.get("data_config"), "data_configs");
            for (key, spot) in metric.get("user_config").fields() {
                self.found.extend(replaced(key, &spot));
            }
            for key in ["name", "type"].into_iter().filter(|key| !metric.get(key).is_set()) {
                let finding = Finding::error("missing-parameter", &metric.at, format!("This metric has no `{key}`."));
                self.add(finding.hint(format!("Write it as {METRIC}.")));
            }
            let (kind, known) = (metric.get("type"), &catalogue().metric_types);
            if let Some(written) = kind.text().filter(|written| !names(known).any(|name| name == *written)) {
                let finding = Finding::error("wrong-value", &kind.at, format!("Olive has no metric type `{written}`."));
                let finding = finding.hint(format!("There are: {}.", known.join(", ")));
                self.add_by_catalogue(finding.suggest(nearest(written, names(known))));
            }
        }
    }
}
