//! Removes the files of jobs, once the database has given them up. The next client finishes what a killed one began.

use std::{collections::HashMap, fs};

use press_files::remove;
use press_records::{JobId, Result};
use press_store::Selection;

use crate::Engine;

impl Engine {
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
        let marks = fs::read_dir(self.home.removals()).into_iter().flatten().flatten();
        let ids = Vec::from_iter(marks.filter_map(|mark| mark.file_name().to_str()?.parse().ok()));
        if !ids.is_empty() {
            let _ = self.remove_files(&ids).await;
        }
    }
}
