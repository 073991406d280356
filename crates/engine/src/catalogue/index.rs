//! The catalogue's entries, as they are worked out from its files and kept for searching.

use std::{fs, path::Path};

use press_files::relative;
use press_recipe::{AwaitedModel, Checked, Recipe};
use press_records::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    answers::Answers,
    entry::{CatalogueEntry, Runs},
    info,
};
use crate::{Engine, recipes::Draft};

const FILE: &str = "index.json";
const MOST_STEPS: usize = 20;
/// Raised when an entry would be worked out in another way.
const VERSION: u32 = 2;

/// Made again from the files whenever it was made for another program or machine.
#[derive(Serialize, Deserialize)]
struct Index {
    made_for: Value,
    entries: Vec<CatalogueEntry>,
}

impl Engine {
    pub(super) fn entries_in(&self, root: &Path) -> Result<Vec<CatalogueEntry>> {
        let stored = fs::read(root.join(FILE)).ok().and_then(|bytes| serde_json::from_slice::<Index>(&bytes).ok());
        let current = stored.filter(|it| it.made_for == self.what_an_index_depends_on());
        current.map_or_else(|| self.write_index(root), |index| Ok(index.entries))
    }

    /// Those that run here come first.
    pub(super) fn write_index(&self, root: &Path) -> Result<Vec<CatalogueEntry>> {
        let (listed, answers) = (info::listed_in(root), Answers::read(root));
        let all = Vec::from_iter(press_recipe::check(&[root.to_owned()])?.into_iter().map(with_its_target));
        let recipes = Vec::from_iter(all.iter().filter_map(|it| it.recipe.as_ref()));
        let mut entries = Vec::new();
        for checked in &all {
            let name = relative(checked.report.path.as_ref(), root);
            let Some(mut entry) = CatalogueEntry::of(checked, listed.get(&root.join(&name)), name, root) else {
                continue;
            };
            let earlier = checked.recipe.as_ref().and_then(|it| earlier_step(it, &recipes));
            let beside = |it: &Recipe| Path::new(&entry.name).with_file_name(it.source.file_name().unwrap_or_default());
            entry.takes_result_of = earlier.map(|it| relative(&root.join(beside(it)), root));
            entries.push(CatalogueEntry { outlook: self.outlook(checked.clone(), &entry, &answers), ..entry });
        }
        join_steps(&mut entries);
        entries.sort_by_key(|it| (it.outlook.runs, it.name.to_lowercase()));
        let index = Index { made_for: self.what_an_index_depends_on(), entries };
        press_files::replace(&root.join(FILE), serde_json::to_vec(&index)?).map(|()| index.entries)
    }

    fn what_an_index_depends_on(&self) -> Value {
        let (hardware, variables) = (self.hardware(), self.home.job_variables());
        let visible = variables.get("CUDA_VISIBLE_DEVICES");
        json!([VERSION, env!("CARGO_PKG_VERSION"), hardware.machine, hardware.driver, hardware.gpus, visible])
    }
}

/// Several recipes describe a system and never name it as their target. Nothing for any other.
pub(super) fn targeted(checked: &Checked) -> Option<Draft> {
    let fix = checked.report.problems.iter().find(|it| it.code == "target-not-named")?.fix.as_ref()?;
    let mut draft = Draft::open(checked.report.path.as_ref()).ok()?;
    draft.edit(&fix.edits).ok().map(|()| draft)
}

pub(super) fn with_its_target(checked: Checked) -> Checked {
    let Some(mut mended) = targeted(&checked).map(|it| it.check()) else { return checked };
    mended.report.path = checked.report.path;
    mended
}

fn earlier_step<'a>(recipe: &Recipe, all: &[&'a Recipe]) -> Option<&'a Recipe> {
    let awaited = AwaitedModel::of(recipe)?;
    let beside = all.iter().filter(|it| it.source != recipe.source && it.source.parent() == recipe.source.parent());
    let makers = beside.filter_map(|it| Some((awaited.within_output_of(&it.value)?.components().count(), *it)));
    makers.min_by_key(|(depth, _)| *depth).map(|(_, it)| it)
}

/// Gives each step the list of all, and no better an outlook than that of the step whose result it takes.
fn join_steps(entries: &mut [CatalogueEntry]) {
    let before = entries.to_vec();
    let earlier = |entry: &&CatalogueEntry| before.iter().find(|it| Some(&it.name) == entry.takes_result_of.as_ref());
    // From each back to the first step. Two recipes may each name the other's folder.
    let chains =
        before.iter().map(|entry| Vec::from_iter(std::iter::successors(Some(entry), earlier).take(MOST_STEPS)));
    let chains = Vec::from_iter(chains);
    for (entry, own) in entries.iter_mut().zip(&chains) {
        let first = own[own.len() - 1];
        let mut workflow = Vec::from_iter(chains.iter().filter(|it| it[it.len() - 1].name == first.name));
        workflow.sort_by_key(|it| it.len());
        for name in first.steps.iter().chain(workflow.iter().filter(|_| workflow.len() > 1).map(|it| &it[0].name)) {
            if !entry.steps.contains(name) {
                entry.steps.push(name.clone());
            }
        }
        entry.model.clone_from(&first.model);
        let worst = own[1..].iter().filter(|it| it.outlook.runs != Runs::Elsewhere).max_by_key(|it| it.outlook.runs);
        if let Some(worst) = worst.filter(|it| it.outlook.runs > entry.outlook.runs) {
            entry.outlook.reason = format!("It needs the result of {}. {}", worst.name, worst.outlook.reason);
            (entry.outlook.runs, entry.outlook.is_unchecked) = (worst.outlook.runs, worst.outlook.is_unchecked);
        }
    }
}
