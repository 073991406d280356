//! What stands between a recipe and the queue: its faults, its code, and a provider that is absent.

use std::{path::Path, sync::PoisonError};

use press_recipe::Recipe;
use press_records::{Code, CodeKind, Error, JobId, Result};
use press_runtime::environment::CPU;
use serde::Serialize;
use specta::Type;

use crate::Engine;

const LISTED_ITEMS: usize = 5;
const SOURCE_LIMIT_MB: u64 = 2;

#[derive(Debug, Clone, Serialize, Type)]
pub struct Review {
    pub path: String,
    pub name: String,
    /// Why it cannot be queued at all.
    pub error: Option<Error>,
    /// Code that it would run, and that the user has not yet consented to.
    pub code: Option<Code>,
    /// Set where it can only be built here, not run.
    pub absent_provider: Option<Error>,
}

impl Engine {
    /// Runs nothing and stores nothing.
    pub async fn review(&self, path: &Path) -> Result<Review> {
        self.review_recipe(path, press_recipe::read(path)).await
    }

    /// The same for a recipe that has already been read, or failed to be.
    pub(crate) async fn review_recipe(&self, path: &Path, recipe: Result<Recipe>) -> Result<Review> {
        let name = name_of(path);
        let read = recipe.and_then(|recipe| Ok((code_in(&recipe)?, absent_provider(&name, &recipe.provider))));
        let (error, (code, absent_provider)) = (read.clone().err(), read.unwrap_or_default());
        let code = self.unconsented(code).await?;
        Ok(Review { path: path.display().to_string(), name, error, code, absent_provider })
    }

    /// The same for a job that is to be retried, whose code may have changed.
    pub async fn review_job(&self, id: JobId) -> Result<Review> {
        let job = self.store.job(id).await?;
        let code = self.unconsented(press_recipe::code_of(&job.recipe, job.working_folder.as_ref(), None)?).await?;
        Ok(Review { path: job.source, name: job.name, error: None, code, absent_provider: None })
    }

    /// The text of a script that a review has listed, for the user to read before consenting. No other file is read.
    pub fn source_of(&self, file: &str) -> Result<String> {
        if !self.reviewed.lock().unwrap_or_else(PoisonError::into_inner).contains(file) {
            return Err(Error::new("not-a-script", format!("{file} is not one of a recipe's scripts.")));
        }
        press_text::read(Path::new(file), "a script", SOURCE_LIMIT_MB)
    }

    async fn unconsented(&self, code: Option<Code>) -> Result<Option<Code>> {
        let Some(code) = code else { return Ok(None) };
        if self.store.has_consent(&code).await? {
            return Ok(None);
        }
        let scripts = code
            .items
            .iter()
            .filter(|item| matches!(item.kind, CodeKind::Script | CodeKind::Importable | CodeKind::Requirements));
        self.reviewed.lock().unwrap_or_else(PoisonError::into_inner).extend(scripts.map(|item| item.name.clone()));
        Ok(Some(code))
    }
}

pub(crate) fn code_in(recipe: &Recipe) -> Result<Option<Code>> {
    press_recipe::code_of(&recipe.value, &recipe.working_folder, None)
}

pub(crate) fn name_of(path: &Path) -> String {
    path.file_stem().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

pub(crate) fn absent_provider(name: &str, provider: &str) -> Option<Error> {
    (!CPU.providers.contains(&provider)).then(|| {
        Error::new(
            "provider-absent",
            format!("{name} targets {provider}, and Olive Press runs models on the CPU only."),
        )
        .hint("Build it without running it (--build-only), or change its target.")
    })
}

pub(crate) fn needs_consent(name: &str, code: &Code) -> Error {
    let listed = code.items.iter().take(LISTED_ITEMS).map(|item| format!("{} {}", item.kind.label(), item.name));
    let rest = code.items.len().saturating_sub(LISTED_ITEMS);
    let list: Vec<String> = listed.chain((rest > 0).then(|| format!("and {rest} more"))).collect();
    Error::new("runs-code", format!("{name} would run code, which needs your consent: {}.", list.join(", ")))
        .hint("Read the code, then give your consent (--trust).")
}
