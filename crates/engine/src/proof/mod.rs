//! Proves each provider of this machine with a real job on a built-in model.

mod report;
mod steps;

use press_records::{Error, Result, Settings};
use press_runtime::{
    environment::{Blueprint, Needs},
    hardware::{absence, usable_gpus},
    lock,
};
use serde::Serialize;
use specta::Type;
pub use steps::ProofStep;
use steps::Steps;

use crate::{Engine, JobFilter, Operation, PROVIDERS, doctor::ALWAYS_SHOWN, target_named};

#[derive(Debug, Clone, Serialize, Type)]
pub struct Proof {
    pub passed: bool,
    /// A provider has no step after the one that failed.
    pub steps: Vec<ProofStep>,
    pub skipped: Vec<SkippedProvider>,
    /// In Markdown, with nothing that is secret or names the user.
    pub report: String,
    pub report_file: String,
}

#[derive(Debug, Clone, Serialize, Type)]
pub struct SkippedProvider {
    pub provider: &'static str,
    pub reason: String,
}

impl Engine {
    /// Those that are named, or else those that this machine should support. It builds the environments that they lack.
    pub async fn prove(&self, named: &[String], operation: &Operation<'_>, said: &dyn Fn(&ProofStep)) -> Result<Proof> {
        let (chosen, skipped) = self.providers_to_prove(named, operation)?;
        let _alone = lock::attempt(&self.home.proof_lock(), false)?.ok_or_else(|| {
            Error::new("in-use", "A test of the providers is already running.").hint("Wait for that to end.")
        })?;
        let apart = Self::open(self.home.for_proof()?, self.start_runner.clone()).await?;
        apart.save_settings(&Settings { notify: false, ..Settings::default() }).await?;
        apart.clear_jobs().await?;

        let (mut all, mut evidence) = (Vec::new(), Vec::new());
        for provider in chosen {
            let mut steps = Steps { engine: &apart, operation, said, provider, taken: Vec::new(), job: None };
            let ended = operation.scope.unless_cancelled(steps.take_all(self)).await;
            if ended.as_ref().is_err_and(Error::is_cancelled) {
                apart.clear_jobs().await?;
                return Err(Error { message: "The proof was cancelled.".to_owned(), ..Error::cancelled() });
            }
            if ended.is_err() {
                evidence.push((provider, apart.evidence_of(steps.job, self).await?));
            }
            all.extend(steps.taken);
        }
        apart.clear_jobs().await?;

        let (report, file) = (self.proof_report(&all, &skipped, &evidence), self.home.proof_report());
        press_files::replace(&file, &report)?;
        let passed = all.iter().all(|step| step.problem.is_none());
        Ok(Proof { passed, steps: all, skipped, report, report_file: file.display().to_string() })
    }

    /// NVIDIA's are expected wherever there is such a GPU or driver, even a broken one. Any other needs hardware that
    /// cannot be told from here or is rarely wanted, so it is expected only once it has an environment.
    fn providers_to_prove(
        &self,
        named: &[String],
        operation: &Operation<'_>,
    ) -> Result<(Vec<&'static str>, Vec<SkippedProvider>)> {
        named.iter().try_for_each(|name| target_named(name).map(drop))?;
        let (hardware, listed) = (self.hardware(), self.home.environments().list());
        let gpus = usable_gpus(hardware, None, &operation.scope.variables);
        let (mut chosen, mut skipped) = (Vec::new(), Vec::new());
        for (place, (provider, ..)) in PROVIDERS.into_iter().enumerate() {
            let target = target_named(provider)?;
            let wanted = Blueprint::new(&Needs::default(), Some(&target), None, hardware, &gpus).0;
            let is_set_up = listed.iter().any(|it| it.blueprint.has_runtime_of(&wanted));
            let absent = absence(&target, hardware, &gpus);
            let is_expected = match provider {
                _ if !named.is_empty() => named.iter().any(|name| name.eq_ignore_ascii_case(provider)),
                "cpu" => true,
                "cuda" | "tensorrt" => hardware.driver_problem.is_some() || !gpus.is_empty(),
                "directml" if absent.is_none() && !gpus.is_empty() => true,
                _ => place < ALWAYS_SHOWN && is_set_up && absent.is_none(),
            };
            if is_expected {
                chosen.push(provider);
            } else if named.is_empty() && place < ALWAYS_SHOWN {
                let reason = absent.map_or("It is not set up.".to_owned(), |it| format!("Not on this machine: {it}."));
                skipped.push(SkippedProvider { provider, reason });
            }
        }
        Ok((chosen, skipped))
    }

    /// Also those of a proof that was killed.
    async fn clear_jobs(&self) -> Result<()> {
        let jobs = self.these_jobs(&self.list(&JobFilter::default()).await?).await?;
        for job in &jobs {
            if !job.status.has_ended() {
                // It may have ended meanwhile.
                let _ = self.cancel(&[job.id]).await;
                steps::until(self, job.id, |job| job.status.has_ended()).await?;
            }
            self.delete(&[job.id]).await?;
        }
        press_files::remove(&self.home.pass_store())
    }
}
