//! One attempt at one job: environment, build, verification, measurement.

use std::{fs, path::Path};

use press_records::{Context, Error, Job, JobId, Lineage, Measurement, ModelFormat, Result, StageKind};
use press_runtime::{
    Log, Preload, Scope, Worker,
    protocol::{Build, Built, Observer, Verify},
    variables,
};
use serde_json::Value;

use super::{
    Program, Shift,
    measuring::{self, Field, Round},
    planned_stages,
    reserve::persist,
    setting_up::{Bench, check_code, set_up},
    studying,
    supervision::supervise,
    tracker::{LOAD, Report, Tracker, measures_itself},
};
use crate::{
    Home,
    entrants::{Entrants, original_of, result_of},
    home::JobFolder,
    logs,
    planning::Work,
    secrets,
};

pub struct Attempt<'a> {
    pub job: Job,
    pub folder: JobFolder,
    pub scope: Scope,
    pub tracker: Tracker,
    pub home: &'a Home,
    pub shift: &'a Shift<'a>,
    /// The GPU that the runner has given it, among jobs that overlap.
    pub given_gpu: Option<u32>,
    pub has_successor: bool,
}

/// Fails only if the database does: whatever else goes wrong is the job's result. Returns whether the queue has now
/// worked through everything.
pub async fn run(shift: &Shift<'_>, id: JobId, given_gpu: Option<u32>) -> Result<bool> {
    let Shift { home, store, .. } = shift;
    let folder = home.job(id);
    let attempt = match Attempt::begin(shift, id, given_gpu).await {
        Ok(attempt) => attempt,
        Err(error) => {
            folder.discard();
            return persist(home, async || store.finish(id, &Err(error.clone())).await).await;
        }
    };
    let result = supervise(&attempt, store, attempt.work()).await;
    if result.is_ok() {
        folder.tidy()
    } else {
        folder.discard()
    }

    let Attempt { job, scope, tracker, .. } = attempt;
    if result.as_ref().is_err_and(Error::is_cancelled) {
        let stages = planned_stages(&job.recipe, job.working_folder.as_ref(), &job.options);
        let furnish = || secrets::save(&folder, &secrets::split(scope.variables.clone()).1);
        if persist(home, async || store.put_back(id, &stages, furnish).await).await? {
            scope.log.say("The queue was stopped, so the job waits at its head.");
            return Ok(false);
        }
    }
    if let Err(error) = &result {
        scope.log.say(&if error.is_cancelled() { error.to_string() } else { format!("Error: {error}") });
    }
    let Report { status, stages, outcome } = tracker.report();
    shift.note_peak(&job, outcome.peak_usage.as_ref());
    persist(home, async || store.report(id, status, &stages, &outcome).await).await?;
    persist(home, async || store.finish(id, &result).await).await
}

impl<'a> Attempt<'a> {
    async fn begin(shift: &'a Shift<'a>, id: JobId, given_gpu: Option<u32>) -> Result<Self> {
        let (Shift { home, store, .. }, has_successor) = (shift, shift.store.queue().await?.due > 0);
        let (job, folder) = (store.job(id).await?, home.job(id));
        let mut variables = store.variables(id).await?;
        variables.extend(secrets::take(&folder)?);
        // Olive takes an output folder with a dot in its name for a file, unless it exists.
        for empty in [folder.output(), folder.work()] {
            let _ = press_files::remove(&empty);
            fs::create_dir_all(&empty).doing("create", &empty)?;
        }
        let log = Log::append_to(&folder.log(), &variables::secret_values(&variables))?;
        log.say(&logs::start_of_attempt(&job));
        log.say(&format!("Run by Olive Press {} at {}", env!("CARGO_PKG_VERSION"), Program::own()?.path().display()));
        let tracker = Tracker::new(job.stages.clone(), log.clone());
        Ok(Self { job, folder, scope: Scope::new(variables, log), tracker, home, shift, given_gpu, has_successor })
    }

