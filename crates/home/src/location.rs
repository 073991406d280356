//! Where the data folder is. The user's choice is noted in the usual one, since settings lie in the folder itself.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use press_records::{Context, Error, Result};
use serde::Serialize;
use specta::Type;

pub(crate) const VARIABLE: &str = "OLIVE_PRESS_HOME";
pub(crate) const NOTE: &str = "data-folder.txt";

#[derive(Debug, Clone, Serialize, Type)]
pub struct DataFolder {
    pub path: String,
    pub is_usual: bool,
    /// `OLIVE_PRESS_HOME` is set, so no other can be chosen.
    pub is_fixed: bool,
}

/// Also where that folder cannot be opened.
pub fn data_folder() -> Result<DataFolder> {
    let fixed = std::env::var(VARIABLE).ok().filter(|path| !path.is_empty());
    let (is_fixed, noted) = (fixed.is_some(), if fixed.is_some() { fixed } else { noted()? });
    let is_usual = noted.is_none();
    let path = noted.map_or_else(|| usual().map(|folder| folder.display().to_string()), Ok)?;
    Ok(DataFolder { path, is_usual, is_fixed })
}

pub(crate) fn chosen() -> Result<PathBuf> {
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

fn noted() -> Result<Option<String>> {
    let note = usual()?.join(NOTE);
    match fs::read_to_string(&note) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        read => {
            Ok(Some(read.doing("read", note)?.trim_end_matches(['\r', '\n']).to_owned()).filter(|it| !it.is_empty()))
        }
    }
}

pub(crate) fn usual() -> Result<PathBuf> {
    dirs::data_local_dir().map(|folder| folder.join("olive-press")).ok_or_else(|| {
        Error::new("no-data-folder", "This user has no folder for application data.").hint("Set OLIVE_PRESS_HOME.")
    })
}

pub(crate) fn create(folder: &Path) -> Result<PathBuf> {
    let absolute = fs::create_dir_all(folder).and_then(|()| dunce::canonicalize(folder));
    let absolute = absolute.doing("create the data folder", folder)?;
    if absolute.to_str().is_none() {
        return Err(Error::new("invalid-path", format!("The path {} is not valid Unicode.", absolute.display())));
    }
    Ok(absolute)
}
