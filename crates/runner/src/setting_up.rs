//! Readies a job's environment, proves its provider and fetches its model, in that order: cheap refusals first.

use std::{fs::File, path::Path, rc::Rc, time::Instant};

use press_jobs::{planning::Work, stages::ENVIRONMENT};
use press_recipe::CPU_PROVIDER;
use press_records::{Environment, Error, Gpu, Hardware, Job, Result, StageKind};
use press_runtime::{
    Launcher, Preload, Scope, Worker,
    environment::Ready,
    hardware,
    hub::HubModel,
    protocol::{Download, Observer, Placement, Probe, Prove},
};

use crate::attempt::Attempt;

/// Where a job's Python runs.
#[derive(Clone)]
pub struct JobRuntime<'a> {
    pub launcher: Launcher,
    pub scope: Scope,
    pub environment: Environment,
    pub hardware: Hardware,
    pub on: Placement<'a>,
    /// The GPU that the provider runs on, if it is NVIDIA's.
    pub gpu: Option<Gpu>,
    /// False where a package can change without its version changing.
    pub is_stable: bool,
    _in_use: Rc<Option<File>>,
}

impl JobRuntime<'_> {
    /// The same, in which every request fails from then on.
    pub fn until(&self, deadline: Option<Instant>) -> Self {
        Self { scope: self.scope.clone().until(deadline), ..self.clone() }
    }

    /// The same in the environment of a job that this one has queued, which may hold more runtimes.
    pub async fn of_child(&self, attempt: &Attempt<'_>, child: &Job) -> Result<Self> {
        let planned = Work::of_job(child).plan(attempt.home, &self.hardware, &attempt.scope.variables)?;
        let Some(blueprint) = planned.blueprint.filter(|it| it.id() != self.environment.id) else {
            return Ok(self.clone());
        };
        let ready = attempt.home.environments().ensure(&blueprint, &self.scope, &attempt.tracker).await?;
        let (mut launcher, environment) = (self.launcher.clone(), ready.environment);
        launcher.python = ready.python;
        Ok(Self { launcher, environment, _in_use: Rc::new(ready.in_use), ..self.clone() })
    }

    /// For the models that are timed together.
    pub fn room(&self) -> Option<u64> {
        self.hardware.available_memory_bytes.into_iter().chain(self.gpu.as_ref().and_then(|gpu| gpu.memory_bytes)).min()
    }
}

pub async fn set_up<'a>(attempt: &'a Attempt<'a>) -> Result<JobRuntime<'a>> {
    let Attempt { job, tracker, home, runner, .. } = attempt;
    let (options, work) = (&job.options, Work { gpu: job.options.gpu.or(attempt.given_gpu), ..Work::of_job(job) });
    tracker.started(StageKind::Environment, ENVIRONMENT, &options.plan.environment);
    check_code(attempt, &work)?;
    let hardware = hardware::probe(home.root());
    let planned = work.plan(home, &hardware, &attempt.scope.variables)?;
    if let Some(absent) = planned.absent.filter(|_| !options.build_only) {
        return Err(absent);
    }
    let (mut scope, gpu) = work.on_its_gpus(attempt.scope.clone(), &hardware);

    let environments = home.environments();
    let ready = match &planned.blueprint {
        Some(blueprint) => Some(environments.ensure(blueprint, &scope, tracker).await?),
        None => None,
    };
    let python = ready.as_ref().map(|ready| &ready.python).or(work.python.as_ref()).cloned().unwrap_or_default();
    let mut launcher = Launcher::new(&python, &environments.launchers)?;
    launcher.isolated = ready.is_some();
    launcher.provider = (!options.build_only).then(|| options.target.provider.clone());
    launcher.working_folder = job.working_folder.clone().into();
    launcher.may_fork = hardware.driver.is_none()
        || scope.variables.get("CUDA_VISIBLE_DEVICES").is_some_and(|it| ["", "-1"].contains(&it.as_str()));
    launcher.has_successor = attempt.has_successor;
    launcher.temporary_folder = attempt.folder.work();
    let (environment, is_stable, reused, in_use) = match ready {
        Some(Ready { environment, reused, in_use, .. }) => (environment, true, reused, in_use),
        None => inspect_own(attempt, &launcher, &scope).await.map(|(own, is_stable)| (own, is_stable, false, None))?,
    };
    tracker.finished(reused, false);
    tracker.record(|outcome| outcome.environment = Some(environment.clone()));

    // The imports go on beside the proof and the download.
    if launcher.isolated {
        [Preload::Olive, Preload::Runtime]
            .into_iter()
            .try_for_each(|preload| runner.warm_pool.prepare(&launcher, &scope, preload))?;
    }
    let target = &options.target;
    if !options.build_only && (target.provider != CPU_PROVIDER || planned.needs_torch_cuda) {
        let request = Prove { target, torch_cuda: planned.needs_torch_cuda };
        launcher.with_worker(&scope, async |worker| worker.ask(&request, tracker).await).await?;
    }
    if let Some(model) = HubModel::of(&job.recipe, work.working_folder) {
        tracker.started(StageKind::Download, "download", &model.name);
        // The runs of one batch ask the hub once.
        let key = (job.batch.clone(), model.clone(), scope.variables.clone());
        let known = runner.downloads.borrow().get(&key).copied().filter(|_| job.batch.is_some());
        let offline = match known {
            Some(offline) => {
                tracker.finished(true, false);
                offline
            }
            None => {
                let fetch = async |worker: &mut Worker<'_>| worker.ask(&Download { model: &model }, tracker).await;
                launcher.with_warm_worker((&runner.warm_pool, Preload::Runtime), &scope, fetch).await?.offline
            }
        };
        runner.downloads.borrow_mut().insert(key, offline);
        if offline {
            scope = scope.with("HF_HUB_OFFLINE", "1");
        }
    }
    let chosen = options.kind.measured_models().and_then(|models| models.timing.threads);
    let on = Placement {
        target,
        threads: chosen.unwrap_or_else(hardware::threads),
        threads_chosen: chosen.is_some(),
        through_openvino: false,
        spins: true,
    };
    Ok(JobRuntime { launcher, scope, environment, hardware, on, gpu, is_stable, _in_use: Rc::new(in_use) })
}

/// The code may have changed while the job waited.
pub fn check_code(attempt: &Attempt<'_>, work: &Work) -> Result<()> {
    work.require_unchanged_code(attempt.home, attempt.job.options.code.as_ref())
}

async fn inspect_own(attempt: &Attempt<'_>, launcher: &Launcher, scope: &Scope) -> Result<(Environment, bool)> {
    let python: &Path = &launcher.python;
    let request = Probe { import: false };
    let probed = launcher.with_worker(scope, async |worker| worker.ask(&request, &attempt.tracker).await).await;
    let probed = probed.map_err(|error| match error {
        error if error.is_cancelled() || error.code == "cpp-runtime-missing" => error,
        error => {
            Error::new("not-a-python", format!("{} does not work as Python 3.10 or newer. {error}", python.display()))
                .hint("The job's log has what it printed.")
        }
    })?;
    if !probed.packages.contains_key("olive-ai") {
        return Err(Error::new(
            "missing-package",
            format!("{} has no Olive, and Olive Press never changes it.", python.display()),
        )
        .hint("Install olive-ai and onnxruntime into it, or let Olive Press build an environment."));
    }
    let id = python.display().to_string();
    Ok((Environment { id, python: probed.python, packages: probed.packages }, !probed.editable))
}
