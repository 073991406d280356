//! One attempt at one job: environment, build, verification, measurement.

use std::{fs, path::Path};

use press_records::{Context, Error, Job, JobId, Measurement, Metrics, Result, StageKind};
use press_runtime::{
    Launcher, Log, Scope, Worker,
    environment::{CPU, Ready},
    protocol::{Build, Built, Observer, Verify},
    variables,
};
use press_store::Store;
use serde_json::Value;

use super::{
    TICK,
    measuring::{self, Pair},
    tracker::{ENVIRONMENT, Report, Tracker},
};
use crate::{Home, home::JobFolder, secrets};

pub struct Attempt<'a> {
    pub job: Job,
    pub folder: JobFolder,
    pub scope: Scope,
    pub tracker: Tracker,
    home: &'a Home,
}

/// Fails only if the database does. Whatever else goes wrong is the job's result.
pub async fn run(home: &Home, store: &Store, id: JobId) -> Result<()> {
    let result = match Attempt::begin(home, store, id).await {
        Ok(attempt) => attempt.supervise(store).await?,
        Err(error) => Err(error),
    };
    let folder = home.job(id);
    folder.tidy();
    if result.is_err() {
        // A model that was not verified must not be mistaken for a result.
        let _ = fs::remove_dir_all(folder.output());
    }
    store.finish(id, &result).await
}

impl<'a> Attempt<'a> {
    async fn begin(home: &'a Home, store: &Store, id: JobId) -> Result<Self> {
        let (job, folder) = (store.job(id).await?, home.job(id));
        let mut variables = store.variables(id).await?;
        variables.extend(secrets::take(&folder)?);
        // Olive takes an output folder with a dot in its name for a file, unless it exists.
        for empty in [folder.output(), folder.work()] {
            let _ = fs::remove_dir_all(&empty);
            fs::create_dir_all(&empty).doing("create", &empty)?;
        }
        let log = Log::append_to(&folder.log(), variables::secret_values(&variables))?;
        log.say(&format!("Job {id}, attempt {}: {}", job.attempts, job.source));
        let tracker = Tracker::new(job.stages.clone(), log.clone());
        Ok(Self { job, folder, scope: Scope::new(variables, log), tracker, home })
    }

    /// Does the work, while storing its progress and watching for a cancel.
    async fn supervise(&self, store: &Store) -> Result<Result<Option<Measurement>>> {
        let id = self.job.id;
        let save = async |Report { status, stages, outcome }: &Report| store.report(id, *status, stages, outcome).await;
        let ended = std::cell::Cell::new(false);
        let wake = tokio::sync::Notify::new();
        let work = async {
            let result = self.work().await;
            ended.set(true);
            wake.notify_one();
            result
        };
        let watch = async {
            let mut saved = None;
            while !ended.get() {
                // A database that is busy or full for a moment must not end hours of work.
                let report = self.tracker.report();
                if saved.as_ref() != Some(&report) && save(&report).await.is_ok() {
                    saved = Some(report);
                }
                if store.cancel_requested(id).await.unwrap_or(false) {
                    self.scope.cancel();
                }
                let _ = tokio::time::timeout(TICK, wake.notified()).await;
            }
        };
        let (result, ()) = tokio::join!(work, watch);

        self.tracker.settle(&result);
        let result = result.map_err(|error| self.tracker.redacted(error));
        if let Err(error) = &result {
            self.scope.log.say(&if error.is_cancelled() { error.to_string() } else { format!("Error: {error}") });
            self.tracker.record(|outcome| {
                (outcome.outputs, outcome.verified) = (Vec::new(), false);
                (outcome.metrics, outcome.baseline) = (Metrics::default(), Metrics::default());
            });
        }
        save(&self.tracker.report()).await?;
        Ok(result)
    }

