//! Measures models beside their baseline.

use std::path::{Path, PathBuf};

use press_jobs::{model_set::ModelSet, stages::MEMORY};
use press_records::{
    AgreementKind, BaselineOrigin, Conditions, Error, Inputs, Kind, Measurement, Metrics, ModelFormat, Result, Samples,
    StageKind, Subject, Timing,
};
use press_runtime::{
    MachineLock, Preload, Worker,
    hardware::Sampler,
    protocol::{Generate, Measure, Memory, ModelToMeasure, Observer, Placement, Prepare, Profile, Request, Sampled},
};
use serde_json::Value;

use crate::{attempt::Attempt, setting_up::JobRuntime};

const SECONDS_A_MODEL: u32 = 5;
/// A runtime holds a model's weights twice as it loads them, and more once it has packed them.
pub const MEMORY_A_BYTE: u64 = 2;

/// How thorough a measurement is. By default: on every input, with every figure.
#[derive(Debug, Clone, Copy, Default)]
pub struct Round {
    /// Only these of the rows, as `inputs/parts.py` names them.
    pub part: Option<&'static str>,
    /// Only quality and speed, with this much timing for each model.
    pub brief_seconds: Option<u32>,
}

/// The models, their baseline where they can be compared with it, and their inputs.
pub struct PreparedModels {
    model_set: ModelSet,
    origin: BaselineOrigin,
    task: String,
    pub inputs: Inputs,
    pub file: PathBuf,
    timing: Timing,
    round: Round,
}

impl PreparedModels {
    /// With no `origin`, the baseline is the user's choice.
    pub async fn prepare(
        attempt: &Attempt<'_>,
        worker: &mut Worker<'_>,
        recipe: &Value,
        mut model_set: ModelSet,
        origin: Option<BaselineOrigin>,
        round: Round,
    ) -> Result<Self> {
        let options = &attempt.job.options;
        let timing = options.kind.measured_models().map(|models| models.timing.clone()).unwrap_or_default();
        let (data, file) = (attempt.folder.data(), attempt.folder.work().join("inputs"));
        // A job with several rounds keeps to what the first decided.
        let task = attempt.tracker.report().outcome.task.or(options.task.clone());
        // The same data may have been moved, so it is known by its number of rows.
        let was_calibrated = |it: &ModelToMeasure| {
            it.calibrated_on.is_some_and(|rows| Some(rows) == options.data.as_ref().map(|data| data.rows))
        };
        let held_out = model_set.candidates.iter().chain(&model_set.baseline).any(was_calibrated).then_some("held out");
        let request = Prepare {
            recipe,
            task: task.as_deref(),
            candidates: &model_set.candidates,
            baseline: model_set.baseline.as_ref(),
            data: options.data.is_some().then_some(&data),
            batch_size: timing.batch_size,
            shapes: &timing.shapes,
            strict: !options.kind.is_build() && (options.batch.is_none() || model_set.candidates.len() > 1),
            part: round.part.or(held_out),
            file: &file,
        };
        let prepared = worker.ask(&request, &attempt.tracker).await?;
        attempt.tracker.record(|outcome| outcome.task = Some(prepared.task.clone()));
        for (named, size) in model_set.candidates.iter_mut().chain(&mut model_set.baseline).zip(prepared.sizes) {
            named.model.size_bytes = size;
        }
        model_set.baseline = model_set.baseline.filter(|_| prepared.paired);
        Ok(Self {
            model_set,
            origin: origin.unwrap_or(BaselineOrigin::Chosen),
            task: prepared.task,
            inputs: prepared.inputs,
            file,
            timing,
            round,
        })
    }

    /// The same in a process of its own.
    pub async fn prepare_apart(
        (attempt, runtime): (&Attempt<'_>, &JobRuntime<'_>),
        recipe: &Value,
        model_set: ModelSet,
        origin: Option<BaselineOrigin>,
        round: Round,
    ) -> Result<Self> {
        attempt.tracker.started(StageKind::Inputs, "prepare inputs", "");
        let prepare =
            async |worker: &mut Worker<'_>| Self::prepare(attempt, worker, recipe, model_set, origin, round).await;
        runtime.launcher.with_warm_worker((&attempt.runner.warm_pool, Preload::Olive), &runtime.scope, prepare).await
    }

