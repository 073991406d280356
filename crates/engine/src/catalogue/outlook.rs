//! Says whether a recipe of the catalogue runs on this machine. What is not known is never taken for a yes.

use std::sync::LazyLock;

use press_jobs::planning::{Planned, Work};
use press_recipe::{Checked, Finding, Recipe};
use press_runtime::environment::{Resolution, provides};
use regex::Regex;

use super::{
    answers::{Answers, Wants},
    entry::{CatalogueEntry, Outlook, Runs},
};
use crate::{Engine, Setup, review::name_of, units::bytes};

/// Models with their size in their name are published with 16-bit weights.
const BYTES_A_PARAMETER: f64 = 2.0;
/// A build holds the weights in float32, or beside their export.
const MEMORY_A_BYTE: u64 = 2;

static PARAMETERS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)[-_](\d+(?:\.\d+)?)([bm])(?:$|[-_])").expect("a valid pattern"));

/// A recipe that has no mistake, and a plan for this machine.
pub(super) struct Buildable {
    pub recipe: Recipe,
    pub wants: Wants,
    planned: Planned,
    has_requirements: bool,
}

impl Engine {
    /// Fails with the reason. A later step of a workflow lacks its model until an earlier one has run.
    pub(super) fn buildable(&self, checked: Checked, is_a_later_step: bool) -> Result<Buildable, String> {
        let is_awaited =
            |it: &Finding| is_a_later_step && it.code == "missing-file" && it.pointer.key() == "model_path";
        let errors = checked.report.problems.iter().filter(|it| it.is_error() && !is_awaited(it));
        // With a pass of another program, the rest may be right for that program.
        if let Some(error) = errors.min_by_key(|it| it.code != "unknown-pass") {
            return Err(error.message.clone());
        }
        let recipe = checked.recipe.ok_or_else(String::new)?;
        let name = name_of(&recipe.source);
        let as_a_reason = |error: press_records::Error| about_it(&error.message, &recipe);
        let work = Work::new(&name, &recipe, &Setup::default()).map_err(as_a_reason)?;
        let planned = work.plan(&self.home, self.hardware(), &self.home.job_variables()).map_err(as_a_reason)?;
        let wants = Wants::of(&recipe, planned.blueprint.clone().ok_or_else(String::new)?);
        Ok(Buildable { has_requirements: work.requirements.is_some(), recipe, wants, planned })
    }

    pub(super) fn outlook(&self, checked: Checked, entry: &CatalogueEntry, answers: &Answers) -> Outlook {
        let runs_code = checked.report.problems.iter().any(|it| it.code == "runs-code");
        let model_bytes = size_by_name(&entry.model).or_else(|| size_by_name(entry.name.split('/').next()?));
        let mut outlook = Outlook { runs_code, model_bytes, ..Outlook::default() };
        let buildable = self.buildable(checked, entry.takes_result_of.is_some());
        let judged = buildable.and_then(|it| self.judge(&it, entry, answers, &mut outlook));
        (outlook.runs, outlook.reason) = judged.unwrap_or_else(|reason| (Runs::No, reason));
        Outlook { memory_bytes: outlook.model_bytes.map(|it| it * MEMORY_A_BYTE), ..outlook }
    }

    /// Fails with the reason for which it cannot even be built here.
    fn judge(
        &self,
        Buildable { recipe, wants, planned, has_requirements }: &Buildable,
        entry: &CatalogueEntry,
        answers: &Answers,
        found: &mut Outlook,
    ) -> Result<(Runs, String), String> {
        found.runs_code |= has_requirements;
        found.packages_bytes = (!planned.plan.download_is_partial).then_some(planned.plan.download_bytes);
        let mut unknown = Vec::from_iter(unknown_of_model(wants, answers, found)?);
        let (needed, memory) = (found.model_bytes.unwrap_or(0) * MEMORY_A_BYTE, self.hardware().machine.memory_bytes);
        if let Some(memory) = memory.filter(|&memory| needed > memory && planned.gpus.is_empty()) {
            let (needed, memory) = (bytes(needed), bytes(memory));
            return Err(format!("It needs an estimated {needed} of memory, and this machine has {memory}."));
        }
        unknown.extend(unknown_of_data(wants, answers, found)?);
        unknown.extend(unknown_of_packages(wants, answers, found)?);
        let not_known = if unknown.is_empty() { String::new() } else { format!("Not known: {}.", unknown.join("; ")) };
        if let Some(absent) = &planned.absent {
            return Ok((Runs::Elsewhere, format!("{} {not_known}", about_it(&absent.message, recipe)).trim().into()));
        }
        if entry.provider != recipe.provider {
            let (listed, own) = (&entry.provider, &recipe.provider);
            return Err(format!("It is listed for {listed}, but targets {own}. Change its target."));
        }
        if let Some(note) = recipe.notes.iter().find(|it| it.code == "wrong-target") {
            return Err(note.message.clone());
        }
        Ok((if unknown.is_empty() { Runs::Yes } else { Runs::Perhaps }, not_known))
    }
}

fn about_it(message: &str, recipe: &Recipe) -> String {
    message.replacen(&format!("{} ", name_of(&recipe.source)), "It ", 1)
}

/// What is not known, or else the reason for which the recipe cannot be built.
type Unknown = Result<Option<String>, String>;

fn not_asked(what: &str, found: &mut Outlook) -> Unknown {
    found.is_unchecked = true;
    Ok(Some(what.to_owned()))
}

fn unknown_of_model(wants: &Wants, answers: &Answers, found: &mut Outlook) -> Unknown {
    let by_script = || Some("which model its script loads".to_owned());
    let Some(model) = &wants.model else { return Ok(by_script().filter(|_| wants.has_model_loader)) };
    match answers.models.get(&model.name) {
        None => not_asked("whether you have access to its model", found),
        Some(Err(reason)) => Err(reason.clone()),
        Some(Ok(size)) => {
            found.model_bytes = size.or(found.model_bytes);
            Ok(found.model_bytes.is_none().then(|| "whether its model fits in memory".to_owned()))
        }
    }
}

fn unknown_of_data(wants: &Wants, answers: &Answers, found: &mut Outlook) -> Unknown {
    let given = Vec::from_iter(wants.data_sets.iter().filter_map(|name| answers.data_sets.get(name)));
    given.iter().copied().cloned().collect::<Result<(), _>>()?;
    if given.len() < wants.data_sets.len() {
        return not_asked("whether you have access to its data", found);
    }
    Ok(wants.has_own_data.then(|| "whether the data that its script or evaluator reads can be downloaded".to_owned()))
}

fn unknown_of_packages(wants: &Wants, answers: &Answers, found: &mut Outlook) -> Unknown {
    match wants.blueprint.known_resolution().as_ref().or_else(|| answers.packages.get(&wants.blueprint.id())) {
        None => not_asked("whether its packages can be installed together", found),
        Some(Resolution::Conflict(reason)) => Err(format!("Its packages cannot be installed here. {reason}")),
        Some(Resolution::NeedsConsent) => {
            Ok(Some("whether its packages can be installed, which only their own code or index can tell".to_owned()))
        }
        Some(Resolution::Packages(all)) => {
            let lacking = wants.imports.iter().find(|it| !all.iter().any(|package| provides(package, &it.module)));
            Ok(lacking.map(|it| format!("which package has `{}`, which {} imports", it.module, it.script)))
        }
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
