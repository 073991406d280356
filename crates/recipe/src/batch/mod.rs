//! Batch files: named lists of inputs and configs, each of which expands to runs. The format is in `docs/reference/batches.md`.

mod configs;
mod expand;
mod file;
mod inputs;
mod matrix;
mod names;
mod runners;
mod sweep;

use std::path::{Path, PathBuf};

pub use expand::{Batch, MOST_RUNS, Overrides, Run};
pub use file::BatchFile;
use press_records::{Error, Result};
pub use runners::{Runners, length_of_time};
pub use sweep::sweep;

use crate::{
    Finding,
    document::{Document, Syntax},
    report::{holds_batches, refusal},
};

pub const SCHEMA: &str = include_str!("../../batch.schema.json");

#[derive(Debug, Default)]
pub struct Expansion {
    /// A batch with a mistake has no runs.
    pub batches: Vec<Batch>,
    /// For each file, in the order of its lines.
    pub problems: Vec<(PathBuf, Vec<Finding>)>,
}

/// The batches and aliases with these names, which may hold wildcards. With no name, every batch.
pub fn expand(files: &mut [BatchFile], wanted: &[String], overrides: Overrides) -> Result<Expansion> {
    let chosen = names::resolve(files, wanted);
    let mut room = expand::Room::default();
    let batches =
        chosen.iter().flatten().map(|(at, name)| expand::batch(&mut files[*at], name, overrides, &mut room)).collect();
    let expansion = Expansion { batches, problems: files.iter_mut().map(BatchFile::take_problems).collect() };
    // A name can be missing because its file could not be read, and then that is the news.
    match chosen {
        Err(unknown) if !expansion.has_errors() => Err(unknown),
        _ => Ok(expansion),
    }
}

impl Expansion {
    pub fn has_errors(&self) -> bool {
        self.problems.iter().flat_map(|(_, problems)| problems).any(Finding::is_error)
    }

    /// The batches, or one error with a line for each mistake.
    pub fn into_batches(self) -> Result<Vec<Batch>> {
        let faulty = self.problems.iter().filter(|(_, problems)| problems.iter().any(Finding::is_error));
        let errors = faulty
            .map(|(path, problems)| refusal(&path.display().to_string(), problems.iter().filter(|it| it.is_error())));
        match errors.reduce(|all, next| Error { message: format!("{}\n{}", all.message, next.message), ..all }) {
            Some(error) => Err(error),
            None => Ok(self.batches),
        }
    }
}

pub fn is_batch_file(text: &str, path: &Path) -> bool {
    Document::parse(text, Syntax::of(path, text))
        .is_ok_and(|it| it.value.get("input_model").is_none() && holds_batches(&it.value))
}

/// Every mistake in every batch of a text, as if it were saved at `path`.
pub(crate) fn check(text: &str, path: &Path) -> Vec<Finding> {
    let expansion = expand(&mut [BatchFile::parse(text, path)], &[], Overrides::default());
    expansion
        .map_or_else(|error| vec![error.into()], |found| found.problems.into_iter().flat_map(|(_, all)| all).collect())
}
