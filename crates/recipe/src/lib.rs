//! Reads Olive recipes. Never runs Python, and never touches the database.

mod code;
mod confine;
mod parse;
mod paths;
mod requirements;
mod shape;
mod target;
mod upgrade;
pub mod walk;

use std::path::{Path, PathBuf};

pub use code::code_of;
pub use confine::{confine, take_token};
use press_records::{Context, Error, Result};
pub use requirements::Requirements;
use serde_json::Value;
pub use shape::{Pass, passes};
pub use target::CPU_PROVIDER;

const LIMIT_MB: u64 = 4;

/// A recipe that plain Olive can run from `working_folder`.
#[derive(Debug, Clone, PartialEq)]
pub struct Recipe {
    pub source: PathBuf,
    pub working_folder: PathBuf,
    pub value: Value,
    /// The execution provider that its output is meant for.
    pub provider: String,
    /// What was changed in reading it.
    pub notes: Vec<Error>,
}

pub fn read(path: &Path) -> Result<Recipe> {
    if path.extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case("onnx")) && path.is_file() {
        return Err(Error::new("not-a-recipe", format!("{} is a model, not a recipe.", path.display()))
            .hint("Write a recipe whose input_model.model_path names it."));
    }
    let text = press_text::read(path, "a recipe", LIMIT_MB)?;
    let source = absolute(path)?;
    let read = || {
        let mut value = parse::parse(&text, &source)?;
        let mut notes = Vec::new();
        shape::require_recipe(&value)?;
        upgrade::upgrade(&mut value, &mut notes)?;
        shape::require_work(&value)?;
        let provider = target::resolve(&mut value, &mut notes)?;
        let working_folder = paths::resolve(&mut value, source.parent().unwrap_or(&source))?;
        Ok(Recipe { source: source.clone(), working_folder, value, provider, notes })
    };
    read().map_err(|error: Error| Error { message: format!("{}: {}", path.display(), error.message), ..error })
}

/// The folder is resolved, but not the file: a linked recipe belongs to the folder that holds the link.
fn absolute(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path).doing("read", path)?;
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return Ok(path) };
    Ok(dunce::canonicalize(folder).doing("read", folder)?.join(name))
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new("invalid-recipe", message)
}
