//! What the catalogue says of one recipe.

use std::path::Path;

use press_files::relative;
use press_recipe::{Checked, Kind, walk::objects};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use specta::Type;

use super::info::Listed;

const PRECISION_KEYS: [&str; 5] = ["precision", "weight_type", "weight_format", "activation_type", "quant_scheme"];
/// What a pass gives unless it is told otherwise, by a part of its name.
const USUAL_PRECISIONS: [(&str, &str); 5] =
    [("float16", "fp16"), ("blockwise", "int4"), ("kquant", "int4"), ("gptq", "int4"), ("quantization", "int8")];

#[derive(Debug, Clone, Serialize, Deserialize, Type)]
pub struct CatalogueEntry {
    /// Its file within the repository.
    pub name: String,
    pub model: String,
    pub task: Option<String>,
    /// The one that the repository lists it for, or else the recipe's own target.
    pub provider: String,
    pub precisions: Vec<String>,
    pub passes: Vec<String>,
    pub keywords: Vec<String>,
    /// The recipes of its workflow in their order, itself among them. Empty if it stands alone.
    pub steps: Vec<String>,
    /// The earlier step that makes its input model.
    pub takes_result_of: Option<String>,
    #[serde(flatten)]
    pub outlook: Outlook,
}

/// Whether a recipe runs on this machine, and what it takes.
#[derive(Debug, Clone, Default, Serialize, Deserialize, Type)]
pub struct Outlook {
    pub runs: Runs,
    /// Why not, or what is not known yet.
    pub reason: String,
    /// The hub or the package index has yet to be asked about it.
    pub is_unchecked: bool,
    /// It has scripts, requirements or remote code, which need the user's consent.
    pub runs_code: bool,
    /// Estimates: of the model's download, and of the least memory that building it takes.
    pub model_bytes: Option<u64>,
    pub memory_bytes: Option<u64>,
    /// An upper estimate, only where the size of every package is known.
    pub packages_bytes: Option<u64>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum Runs {
    Yes,
    /// Nothing that is known stands in its way, but something is not known.
    Perhaps,
    /// It can be built here, for a provider that is absent.
    Elsewhere,
    #[default]
    No,
}

impl Runs {
    pub fn label(self) -> &'static str {
        match self {
            Self::Yes => "yes",
            Self::Perhaps => "perhaps",
            Self::Elsewhere => "only builds",
            Self::No => "no",
        }
    }
}

impl CatalogueEntry {
    /// Nothing for a file that only evaluates a model, or is no recipe.
    pub(super) fn of(checked: &Checked, listed: Option<&Listed>, name: String, root: &Path) -> Option<Self> {
        let (report, recipe) =
            (&checked.report, checked.recipe.as_ref().filter(|_| checked.report.kind == Kind::Recipe)?);
        let Listed { providers, keywords, steps } = listed.cloned().unwrap_or_default();
        Some(Self {
            name,
            model: report.model.clone().unwrap_or_default(),
            task: press_recipe::walk::setting(&recipe.value["input_model"], "task").as_str().map(str::to_owned),
            provider: providers
                .first()
                .filter(|_| !providers.contains(&recipe.provider))
                .unwrap_or(&recipe.provider)
                .clone(),
            precisions: precisions(&recipe.value["passes"]),
            passes: report.passes.clone(),
            keywords,
            steps: steps.iter().map(|step| relative(step, root)).collect(),
            takes_result_of: None,
            outlook: Outlook::default(),
        })
    }

    /// A check would tell more of whether it runs here.
    pub fn awaits_a_check(&self) -> bool {
        self.outlook.runs == Runs::Perhaps && self.outlook.is_unchecked
    }

    /// Its own, or those of its workflow in their order.
    pub(super) fn files(&self) -> &[String] {
        if self.steps.is_empty() { std::slice::from_ref(&self.name) } else { &self.steps }
    }

    pub(super) fn needs(&self, other: &Self) -> bool {
        self.takes_result_of.is_some() && self.steps.contains(&other.name)
    }

    /// The words are in lower case.
    pub(super) fn holds<'a>(&self, mut words: impl Iterator<Item = &'a str>) -> bool {
        let lists = self.precisions.iter().chain(&self.passes).chain(&self.keywords).chain(&self.task);
        let all =
            Vec::from_iter([&self.name, &self.model, &self.provider].into_iter().chain(lists).map(String::as_str));
        let text = all.join(" ").to_lowercase();
        words.all(|word| text.contains(word))
    }
}

fn precisions(passes: &Value) -> Vec<String> {
    let mut found = Vec::new();
    for pass in passes.as_object().into_iter().flat_map(|all| all.values()) {
        let before = found.len();
        for settings in objects(pass) {
            found.extend(PRECISION_KEYS.iter().filter_map(|key| Some(settings[key].as_str()?.to_lowercase())));
            found.extend(settings["bits"].as_u64().map(|bits| format!("int{bits}")));
        }
        let kind = press_recipe::walk::type_of(pass);
        let usual = USUAL_PRECISIONS.iter().find(|(part, _)| found.len() == before && kind.contains(part));
        found.extend(usual.map(|(_, precision)| (*precision).to_owned()));
    }
    found.sort();
    found.dedup();
    found
}
