//! Measures a verified model beside its baseline.

use std::path::PathBuf;

use press_records::{Conditions, Error, Inputs, Measurement, Metrics, Model, Result, StageKind, Subject};
use press_runtime::{
    Launcher, Turn, Worker,
    protocol::{Baseline, Built, Measure, Memory, Observer, Prepare},
};
use serde_json::Value;

use super::{attempt::Attempt, tracker::MEMORY};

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

pub async fn measure(attempt: &Attempt<'_>, launcher: &Launcher, pair: Pair) -> Result<Measurement> {
    let Attempt { job, scope, tracker, .. } = attempt;
    let Pair { candidate, baseline, inputs, file } = pair;
    let provider = job.options.provider.as_str();
    let task =
        Measure { candidate: &candidate, baseline: baseline.as_ref().map(|it| &it.model), provider, file: &file };
    // A fresh process, free of the threads and memory that the build left behind.
    let measured = launcher.with_worker(scope, async |worker| worker.ask(&task, tracker).await).await?;
    let baseline = baseline.zip(measured.baseline);

    tracker.started(StageKind::Measurement, MEMORY, "");
    let _turn = scope.unless_cancelled(Turn::take(false, || {})).await?;
    let subject = async |job, model: Model, samples, against: Option<&Subject>| {
        let task = Memory { model: &model, provider, file: &file };
        let metrics = Metrics {
            size_bytes: model.size_bytes,
            compression: press_analysis::compression(against.and_then(|it| it.model.size_bytes), model.size_bytes),
            peak_memory_bytes: peak_memory(attempt, launcher, &task).await?,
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
            provider: provider.to_owned(),
            runtime: measured.runtime,
            threads: candidate.samples.threads,
            rounds: candidate.samples.latency_ns.len() as u32,
            machine: press_runtime::machine(),
            inputs,
        },
        labels: measured.labels,
        baseline,
        candidates: vec![candidate],
    })
}

async fn peak_memory(attempt: &Attempt<'_>, launcher: &Launcher, task: &Memory<'_>) -> Result<Option<u64>> {
    match launcher.with_worker(&attempt.scope, async |worker| worker.ask(task, &attempt.tracker).await).await {
        Ok(peak) => Ok(Some(peak.bytes)),
        Err(error) if error.is_cancelled() => Err(error),
        Err(error) => {
            attempt.tracker.note(Error::new("not-measured", format!("Peak memory was not measured. {error}")));
            Ok(None)
        }
    }
}
