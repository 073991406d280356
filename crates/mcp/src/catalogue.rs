//! The tools for the catalogue of public recipes.

use press_engine::CatalogueEntry;
use rmcp::{Json, handler::server::wrapper::Parameters, tool, tool_router};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    page::Page,
    tools::{Failure, Tools},
};

/// So that the answer comes before a client gives up.
const MOST_CHECKED: usize = 10;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SearchCatalogue {
    /// Each must be in a recipe's name, model, task, provider, precision or passes, as in "whisper cpu int8".
    words: String,
    /// Ask Hugging Face and the package index about the first matches, which turns most of "perhaps" into yes or no.
    #[serde(default)]
    check: bool,
    #[serde(default)]
    offset: usize,
}

#[derive(Serialize, JsonSchema)]
struct Found {
    name: String,
    model: String,
    provider: String,
    precisions: Vec<String>,
    /// "yes", "perhaps", "only builds" or "no".
    runs_here: &'static str,
    /// Why not, or what is not known.
    reason: String,
    /// If so, only the user can start it the first time.
    runs_code: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CopyRecipe {
    /// As search_catalogue gives it.
    name: String,
}

#[derive(Serialize, JsonSchema)]
struct Copied {
    /// For check_recipe and run_recipe. Several are the steps of one workflow, in their order.
    files: Vec<String>,
}

#[tool_router(router = catalogue, vis = "pub")]
impl Tools {
    /// Searches Microsoft's public recipes, each of which someone has tuned for one model. Those that may run on this
    /// machine come first.
    #[tool(annotations(read_only_hint = true))]
    async fn search_catalogue(
        &self,
        Parameters(asked): Parameters<SearchCatalogue>,
    ) -> Result<Json<Page<Found>>, Failure> {
        self.answer(async move |engine, operation| {
            if asked.check {
                let open = engine.search_catalogue(&asked.words)?.into_iter().filter(CatalogueEntry::awaits_a_check);
                engine.check_catalogue(&Vec::from_iter(open.take(MOST_CHECKED).map(|it| it.name)), operation).await?;
            }
            let found = engine.search_catalogue(&asked.words)?.into_iter().map(|entry| {
                let CatalogueEntry { name, model, provider, precisions, outlook, .. } = entry;
                let (runs_here, runs_code) = (outlook.runs.label(), outlook.runs_code);
                Found { name, model, provider, precisions, runs_here, reason: outlook.reason, runs_code }
            });
            Ok(Page::of(found, asked.offset))
        })
        .await
    }

    /// Copies a recipe of the catalogue into the user's library, with its scripts and requirements.
    #[tool(annotations(destructive_hint = false))]
    async fn copy_recipe(&self, Parameters(asked): Parameters<CopyRecipe>) -> Result<Json<Copied>, Failure> {
        self.answer(async move |engine, _| {
            let copies = engine.copy_catalogue_entry(&asked.name).await?;
            Ok(Copied { files: copies.into_iter().filter_map(|it| it.source).collect() })
        })
        .await
    }
}
