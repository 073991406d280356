//! A job that has been set up, and the steps that its kinds share.

use std::{fs, path::Path, time::Instant};

use press_jobs::model_set::ModelSet;
use press_records::{BaselineOrigin, Context, Job, Lineage, Measurement, Result};
use press_runtime::{
    Preload, Worker,
    protocol::{Build, Built, ModelToMeasure, Request},
};
use serde_json::Value;

use crate::{
    attempt::Attempt,
    measuring::{self, PreparedModels, Round},
    setting_up::JobRuntime,
};

#[derive(Clone, Copy)]
pub struct RunningJob<'a> {
    pub attempt: &'a Attempt<'a>,
    pub runtime: &'a JobRuntime<'a>,
    /// When the work began, after the set-up.
    pub began: Instant,
}

/// The model that every variant is measured against.
pub struct Reference {
    pub named: ModelToMeasure,
    pub origin: BaselineOrigin,
}

impl RunningJob<'_> {
    /// The job's own, which writes only into its folder.
    pub fn confined_recipe(self) -> Value {
        let Attempt { job, folder, .. } = self.attempt;
        press_recipe::confine(&job.recipe, &folder.output(), &folder.work().join("cache"))
    }

    /// For a recipe that is confined to `output_folder`.
    pub async fn run_passes(self, worker: &mut Worker<'_>, recipe: &Value, output_folder: &Path) -> Result<Built> {
        let Self { attempt, runtime, .. } = self;
        let code = attempt.job.options.code.as_ref();
        let apart = attempt.job.options.batch.is_some();
        // The runs of one request share what they build again.
        let owner = if apart { "batch".to_owned() } else { attempt.job.id.to_string() };
        let own_name = attempt.job.options.rebuild_from.map(|asked| format!("{owner} {asked}"));
        let request = Build {
            recipe,
            job_folder: &attempt.folder.0,
            output_folder,
            pass_store: &attempt.home.pass_store(),
            packages: &runtime.environment.packages,
            build_only: attempt.job.options.build_only,
            code_digest: code.map(|code| code.digest.as_str()),
            reuse: runtime.is_stable && code.is_none_or(|code| code.pinned),
            only_own: own_name.as_deref(),
            apart,
        };
        worker.ask(&request, &attempt.tracker).await
    }

    pub async fn ask<T: Request>(self, request: &T) -> Result<T::Answer> {
        let Self { attempt, runtime, .. } = self;
        let ask = async |worker: &mut Worker<'_>| worker.ask(request, &attempt.tracker).await;
        runtime.launcher.with_warm_worker((&attempt.runner.warm_pool, Preload::Olive), &runtime.scope, ask).await
    }

    pub async fn prepare(
        self,
        against: Option<&Reference>,
        candidates: Vec<ModelToMeasure>,
        round: Round,
    ) -> Result<PreparedModels> {
        let Self { attempt, runtime, .. } = self;
        let work = attempt.folder.work();
        let recipe = press_recipe::confine(&attempt.job.recipe, &work.join("output"), &work.join("cache"));
        let (baseline, origin) = against.map(|it| (it.named.clone(), it.origin.clone())).unzip();
        PreparedModels::prepare_apart((attempt, runtime), &recipe, ModelSet { baseline, candidates }, origin, round)
            .await
    }

    pub async fn measure(
        self,
        against: &Reference,
        candidates: Vec<ModelToMeasure>,
        round: Round,
    ) -> Result<Measurement> {
        let prepared = self.prepare(Some(against), candidates, round).await?;
        Box::pin(measuring::measure(self.attempt, self.runtime, prepared)).await
    }

    pub fn lineage_of(self, job: &Job) -> Result<Lineage> {
        let file = self.attempt.home.job(job.id).lineage();
        Ok(serde_json::from_slice(&fs::read(&file).doing("read", &file)?)?)
    }
}
