//! Removes the files of jobs, once the database has given them up. The next client finishes what a killed one began,
//! and removes a folder that a killed one was filling.

use std::{
    collections::HashMap,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use press_files::remove;
use press_records::{Context, JobId, Result};
use press_store::Selection;
use tempfile::NamedTempFile;

use crate::Engine;

const PART: &str = "part";

/// A hidden folder outside the data folder, which goes when this is dropped.
pub(crate) struct PartFolder {
    pub path: PathBuf,
    /// Holds that path, and is locked while this process lives.
    _mark: NamedTempFile,
}

impl Drop for PartFolder {
    fn drop(&mut self) {
        let _ = remove(&self.path);
    }
}

impl Engine {
    pub(crate) fn part_folder_in(&self, parent: &Path) -> Result<PartFolder> {
        let marks = self.home.removals();
        let marked = || {
            fs::create_dir_all(&marks)?;
            let mut mark = tempfile::Builder::new().prefix(".olive-press-").suffix(".part").tempfile_in(&marks)?;
            mark.as_file().lock()?;
            let path = parent.join(mark.path().file_name().unwrap_or_default());
            write!(mark, "{}", path.display())?;
            io::Result::Ok(PartFolder { path, _mark: mark })
        };
        let part = marked().doing("write to", &marks)?;
        fs::create_dir_all(&part.path).doing("write to", parent).map(|()| part)
    }

    /// Before the database is changed. A full disk, which takes no mark, must not prevent a removal.
    pub(crate) fn mark_removals(&self, ids: &[JobId]) {
        let folder = self.home.removals();
        let _ = fs::create_dir_all(&folder)
            .and_then(|()| ids.iter().try_for_each(|id| fs::write(folder.join(id.to_string()), "")));
    }

    /// The folder of each that has been deleted, and the output of each that has given it up.
    pub(crate) async fn remove_files(&self, ids: &[JobId]) -> Result<()> {
        let jobs = self.store.jobs(Selection::These(ids)).await?;
        let given_up = HashMap::<JobId, bool>::from_iter(jobs.iter().map(|job| (job.id, job.output_removed)));
        let one = |id: &JobId| {
            match given_up.get(id) {
                None => remove(&self.home.job(*id).0)?,
                Some(true) => remove(&self.home.job(*id).output())?,
                Some(false) => {}
            }
            remove(&self.home.removals().join(id.to_string()))
        };
        ids.iter().map(one).fold(Ok(()), Result::and)
    }

    pub(crate) async fn finish_removals(&self) {
        let marks = Vec::from_iter(fs::read_dir(self.home.removals()).into_iter().flatten().flatten());
        for mark in marks.iter().map(|it| it.path()).filter(|it| it.extension().is_some_and(|it| it == PART)) {
            let _ = remove_abandoned(&mark);
        }
        let ids = Vec::from_iter(marks.iter().filter_map(|mark| mark.file_name().to_str()?.parse().ok()));
        if !ids.is_empty() {
            let _ = self.remove_files(&ids).await;
        }
    }
}

fn remove_abandoned(mark: &Path) -> io::Result<()> {
    let file = File::open(mark)?;
    file.try_lock()?;
    let folder = PathBuf::from(io::read_to_string(file)?);
    // A mark that was only half written names something else.
    if folder.file_name() == mark.file_name() {
        remove(&folder).map_err(|error| io::Error::other(error.message))?;
    }
    fs::remove_file(mark)
}
