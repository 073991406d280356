//! Makes a recipe of the catalogue the user's own.

use std::{fs, path::Path};

use press_records::{Context, Result};

use super::unpacking::copy_folder;
use crate::{Engine, recipes::LibraryEntry, review::name_of};

impl Engine {
    /// Copies all of its model's folder, so that its scripts and requirements come along and outlast an update.
    /// The library gets the recipe, or each step of its workflow in their order.
    pub async fn copy_catalogue_entry(&self, name: &str) -> Result<Vec<LibraryEntry>> {
        let (entry, root, own) = (self.catalogue_entry(name)?, self.catalogue_root()?, self.home.copied_recipes());
        let prefix = format!("{}-", name_of(Path::new(&entry.name)));
        let copy = fs::create_dir_all(&own).and_then(|()| tempfile::Builder::new().prefix(&prefix).tempdir_in(&own));
        let copy = copy.doing("write to", &own)?;
        let folder = entry.name.split_once('/').map_or("", |(first, _)| first);
        copy_folder(&root.join(folder), &copy.path().join(folder))?;
        if let Ok(licence) = fs::read(root.join("LICENSE")) {
            fs::write(copy.path().join("LICENSE"), licence).doing("write to", &own)?;
        }
        let steps = if entry.steps.is_empty() { vec![entry.name.clone()] } else { entry.steps.clone() };
        let files = Vec::from_iter(steps.iter().map(|step| copy.path().join(step)).filter(|it| it.is_file()));
        self.import(&files).await.inspect(|_| drop(copy.keep()))
    }
}
