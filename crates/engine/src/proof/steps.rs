//! The steps of one provider's proof. All but the first two follow one job as it runs.

use std::{path::Path, time::Duration};

use press_analysis::units;
use press_jobs::planning::is_nvidia;
use press_recipe::CPU_PROVIDER;
use press_records::{Context, Error, Job, JobId, Result, StageKind, StageStatus, Target};
use press_runtime::protocol::{CompareWithCpu, Observer, Prove};
use serde::Serialize;
use serde_json::json;
use specta::Type;

use crate::{Engine, Operation, Setup, Submission, target_named};

/// Every provider runs half precision, and this pass needs no package beside ONNX Runtime.
const PASS: &str = "OnnxFloatToFloat16";
/// Of the largest output. Half precision by itself moves the built-in model's by about a twentieth of this.
const MOST_DIFFERENCE: f64 = 0.01;
const TICK: Duration = Duration::from_millis(100);

#[derive(Debug, Clone, Serialize, Type)]
pub struct ProofStep {
    pub provider: &'static str,
    pub name: &'static str,
    /// What was seen. Empty where it failed.
    pub detail: String,
    pub problem: Option<Error>,
}

pub(super) struct Steps<'a> {
    /// That of the proof's own data folder.
    pub engine: &'a Engine,
    pub operation: &'a Operation<'a>,
    pub said: &'a dyn Fn(&ProofStep),
    pub provider: &'static str,
    pub taken: Vec<ProofStep>,
    pub job: Option<JobId>,
}

impl Steps<'_> {
    /// Up to the first that fails.
    pub async fn take_all(&mut self, own: &Engine) -> Result<()> {
        let (target, operation) = (&target_named(self.provider)?, self.operation);
        let prepared = match own.hardware().driver_problem.clone().filter(|_| is_nvidia(target)) {
            Some(problem) => Err(problem),
            None => own.prepare_provider(target, &[], operation).await,
        };
        let environment = self.record("environment", prepared, |it| {
            let packages = it.contents.iter().flat_map(|contents| &contents.packages);
            let runtimes = packages.filter(|(name, _)| name.starts_with("onnxruntime") || name.starts_with("tensorrt"));
            runtimes.fold(it.id.clone(), |all, (name, version)| format!("{all}, {name} {version}"))
        })?;
        let python = Path::new(&environment.python);

        let queued = async {
            // A job on the CPU leaves this out.
            if target.provider == CPU_PROVIDER {
                own.ask(python, target, &Prove { target, torch_cuda: false }, operation).await?;
            }
            let (id, original) = self.queue(target).await?;
            self.job = Some(id);
            self.reach(id, |job| has_begun(job, StageKind::Startup)).await.map(|_| (id, original))
        };
        let queued = queued.await;
        let (id, original) =
            self.record("libraries", queued, |_| "They load, and a convolution is right".to_owned())?;

        let built = self.reach(id, |job| has_begun(job, StageKind::Verification)).await;
        self.record("Olive pass", built, |_| format!("{PASS} wrote a model"))?;

        let loaded = self.reach(id, |job| job.verified).await.and_then(|job| without_note(job, "partly-on-cpu"));
        let job = self.record("load", loaded, |_| format!("On {}, with no fallback", target.provider))?;

        // Only once the job has ended, since this would disturb its timing.
        let ended = until(self.engine, id, |job| job.status.has_ended()).await?;
        let (original, result) = (original.as_ref(), job.output.as_deref().unwrap_or_default().as_ref());
        let compared = match ended.error.clone() {
            Some(error) => Err(error),
            None => own.ask(python, target, &CompareWithCpu { original, result, target }, operation).await,
        };
        self.record("answers", compared.and_then(close_enough), |difference| {
            format!("Within {:.2}% of the original's on the CPU", difference * 100.0)
        })?;

        let (metrics, rounds) = (&ended.metrics, ended.conditions.as_ref().map_or(0, |it| it.rounds));
        self.record("timing", measured(&ended, metrics.latency_ms), |median| {
            let engine =
                metrics.engine_build_seconds.map(|it| format!(", after an engine build of {}", units::seconds(it)));
            format!("{} a call, over {rounds} rounds{}", units::milliseconds(*median), engine.unwrap_or_default())
        })?;
        let vram = is_nvidia(target).then(|| measured(&ended, metrics.peak_vram_bytes)).transpose();
        let memory = measured(&ended, metrics.peak_memory_bytes).and_then(|main| Ok((main, vram?)));
        let described = |&(main, vram): &(u64, Option<u64>)| {
            let vram = vram.map(|it| format!(", and {} of VRAM", units::bytes(it)));
            format!("{} at its peak{}", units::bytes(main), vram.unwrap_or_default())
        };
        self.record("memory", memory, described).map(drop)
    }

    fn record<T>(&mut self, name: &'static str, result: Result<T>, detail: impl FnOnce(&T) -> String) -> Result<T> {
        if !result.as_ref().is_err_and(Error::is_cancelled) {
            let (detail, problem) = (result.as_ref().map(detail).unwrap_or_default(), result.as_ref().err().cloned());
            let step = ProofStep { provider: self.provider, name, detail, problem };
            (self.said)(&step);
            self.taken.push(step);
        }
        result
    }

    /// The job, and the model that it starts from.
    async fn queue(&self, target: &Target) -> Result<(JobId, std::path::PathBuf)> {
        let example = self.engine.unpack_example("tiny")?.recipe;
        let [original, file] = ["network.onnx", "proof.json"].map(|name| Path::new(&example).with_file_name(name));
        let accelerator = json!({ "device": target.device, "execution_providers": [target.provider] });
        let recipe = json!({
            "input_model": { "type": "ONNXModel", "model_path": "network.onnx" },
            "systems": { "here": { "type": "LocalSystem", "accelerators": [accelerator] } },
            "target": "here",
            "passes": { "half": { "type": PASS, "keep_io_types": true } },
        });
        std::fs::write(&file, format!("{recipe:#}")).doing("write", &file)?;
        let setup = Setup { ignore_requirements: true, ..Setup::default() };
        let asked = Submission { setup, reuse: false, urgent: true, ..Submission::default() };
        Ok((self.engine.submit(&[file], &asked).await?[0].id, original))
    }

    /// Fails with the job's error if it ends before that.
    async fn reach(&self, id: JobId, is_there: impl Fn(&Job) -> bool) -> Result<Job> {
        let has_come = |job: &Job| {
            let running = job.stages.iter().find(|stage| stage.status == StageStatus::Running);
            let activity = running.map_or("queued", |stage| stage.activity.as_deref().unwrap_or(&stage.name));
            self.operation.progress(None, &format!("{}: {activity}", self.provider));
            is_there(job) || job.status.has_ended()
        };
        let job = until(self.engine, id, has_come).await?;
        if is_there(&job) { Ok(job) } else { Err(job.error.clone().unwrap_or_else(|| not_measured(&job))) }
    }
}

