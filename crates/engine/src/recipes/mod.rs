//! Finds, checks and keeps recipes.

mod changes;
mod draft;
mod library;
mod steps;
mod survey;

use std::path::PathBuf;

pub use changes::RecipeChanges;
pub use draft::{Draft, Inspection};
pub use library::LibraryEntry;
pub use press_recipe::{
    Edit, Finding, Kind, PROVIDERS, Pointer, Provider, Report, Severity,
    catalogue::{self, Catalogue},
    find,
    presets::{PRESETS, Preset},
    text_of,
};
use press_records::Result;
pub use survey::{Offer, Survey};

/// Checks files, and the recipes in folders. It needs no data folder, and says the same on any hardware.
pub fn check(paths: &[PathBuf]) -> Result<Vec<Report>> {
    Ok(press_recipe::check(paths)?.into_iter().map(|checked| checked.report).collect())
}
