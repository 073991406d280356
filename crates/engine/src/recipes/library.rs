//! The recipes that the user keeps.

use std::path::PathBuf;

use press_records::{Error, Result, Timestamp};
use press_store::library::Kept;
use serde::Serialize;
use specta::Type;

use super::Draft;
use crate::Engine;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Type)]
pub struct LibraryEntry {
    pub id: i64,
    pub name: String,
    pub model: String,
    pub provider: String,
    pub passes: Vec<String>,
    /// The file that it came from.
    pub source: Option<String>,
    pub saved_at: Timestamp,
}

impl Engine {
    /// Keeps copies of files, and of the recipes in folders: all or none. They may have errors, to be mended later.
    pub async fn import(&self, paths: &[PathBuf]) -> Result<Vec<LibraryEntry>> {
        let files = press_recipe::find(paths)?;
        let copies = files.iter().map(|file| kept(&Draft::open(file)?, false)).collect::<Result<_>>()?;
        Ok(self.store.keep(copies).await?.into_iter().map(entry).collect())
    }

    /// In the place of the entry that it was opened from, if any.
    pub async fn save_draft(&self, draft: &Draft) -> Result<LibraryEntry> {
        Ok(entry(self.store.keep(vec![kept(draft, true)?]).await?.remove(0)))
    }

    /// Saves it as a new entry, and returns the copy.
    pub async fn duplicate_draft(&self, draft: &Draft) -> Result<Draft> {
        let copy = Draft { id: None, name: format!("{} copy", draft.name.trim()), ..draft.clone() };
        Ok(Draft { id: Some(self.save_draft(&copy).await?.id), ..copy })
    }

    /// The entries that hold every word of `search`, the latest first.
    pub async fn library(&self, search: &str) -> Result<Vec<LibraryEntry>> {
        Ok(self.store.library(search).await?.into_iter().map(entry).collect())
    }

    pub async fn open_entry(&self, id_or_name: &str) -> Result<Draft> {
        match self.store.kept_as(id_or_name).await?.as_slice() {
            [only] => {
                let Kept { id, name, text, folder, source, .. } = only.clone();
                self.after_earlier_step(Draft { id, name, text, folder, source }).await
            }
            [] => Err(Error::new("unknown-recipe", format!("The library has no recipe `{id_or_name}`."))
                .hint("`olive-press library list` shows what it has.")),
            several => {
                let ids: Vec<String> = several.iter().filter_map(|kept| Some(kept.id?.to_string())).collect();
                Err(Error::new("ambiguous-recipe", format!("Several recipes are named `{id_or_name}`."))
                    .hint(format!("Give an id: {}.", ids.join(", "))))
            }
        }
    }

    /// The file that it came from is not touched.
    pub async fn remove_entry(&self, id: i64) -> Result<()> {
        self.store.forget(id).await
    }
}

fn kept(draft: &Draft, edited: bool) -> Result<Kept> {
    let mut checked = draft.check();
    checked.report.path = draft.source.clone().unwrap_or(checked.report.path);
    let report = checked.report.clone();
    let mut recipe = checked.into_draft()?;
    press_home::secrets::take_from(&mut recipe.value);
    Ok(Kept {
        id: draft.id,
        name: super::draft::plain_name(&draft.name),
        text: format!("{:#}\n", recipe.value),
        folder: draft.folder.clone(),
        source: draft.source.clone(),
        edited,
        model: report.model.unwrap_or_default(),
        provider: recipe.provider,
        passes: report.passes,
        saved_at: 0,
    })
}

fn entry(Kept { id, name, model, provider, passes, source, saved_at, .. }: Kept) -> LibraryEntry {
    LibraryEntry { id: id.unwrap_or_default(), name, model, provider, passes, source, saved_at }
}