pub(super) async fn until(engine: &Engine, id: JobId, is_there: impl Fn(&Job) -> bool) -> Result<Job> {
    loop {
        engine.tend().await?;
        let job = engine.job(id).await?;
        if is_there(&job) {
            return Ok(job);
        }
        tokio::time::sleep(TICK).await;
    }
}

fn has_begun(job: &Job, kind: StageKind) -> bool {
    job.stages.iter().any(|stage| stage.kind == kind && stage.status != StageStatus::Pending)
}

fn without_note(job: Job, code: &str) -> Result<Job> {
    let hint = "The provider lacks an operator of a plain network. Repair its environment, and upgrade its driver.";
    job.notes.iter().find(|note| note.code == code).cloned().map_or(Ok(job), |note| Err(note.hint(hint)))
}

fn close_enough(difference: f64) -> Result<f64> {
    if difference <= MOST_DIFFERENCE {
        return Ok(difference);
    }
    let message = format!("Its answers differ from the CPU's by {:.1}% of the largest one.", difference * 100.0);
    Err(Error::new("provider-broken", message).hint("Upgrade the driver, and repair the environment."))
}

fn measured<T>(job: &Job, figure: Option<T>) -> Result<T> {
    figure.ok_or_else(|| not_measured(job))
}

fn not_measured(job: &Job) -> Error {
    let noted = job.notes.iter().find(|note| ["not-measured", "not-run-here"].contains(&note.code.as_str()));
    let unexplained =
        || Error::new("not-measured", "The figure was not measured.").hint("The report has the job's log.");
    noted.cloned().unwrap_or_else(unexplained)
}

#[cfg(test)]
mod tests {
    use super::close_enough;

    #[test]
    fn answers_that_are_far_from_the_cpus_fail() {
        assert_eq!(close_enough(0.002), Ok(0.002));
        assert!(close_enough(0.25).unwrap_err().message.contains("25.0%"));
        assert!(close_enough(f64::NAN).is_err());
    }
}
