//! Says whether a recipe of the catalogue runs on this machine. What is not known is never taken for a yes.

use std::sync::LazyLock;

use press_jobs::planning::Work;
use press_recipe::Checked;
use press_runtime::{hub::HubModel, variables::Variables};
use regex::Regex;

use super::entry::{CatalogueEntry, Outlook, Runs};
use crate::{Engine, Setup, review::name_of, units::bytes};

/// Models with their size in their name are published with 16-bit weights.
const BYTES_A_PARAMETER: f64 = 2.0;
/// A build holds the weights in float32, or beside their export.
const MEMORY_A_BYTE: u64 = 2;

static PARAMETERS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)[-_](\d+(?:\.\d+)?)([bm])(?:$|[-_])").expect("a valid pattern"));

impl Engine {
    /// With `hub`, the variables with which to ask it about the model.
    pub(super) fn outlook(&self, checked: Checked, entry: &CatalogueEntry, hub: Option<&Variables>) -> Outlook {
        let runs_code = checked.report.problems.iter().any(|it| it.code == "runs-code");
        let model_bytes = size_by_name(&entry.model).or_else(|| size_by_name(entry.name.split('/').next()?));
        let mut outlook = Outlook { runs_code, model_bytes, ..Outlook::default() };
        (outlook.runs, outlook.reason) =
            self.judge(checked, entry, hub, &mut outlook).unwrap_or_else(|reason| (Runs::No, reason));
        Outlook { memory_bytes: outlook.model_bytes.map(|it| it * MEMORY_A_BYTE), ..outlook }
    }

    /// Fails with the reason for which it cannot even be built here.
    fn judge(
        &self,
        checked: Checked,
        entry: &CatalogueEntry,
        hub: Option<&Variables>,
        found: &mut Outlook,
    ) -> Result<(Runs, String), String> {
        let first_error = checked.report.problems.iter().find(|it| it.is_error()).map(|it| it.message.clone());
        let recipe = checked.recipe.filter(|_| first_error.is_none()).ok_or(first_error.unwrap_or_default())?;
        let name = name_of(&recipe.source);
        let as_a_reason = |error: press_records::Error| error.message.replacen(&format!("{name} "), "It ", 1);
        let work = Work::new(&name, &recipe, &Setup::default()).map_err(as_a_reason)?;
        found.runs_code |= work.requirements.is_some();
        let planned = work.plan(&self.home, self.hardware(), &self.home.job_variables()).map_err(as_a_reason)?;

        let model = HubModel::of(&recipe.value, &recipe.working_folder);
        let mut has_answered = false;
        if let (Some(model), Some(variables)) = (&model, hub) {
            model.check(variables).map_err(|error| error.message)?;
            let weights = model.weights_bytes(variables);
            (found.model_bytes, has_answered) = (weights.or(found.model_bytes), weights.is_some());
        }
        found.packages_bytes = hub.filter(|_| !planned.plan.download_is_partial).map(|_| planned.plan.download_bytes);
        let (needed, memory) = (found.model_bytes.unwrap_or(0) * MEMORY_A_BYTE, self.hardware().machine.memory_bytes);
        if let Some(memory) = memory.filter(|&memory| needed > memory && planned.gpus.is_empty()) {
            return Err(format!(
                "It needs an estimated {} of memory, and this machine has {}.",
                bytes(needed),
                bytes(memory)
            ));
        }
        if let Some(absent) = planned.absent {
            return Ok((Runs::Elsewhere, as_a_reason(absent)));
        }
        if entry.provider != recipe.provider {
            return Err(format!(
                "It is listed for {}, but targets {}. Change its target.",
                entry.provider, recipe.provider
            ));
        }
        if let Some(note) = recipe.notes.iter().find(|it| it.code == "wrong-target") {
            return Err(note.message.clone());
        }

        let is_local = entry.model.is_empty() || recipe.working_folder.join(&entry.model).exists();
        let unknown = [
            (!has_answered && !is_local, "whether its model can be had and fits"),
            (!planned.plan.locked && !planned.plan.ready, "whether its packages can be installed together"),
            (found.runs_code, "what its own code needs"),
            (recipe.value["data_configs"].as_array().is_some_and(|it| !it.is_empty()), "whether its data can be had"),
        ];
        let unknown = Vec::from_iter(unknown.into_iter().filter(|it| it.0).map(|it| it.1));
        Ok(match unknown.is_empty() {
            true => (Runs::Yes, String::new()),
            false => (Runs::Perhaps, format!("Not known: {}.", unknown.join("; "))),
        })
    }
}

/// As in Qwen3-1.7B. Of a mixture such as 35B-A3B, the first is the whole.
fn size_by_name(model: &str) -> Option<u64> {
    let found = PARAMETERS.captures(model.rsplit('/').next()?)?;
    let unit = if found[2].eq_ignore_ascii_case("b") { 1e9 } else { 1e6 };
    Some((found[1].parse::<f64>().ok()?.min(1e4) * unit * BYTES_A_PARAMETER) as u64)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_size_is_read_from_a_name_only_where_it_has_one() {
        let names = ["Qwen/Qwen3.5-35B-A3B", "Qwen/Qwen2.5-0.5B-Instruct", "facebook/opt-125m", "a-7b/vit-base-16"];
        assert_eq!(
            names.map(super::size_by_name),
            [Some(70_000_000_000), Some(1_000_000_000), Some(250_000_000), None]
        );
    }
}
