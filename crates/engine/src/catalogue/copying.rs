//! Makes a recipe of the catalogue the user's own.

use std::{
    fs,
    path::{Path, PathBuf},
};

use press_records::{Context, Result};
use tempfile::TempDir;

use super::{CatalogueEntry, index::targeted, unpacking::copy_folder};
use crate::{Engine, recipes::LibraryEntry, review::name_of};

impl Engine {
    /// Copies all of its model's folder, so that its scripts and requirements come along and outlast an update.
    /// The library gets the recipe, or each step of its workflow in their order.
    pub async fn copy_catalogue_entry(&self, name: &str) -> Result<Vec<LibraryEntry>> {
        let entry = self.catalogue_entry(name)?;
        let copy = self.copy_of(&entry)?;
        let files = entry.files().iter().map(|it| copy.path().join(it)).filter(|it| it.is_file());
        self.import(&Vec::from_iter(files)).await.inspect(|_| drop(copy.keep()))
    }

    /// The entry's file in a copy that searches share, so that consent to its code is asked once.
    pub(crate) fn copy_for_searches(&self, name: &str) -> Result<PathBuf> {
        let (entry, source) = (self.catalogue_entry(name)?, self.catalogue_source().map(|it| it.updated_at));
        let digest = blake3::hash(serde_json::to_string(&(&entry.name, source))?.as_bytes()).to_hex();
        let folder = self.home.copied_recipes().join(format!("{}-{}", name_of(entry.name.as_ref()), &digest[..8]));
        if !folder.exists() {
            let renamed = fs::rename(self.copy_of(&entry)?.path(), &folder);
            // Another search may have made it meanwhile.
            renamed.or_else(|fault| folder.exists().then_some(()).ok_or(fault)).doing("write to", &folder)?;
        }
        Ok(folder.join(entry.name))
    }

    fn copy_of(&self, entry: &CatalogueEntry) -> Result<TempDir> {
        let (root, own) = (self.catalogue_root()?, self.home.copied_recipes());
        let prefix = format!("{}-", name_of(Path::new(&entry.name)));
        let copy = fs::create_dir_all(&own).and_then(|()| tempfile::Builder::new().prefix(&prefix).tempdir_in(&own));
        let copy = copy.doing("write to", &own)?;
        let folder = entry.name.split_once('/').map_or("", |(first, _)| first);
        copy_folder(&root.join(folder), &copy.path().join(folder))?;
        if let Ok(licence) = fs::read(root.join("LICENSE")) {
            fs::write(copy.path().join("LICENSE"), licence).doing("write to", &own)?;
        }
        for file in entry.files().iter().map(|it| copy.path().join(it)) {
            if let Some(draft) = targeted(&press_recipe::check_file(&file, None)) {
                fs::write(&file, draft.text).doing("write", &file)?;
            }
        }
        Ok(copy)
    }
}
