//! Measures a verified model beside its baseline.

use std::path::{Path, PathBuf};

use press_records::{Conditions, Error, Inputs, Measurement, Metrics, Model, ModelFormat, Result, StageKind, Subject};
use press_runtime::{
    Turn, Worker,
    hardware::Sampler,
    protocol::{Baseline, Built, Generate, Measure, Memory, Observer, Placement, Prepare},
};
use serde_json::Value;

use super::{attempt::Attempt, setting_up::Bench, tracker::MEMORY};

/// A model, its baseline where the two can be compared, and their inputs.
pub struct Pair {
    candidate: Model,
    baseline: Option<Baseline>,
    inputs: Inputs,
    file: PathBuf,
}

impl Pair {
    pub async fn prepare(attempt: &Attempt<'_>, worker: &mut Worker<'_>, recipe: &Value, built: Built) -> Result<Self> {
        let [candidate] = <[Model; 1]>::try_from(built.outputs).map_err(|parts| {
            Error::new(
                "not-measured",
                format!("It has {} components, which only its application can join.", parts.len()),
            )
        })?;
        let (data, file) = (attempt.folder.data(), attempt.folder.work().join("inputs"));
        let task = Prepare {
            recipe,
            candidate: &candidate,
            baseline: built.baseline.as_ref().map(|baseline| &baseline.model),
            data: attempt.job.options.data.is_some().then_some(&data),
            file: &file,
        };
        let prepared = worker.ask(&task, &attempt.tracker).await?;
        Ok(Self { candidate, baseline: built.baseline.filter(|_| prepared.paired), inputs: prepared.inputs, file })
    }
}

pub async fn measure(attempt: &Attempt<'_>, bench: &Bench<'_>, pair: Pair) -> Result<Measurement> {
    let Attempt { job, tracker, .. } = attempt;
    let Bench { launcher, scope, on, .. } = bench;
    let Pair { candidate, baseline, inputs, file } = pair;
    let through_openvino = candidate.format == ModelFormat::Openvino && on.target.provider.starts_with("OpenVINO");
    let on = &Placement { through_openvino, ..*on };
    let task = Measure { candidate: &candidate, baseline: baseline.as_ref().map(|it| &it.model), on, file: &file };
    // A fresh process, free of the threads and memory that the build left behind.
    let mut measured = launcher.with_worker(scope, async |worker| worker.ask(&task, tracker).await).await?;
    let baseline = baseline.zip(measured.baseline);
    if Path::new(&candidate.path).with_file_name("genai_config.json").exists() {
        let task = Generate { model: &candidate, on };
        let generated = launcher.with_worker(scope, async |worker| worker.ask(&task, tracker).await).await;
        tracker.settle(&generated);
        measured.candidate.generations = or_note(attempt, "Generation", generated)?.unwrap_or_default();
    }

    tracker.started(StageKind::Measurement, MEMORY, "");
    let _turn = scope.unless_cancelled(Turn::take(false, || {})).await?;
    let subject = async |job, model: Model, samples, against: Option<&Subject>| {
        let peaks = peak_memory(attempt, bench, &Memory { model: &model, on, file: &file }).await;
        let (peak_memory_bytes, peak_vram_bytes) = or_note(attempt, "Peak memory", peaks)?.unzip();
        let metrics = Metrics {
            size_bytes: model.size_bytes,
            compression: press_analysis::compression(against.and_then(|it| it.model.size_bytes), model.size_bytes),
            peak_memory_bytes,
            peak_vram_bytes: peak_vram_bytes.flatten(),
            ..press_analysis::metrics(&samples, against.map(|it| &it.samples), &measured.labels, inputs.batch_size)
        };
        Ok::<_, Error>(Subject { job, model, metrics, samples })
    };
    let (origin, baseline) = match baseline {
        Some((Baseline { origin, model }, samples)) => (Some(origin), Some(subject(None, model, samples, None).await?)),
        None => (None, None),
    };
    let candidate = subject(Some(job.id), candidate, measured.candidate, baseline.as_ref()).await?;

    Ok(Measurement {
        taken_at: press_store::now(),
        conditions: Conditions {
            baseline: origin,
            agreement_kind: measured.agreement_kind,
            provider: on.target.provider.clone(),
            gpu: bench.gpu.clone(),
            runtime: measured.runtime,
            threads: candidate.samples.threads,
            rounds: candidate.samples.latency_ns.len() as u32,
            machine: bench.hardware.machine.clone(),
            inputs: Inputs { count: measured.count, ..inputs },
        },
        labels: measured.labels,
        baseline,
        candidates: vec![candidate],
    })
}

/// In main memory, and on the GPU. Runtimes keep what they have allocated there, so the last reading is the peak.
async fn peak_memory(attempt: &Attempt<'_>, bench: &Bench<'_>, task: &Memory<'_>) -> Result<(u64, Option<u64>)> {
    let mut sampler = bench.gpu.is_some().then(Sampler::open);
    let before = sampler.as_ref().and_then(Sampler::all_gpu_memory);
    let work = async |worker: &mut Worker<'_>| {
        let main = worker.ask(task, &attempt.tracker).await?.bytes;
        let gpu = sampler.as_mut().and_then(|sampler| sampler.gpu_memory_since(before));
        if gpu.is_some_and(|gpu| !gpu.is_own) {
            let message =
                "The driver tells no memory per process, so peak VRAM is the change in the whole device's memory.";
            attempt
                .tracker
                .note(Error::new("vram-of-device", message).hint("Other programs on the GPU can distort it."));
        }
        Ok((main, gpu.map(|gpu| gpu.bytes)))
    };
    bench.launcher.with_worker(&bench.scope, work).await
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
