//! Each pass's type and parameters, against the catalogue.

use serde_json::{Value, json};

use super::{Checks, Step, names, shown};
use crate::{
    Edit, Finding,
    catalogue::{Parameter, PassKind, Shape, catalogue},
    nearest,
    pointer::Spot,
};

/// These belong to the pass's entry, not to its parameters.
const ENTRY_KEYS: [&str; 4] = ["type", "config", "host", "evaluator"];

impl Checks<'_> {
    pub(super) fn parameters(&mut self, step: &Step) {
        let Step { name, spot: pass, .. } = step;
        let Some(written) = pass.get("type").text() else {
            let finding = Finding::error("missing-parameter", &pass.at, format!("The pass `{name}` has no type."));
            return self.add(finding.hint(r#"Write it as {"type": "OnnxDynamicQuantization"}, for example."#));
        };
        self.expect_object(&pass.get("config"), "parameters, each with its value");
        self.reference(&pass.get("evaluator"), "evaluators");
        self.evaluator(&pass.get("evaluator"));
        let is_data = |key: &str, value: &Value, _: &Value| key.ends_with("data_config") && value.is_string();
        for data in pass.search(is_data).iter().filter(|data| !data.at.0[pass.at.0.len()..].contains(&"metrics".into()))
        {
            self.reference(data, "data_configs");
        }

        let known = catalogue();
        let Some(kind) = step.kind else {
            let message = format!("Olive {} has no pass `{written}`.", known.olive);
            let finding = Finding::error("unknown-pass", &pass.at.join("type"), message);
            let hint = if self.context.other_olive {
                "The recipe's requirements bring another Olive, which may have it."
            } else {
                "If another Olive has it, name that one in a requirements.txt beside the recipe."
            };
            // Another vendor's pass may differ from one of ours by a word, and a slip of the hand does not.
            let is_slip = |right: &&str| strsim::osa_distance(&right.to_lowercase(), &written.to_lowercase()) <= 4;
            let finding = match known.nearest_pass(written) {
                Some(right) if !is_slip(&right) => finding.hint(format!("The nearest name is `{right}`. {hint}")),
                right => finding.hint(hint).suggest(right),
            };
            return self.add_by_catalogue(finding);
        };

        let flat = pass.fields().into_iter().filter(|(key, _)| !ENTRY_KEYS.contains(key));
        for (key, spot) in flat.chain(pass.get("config").fields()) {
            match kind.parameter(key) {
                _ if pass.setting(key).at != spot.at => {
                    let message = format!("`{key}` is also under `config`, and only that one counts.");
                    self.add(
                        Finding::warning("duplicate-key", &spot.at, message).on_key().hint("Remove one.").or_remove(),
                    );
                }
                Some(parameter) => self.value(parameter, &spot),
                None if let Some(finding) = super::replaced(key, &spot) => self.add(finding),
                None => {
                    let message = format!("{} has no parameter `{key}`, so Olive would ignore it.", kind.name);
                    let right = nearest(key, kind.parameters.iter().map(|parameter| parameter.name.as_str()));
                    let finding = Finding::warning("unknown-parameter", &spot.at, message).on_key();
                    let finding = finding.hint(format!("`olive-press passes {}` lists its parameters.", kind.name));
                    self.add(finding.suggest(right.filter(|right| !pass.setting(right).is_set())).or_remove());
                }
            }
        }
        for parameter in
            kind.parameters.iter().filter(|parameter| self.is_required(parameter, kind, pass)).collect::<Vec<_>>()
        {
            self.require(parameter, kind, step);
        }
        // A script can add surgeons of its own.
        if kind.name == "GraphSurgeries" && self.recipe.search(|key, _, _| key == "user_script").is_empty() {
            self.surgeons(&pass.setting("surgeries"));
        }
    }

    /// Static quantisation asserts that it has data, though its metadata says that it need not.
    fn is_required(&self, parameter: &Parameter, kind: &PassKind, pass: &Spot) -> bool {
        let mode = pass.setting("quant_mode");
        let is_static = kind.name == "OnnxStaticQuantization"
            || (kind.name == "OnnxQuantization"
                && mode.text().map_or(!mode.is_set() && !self.searches(), |it| it == "static"));
        parameter.required || (parameter.name == "data_config" && is_static)
    }

    fn require(&mut self, parameter: &Parameter, kind: &PassKind, step: &Step) {
        let spot = step.spot.setting(&parameter.name);
        if spot.is_set() {
            return;
        }
        let message = format!("The pass `{}` ({}) needs `{}`.", step.name, kind.name, parameter.name);
        let mut finding = Finding::error("missing-parameter", &spot.at, message)
            .hint(format!("It takes {}. {}", parameter.describe(), parameter.help).trim());
        if let (Some(Shape::Data), [only]) =
            (parameter.accepts.first(), super::names_under(self.recipe.value, "data_configs").as_slice())
        {
            finding = finding.fix(format!("Use {only}"), [Edit::Set { at: spot.at, value: (*only).into() }]);
        }
        self.add_by_catalogue(finding);
    }

    fn value(&mut self, parameter: &Parameter, spot: &Spot) {
        let (key, value) = (&parameter.name, spot.value);
        let is_list_to_try = parameter.searchable
            && value.as_array().is_some_and(|list| !list.is_empty() && list.iter().all(|it| parameter.admits(it)));
        let is_special = ["DEFAULT_VALUE", "OLIVE_IGNORED_PARAM_VALUE"].iter().any(|word| value == word)
            || value["olive_parameter_type"] == "SearchParameter";
        if value == "SEARCHABLE_VALUES" || (is_list_to_try && !parameter.admits(value)) {
            if !self.searches() {
                let message = format!("`{key}` asks for several values, and the recipe has no `search_strategy`.");
                self.add(
                    Finding::error("wrong-value", &spot.at, message)
                        .hint("Give one value, or add a search.")
                        .or_remove(),
                );
            }
            return;
        }
        if value.is_null() || (is_special && !parameter.required) || parameter.admits(value) {
            return;
        }
        let choices = parameter.accepts.iter().find_map(|shape| match shape {
            Shape::Choice { choices, .. } => Some(choices),
            _ => None,
        });
        let code =
            if choices.is_some() && !value.is_array() && !value.is_object() { "wrong-value" } else { "wrong-type" };
        let message = format!("`{key}` takes {}, not {}.", parameter.describe(), shown(value));
        let hint = if parameter.help.is_empty() { "Change it, or remove it." } else { &parameter.help };
        let mut finding = Finding::error(code, &spot.at, message).hint(hint);
        if let (Some(choices), Some(written)) = (choices, value.as_str()) {
            finding = finding.suggest(nearest(written, choices.iter().filter_map(Value::as_str)));
        }
        let quoted = value.is_number().then(|| value.to_string().into());
        if let Some(meant) = [json!([value])].into_iter().chain(quoted).find(|meant| parameter.admits(meant)) {
            finding =
                finding.fix(format!("Change to {}", shown(&meant)), [Edit::Set { at: spot.at.clone(), value: meant }]);
        }
        self.add_by_catalogue(if parameter.required { finding } else { finding.or_remove() });
    }

    fn surgeons(&mut self, surgeries: &Spot) {
        let known = &catalogue().surgeons;
        for spot in surgeries.items().iter().map(|surgery| surgery.get("surgeon")) {
            if let Some(written) = spot.text().filter(|it| !names(known).any(|name| name.eq_ignore_ascii_case(it))) {
                let finding =
                    Finding::error("wrong-value", &spot.at, format!("GraphSurgeries has no surgeon `{written}`."));
                let finding =
                    finding.hint("If another Olive has it, name that one in a requirements.txt beside the recipe.");
                self.add_by_catalogue(finding.suggest(nearest(written, names(known))));
            }
        }
    }
}