    fn fits_in_memory(&self, runtime: &JobRuntime<'_>) -> bool {
        let models = self.model_set.baseline.iter().chain(&self.model_set.candidates);
        let needed = MEMORY_A_BYTE * models.filter_map(|it| it.model.size_bytes).sum::<u64>();
        self.timing.memory_bytes.or(runtime.room()).is_none_or(|room| needed <= room)
    }
}

pub async fn measure(attempt: &Attempt<'_>, runtime: &JobRuntime<'_>, prepared: PreparedModels) -> Result<Measurement> {
    let together = prepared.fits_in_memory(runtime);
    let PreparedModels { model_set: ModelSet { baseline, candidates }, origin, task, inputs, file, timing, round } =
        prepared;
    let (predictions, is_brief) = (attempt.folder.work().join("predictions"), round.brief_seconds.is_some());
    let has_rounds = matches!(attempt.job.kind(), Kind::Search { .. } | Kind::Repair { .. });
    let is_openvino = candidates.iter().any(|it| it.model.format == ModelFormat::Openvino);
    let on = &Placement {
        through_openvino: is_openvino && runtime.on.target.provider.starts_with("OpenVINO"),
        ..runtime.on
    };
    let request = Measure {
        candidates: &candidates,
        baseline: baseline.as_ref(),
        on,
        file: &file,
        digests: &attempt.home.digests(),
        metric: attempt.job.options.metric.as_ref(),
        predictions: has_rounds.then_some(&predictions),
        seconds: timing
            .seconds
            .unwrap_or(round.brief_seconds.unwrap_or(SECONDS_A_MODEL) * (candidates.len() as u32 + 1)),
        together,
        generates: !is_brief,
        is_enough: press_analysis::is_tight,
    };
    let measured = afresh(attempt, runtime, &request).await?;
    let baseline = baseline.zip(measured.baseline);
    let has_baseline = baseline.is_some();
    let models = baseline.into_iter().chain(candidates.into_iter().zip(measured.candidates));
    let mut models = Vec::from_iter(models.map(|(named, sampled)| with_samples(named, sampled)));
    // A search learns only as it runs that its model is a language model, and its own environment cannot generate.
    if !has_rounds {
        time_generation(attempt, runtime, on, &mut models, together).await?;
    }
    if timing.profile {
        let request = Profile { models: &Vec::from_iter(models.iter().map(|(named, _)| named)), on, file: &file };
        let profiles = or_note(attempt, "Time by operator", afresh(attempt, runtime, &request).await)?;
        models.iter_mut().zip(profiles.unwrap_or_default()).for_each(|((_, own), found)| own.operators = found);
    }

    let last = models.last().map(|(_, own)| own);
    let conditions = Conditions {
        baseline: has_baseline.then_some(origin),
        task: Some(task),
        agreement_kind: AgreementKind::among(models.iter().flat_map(|(_, own)| &own.scores)),
        provider: on.target.provider.clone(),
        gpu: runtime.gpu.as_ref().map(|gpu| gpu.name.clone()),
        runtime: measured.runtime,
        threads: last.map_or(0, |samples| samples.threads),
        rounds: last.map_or(0, |samples| samples.latency_ns.len() as u32),
        machine: runtime.hardware.machine.clone(),
        inputs: Inputs { count: measured.count, ..inputs },
        other_load: measured.other_load,
        blocks: measured.blocks,
    };
    attempt.tracker.started(StageKind::Measurement, MEMORY, "");
    let _machine = runtime.scope.unless_cancelled(MachineLock::take(false, || {})).await?;
    let mut subjects: Vec<Subject> = Vec::new();
    for (ModelToMeasure { name, job, model, .. }, samples) in models {
        let request = Memory { model: &model, on, file: &file };
        let peaks = if is_brief {
            None
        } else {
            or_note(attempt, "Peak memory", peak_memory(attempt, runtime, &request).await)?
        };
        let (peak_memory_bytes, peak_vram_bytes) = peaks.unzip();
        let against = subjects.first().filter(|_| has_baseline);
        let scores = press_analysis::scores(&samples.scores, against.map_or(&[], |it| &it.samples.scores));
        let metrics = Metrics {
            size_bytes: model.size_bytes,
            compression: press_analysis::compression(against.and_then(|it| it.model.size_bytes), model.size_bytes),
            peak_memory_bytes,
            peak_vram_bytes: peak_vram_bytes.flatten(),
            ..press_analysis::metrics(&samples, against.map(|it| &it.samples), &conditions)
        };
        subjects.push(Subject { job, name, model, metrics: metrics.with_scores(&scores), scores, samples });
    }
    let baseline = has_baseline.then(|| subjects.remove(0));
    Ok(Measurement {
        id: None,
        taken_at: press_store::now(),
        conditions,
        labels: measured.labels,
        baseline,
        candidates: subjects,
    })
}

