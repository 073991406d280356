//! Gives a later step of a workflow the model that an earlier step's job has made.

use std::path::Path;

use press_recipe::AwaitedModel;
use press_records::{Result, Status};
use press_store::Selection;

use super::Draft;
use crate::Engine;

impl Engine {
    /// A job has an output folder of its own, so the model is not where the recipe expects plain Olive to leave it.
    pub(super) async fn after_earlier_step(&self, mut draft: Draft) -> Result<Draft> {
        let Some(awaited) = draft.check().recipe.as_ref().and_then(AwaitedModel::of) else { return Ok(draft) };
        let jobs = self.store.jobs(Selection::All).await?.into_iter().rev();
        let mut beside = jobs.filter(|job| {
            job.status == Status::Completed && Path::new(&job.source).parent() == Some(draft.folder.as_ref())
        });
        let made = beside.find_map(|job| {
            let within = awaited.within_output_of(&job.recipe)?;
            Some(self.home.job(job.id).output().join(within)).filter(|it| it.exists())
        });
        made.map_or(Ok(()), |path| draft.edit(&[awaited.found_at(&path)])).map(|()| draft)
    }
}

impl Draft {
    /// Whether it cannot be queued until one of those has run.
    pub fn awaits_one_of(&self, earlier: &[Self]) -> bool {
        let mut earlier = earlier.iter().filter(|it| it.folder == self.folder).filter_map(|it| it.check().recipe);
        let awaited = self.check().recipe.as_ref().and_then(AwaitedModel::of);
        awaited.is_some_and(|model| earlier.any(|it| model.within_output_of(&it.value).is_some()))
    }
}
