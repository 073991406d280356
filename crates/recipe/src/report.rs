//! The way from a text to a checked recipe: parse, upgrade, find the working folder, check.

use std::path::{Path, PathBuf};

use press_records::{Error, Result};
use serde::Serialize;
use serde_json::Value;
use specta::Type;

use crate::{
    Finding, Pointer, Recipe, Requirements, checks,
    document::{Document, Syntax},
    passes, paths, target, upgrade,
    walk::setting,
};

pub(crate) const LIMIT_MB: u64 = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Recipe,
    /// A model and no passes.
    Evaluation,
    Batch,
    Other,
}

/// What `check` says of one file.
#[derive(Debug, Clone, PartialEq, Serialize, Type)]
pub struct Report {
    pub path: String,
    pub kind: Kind,
    /// Their types, in the order that they run.
    pub passes: Vec<String>,
    pub model: Option<String>,
    pub provider: Option<String>,
    pub working_folder: Option<String>,
    /// In the order of their lines.
    pub problems: Vec<Finding>,
}

#[derive(Debug, Clone)]
pub struct Checked {
    pub report: Report,
    /// The upgraded recipe, whatever its errors. Absent where the text is not a recipe at all.
    pub recipe: Option<Recipe>,
}

/// The text of a recipe's file, in whatever encoding it was saved.
pub fn text_of(path: &Path) -> Result<String> {
    if path.extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case("onnx")) && path.is_file() {
        return Err(Error::new("not-a-recipe", format!("{} is a model, not a recipe.", path.display()))
            .hint("`olive-press new` starts a recipe for it."));
    }
    press_text::read(path, "a recipe", LIMIT_MB)
}

/// Checks a text as if it were saved at `path`. A batch file is recognised, and not looked into.
pub(crate) fn check_recipe(text: &str, syntax: Syntax, path: &Path, other_olive: Option<bool>) -> Checked {
    let unreadable = if text.contains("input_model") { Kind::Recipe } else { Kind::Other };
    if text.len() as u64 > LIMIT_MB * 1_000_000 {
        let message = format!("It is larger than {LIMIT_MB} MB, the limit for a recipe.");
        return Checked::without_recipe(path, unreadable, Error::new("too-large", message).into());
    }
    let mut document = match Document::parse(text, syntax) {
        Ok(document) => document,
        Err(fault) => return Checked::without_recipe(path, unreadable, *fault),
    };
    let mut value = document.value.take();
    if value.get("input_model").is_none() {
        let kind = if holds_batches(&value) { Kind::Batch } else { Kind::Other };
        return Checked::without_recipe(path, kind, document.locate(not_a_recipe(&value)));
    }

    let mut findings = Vec::new();
    let source = absolute(path);
    let Setting { working_folder, requirements, other_olive } = settle(&mut value, &source, other_olive, &mut findings);
    let provider = target::provider_of(&value);
    let own_folder = source.parent().unwrap_or(&source);
    let context = checks::Context { own_folder, working_folder: &working_folder, provider: &provider, other_olive };
    findings.extend(checks::run(&value, &context, requirements.as_deref()));

    let mut problems: Vec<Finding> = findings.into_iter().map(|finding| document.locate(finding)).collect();
    problems.append(&mut document.findings);
    problems.sort_by_key(|problem| (problem.line, problem.column));
    let noted = problems.iter().filter(|problem| !problem.is_error() && problem.code != "runs-code");
    let notes = noted.map(|problem| Error::new(&problem.code, &problem.message).hint(&problem.hint)).collect();
    let has_no_passes = value["passes"].as_object().map_or(value["passes"].is_null(), serde_json::Map::is_empty);
    let report = Report {
        path: path.display().to_string(),
        kind: if has_no_passes { Kind::Evaluation } else { Kind::Recipe },
        passes: passes(&value).into_iter().map(|pass| pass.kind).collect(),
        model: setting(&value["input_model"], "model_path").as_str().map(str::to_owned),
        provider: Some(provider.clone()),
        working_folder: Some(working_folder.display().to_string()),
        problems,
    };
    Checked { report, recipe: Some(Recipe { source, working_folder, value, provider, notes }) }
}

