//! Writes a part of a job's data for its passes to calibrate on.

use press_jobs::model_set::original_of;
use press_recipe::calibration;
use press_records::{Error, InputsOrigin, Result};
use press_runtime::{
    Preload, Worker,
    protocol::{Calibrate, Describe, ModelToMeasure},
};
use serde_json::Value;

use crate::{
    measuring::{PreparedModels, Round},
    running::RunningJob,
};

const ROWS: Round = Round { part: Some("calibration"), ..Round::WHOLE };

impl RunningJob<'_> {
    /// The settings of a raw data set for this model, and where its rows came from.
    pub async fn write_calibration(self, named: &ModelToMeasure) -> Result<(Value, InputsOrigin)> {
        let prepared = self.prepare_calibration(named).await?;
        let request =
            Calibrate { model: &named.model, file: &prepared.file, folder: &self.attempt.folder.calibration() };
        Ok((self.ask(&request).await?, prepared.inputs.origin))
    }

    pub async fn prepare_calibration(self, named: &ModelToMeasure) -> Result<PreparedModels> {
        self.prepare(None, vec![named.clone()], ROWS).await
    }

    /// The recipe, with a source for the data config that has none. The passes before it are run for that, and stored.
    pub async fn calibrated(self, recipe: &Value) -> Result<Value> {
        if !calibration::is_needed(recipe) {
            return Ok(recipe.clone());
        }
        let Self { attempt, runtime, .. } = self;
        let failure = |reason: &str| {
            Error::new("not-calibrated", format!("The recipe calibrates on the job's data, and {reason}."))
                .hint("Give it data that the model takes (--data), or remove the pass that calibrates.")
        };
        if attempt.job.options.data.is_none() {
            return Err(failure("the job has none"));
        }
        let folder = attempt.folder.work().join("uncalibrated");
        let model = match calibration::before(recipe) {
            None => self.ask(&Describe { source: &recipe["input_model"] }).await?.onnx,
            Some(before) => {
                let before = press_recipe::confine(&before, &folder, &attempt.folder.work().join("first-cache"));
                let build = async |worker: &mut Worker<'_>| self.run_passes(worker, &before, &folder).await;
                let pool = (&attempt.runner.warm_pool, Preload::Olive);
                runtime.launcher.with_warm_worker(pool, &runtime.scope, build).await?.whole
            }
        };
        let model = model.ok_or_else(|| failure("no single ONNX model comes before that pass"))?;
        match self.write_calibration(&original_of(&attempt.job, model)).await? {
            (source, InputsOrigin::File) => Ok(calibration::with_source(recipe, source)),
            _ => Err(failure("that does not fit the model")),
        }
    }
}
