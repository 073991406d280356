//! Sorts what the user drops or opens.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use press_recipe::{Recipe, Report};
use press_records::{Error, Result};
use press_runtime::aside;
use serde::Serialize;
use serde_json::json;
use specta::Type;

use crate::{Engine, Runner, Scoring, Setup, review::name_of};

#[derive(Debug, Clone, Serialize, Type)]
pub struct Survey {
    pub recipes: Vec<Offer>,
    /// Files and folders with which a new recipe can be started.
    pub models: Vec<String>,
    /// Evaluation data.
    pub data: Vec<String>,
    /// Comparisons that were exported as JSON.
    pub exports: Vec<String>,
    pub batch_files: Vec<String>,
    /// Some recipes were found in folders, so the user has yet to choose among them.
    pub from_folders: bool,
}

#[derive(Debug, Clone, Serialize, Type)]
pub struct Offer {
    pub name: String,
    pub report: Report,
    /// Whether the library can keep it, errors and all.
    pub is_readable: bool,
    /// Whether this machine has its provider.
    pub runs_here: bool,
}

impl Engine {
    /// Runs nothing and stores nothing.
    pub async fn survey(&self, paths: Vec<String>) -> Result<Survey> {
        let is_model = |path: &String| Path::new(path).exists() && press_recipe::names_a_model(path);
        let (folders, files): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| Path::new(path).is_dir());
        let (mut data, files): (Vec<_>, Vec<_>) = files.into_iter().partition(|path| Self::is_data_file(path.as_ref()));
        let (exports, files): (Vec<_>, Vec<_>) = files.into_iter().partition(|path| Self::is_export(path.as_ref()));
        let (batch_files, files): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|path| Self::is_batch_file(path.as_ref()));
        let (mut models, files): (Vec<_>, Vec<_>) = files.into_iter().partition(is_model);
        let searched: Vec<PathBuf> = files.iter().chain(&folders).map(PathBuf::from).collect();
        let found = aside(move || press_recipe::check(&searched)).await?;

        let from_folders = found.len() > files.len();
        if !from_folders {
            models.extend(folders.iter().filter(|folder| is_model(folder)).cloned());
        }
        let is_data = |folder: &&String| !from_folders && !is_model(folder) && press_data::holds_data(folder.as_ref());
        data.extend(folders.iter().filter(is_data).cloned());
        if let Some(folder) = folders.first().filter(|_| found.is_empty() && models.is_empty() && data.is_empty()) {
            return Err(Error::new("no-recipes", format!("{folder} holds no Olive recipe, and is not a model."))
                .hint("A recipe is a JSON or YAML file with an input_model."));
        }
        let (mut recipes, mut present) = (Vec::new(), HashMap::new());
        for checked in found {
            let provider = checked.report.provider.clone().unwrap_or_default();
            if !present.contains_key(&provider) {
                present.insert(provider.clone(), self.has_provider(&provider).await?);
            }
            let (name, is_readable) = (name_of(checked.report.path.as_ref()), checked.recipe.is_some());
            recipes.push(Offer { name, report: checked.report, is_readable, runs_here: present[&provider] });
        }
        Ok(Survey { recipes, models, data, exports, batch_files, from_folders })
    }

    /// Reviews a bare recipe, since the review of a real one hashes its scripts and pickled models.
    async fn has_provider(&self, provider: &str) -> Result<bool> {
        let working_folder = self.drafts()?;
        let source = working_folder.join("bare.json");
        let bare = Recipe {
            source: source.clone(),
            working_folder,
            value: json!({}),
            provider: provider.into(),
            notes: vec![],
        };
        Ok(self
            .review_for(&source, Ok(bare), &Setup::default(), &Scoring::default(), Runner::Local)
            .await?
            .absent_provider
            .is_none())
    }
}
