//! Readies the launcher for a finished job's model, in the environment that it was measured in.

use std::{
    cell::RefCell,
    fs::{self, File},
    path::{Path, PathBuf},
};

use press_jobs::{
    OF_COMPONENTS,
    model_set::{is_there, kept_outputs, original_of, result_of},
    planning::Work,
    tasks,
};
use press_records::{Context, Error, Job, Lineage, Result, StageKind};
use press_runtime::{
    Launcher, Log, Scope,
    environment::Ready,
    hardware,
    protocol::{KeptOutputs, ModelInUse, ModelToMeasure, Observer, Placement},
    variables,
};
use tempfile::TempDir;

use crate::{Engine, Operation};

pub(super) struct Launch<'a> {
    pub job: Job,
    pub launcher: Launcher,
    pub scope: Scope,
    pub baseline: Option<ModelToMeasure>,
    pub outputs: Option<KeptOutputs>,
    model: ModelToMeasure,
    commit: Option<String>,
    data: Option<PathBuf>,
    log: PathBuf,
    operation: &'a dyn Observer,
    notes: RefCell<Vec<Error>>,
    _held: (TempDir, Option<File>),
}

impl Engine {
    /// `packages` are needed beside those that the job had.
    pub(super) async fn launch<'a>(
        &self,
        job: Job,
        packages: &[&str],
        operation: &'a Operation<'_>,
    ) -> Result<Launch<'a>> {
        let (folder, log) = (self.home.job(job.id), self.home.model_log());
        let stored = fs::read(folder.lineage())
            .map_err(|_| Error::new("no-model", format!("Job {} has several {OF_COMPONENTS}", job.id)))?;
        let Lineage { baseline, result, commit, .. } = serde_json::from_slice(&stored)?;
        let mut baseline = baseline.map(|it| original_of(&job, it.model));
        let lost = baseline.take_if(|it| !is_there(&it.model)).map(|it| {
            Error::new("baseline-missing", format!("The original is no longer at {}.", it.model.path))
                .hint("Rerun the job, which builds it again.")
        });
        if let Some(ModelToMeasure { model, .. }) = &mut baseline {
            model.digest = self.store.baseline_digest(job.id, &model.path).await?;
        }

        let mut work = Work::of_job(&job);
        if job.options.code.is_some() {
            work.require_unchanged_code(&self.home, job.options.code.as_ref())?;
        }
        let mut scope = operation.scope.clone();
        scope.variables.extend(self.variables_for(&job.recipe, work.working_folder).await?.1);
        scope.log = Log::append_to(&log, &variables::secret_values(&scope.variables))?;
        let (scope, gpu) = work.on_its_gpus(scope, self.hardware());
        let environments = self.home.environments();
        let has_all = |it: &Ready| packages.iter().all(|name| it.environment.packages.contains_key(*name));
        let own = job.environment.as_ref().filter(|it| work.python.is_none() && !it.id.contains(['/', '\\']));
        let mut ready = own.and_then(|it| environments.open(&it.id).ok()?).filter(has_all);
        if ready.is_none() && work.python.is_none() {
            work.extra_packages.extend(packages.iter().map(|name| (*name).to_owned()));
            if let Some(blueprint) = work.plan(&self.home, self.hardware(), &scope.variables)?.blueprint {
                ready = Some(environments.ensure(&blueprint, &scope, operation).await?);
            }
        }
        let temporary = tempfile::tempdir().doing("create", std::env::temp_dir())?;
        let python = ready.as_ref().map(|it| &it.python).or(work.python.as_ref()).cloned().unwrap_or_default();
        let mut launcher = Launcher::new(&python, &environments.launchers)?;
        launcher.isolated = ready.is_some();
        launcher.provider = job.verified.then(|| job.options.target.provider.clone());
        launcher.temporary_folder = temporary.path().to_owned();
        launcher.working_folder =
            Some(work.working_folder).filter(|it| it.is_dir()).unwrap_or(temporary.path()).to_owned();
        let outputs = ready.as_ref().map(|it| kept_outputs(&self.home, self.hardware(), gpu.as_ref(), &it.environment));
        Ok(Launch {
            model: result_of(&job, result),
            data: job.options.data.as_ref().map(|_| folder.data()),
            notes: Vec::from_iter(lost).into(),
            _held: (temporary, ready.and_then(|it| it.in_use)),
            job,
            launcher,
            scope,
            baseline,
            outputs,
            commit,
            log,
            operation,
        })
    }
}

/// Those that read the pictures or the clips of a model whose job had no data.
pub(super) fn readers_for(job: &Job) -> &'static [&'static str] {
    if job.options.data.is_some() {
        return &[];
    }
    let task = press_recipe::stated_task(&job.recipe, job.working_folder.as_ref()).or(job.task.clone());
    tasks::readers(task.as_deref().unwrap_or_default(), job.output.as_deref().map(Path::new))
}

impl Launch<'_> {
    pub fn of(&self) -> ModelInUse<'_> {
        let measured = self.job.conditions.as_ref().map(|it| it.threads).filter(|threads| *threads > 0);
        let (target, threads) = (&self.job.options.target, measured.unwrap_or_else(hardware::threads));
        ModelInUse {
            model: &self.model,
            on: Placement { target, threads, threads_chosen: false, through_openvino: false, spins: true },
            data: self.data.as_deref(),
            task: self.job.task.as_deref(),
            commit: self.commit.as_deref(),
            runs_here: self.job.verified,
        }
    }

    /// Those since it was last asked.
    pub fn take_notes(&self) -> Vec<Error> {
        self.notes.take()
    }

    /// The launcher's hints speak of a job's log.
    pub fn explained(&self, error: Error) -> Error {
        let hint =
            if error.hint.contains("job's log") { format!("The log is {}.", self.log.display()) } else { error.hint };
        Error { message: self.scope.log.redact(&error.message), hint, ..error }
    }
}

impl Observer for Launch<'_> {
    fn progress(&self, fraction: Option<f64>, activity: &str) {
        self.operation.progress(fraction, activity);
    }

    fn started(&self, _: StageKind, _: &str, _: &str) {}

    fn finished(&self, _: bool, _: bool) {}

    fn note(&self, note: Error) {
        self.scope.log.say(&note.message);
        let note = self.explained(note);
        self.notes.borrow_mut().retain(|earlier| *earlier != note);
        self.notes.borrow_mut().push(note);
    }
}
