//! One attempt at one job: environment, build, verification, measurement.

use std::{
    fs,
    time::{Duration, Instant},
};

use press_records::{Context, Error, Job, JobId, Measurement, Metrics, Result, Usage};
use press_runtime::{
    Log, Scope, Worker,
    hardware::Sampler,
    protocol::{Build, Built, Observer, Verify},
    variables,
};
use press_store::Store;
use serde_json::Value;

use super::{
    TICK,
    measuring::{self, Pair},
    setting_up::{Bench, check_code, set_up},
    tracker::{Report, Tracker},
};
use crate::{Home, home::JobFolder, planning::Work, secrets, units};

const SAMPLE_EVERY: Duration = Duration::from_secs(1);

pub struct Attempt<'a> {
    pub job: Job,
    pub folder: JobFolder,
    pub scope: Scope,
    pub tracker: Tracker,
    pub home: &'a Home,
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
            let (mut saved, mut sampler, mut sampled) = (None, Sampler::open(), Instant::now());
            let mut peak: Option<Usage> = None;
            while !ended.get() {
                if sampled.elapsed() >= SAMPLE_EVERY
                    && let Some(sample) = sampler.sample()
                {
                    let sample = Usage { at: press_store::now(), ..sample };
                    let _ = store.add_usage(id, &sample).await;
                    peak = Some(peak.map_or(sample.clone(), |peak| peak.peak(&sample)));
                    sampled = Instant::now();
                }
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
            peak
        };
        let (result, peak) = tokio::join!(work, watch);

        self.tracker.settle(&result);
        let result = result.map_err(|mut error| {
            if let Some(peak) = peak.as_ref().filter(|_| ["killed", "out-of-memory"].contains(&error.code.as_str())) {
                error.message += &format!(" It was last seen to peak at {}.", units::bytes(peak.memory_bytes));
            }
            self.tracker.redacted(error)
        });
        self.tracker.record(|outcome| outcome.peak_usage = peak);
        if let Err(error) = &result {
            self.scope.log.say(&if error.is_cancelled() { error.to_string() } else { format!("Error: {error}") });
            self.tracker.record(|outcome| {
                (outcome.outputs, outcome.verified) = (Vec::new(), false);
                outcome.trials.iter_mut().for_each(|trial| trial.output = None);
                (outcome.metrics, outcome.baseline) = (Metrics::default(), Metrics::default());
            });
        }
        save(&self.tracker.report()).await?;
        Ok(result)
    }

    async fn work(&self) -> Result<Option<Measurement>> {
        let bench = set_up(self).await?;
        // Again, since setting up can take minutes.
        check_code(self, &Work::of_job(&self.job))?;
        let recipe = press_recipe::confine(&self.job.recipe, &self.folder.output(), &self.folder.work().join("cache"));
        let build = async |worker: &mut Worker<'_>| {
            let built = self.build(worker, &recipe, &bench).await?;
            if !self.verify(&built, &bench).await? || !self.job.options.measure {
                return Ok(None);
            }
            // Here, since this process has imported what loading data needs.
            self.optional(Pair::prepare(self, worker, &recipe, built).await)
        };
        match bench.launcher.with_worker(&bench.scope, build).await? {
            Some(pair) => self.optional(measuring::measure(self, &bench, pair).await),
            None => Ok(None),
        }
    }

    async fn build(&self, worker: &mut Worker<'_>, recipe: &Value, bench: &Bench<'_>) -> Result<Built> {
        let code = self.job.options.code.as_ref();
        let task = Build {
            recipe,
            job_folder: &self.folder.0,
            output_folder: &self.folder.output(),
            pass_store: &self.home.pass_store(),
            packages: &bench.environment.packages,
            build_only: self.job.options.build_only,
            code_digest: code.map(|code| code.digest.as_str()),
            reuse: self.job.options.reuse && bench.is_stable && code.is_none_or(|code| code.pinned),
        };
        let built = worker.ask(&task, &self.tracker).await?;
        let baseline_bytes = built.baseline.as_ref().and_then(|baseline| baseline.model.size_bytes);
        self.tracker.record(|outcome| {
            outcome.evaluator = built.evaluator.clone();
            outcome.trials = built.trials.clone();
            outcome.baseline.size_bytes = baseline_bytes;
            outcome.metrics.size_bytes = built.size_bytes;
            outcome.metrics.compression = press_analysis::compression(baseline_bytes, built.size_bytes);
        });
        Ok(built)
    }

    /// Whether there are outputs, and they were loaded.
    async fn verify(&self, built: &Built, bench: &Bench<'_>) -> Result<bool> {
        if built.outputs.is_empty() {
            return Ok(false);
        }
        let options = &self.job.options;
        let models: Vec<_> = built.outputs.iter().chain(&built.alternatives).collect();
        let paths = models.iter().map(|model| model.path.clone()).chain(built.adapters.clone()).collect();
        let task = Verify { models, on: (!options.build_only).then_some(&bench.on) };
        // A fresh process: a model must load without whatever the build has imported.
        let verify = async |worker: &mut Worker<'_>| worker.ask(&task, &self.tracker).await;
        let loaded = bench.launcher.with_worker(&bench.scope, verify).await?.loaded;
        if !loaded {
            let reason = if options.build_only { &options.target.provider } else { "a runtime for its format" };
            let message = format!("The model's files were checked, but it was not loaded: that takes {reason}.");
            self.tracker.note(Error::new("not-run-here", message));
        }
        self.tracker.record(|outcome| {
            outcome.outputs = paths;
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