    async fn work(&self) -> Result<Option<Measurement>> {
        let ready = self.set_up().await?;
        self.check_code()?;
        let launcher = Launcher {
            python: ready.python,
            code: Launcher::unpack(&self.home.runtime().launchers)?,
            working_folder: self.job.working_folder.clone().into(),
            temporary_folder: self.folder.work(),
        };
        let recipe = press_recipe::confine(&self.job.recipe, &self.folder.output(), &self.folder.work().join("cache"));
        let build = async |worker: &mut Worker<'_>| {
            let built = self.build(worker, &recipe, &ready.environment.id).await?;
            if !self.verify(worker, &built).await? || !self.job.options.measure {
                return Ok(None);
            }
            // Here, since this process has imported what loading data needs.
            self.optional(Pair::prepare(self, worker, &recipe, built).await)
        };
        match launcher.with_worker(&self.scope, build).await? {
            Some(pair) => self.optional(measuring::measure(self, &launcher, pair).await),
            None => Ok(None),
        }
    }

    async fn set_up(&self) -> Result<Ready> {
        self.tracker.started(StageKind::Environment, ENVIRONMENT, &CPU.id());
        let ready = CPU.ensure(&self.home.runtime(), &self.scope, &self.tracker).await?;
        self.tracker.finished(ready.reused, false);
        self.tracker.record(|outcome| outcome.environment = Some(ready.environment.clone()));
        Ok(ready)
    }

    /// The code may have changed while the job waited.
    fn check_code(&self) -> Result<()> {
        let folder = Path::new(&self.job.working_folder);
        folder.metadata().doing("open the recipe's folder", folder)?;
        let now = press_recipe::code_of(&self.job.recipe, folder, None)?.map(|code| code.digest);
        if now.is_some() && now.as_ref() != self.job.options.code.as_ref().map(|code| &code.digest) {
            return Err(Error::new(
                "code-changed",
                "The recipe's code changed after you consented, so it was not run.",
            )
            .hint("Read it again, then retry with your consent (--trust)."));
        }
        Ok(())
    }

    async fn build(&self, worker: &mut Worker<'_>, recipe: &Value, environment: &str) -> Result<Built> {
        let code = self.job.options.code.as_ref();
        let task = Build {
            recipe,
            job_folder: &self.folder.0,
            output_folder: &self.folder.output(),
            pass_store: &self.home.pass_store(),
            environment,
            code_digest: code.map(|code| code.digest.as_str()),
            reuse: self.job.options.reuse && code.is_none_or(|code| code.pinned),
        };
        let built = worker.ask(&task, &self.tracker).await?;
        let baseline_bytes = built.baseline.as_ref().and_then(|baseline| baseline.model.size_bytes);
        self.tracker.record(|outcome| {
            outcome.evaluator = built.evaluator.clone();
            outcome.baseline.size_bytes = baseline_bytes;
            outcome.metrics.size_bytes = built.size_bytes;
            outcome.metrics.compression = press_analysis::compression(baseline_bytes, built.size_bytes);
        });
        Ok(built)
    }

    /// Whether there are outputs, and they were loaded.
    async fn verify(&self, worker: &mut Worker<'_>, built: &Built) -> Result<bool> {
        if built.outputs.is_empty() {
            return Ok(false);
        }
        let options = &self.job.options;
        let provider = (!options.build_only).then_some(options.provider.as_str());
        let loaded = worker.ask(&Verify { models: &built.outputs, provider }, &self.tracker).await?.loaded;
        if !loaded {
            let reason = provider.map_or(options.provider.as_str(), |_| "a runtime for its format");
            let message = format!("The model's files were checked, but it was not loaded: that takes {reason}.");
            self.tracker.note(Error::new("not-run-here", message));
        }
        self.tracker.record(|outcome| {
            outcome.outputs = built.outputs.iter().map(|model| model.path.clone()).collect();
            outcome.verified = loaded;
        });
        Ok(loaded)
    }

    /// A verified model is kept when its measurement fails, unless the failure shows that the model is broken.
    fn optional<T>(&self, result: Result<T>) -> Result<Option<T>> {
        self.tracker.settle(&result);
        match result {
            Ok(value) => Ok(Some(value)),
            Err(error) if error.is_cancelled() || error.code == "output-does-not-run" => Err(error),
            Err(Error { message, hint, .. }) => {
                self.tracker
                    .note(Error::new("not-measured", format!("The model was not measured. {message}")).hint(hint));
                Ok(None)
            }
        }
    }
}
