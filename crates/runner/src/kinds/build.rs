//! A build: runs the recipe's passes, verifies the result and measures it.

use std::fs;

use press_jobs::{
    OF_COMPONENTS,
    model_set::{ModelSet, original_of, result_of},
    stages::{LOAD, measures_itself},
};
use press_recipe::walk::type_of;
use press_records::{Context, Error, Lineage, Measurement, ModelFormat, Result, StageKind};
use press_runtime::{
    Preload, Worker,
    protocol::{Built, Observer, TryInput, Verify},
};
use serde_json::Value;

use crate::{
    attempt::Attempt,
    measuring::{self, PreparedModels, Round},
    running::RunningJob,
    setting_up::JobRuntime,
};

pub async fn run(running: RunningJob<'_>) -> Result<Vec<Measurement>> {
    match Box::pin(build_and_measure(running)).await {
        Err(error) => Err(fault_of_input(running, &error).await.unwrap_or(error)),
        measured => measured,
    }
}

/// No pass and no output is blamed for an input that does not load, or that fails on the user's data.
async fn fault_of_input(running: RunningJob<'_>, error: &Error) -> Option<Error> {
    let RunningJob { attempt, runtime, .. } = running;
    let source = &attempt.job.recipe["input_model"];
    let blames = ["pass-failed", "calibration-data", "output-does-not-load"].contains(&error.code.as_str());
    if !blames || type_of(source) != "onnxmodel" || attempt.job.options.build_only {
        return None;
    }
    attempt.tracker.settle(&Err::<(), _>(error.clone()));
    let (options, data) = (&attempt.job.options, attempt.folder.data());
    let data = options.data.is_some().then_some(data.as_path());
    let request = TryInput { source, on: &runtime.on, data, task: options.task.as_deref() };
    let load = async |worker: &mut Worker<'_>| worker.ask(&request, &attempt.tracker).await;
    let pool = (&attempt.runner.warm_pool, Preload::Runtime);
    let fault = runtime.launcher.with_warm_worker(pool, &runtime.scope, load).await.err()?;
    (["input-does-not-load", "invalid-data"].contains(&fault.code.as_str()) || fault.is_cancelled()).then_some(fault)
}

async fn build_and_measure(running: RunningJob<'_>) -> Result<Vec<Measurement>> {
    let (RunningJob { attempt, runtime, .. }, recipe) = (running, running.confined_recipe());
    let calibrated = Box::pin(running.calibrated(&recipe)).await?;
    let build = async |worker: &mut Worker<'_>| {
        let built = run_passes(running, worker, &calibrated).await?;
        let loaded = verify(attempt, &built, runtime).await?;
        let lineage = keep_lineage(attempt, built)?;
        if !loaded || !measures_itself(&attempt.job.options) {
            return Ok(None);
        }
        let Some(Lineage { baseline, result, .. }) = optional(attempt, lineage)? else { return Ok(None) };
        let (origin, baseline) = baseline.map(|it| (it.origin, original_of(&attempt.job, it.model))).unzip();
        let model_set = ModelSet { baseline, candidates: vec![result_of(&attempt.job, result)] };
        // Here, since this process has imported what loading data needs.
        optional(attempt, PreparedModels::prepare(attempt, worker, &recipe, model_set, origin, Round::WHOLE).await)
    };
    attempt.tracker.started(StageKind::Startup, LOAD, "");
    match runtime.launcher.with_warm_worker((&attempt.runner.warm_pool, Preload::Olive), &runtime.scope, build).await? {
        Some(prepared) => optional(attempt, measuring::measure(attempt, runtime, prepared).await).map(Vec::from_iter),
        None => Ok(Vec::new()),
    }
}

async fn run_passes(running: RunningJob<'_>, worker: &mut Worker<'_>, recipe: &Value) -> Result<Built> {
    let attempt = running.attempt;
    let built = running.run_passes(worker, recipe, &attempt.folder.output()).await?;
    let sources = attempt.folder.sources();
    fs::write(&sources, serde_json::to_vec(&built.sources)?).doing("write", sources)?;
    let baseline_bytes = built.baseline.as_ref().and_then(|baseline| baseline.model.size_bytes);
    attempt.tracker.record(|outcome| {
        outcome.evaluator = built.evaluator.clone();
        outcome.trials = built.trials.clone();
        outcome.baseline.size_bytes = baseline_bytes;
        outcome.metrics.size_bytes = built.size_bytes;
        outcome.metrics.compression = press_analysis::compression(baseline_bytes, built.size_bytes);
    });
    Ok(built)
}

/// Whether there are outputs, and they were loaded.
async fn verify(attempt: &Attempt<'_>, built: &Built, runtime: &JobRuntime<'_>) -> Result<bool> {
    if built.outputs.is_empty() {
        return Ok(false);
    }
    let options = &attempt.job.options;
    let models: Vec<_> = built.outputs.iter().chain(&built.alternatives).collect();
    // The first is what a job calls its output, and that must not be half of a model.
    let folder = built.whole.iter().filter(|whole| whole.format == ModelFormat::OnnxEncoderDecoder);
    let paths = folder.chain(models.iter().copied()).map(|it| it.path.clone()).chain(built.adapters.clone()).collect();
    let request = Verify { models, on: (!options.build_only).then_some(&runtime.on) };
    // Another process: a model must load without whatever the build has imported.
    let verify = async |worker: &mut Worker<'_>| worker.ask(&request, &attempt.tracker).await;
    attempt.tracker.started(StageKind::Verification, "verify", "");
    let loaded = runtime
        .launcher
        .with_warm_worker((&attempt.runner.warm_pool, Preload::Runtime), &runtime.scope, verify)
        .await?
        .loaded;
    if !loaded {
        let reason = if options.build_only { &options.target.provider } else { "a runtime for its format" };
        let message = format!("The model's files were checked, but it was not loaded: that takes {reason}.");
        attempt.tracker.note(Error::new("not-run-here", message));
    }
    attempt.tracker.record(|outcome| {
        outcome.outputs = paths;
        outcome.verified = loaded;
    });
    Ok(loaded)
}

/// Inside is the reason, where the result is not one model that can be measured.
fn keep_lineage(
    attempt: &Attempt<'_>,
    Built { outputs, whole, baseline, steps, commit, .. }: Built,
) -> Result<Result<Lineage>> {
    let count = outputs.len();
    let Some(result) = whole.filter(|model| model.format != ModelFormat::Other) else {
        return Ok(Err(Error::new("not-measured", format!("It has {count} {OF_COMPONENTS}"))));
    };
    let lineage = Lineage { baseline, steps, result, commit };
    fs::write(attempt.folder.lineage(), serde_json::to_vec(&lineage)?).doing("write", attempt.folder.lineage())?;
    Ok(Ok(lineage))
}

/// A verified model is kept when its measurement fails, unless the model is broken or the user's data does not fit it.
fn optional<T>(attempt: &Attempt<'_>, result: Result<T>) -> Result<Option<T>> {
    attempt.tracker.settle(&result);
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.is_cancelled() || ["output-does-not-run", "invalid-data"].contains(&&*error.code) => {
            Err(error)
        }
        Err(Error { message, hint, .. }) => {
            attempt
                .tracker
                .note(Error::new("not-measured", format!("The model was not measured. {message}")).hint(hint));
            Ok(None)
        }
    }
}