pub(crate) struct Setting {
    pub working_folder: PathBuf,
    requirements: Option<PathBuf>,
    other_olive: bool,
}

/// Upgrades a recipe in place, and finds what it would run in.
pub(crate) fn settle(recipe: &mut Value, source: &Path, other_olive: Option<bool>, told: &mut Vec<Finding>) -> Setting {
    upgrade::upgrade(recipe, told);
    target::mend_case(recipe, told);
    paths::use_slashes(recipe);
    let working_folder = paths::working_folder(recipe, source.parent().unwrap_or(source));
    let requirements = Requirements::find(source, &working_folder);
    let brings_olive = |file: &PathBuf| Requirements::read(file).is_ok_and(|read| read.brings_own_olive());
    let other_olive = other_olive.unwrap_or_else(|| requirements.as_ref().is_some_and(brings_olive));
    if !other_olive {
        upgrade::rename(recipe, told);
    }
    Setting { working_folder, requirements, other_olive }
}

pub(crate) fn holds_batches(value: &Value) -> bool {
    let is_batch =
        |batch: &Value| !batch["inputs"].is_null() || (batch["matrix"].is_object() && !batch["configs"].is_null());
    value.as_object().is_some_and(|fields| fields.values().any(is_batch) || value["aliases"].is_object())
}

fn not_a_recipe(value: &Value) -> Finding {
    let fields = || value.as_object().into_iter().flatten();
    let root = Pointer::default();
    let message = "It has no input_model, so it is not an Olive recipe.";
    match crate::nearest("input_model", fields().map(|(key, _)| key.as_str())) {
        Some(key) => Finding::error("not-a-recipe", &root.join(key), message).on_key().suggest(Some("input_model")),
        None => Finding::error("not-a-recipe", &root, message).hint("A recipe has an input_model and passes."),
    }
}

/// The folder is resolved, but not the file: a linked recipe belongs to the folder that holds the link.
pub(crate) fn absolute(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let resolved = || Some(dunce::canonicalize(path.parent()?).ok()?.join(path.file_name()?));
    resolved().unwrap_or(path)
}

impl Report {
    pub fn has_errors(&self) -> bool {
        self.problems.iter().any(Finding::is_error)
    }
}

impl Checked {
    pub(crate) fn without_recipe(path: &Path, kind: Kind, finding: Finding) -> Self {
        let (path, problems) = (path.display().to_string(), vec![finding]);
        let report = Report { path, kind, passes: vec![], model: None, provider: None, working_folder: None, problems };
        Self { report, recipe: None }
    }

    /// The recipe, if it can be queued. Otherwise one error with a line for each of its own.
    pub fn into_recipe(self) -> Result<Recipe> {
        match self.recipe {
            Some(recipe) if !self.report.has_errors() => Ok(recipe),
            Some(_) => Err(refusal(&self.report.path, self.report.problems.iter().filter(|it| it.is_error()))),
            None => self.into_draft(),
        }
    }

    /// The recipe, whatever its errors, if the text is one at all.
    pub fn into_draft(self) -> Result<Recipe> {
        if self.report.kind == Kind::Batch {
            let message = format!("{} is a batch file, not a recipe.", self.report.path);
            return Err(
                Error::new("not-a-recipe", message).hint("`olive-press batch NAME --file FILE` runs its batches.")
            );
        }
        self.recipe.ok_or_else(|| refusal(&self.report.path, self.report.problems.iter()))
    }
}

pub(crate) fn refusal<'a>(path: &str, errors: impl Iterator<Item = &'a Finding>) -> Error {
    let errors: Vec<&Finding> = errors.collect();
    let line = |error: &Finding| format!("{path}, line {}: {}", error.line, error.message);
    match errors.as_slice() {
        [only] => Error::new(&only.code, line(only)).hint(&only.hint),
        several => {
            let lines: Vec<String> = several.iter().map(|error| format!("{} {}", line(error), error.hint)).collect();
            Error::new(several.first().map_or("invalid-recipe", |first| &first.code), lines.join("\n"))
                .hint("Fix each of them. `olive-press check` shows them in their places.")
        }
    }
}
