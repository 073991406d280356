//! What stands between a recipe and the queue: its faults, its code, its downloads, and a provider that is absent.

use std::{path::Path, sync::PoisonError};

use press_jobs::planning::Work;
use press_recipe::Recipe;
use press_records::{Code, CodeKind, DataKind, Error, Plan, Result};
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Engine, Runner, Setup, disk::Room, tasks::task_named};

const LISTED_ITEMS: usize = 5;
const SOURCE_LIMIT_MB: u64 = 2;

#[derive(Debug, Clone, Default, Serialize, Type)]
pub struct Review {
    /// Its file, or the id of the job that is to be retried.
    pub path: String,
    pub name: String,
    /// Why it cannot be queued at all.
    pub error: Option<Error>,
    /// Code that it would run, and that the user has not yet consented to.
    pub code: Option<Code>,
    /// Set where it can only be built here, not run.
    pub absent_provider: Option<Error>,
    /// Set where it may not fit on the disk.
    pub low_disk: Option<Error>,
    pub plan: Option<Plan>,
    /// Those that `check` gives.
    pub warnings: Vec<Error>,
}

impl Review {
    /// The error that queuing it would give, with no further word from the user.
    pub fn obstacle(&self) -> Option<Error> {
        let consent = || self.code.as_ref().map(|code| needs_consent(&self.name, code));
        self.error.clone().or_else(|| self.absent_provider.clone()).or_else(consent)
    }
}

/// How the job will be scored, which decides the libraries that it needs.
#[derive(Debug, Clone, Default, Deserialize, Type)]
pub struct Scoring {
    pub data: Option<DataKind>,
    pub task: Option<String>,
}

impl Engine {
    /// Runs nothing, stores nothing, and needs no network.
    pub async fn review(&self, path: &Path, setup: &Setup, scoring: &Scoring) -> Result<Review> {
        self.review_for(path, read(path, setup), setup, scoring, Runner::Local).await
    }

    /// The same for a recipe that has already been read, or failed to be.
    pub(crate) async fn review_for(
        &self,
        path: &Path,
        recipe: Result<Recipe>,
        setup: &Setup,
        scoring: &Scoring,
        runner: Runner,
    ) -> Result<Review> {
        let warnings = recipe.as_ref().map(|it| it.notes.clone()).unwrap_or_default();
        let review = Review { path: path.display().to_string(), name: name_of(path), warnings, ..Review::default() };
        let found = recipe.and_then(|recipe| {
            self.refuse_overwriting(&recipe)?;
            let work = Work {
                data: scoring.data,
                task: scoring.task.as_deref().map(task_named).transpose()?,
                is_remote: runner != Runner::Local,
                ..Work::new(&review.name, &recipe, setup)?
            };
            let mut variables = self.home.job_variables();
            let planned = work.plan(&self.home, self.hardware(), &variables)?;
            variables.insert("HF_HUB_OFFLINE".to_owned(), "1".to_owned());
            let low_disk = Room::of(&self.home).take(work.recipe, work.working_folder, &planned.plan, &variables);
            Ok((planned, work.code(&self.home)?, low_disk))
        });
        Ok(match found {
            Ok((planned, code, low_disk)) => Review {
                low_disk,
                code: self.unconsented(code).await?,
                absent_provider: planned.absent,
                plan: Some(planned.plan),
                ..review
            },
            Err(error) => Review { error: Some(error), ..review },
        })
    }

    /// The text of a script that a review has listed, for the user to read before consenting. No other file is read.
    pub fn source_of(&self, file: &str) -> Result<String> {
        if !self.reviewed.lock().unwrap_or_else(PoisonError::into_inner).contains(file) {
            return Err(Error::new("not-a-script", format!("{file} is not one of a recipe's scripts.")));
        }
        press_text::read(Path::new(file), "a script", SOURCE_LIMIT_MB)
    }

    pub(crate) async fn unconsented(&self, code: Option<Code>) -> Result<Option<Code>> {
        let Some(code) = code else { return Ok(None) };
        if self.store.has_consent(&code).await? {
            return Ok(None);
        }
        let is_text = |kind| matches!(kind, CodeKind::Script | CodeKind::Importable | CodeKind::Requirements);
        let files = code.items.iter().filter(|item| is_text(item.kind)).map(|item| item.name.clone());
        self.reviewed.lock().unwrap_or_else(PoisonError::into_inner).extend(files);
        Ok(Some(code))
    }
}

pub(crate) fn read(path: &Path, setup: &Setup) -> Result<Recipe> {
    press_recipe::read_with(path, setup.other_olive())
}

pub(crate) fn name_of(path: &Path) -> String {
    path.file_stem().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

pub(crate) fn needs_consent(name: &str, code: &Code) -> Error {
    let listed = code.items.iter().take(LISTED_ITEMS).map(|item| format!("{} {}", item.kind.label(), item.name));
    let rest = code.items.len().saturating_sub(LISTED_ITEMS);
    let list: Vec<String> = listed.chain((rest > 0).then(|| format!("and {rest} more"))).collect();
    let installs = code.items.iter().any(|item| item.kind == CodeKind::Requirements);
    let or_else = if installs { ", or run it without its requirements (--no-requirements)" } else { "" };
    Error::new("runs-code", format!("{name} would run code, which needs your consent: {}.", list.join(", ")))
        .hint(format!("Read the code, then give your consent (--trust){or_else}."))
}
