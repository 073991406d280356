//! Chooses another data folder.

use std::{
    fs,
    path::{Path, PathBuf},
};

use press_records::{Context, Error, Result};

use crate::{
    Home,
    location::{DataFolder, NOTE, create, data_folder, usual},
    runner_lock,
};

/// For every program that starts from now on. Nothing is moved or removed. With no folder, the usual one.
pub fn choose_data_folder(folder: Option<&Path>) -> Result<DataFolder> {
    if data_folder()?.is_fixed {
        return Err(Error::new("data-folder-fixed", "OLIVE_PRESS_HOME is set, and it names the data folder.")
            .hint("Change or unset that variable."));
    }
    let usual = create(&usual()?)?;
    let note = usual.join(NOTE);
    let is_at_work = |home: Home| runner_lock::absent(&home).is_ok_and(|free| free.is_none());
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

/// A folder that holds other files gets one of ours inside it, so that a clean-up can never meet the user's.
fn own_folder_in(folder: &Path) -> Result<PathBuf> {
    let folder = create(folder)?;
    let is_empty = fs::read_dir(&folder).doing("read", &folder)?.next().is_none();
    let is_ours = ["olive-press.db", NOTE].iter().any(|name| folder.join(name).exists());
    let own = if is_empty || is_ours { folder } else { create(&folder.join("olive-press"))? };
    tempfile::tempfile_in(&own).doing("write to", &own).map(|_| own)
}
