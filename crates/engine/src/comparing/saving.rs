//! Saves the chosen model with its recipe and results.

use std::{
    fs,
    path::{Path, PathBuf},
};

use press_analysis::{chart::Axes, export::Compared};
use press_jobs::integrity::require_intact;
use press_records::{Context, Error, Result};
use walkdir::WalkDir;

use super::{ExportFormat, write_export};
use crate::Engine;

impl Engine {
    /// Into a folder that is new or empty, whole or not at all. `model` is a job's id or a name; by default, the winner.
    pub async fn save_model(&self, compared: &Compared, model: Option<&str>, folder: &Path) -> Result<PathBuf> {
        let of = &compared.comparison;
        let row = match (model, of.winners.as_slice()) {
            (Some(wanted), _) => of.row(wanted)?,
            (None, [winner]) => of
                .rows
                .iter()
                .find(|row| row.name == *winner)
                .ok_or_else(|| Error::internal("the winner has no row"))?,
            (None, _) => {
                return Err(Error::new("no-winner", format!("There is no one winner to save. {}", of.sentence))
                    .hint("Name the model (--choose)."));
            }
        };
        let id = row.job.ok_or_else(|| {
            Error::new("no-model", format!("{} was not built by a job here, so it cannot be saved.", row.name))
        })?;
        let (job, output) = (self.job(id).await?, self.home.job(id).output());
        require_intact(&self.home, &self.store, &job).await?;
        let folder = std::path::absolute(folder).doing("write", folder)?;
        if folder.exists() && !fs::read_dir(&folder).is_ok_and(|mut entries| entries.next().is_none()) {
            return Err(Error::new("not-empty", format!("{} exists, and is not an empty folder.", folder.display()))
                .hint("Name a new folder."));
        }

        let parent = folder.parent().unwrap_or(&folder);
        // Listed first, since the new folder may lie inside the one that is copied.
        let entries = Vec::from_iter(WalkDir::new(&output));
        let scratch = self.part_folder_in(parent)?;
        let part = &scratch.path;
        for entry in entries {
            let entry = entry.map_err(std::io::Error::from).doing("read", &output)?;
            let copy = part.join("model").join(entry.path().strip_prefix(&output).map_err(Error::internal)?);
            if entry.file_type().is_dir() {
                fs::create_dir_all(&copy)
            } else {
                fs::copy(entry.path(), &copy).map(drop)
            }
            .doing("copy", entry.path())?;
        }
        fs::write(part.join("recipe.json"), format!("{:#}\n", job.recipe)).doing("write to", &folder)?;
        write_export(compared, ExportFormat::Json, &Axes::default(), &part.join("results.json"))?;
        write_export(compared, ExportFormat::Html, &Axes::default(), &part.join("report.html"))?;
        let _ = fs::remove_dir(&folder);
        press_files::rename(part, &folder).map(|()| folder)
    }
}
