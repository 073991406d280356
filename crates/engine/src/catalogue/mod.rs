//! The catalogue of Microsoft's public recipes: a copy of their repository in the data folder, with an index.

mod copying;
mod entry;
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
use serde_json::{Value, json};
use specta::Type;

use crate::Engine;

const ARCHIVE: &str = "https://github.com/microsoft/olive-recipes/archive/refs/heads/main.tar.gz";
const MIRROR_VARIABLE: &str = "OLIVE_PRESS_RECIPES_URL";
const SOURCE: &str = "source.json";
const INDEX: &str = "index.json";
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
    /// Of the files, within the catalogue's own.
    folder: String,
}

/// Made again from the files whenever it was made for another program or machine.
#[derive(Serialize, Deserialize)]
struct Index {
    made_for: Value,
    entries: Vec<CatalogueEntry>,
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
        let index = self.index_of(&root)?;
        if index.entries.is_empty() {
            return Err(Error::new("no-recipes", format!("{name} holds no Olive recipe."))
                .hint("Give a folder or an archive of Microsoft's olive-recipes."));
        }
        let licence = fs::read_to_string(root.join("LICENSE")).ok();
        let source = CatalogueSource {
            from: name,
            commit,
            licence: licence.and_then(|it| Some(it.trim().lines().next()?.trim().to_owned())),
            recipes: index.entries.len() as u32,
            updated_at: press_store::now(),
            folder: relative(&root, &own),
        };
        press_files::replace(&root.join(INDEX), serde_json::to_vec(&index)?)?;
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
        let (root, words) = (self.catalogue_root()?, words.to_lowercase());
        let stored = fs::read(root.join(INDEX)).ok().and_then(|bytes| serde_json::from_slice::<Index>(&bytes).ok());
        let mut index = match stored.filter(|it| it.made_for == self.what_an_index_depends_on()) {
            Some(index) => index,
            None => {
                let index = self.index_of(&root)?;
                press_files::replace(&root.join(INDEX), serde_json::to_vec(&index)?).map(|()| index)?
            }
        };
        index.entries.retain(|entry| entry.holds(words.split_whitespace().map(|it| it.trim_start_matches("hf:"))));
        Ok(index.entries)
    }

    /// Asks the hub whether the entry's model can be had, and how large it is. Downloads nothing.
    pub async fn check_catalogue_entry(&self, name: &str) -> Result<CatalogueEntry> {
        let entry = self.catalogue_entry(name)?;
        let checked = press_recipe::check_file(&self.catalogue_root()?.join(&entry.name), None);
        let asked = match &checked.recipe {
            Some(recipe) => Some(self.variables_for(&recipe.value, &recipe.working_folder).await?),
            None => None,
        };
        let variables = asked.map(|(plain, secret)| plain.into_iter().chain(secret).collect());
        Ok(CatalogueEntry { outlook: self.outlook(checked, &entry, variables.as_ref()), ..entry })
    }

    fn catalogue_entry(&self, name: &str) -> Result<CatalogueEntry> {
        let name = name.replace('\\', "/");
        self.search_catalogue("")?.into_iter().find(|it| it.name == name).ok_or_else(|| {
            Error::new("unknown-recipe", format!("The catalogue has no recipe `{name}`."))
                .hint("Give a whole name, as a search lists it.")
        })
    }

    fn catalogue_root(&self) -> Result<PathBuf> {
        let root = self.catalogue_source().map(|it| self.home.catalogue().join(it.folder));
        root.filter(|it| it.is_dir()).ok_or_else(|| {
            Error::new("no-catalogue", "The catalogue has not been downloaded yet.")
                .hint("Download it (olive-press catalogue update).")
        })
    }

    fn index_of(&self, root: &Path) -> Result<Index> {
        let (listed, mut entries) = (info::listed_in(root), Vec::new());
        for checked in press_recipe::check(&[root.to_owned()])? {
            let name = relative(checked.report.path.as_ref(), root);
            if let Some(entry) = CatalogueEntry::of(&checked, listed.get(&root.join(&name)), name, root) {
                entries.push(CatalogueEntry { outlook: self.outlook(checked, &entry, None), ..entry });
            }
        }
        entries.sort_by_key(|it| (it.outlook.runs, it.name.to_lowercase()));
        Ok(Index { made_for: self.what_an_index_depends_on(), entries })
    }

    fn what_an_index_depends_on(&self) -> Value {
        let (hardware, variables) = (self.hardware(), self.home.job_variables());
        let visible = variables.get("CUDA_VISIBLE_DEVICES");
        json!([env!("CARGO_PKG_VERSION"), hardware.machine, hardware.driver, hardware.gpus, visible])
    }
}