    async fn work(&self) -> Result<Vec<Measurement>> {
        if let Some(remote) = &self.job.options.remote {
            return super::remote::run(self, remote).await;
        }
        let bench = set_up(self).await?;
        // Again, since setting up can take minutes.
        check_code(self, &Work::of_job(&self.job))?;
        let recipe = press_recipe::confine(&self.job.recipe, &self.folder.output(), &self.folder.work().join("cache"));
        if let Some(inquiry) = &self.job.options.inquiry {
            return super::inquiring::answer(self, &bench, inquiry).await;
        }
        if self.job.options.study.is_some() {
            return studying::study(self, &bench, &recipe).await;
        }
        let build = async |worker: &mut Worker<'_>| {
            let built = self.build(worker, &recipe, &bench).await?;
            let loaded = self.verify(&built, &bench).await?;
            let lineage = self.keep_lineage(built)?;
            if !loaded || !measures_itself(&self.job.options) {
                return Ok(None);
            }
            let Some(Lineage { baseline, result, .. }) = self.optional(lineage)? else { return Ok(None) };
            let (origin, baseline) = baseline.map(|it| (it.origin, original_of(&self.job, it.model))).unzip();
            let entrants = Entrants { baseline, candidates: vec![result_of(&self.job, result)] };
            // Here, since this process has imported what loading data needs.
            self.optional(Field::prepare(self, worker, &recipe, entrants, origin, Round::default()).await)
        };
        self.tracker.started(StageKind::Startup, LOAD, "");
        match bench.launcher.with_warm_worker((&self.shift.warmth, Preload::Olive), &bench.scope, build).await? {
            Some(field) => self.optional(measuring::measure(self, &bench, field).await).map(Vec::from_iter),
            None => Ok(Vec::new()),
        }
    }

    /// For a recipe that is confined to `output_folder`.
    pub async fn run_passes(
        &self,
        worker: &mut Worker<'_>,
        recipe: &Value,
        output_folder: &Path,
        bench: &Bench<'_>,
    ) -> Result<Built> {
        let code = self.job.options.code.as_ref();
        let apart = self.job.options.batch.is_some();
        // The runs of one request share what they build again.
        let owner = if apart { "batch".to_owned() } else { self.job.id.to_string() };
        let own_name = self.job.options.rebuild_from.map(|asked| format!("{owner} {asked}"));
        let task = Build {
            recipe,
            job_folder: &self.folder.0,
            output_folder,
            pass_store: &self.home.pass_store(),
            packages: &bench.environment.packages,
            build_only: self.job.options.build_only,
            code_digest: code.map(|code| code.digest.as_str()),
            reuse: bench.is_stable && code.is_none_or(|code| code.pinned),
            only_own: own_name.as_deref(),
            apart,
        };
        worker.ask(&task, &self.tracker).await
    }

    async fn build(&self, worker: &mut Worker<'_>, recipe: &Value, bench: &Bench<'_>) -> Result<Built> {
        let built = self.run_passes(worker, recipe, &self.folder.output(), bench).await?;
        let sources = self.folder.sources();
        fs::write(&sources, serde_json::to_vec(&built.sources)?).doing("write", sources)?;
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
        // Another process: a model must load without whatever the build has imported.
        let verify = async |worker: &mut Worker<'_>| worker.ask(&task, &self.tracker).await;
        self.tracker.started(StageKind::Verification, "verify", "");
        let loaded =
            bench.launcher.with_warm_worker((&self.shift.warmth, Preload::Runtime), &bench.scope, verify).await?.loaded;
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

    /// Inside is the reason, where the result is not one model that can be measured.
    fn keep_lineage(&self, Built { outputs, baseline, steps, .. }: Built) -> Result<Result<Lineage>> {
        let count = outputs.len();
        let Some([result]) = <[_; 1]>::try_from(outputs).ok().filter(|[model]| model.format != ModelFormat::Other)
        else {
            return Ok(Err(Error::new(
                "not-measured",
                format!("It has {count} components, which only its application can join."),
            )));
        };
        let lineage = Lineage { baseline, steps, result };
        fs::write(self.folder.lineage(), serde_json::to_vec(&lineage)?).doing("write", self.folder.lineage())?;
        Ok(Ok(lineage))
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
