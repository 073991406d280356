//! Where the data folder is. The user's choice is noted in the usual one, since settings lie in the folder itself.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use press_records::{Context, Error, Result};
use serde::Serialize;
use specta::Type;

use super::{Home, create};
use crate::runner;

const NOTE: &str = "data-folder.txt";

#[derive(Debug, Clone, Serialize, Type)]
pub struct DataFolder {
    pub path: String,
    pub is_usual: bool,
    /// `OLIVE_PRESS_HOME` is set, so no other can be chosen.
    pub is_fixed: bool,
}

/// Also where that folder cannot be opened.
pub fn data_folder() -> Result<DataFolder> {
    let fixed = std::env::var(Home::VARIABLE).ok().filter(|path| !path.is_empty());
    let (is_fixed, noted) = (fixed.is_some(), if fixed.is_some() { fixed } else { noted()? });
    let is_usual = noted.is_none();
    let path = noted.map_or_else(|| usual().map(|folder| folder.display().to_string()), Ok)?;
    Ok(DataFolder { path, is_usual, is_fixed })
}

/// For every program that starts from now on. Nothing is moved or removed. With no folder, the usual one.
pub fn choose_data_folder(folder: Option<&Path>) -> Result<DataFolder> {
    if data_folder()?.is_fixed {
        return Err(Error::new("data-folder-fixed", "OLIVE_PRESS_HOME is set, and it names the data folder.")
            .hint("Change or unset that variable."));
    }
    let usual = create(&usual()?)?;
    let note = usual.join(NOTE);
    let is_at_work = |home: Home| runner::lock::absent(&home).is_ok_and(|free| free.is_none());
    if Home::locate().is_ok_and(is_at_work) {
        return Err(Error::new("queue-at-work", "The data folder cannot be changed while the queue is at work.")
            .hint("Halt or stop the queue, and try again in a few seconds."));
    }
    match folder.map(own_folder_in).transpose()?.filter(|folder| *folder != usual) {
        Some(folder) => press_files::replace(&note, folder.display().to_string())?,
        None => press_files::remove(&note)?,
    }
    data_folder()
}

pub(super) fn chosen() -> Result<PathBuf> {
    match noted()?.map(PathBuf::from) {
        // Creating it would hide the history, and fill the disk that the user chose to spare.
        Some(folder) if !folder.is_dir() => {
            Err(Error::new("data-folder-missing", format!("The data folder {} is not there.", folder.display()))
                .hint("Connect its drive, or choose another (--data-folder of `olive-press settings`)."))
        }
        Some(folder) => Ok(folder),
        None => usual(),
    }
}

/// A folder that holds other files gets one of ours inside it, so that a clean-up can never meet the user's.
fn own_folder_in(folder: &Path) -> Result<PathBuf> {
    let folder = create(folder)?;
    let is_empty = fs::read_dir(&folder).doing("read", &folder)?.next().is_none();
    let is_ours = ["olive-press.db", NOTE].iter().any(|name| folder.join(name).exists());
    let own = if is_empty || is_ours { folder } else { create(&folder.join("olive-press"))? };
    tempfile::tempfile_in(&own).doing("write to", &own).map(|_| own)
}

fn noted() -> Result<Option<String>> {
    let note = usual()?.join(NOTE);
    match fs::read_to_string(&note) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        read => {
            Ok(Some(read.doing("read", note)?.trim_end_matches(['\r', '\n']).to_owned()).filter(|it| !it.is_empty()))
        }
    }
}

fn usual() -> Result<PathBuf> {
    dirs::data_local_dir().map(|folder| folder.join("olive-press")).ok_or_else(|| {
        Error::new("no-data-folder", "This user has no folder for application data.").hint("Set OLIVE_PRESS_HOME.")
    })
}
