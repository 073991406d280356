//! The catalogue of Microsoft's public recipes: a copy of their repository in the data folder, with an index.

mod answers;
mod checking;
mod copying;
mod entry;
mod index;
mod info;
mod outlook;
mod unpacking;

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

pub use entry::{CatalogueEntry, Outlook, Runs};
use press_files::relative;
use press_records::{Context, Error, Result, Timestamp};
use press_runtime::variables;
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::Engine;

const ARCHIVE: &str = "https://github.com/microsoft/olive-recipes/archive/refs/heads/main.tar.gz";
const MIRROR_VARIABLE: &str = "OLIVE_PRESS_RECIPES_URL";
const SOURCE: &str = "source.json";
const LOCK: &str = "lock";

/// Where the catalogue came from. Writing it is what makes an update count.
#[derive(Debug, Clone, Serialize, Deserialize, Type)]
pub struct CatalogueSource {
    /// An address, a folder or an archive.
    pub from: String,
    /// Absent where the copy does not say.
    pub commit: Option<String>,
    /// The first line of its licence.
    pub licence: Option<String>,
    pub recipes: u32,
    pub updated_at: Timestamp,
    /// The `info.yml` files that could not be read. Their recipes are listed all the same.
    #[serde(default)]
    pub unreadable: Vec<String>,
    /// Of the files, within the catalogue's own.
    folder: String,
}

impl Engine {
    pub fn catalogue_source(&self) -> Option<CatalogueSource> {
        serde_json::from_slice(&fs::read(self.home.catalogue().join(SOURCE)).ok()?).ok()
    }

    /// From a folder or an archive of the repository, or else by a download. If it fails, the earlier one stays.
    pub fn update_catalogue(&self, from: Option<&Path>) -> Result<CatalogueSource> {
        let own = self.home.catalogue();
        let lock = fs::create_dir_all(&own).and_then(|()| File::create(own.join(LOCK))).doing("write to", &own)?;
        lock.lock().doing("lock", &own)?;
        let scratch = tempfile::Builder::new().prefix("files-").tempdir_in(&own).doing("write to", &own)?;
        let (name, commit) = match from {
            Some(from) => (
                std::path::absolute(from).doing("read", from)?.display().to_string(),
                unpacking::take(from, scratch.path())?,
            ),
            None => {
                let address = std::env::var(MIRROR_VARIABLE).unwrap_or_else(|_| ARCHIVE.to_owned());
                let mut archive = tempfile::tempfile_in(&own).doing("write to", &own)?;
                press_runtime::hub::download(&address, &mut archive, unpacking::MOST_BYTES, &variables::current())?;
                let commit = unpacking::unpack(archive, &address, scratch.path())?;
                (self.redactor()(&address), commit)
            }
        };
        let root = unpacking::root_in(scratch.path());
        let entries = self.write_index(&root)?;
        if entries.is_empty() {
            return Err(Error::new("no-recipes", format!("{name} holds no Olive recipe."))
                .hint("Give a folder or an archive of Microsoft's olive-recipes."));
        }
        let licence = fs::read_to_string(root.join("LICENSE")).ok();
        let source = CatalogueSource {
            from: name,
            commit,
            licence: licence.and_then(|it| Some(it.trim().lines().next()?.trim().to_owned())),
            recipes: entries.len() as u32,
            updated_at: press_store::now(),
            unreadable: info::unreadable_in(&root),
            folder: relative(&root, &own),
        };
        press_files::replace(&own.join(SOURCE), serde_json::to_vec(&source)?)?;
        let kept = [scratch.keep(), own.join(SOURCE), own.join(LOCK)];
        for earlier in fs::read_dir(&own).doing("read", &own)?.flatten().filter(|it| !kept.contains(&it.path())) {
            // What is open in another program goes with the next update.
            let _ = press_files::remove(&earlier.path());
        }
        Ok(source)
    }

    /// The entries that hold every word, with those that run here first. It needs no network.
    pub fn search_catalogue(&self, words: &str) -> Result<Vec<CatalogueEntry>> {
        let (mut entries, words) = (self.entries_in(&self.catalogue_root()?)?, words.to_lowercase());
        entries.retain(|entry| entry.holds(words.split_whitespace().map(|it| it.trim_start_matches("hf:"))));
        Ok(entries)
    }

    /// The entries for a model of the hub. There are none while there is no catalogue.
    pub fn catalogue_for(&self, model: &str) -> Vec<CatalogueEntry> {
        let model = model.trim().trim_matches('"').trim_start_matches("hf:");
        let mut entries = if model.contains('/') { self.search_catalogue("").unwrap_or_default() } else { Vec::new() };
        entries.retain(|it| it.model.eq_ignore_ascii_case(model));
        entries
    }

    fn catalogue_entry(&self, name: &str) -> Result<CatalogueEntry> {
        Ok(self.catalogue_entries(&[name.to_owned()])?.remove(0))
    }

    fn catalogue_entries(&self, names: &[String]) -> Result<Vec<CatalogueEntry>> {
        let all = self.search_catalogue("")?;
        let find = |name: &String| {
            all.iter().find(|it| it.name == name.replace('\\', "/")).cloned().ok_or_else(|| {
                Error::new("unknown-recipe", format!("The catalogue has no recipe `{name}`."))
                    .hint("Give a whole name, as a search lists it.")
            })
        };
        names.iter().map(find).collect()
    }

    fn catalogue_root(&self) -> Result<PathBuf> {
        let root = self.catalogue_source().map(|it| self.home.catalogue().join(it.folder));
        root.filter(|it| it.is_dir()).ok_or_else(|| {
            Error::new("no-catalogue", "The catalogue has not been downloaded yet.")
                .hint("Download it (olive-press catalogue update).")
        })
    }
}
