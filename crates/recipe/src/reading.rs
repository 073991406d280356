//! Reads and checks a file or a text, which may turn out to be a batch file.

use std::path::Path;

use press_records::Result;

use crate::{
    Recipe, batch,
    document::Syntax,
    report::{Checked, Kind, check_recipe, text_of},
};

/// Fails, naming each of them, if the checks find errors.
pub fn read(path: &Path) -> Result<Recipe> {
    read_with(path, None)
}

/// `other_olive` says whether another Olive than the pinned one will run it. With `None` its requirements file says.
pub fn read_with(path: &Path, other_olive: Option<bool>) -> Result<Recipe> {
    let text = text_of(path)?;
    check_text(&text, Syntax::of(path, &text), path, other_olive).into_recipe()
}

pub fn check_file(path: &Path, other_olive: Option<bool>) -> Checked {
    match text_of(path) {
        Ok(text) => check_text(&text, Syntax::of(path, &text), path, other_olive),
        Err(error) => Checked::without_recipe(path, Kind::Other, error.into()),
    }
}

/// Checks a text as if it were saved at `path`.
pub fn check_text(text: &str, syntax: Syntax, path: &Path, other_olive: Option<bool>) -> Checked {
    let mut checked = check_recipe(text, syntax, path, other_olive);
    if checked.report.kind == Kind::Batch {
        checked.report.problems = batch::check(text, path);
    }
    checked
}