fn with_samples(mut named: ModelToMeasure, sampled: Sampled) -> (ModelToMeasure, Samples) {
    let Sampled { digest, threads, latency_ns, audio_seconds, engine_build_seconds, generations, classes, scores } =
        sampled;
    let mut samples = Samples {
        threads,
        latency_ns,
        audio_seconds,
        engine_build_seconds,
        generations,
        classes,
        scores,
        ..Samples::default()
    };
    samples.repeat_scores();
    named.model.digest = digest;
    (named, samples)
}

/// In a fresh process, free of the threads and memory that other work has left behind.
pub async fn afresh<T: Request>(attempt: &Attempt<'_>, runtime: &JobRuntime<'_>, request: &T) -> Result<T::Answer> {
    let answer =
        runtime.launcher.with_worker(&runtime.scope, async |worker| worker.ask(request, &attempt.tracker).await).await;
    attempt.tracker.settle(&answer);
    answer
}

/// Of those models that onnxruntime-genai can run.
async fn time_generation(
    attempt: &Attempt<'_>,
    runtime: &JobRuntime<'_>,
    on: &Placement<'_>,
    models: &mut [(ModelToMeasure, Samples)],
    together: bool,
) -> Result<()> {
    let generates = |named: &ModelToMeasure| Path::new(&named.model.path).with_file_name("genai_config.json").exists();
    let mut generators = Vec::from_iter(models.iter_mut().filter(|(named, _)| generates(named)));
    for group in generators.chunks_mut(if together { usize::MAX } else { 1 }) {
        let request = Generate { models: group.iter().map(|(named, _)| &named.model).collect(), on };
        let generated = or_note(attempt, "Generation", afresh(attempt, runtime, &request).await)?;
        group.iter_mut().zip(generated.unwrap_or_default()).for_each(|((_, own), runs)| own.generations = runs);
    }
    Ok(())
}

/// In main memory, and on the GPU. Runtimes keep what they have allocated there, so the last reading is the peak.
async fn peak_memory(
    attempt: &Attempt<'_>,
    runtime: &JobRuntime<'_>,
    request: &Memory<'_>,
) -> Result<(u64, Option<u64>)> {
    let mut sampler = runtime.gpu.is_some().then(Sampler::open);
    let before = sampler.as_ref().and_then(Sampler::all_gpu_memory);
    let work = async |worker: &mut Worker<'_>| {
        let main = worker.ask(request, &attempt.tracker).await?.bytes;
        let gpu = sampler.as_mut().and_then(|sampler| sampler.gpu_memory_since(&runtime.scope.processes(), before));
        if gpu.is_some_and(|gpu| !gpu.is_own) {
            let message =
                "The driver tells no memory per process, so peak VRAM is the change in the whole device's memory.";
            attempt
                .tracker
                .note(Error::new("vram-of-device", message).hint("Other programs on the GPU can distort it."));
        }
        Ok((main, gpu.map(|gpu| gpu.bytes)))
    };
    runtime.launcher.with_worker(&runtime.scope, work).await
}

/// One figure's failure does not cost the others.
fn or_note<T>(attempt: &Attempt<'_>, figure: &str, result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if !error.is_cancelled() => {
            attempt.tracker.note(Error::new("not-measured", format!("{figure} was not measured. {error}")));
            Ok(None)
        }
        result => result.map(Some),
    }
}
