//! A batch file that is being written.

use std::{
    collections::HashSet,
    fs,
    iter::repeat,
    path::{Path, PathBuf},
};

use press_recipe::{
    Edit, Finding, Pointer,
    batch::{self, Batch, BatchFile, Overrides},
};
use press_records::{Context, Result};
use press_runtime::hub;
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Engine, Review, Runner, Scoring, Setup, recipes::Draft};

/// Of each batch, in the window.
const MOST_SHOWN: usize = 200;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct BatchDraft {
    pub text: String,
    /// It is read as if it were saved here.
    pub path: String,
}

#[derive(Debug, Clone, Serialize, Type)]
pub struct BatchInspection {
    pub problems: Vec<Finding>,
    pub batches: Vec<BatchOutline>,
}

#[derive(Debug, Clone, Serialize, Type)]
pub struct BatchOutline {
    pub name: String,
    /// 0 where it has a mistake.
    pub count: usize,
    /// The first of them, each with the types of its passes.
    pub runs: Vec<(String, Vec<String>)>,
}

impl BatchDraft {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self {
            text: BatchFile::text_of(path)?,
            path: std::path::absolute(path).doing("read", path)?.display().to_string(),
        })
    }

    pub fn save_as(&self, path: &Path) -> Result<()> {
        fs::write(path, &self.text).doing("write", path)
    }

    pub fn inspect(&self) -> Result<BatchInspection> {
        let found = batch::expand(&mut [BatchFile::parse(&self.text, self.path.as_ref())], &[], Overrides::default())?;
        let outline = |Batch { name, runs, .. }: Batch| {
            let passes = |recipe| press_recipe::passes(recipe).into_iter().map(|pass| pass.kind).collect();
            BatchOutline {
                name,
                count: runs.len(),
                runs: runs.iter().take(MOST_SHOWN).map(|run| (run.name.clone(), passes(&run.recipe.value))).collect(),
            }
        };
        Ok(BatchInspection {
            problems: found.problems.into_iter().flat_map(|(_, all)| all).collect(),
            batches: found.batches.into_iter().map(outline).collect(),
        })
    }

    pub fn batches(&self, names: &[String], setup: &Setup) -> Result<Vec<Batch>> {
        let overrides = batch_overrides(&[], setup.other_olive());
        batch::expand(&mut [BatchFile::parse(&self.text, self.path.as_ref())], names, overrides)?.into_batches()
    }
}

/// For batches that are to be queued, whose models on the hub then get the tasks that their files state.
pub fn batch_overrides(edits: &[Edit], other_olive: Option<bool>) -> Overrides<'_> {
    Overrides { edits, other_olive, hub: Some(hub::model_settings) }
}

/// The batch that runs a recipe with each of several values, which are typed with commas between them.
pub fn sweep(draft: &Draft, varied: &[(Pointer, String)]) -> Result<BatchDraft> {
    let recipe = draft.check().into_draft()?;
    let text = batch::sweep(&draft.name, &recipe, varied)?;
    Ok(BatchDraft { text, path: recipe.working_folder.join("batches.yaml").display().to_string() })
}

impl Engine {
    /// A sweep of the tiny example, to start from.
    pub fn example_batch(&self) -> Result<BatchDraft> {
        let path = PathBuf::from(self.unpack_example("tiny")?.recipe).with_file_name("batches.yaml");
        Ok(BatchDraft {
            text: include_str!("../../../../examples/tiny/batches.yaml").to_owned(),
            path: path.display().to_string(),
        })
    }

    /// One review for each different thing that the runs need an answer to. `given` data beats a batch's own.
    pub async fn review_batches(
        &self,
        batches: &[Batch],
        setup: &Setup,
        given: &Scoring,
        runner: Runner,
    ) -> Result<Vec<Review>> {
        let (mut reviews, mut seen) = (Vec::new(), HashSet::new());
        let scoring_of = |batch: &Batch| {
            let own = || Some(press_data::read(batch.data.as_ref()?, &press_data::Choice::default()).ok()?.kind);
            Scoring { data: given.data.or_else(own), ..given.clone() }
        };
        let scorings = Vec::from_iter(batches.iter().map(scoring_of));
        for (run, scoring) in batches.iter().zip(&scorings).flat_map(|(batch, own)| batch.runs.iter().zip(repeat(own)))
        {
            let review = self.review_for(&run.recipe.source, Ok(run.recipe.clone()), setup, scoring, runner).await?;
            let code = |error: &Option<press_records::Error>| error.as_ref().map(|error| error.code.clone());
            let absent = review.absent_provider.as_ref().map(|_| run.recipe.provider.clone());
            let plan = review.plan.as_ref().filter(|plan| !plan.ready).map(|plan| plan.environment.clone());
            if seen.insert((
                code(&review.error),
                review.code.as_ref().map(|it| it.digest.clone()),
                absent,
                plan,
                code(&review.low_disk),
            )) {
                reviews.push(Review { name: run.name.clone(), path: run.name.clone(), ..review });
            }
        }
        Ok(reviews)
    }

    /// Whether a dropped file is a batch file.
    pub fn is_batch_file(path: &Path) -> bool {
        BatchFile::text_of(path).is_ok_and(|text| batch::is_batch_file(&text, path))
    }
}
