//! Measures models beside their baseline.

use std::path::{Path, PathBuf};

use futures_util::{StreamExt, TryStreamExt, stream};
use press_analysis::stopping;
use press_jobs::{
    model_set::{self, ModelSet},
    stages::MEMORY,
    tasks::TEXT_GENERATION,
};
use press_records::{
    AgreementKind, BaselineOrigin, Conditions, Error, Inputs, Measurement, Metrics, ModelFormat, Result, Samples,
    StageKind, Subject, Timing,
};
use press_runtime::{
    MachineLock, Preload, Worker,
    hardware::Sampler,
    protocol::{
        Generate, KeptOutputs, Measure, Memory, ModelToMeasure, Observer, Placement, Prepare, Profile, Request, Sampled,
    },
};
use serde_json::Value;

use crate::{attempt::Attempt, setting_up::JobRuntime, time_limit::TimeLimit};

/// Of the models in one timing, so many get their whole time.
const MOST_IN_FULL: usize = 4;
const MOST_READ_AT_ONCE: u32 = 4;
/// A runtime holds a model's weights twice as it loads them, and more once it has packed them.
pub const MEMORY_A_BYTE: u64 = 2;

/// How thorough a measurement is.
#[derive(Debug, Clone, Copy)]
pub struct Round {
    /// Only these of the rows, as `inputs/parts.py` names them.
    pub part: Option<&'static str>,
    /// Only quality and speed, and as precisely as a choice needs them.
    pub is_brief: bool,
    /// The longest timing.
    pub seconds_a_model: f64,
    /// The most seconds for scoring and for timing, where the job has a time limit.
    pub most_seconds: [Option<f64>; 2],
}

impl Round {
    /// On every input, with every figure.
    pub const WHOLE: Self = Self { part: None, is_brief: false, seconds_a_model: 5.0, most_seconds: [None; 2] };
    pub const SCREENING: Self = Self { part: Some("screening"), is_brief: true, seconds_a_model: 0.7, ..Self::WHOLE };
    pub const SELECTION: Self = Self { part: Some("selection"), seconds_a_model: 1.5, ..Self::SCREENING };
    pub const CHECK: Self = Self { part: Some("check"), seconds_a_model: 2.0, ..Self::WHOLE };

    /// With these shares of the time that is left.
    pub fn within(self, limit: TimeLimit, shares: [f64; 2]) -> Self {
        Self { most_seconds: shares.map(|share| limit.seconds(share)), ..self }
    }

    /// Of many models most are clear losers, which leave their time to the rest.
    fn timing_seconds(self, models: usize) -> f64 {
        let shares = models.min(MOST_IN_FULL) as f64 + models.saturating_sub(MOST_IN_FULL) as f64 / 10.0;
        (self.seconds_a_model * shares).min(self.most_seconds[1].unwrap_or(f64::INFINITY)).max(0.1)
    }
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
    let generates = !round.is_brief || task == TEXT_GENERATION;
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
        outputs: kept_outputs(attempt, runtime),
        scoring_seconds: round.most_seconds[0].map(|seconds| seconds.max(0.1)),
        seconds: timing.seconds.map_or_else(|| round.timing_seconds(candidates.len() + 1), f64::from),
        together,
        generates,
        have_enough: match (round.is_brief, attempt.job.batch.is_some()) {
            (true, _) => stopping::for_choice,
            (_, true) => stopping::for_batch,
            _ => stopping::for_report,
        },
    };
    let measured = afresh(attempt, runtime, &request).await?;
    let baseline = baseline.zip(measured.baseline);
    let has_baseline = baseline.is_some();
    let models = baseline.into_iter().chain(candidates.into_iter().zip(measured.candidates));
    let mut models = Vec::from_iter(models.map(|(named, sampled)| with_samples(named, sampled)));
    if generates {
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
        rounds: models.iter().map(|(_, own)| own.latency_ns.len() as u32).max().unwrap_or(0),
        machine: runtime.hardware.machine.clone(),
        inputs: Inputs { count: measured.count, ..inputs },
        other_load: measured.other_load,
        beside_a_server: attempt.tracker.was_beside_a_server(),
        blocks: measured.blocks,
        calls_per_visit: Some(measured.calls_per_visit),
        spins: Some(measured.spins),
        by_generation: measured.by_generation && models.iter().all(|(_, own)| !own.generations.is_empty()),
    };
    attempt.tracker.started(StageKind::Measurement, MEMORY, "");
    let _machine = attempt.scope.unless_cancelled(MachineLock::take(false, || {})).await?;
    let mut reads = Vec::new();
    for (named, _) in &models {
        let request = Memory { model: &named.model, on, file: &file };
        reads.push(async move {
            match round.is_brief {
                true => Ok(None),
                false => or_note(attempt, "Peak memory", peak_memory(attempt, runtime, &request).await),
            }
        });
    }
    // A GPU's memory is read for one process at a time.
    let at_once = if together && on.target.device == "cpu" { on.threads.clamp(1, MOST_READ_AT_ONCE) } else { 1 };
    let peaks: Vec<_> = stream::iter(reads).buffered(at_once as usize).try_collect().await?;
    let mut subjects: Vec<Subject> = Vec::new();
    for ((ModelToMeasure { name, job, model, .. }, samples), peaks) in models.into_iter().zip(peaks) {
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

/// Nothing for a job that is to reuse nothing, or whose packages can change unseen.
fn kept_outputs(attempt: &Attempt<'_>, runtime: &JobRuntime<'_>) -> Option<KeptOutputs> {
    let options = &attempt.job.options;
    (runtime.is_stable && options.reuse && options.rebuild_from.is_none())
        .then(|| model_set::kept_outputs(attempt.home, &runtime.hardware, runtime.gpu.as_ref(), &runtime.environment))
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
        let generated = match afresh(attempt, runtime, &request).await {
            // The speed of single calls would stand in for it, and mislead the search.
            Err(error) if error.is_out_of_time() => return Err(error),
            generated => or_note(attempt, "Generation", generated)?,
        };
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
            let message = "The driver does not report memory per process, so peak VRAM is the change in the whole device's memory.";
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
            let error = if error.is_out_of_time() { "No time was left.".to_owned() } else { error.to_string() };
            attempt.tracker.note(Error::new("not-measured", format!("{figure} was not measured. {error}")));
            Ok(None)
        }
        result => result.map(Some),
    }
}
