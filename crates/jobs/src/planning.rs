//! Decides, from a recipe and this machine, which environment a job gets and whether it can run here.

use std::path::{Path, PathBuf};

use press_home::Home;
use press_recipe::{Recipe, Requirements};
use press_records::{
    Code, Context, DataKind, DataSummary, Error, Gpu, Hardware, Job, Kind, Metric, Options, Plan, Result, Target,
};
use press_runtime::{
    Scope,
    environment::{Blueprint, Needs, target_of},
    hardware::{self, NO_RUNTIME, absence, usable_gpus},
    variables::Variables,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use specta::Type;

use crate::tasks;

/// The user's word on a job's environment and GPU.
#[derive(Debug, Clone, Default, Serialize, Deserialize, Type)]
pub struct Setup {
    /// In place of the requirements file that lies with the recipe.
    pub requirements: Option<String>,
    pub ignore_requirements: bool,
    /// Requirements to install as well, such as `transformers<5`.
    pub extra_packages: Vec<String>,
    /// The user's own interpreter or environment folder. Nothing is installed into it.
    pub python: Option<String>,
    pub gpu: Option<u32>,
}

/// A recipe, with the user's choices made definite.
pub struct Work<'a> {
    pub name: &'a str,
    pub recipe: &'a Value,
    pub working_folder: &'a Path,
    pub target: Target,
    pub requirements: Option<PathBuf>,
    pub extra_packages: Vec<String>,
    pub python: Option<PathBuf>,
    pub gpu: Option<u32>,
    pub data: Option<DataKind>,
    pub task: Option<String>,
    pub metric: Option<Metric>,
    /// A worker will plan it, for its own machine.
    pub is_remote: bool,
}

pub struct Planned {
    pub plan: Plan,
    /// None for the user's own interpreter.
    pub blueprint: Option<Blueprint>,
    /// Set where the model can only be built here, not run.
    pub absent: Option<Error>,
    /// A pass fails unless torch can use the GPU.
    pub needs_torch_cuda: bool,
    /// If it works on an NVIDIA GPU, those that it may use.
    pub gpus: Vec<u32>,
}

impl Setup {
    /// Whether the job will run an Olive other than ours, where the recipe's own folder does not decide that.
    pub fn other_olive(&self) -> Option<bool> {
        match (&self.python, &self.requirements) {
            (Some(_), _) => Some(true),
            (_, Some(file)) => Some(Requirements::read(file.as_ref()).is_ok_and(|it| it.brings_own_olive())),
            _ => self.ignore_requirements.then_some(false),
        }
    }
}

impl<'a> Work<'a> {
    pub fn new(name: &'a str, recipe: &'a Recipe, setup: &Setup) -> Result<Self> {
        check_packages(&setup.extra_packages)?;
        let python = setup.python.as_deref().map(|given| interpreter(Path::new(given))).transpose()?;
        let requirements = match &setup.requirements {
            _ if python.is_some() || setup.ignore_requirements => None,
            Some(file) => Some(dunce::canonicalize(file).doing("read", file)?),
            None => Requirements::find(&recipe.source, &recipe.working_folder),
        };
        let target = target_of(&recipe.value, &recipe.provider);
        Ok(Self {
            name,
            recipe: &recipe.value,
            working_folder: &recipe.working_folder,
            target,
            requirements,
            extra_packages: setup.extra_packages.clone(),
            python,
            gpu: setup.gpu,
            data: None,
            task: None,
            metric: None,
            is_remote: false,
        })
    }

    /// With nothing of the user's own.
    pub fn bare(name: &'a str, recipe: &'a Value, working_folder: &'a Path, target: Target) -> Self {
        Self {
            name,
            recipe,
            working_folder,
            target,
            requirements: None,
            extra_packages: Vec::new(),
            python: None,
            gpu: None,
            data: None,
            task: None,
            metric: None,
            is_remote: false,
        }
    }

    /// The usual options of a job that does this work.
    pub fn options(self, plan: Plan) -> Options {
        let text = |path: PathBuf| path.display().to_string();
        Options {
            target: self.target,
            requirements: self.requirements.map(text),
            extra_packages: self.extra_packages,
            python: self.python.map(text),
            gpu: self.gpu,
            plan,
            measure: true,
            reuse: true,
            rebuild_from: None,
            build_only: false,
            data: None,
            task: self.task,
            metric: self.metric,
            code: None,
            kind: Kind::Build,
            batch: None,
            remote: None,
            agent: None,
            expected_seconds: None,
        }
    }

    pub fn of_job(job: &'a Job) -> Self {
        Self {
            name: &job.name,
            recipe: &job.recipe,
            working_folder: job.working_folder.as_ref(),
            target: job.options.target.clone(),
            requirements: job.options.requirements.as_ref().map(PathBuf::from),
            extra_packages: job.options.extra_packages.clone(),
            python: job.options.python.as_ref().map(PathBuf::from),
            gpu: job.options.gpu,
            data: job.options.data.as_ref().map(|data| data.kind),
            task: job.task.clone(),
            metric: job.options.metric.clone(),
            is_remote: false,
        }
    }

    /// A retry runs where the job did. Whatever else is made from a job runs here.
    pub fn of_retry(job: &'a Job) -> Self {
        Self { is_remote: job.options.remote.is_some(), ..Self::of_job(job) }
    }

    pub fn code(&self, home: &Home) -> Result<Option<Code>> {
        let requirements = self.read_requirements()?;
        press_recipe::code_of(self.recipe, self.working_folder, requirements.as_ref(), Some(&home.digests()))
    }

    /// It may have changed since the user consented to it.
    pub fn require_unchanged_code(&self, home: &Home, consented: Option<&Code>) -> Result<()> {
        self.working_folder.metadata().doing("open the recipe's folder", self.working_folder)?;
        if self.code(home)?.is_some_and(|now| consented.is_none_or(|it| it.digest != now.digest)) {
            return Err(Error::new(
                "code-changed",
                "The recipe's code changed after you consented, so it was not run.",
            )
            .hint("Read it again, then retry with your consent (--trust)."));
        }
        Ok(())
    }

    /// Confines its processes to the GPUs that it may use. Also gives the one that its provider runs on, if that is NVIDIA's.
    pub fn on_its_gpus(&self, mut scope: Scope, hardware: &Hardware) -> (Scope, Option<Gpu>) {
        let gpus = usable_gpus(hardware, self.gpu, &scope.variables);
        let names_parts = scope.variables.get("CUDA_VISIBLE_DEVICES").is_some_and(|it| it.contains("MIG-"));
        if !gpus.is_empty() && (self.gpu.is_some() || !names_parts) {
            // CUDA counts GPUs fastest first, unlike NVML, and a UUID needs no counting.
            let names =
                Vec::from_iter(gpus.iter().map(|gpu| gpu.uuid.clone().unwrap_or_else(|| gpu.index.to_string())));
            scope = scope.with("CUDA_VISIBLE_DEVICES", &names.join(",")).with("CUDA_DEVICE_ORDER", "PCI_BUS_ID");
        }
        (scope, gpus.first().copied().cloned().filter(|_| is_nvidia(&self.target)))
    }

    /// Fails where the recipe cannot even be built here.
    pub fn plan(&self, home: &Home, hardware: &Hardware, variables: &Variables) -> Result<Planned> {
        if self.is_remote {
            return Ok(unplanned());
        }
        let Self { name, target, .. } = self;
        let gpus = usable_gpus(hardware, self.gpu, variables);
        if let (Some(index), []) = (self.gpu, gpus.as_slice()) {
            return Err(Error::new("unknown-gpu", format!("This machine has no GPU {index}."))
                .hint("`olive-press doctor` and the Machine screen list its GPUs."));
        }
        let mut needs = Needs::of(self.recipe, self.working_folder);
        let is_other_gpu = target.device == "gpu" && !is_nvidia(target);
        if self.gpu.is_some() && is_other_gpu && needs.gpu_pass.is_none() && !needs.prefers_gpu {
            let message =
                format!("A GPU can be chosen only for CUDA and TensorRT, and {name} targets {}.", target.provider);
            return Err(Error::new("gpu-not-selectable", message)
                .hint("Leave it out (--gpu). The provider takes its first GPU."));
        }
        needs.add(&self.extra_packages.iter().map(String::as_str).collect::<Vec<_>>(), "your request");
        tasks::add_needs(&mut needs, self.stated_task().as_deref(), self.data);
        if self.python.is_some() && !self.extra_packages.is_empty() {
            return Err(Error::new("own-interpreter", "Olive Press installs nothing into your own interpreter.")
                .hint("Install the packages yourself, or let Olive Press build the environment."));
        }
        let cuda = Target { provider: "CUDAExecutionProvider".to_owned(), device: "gpu".to_owned() };
        if let (Some(pass), Some(reason)) = (&needs.gpu_pass, absence(&cuda, hardware, &gpus)) {
            return Err(Error::new(
                "hardware-absent",
                format!("{name} cannot be built on this machine: {pass} needs an NVIDIA GPU, and {reason}."),
            )
            .hint("Run it on a machine that has one, or choose a pass that works on the CPU."));
        }
        let requirements = self.read_requirements()?;
        if let Some(need) = needs.unobtainable.first().filter(|_| requirements.is_none() && self.python.is_none()) {
            let message = format!(
                "{name} cannot be set up: {} needs `{}`, which only its makers publish.",
                need.reason, need.package
            );
            return Err(Error::new("package-unobtainable", message)
                .hint("Name it and their index in a requirements.txt beside the recipe, or use your own interpreter (--python)."));
        }

        let is_on_cuda_12 = needs.is_for_cuda_12() && is_nvidia(target);
        // The user's own interpreter, or a wheel that they name, may hold a provider that we cannot install.
        let is_a_runtime = |line: &String| line.contains("onnxruntime_trt_rtx") && line.contains(".whl");
        let has_own_runtime = self.python.is_some() || requirements.iter().flat_map(|it| &it.lines).any(is_a_runtime);
        let absent = absence(target, hardware, &gpus)
            .or_else(|| hardware::without_kernels(12, &gpus, cfg!(windows)).filter(|_| is_on_cuda_12))
            .filter(|reason| !has_own_runtime || reason != NO_RUNTIME)
            .map(|reason| {
                Error::new(
                    "provider-absent",
                    format!("{name} targets {}, which cannot run on this machine: {reason}.", target.provider),
                )
                .hint("Build it without running it (--build-only), or change its target.")
            });
        let runs_on = absent.is_none().then_some(target);
        let (blueprint, reasons) = Blueprint::new(&needs, runs_on, requirements.as_ref(), hardware, &gpus);
        let mut plan = home.environments().plan(&blueprint, reasons);
        if let Some(python) = &self.python {
            let environment = python.display().to_string();
            plan =
                Plan { environment, ready: true, locked: false, download_bytes: 0, download_is_partial: false, ..plan };
        }
        let uses_gpu = needs.gpu_pass.is_some() || needs.prefers_gpu || (absent.is_none() && is_nvidia(target));
        Ok(Planned {
            gpus: gpus.iter().filter(|_| uses_gpu).map(|gpu| gpu.index).collect(),
            plan,
            blueprint: self.python.is_none().then_some(blueprint),
            absent,
            needs_torch_cuda: needs.gpu_pass.is_some(),
        })
    }

    /// For a new job. One that is queued already runs with the data that it has.
    pub fn require_fitting(&self, data: Option<&DataSummary>) -> Result<()> {
        let graph = press_recipe::onnx_file::of_model(&self.recipe["input_model"], self.working_folder);
        tasks::require_fitting(self.stated_task().as_deref(), graph.as_deref(), data)
    }

    pub fn stated_task(&self) -> Option<String> {
        self.task.clone().or_else(|| press_recipe::stated_task(self.recipe, self.working_folder))
    }

    fn read_requirements(&self) -> Result<Option<Requirements>> {
        self.requirements.as_deref().map(Requirements::read).transpose()
    }
}

pub fn is_nvidia(target: &Target) -> bool {
    ["CUDA", "Tensorrt", "NvTensorRT"].iter().any(|name| target.provider.starts_with(name))
}

/// Names with versions only: an address or a path belongs in a requirements file, which is shown for consent.
pub fn check_packages(packages: &[String]) -> Result<()> {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_.[],<>=!~*+ ".contains(letter);
    match packages.iter().find(|it| !it.starts_with(char::is_alphanumeric) || !it.chars().all(is_plain)) {
        Some(odd) => {
            Err(Error::new("invalid-package", format!("`{odd}` is not a package's name, with or without a version."))
                .hint("Write it as timm, or as transformers<5."))
        }
        None => Ok(()),
    }
}

/// Links are not followed: a virtual environment's Python is a link to one that lacks its packages.
fn interpreter(given: &Path) -> Result<PathBuf> {
    let inside = ["bin/python", r"Scripts\python.exe", "python.exe"].map(|name| given.join(name));
    let on_path = which::which(given).ok();
    let found =
        [given.to_owned()].into_iter().chain(inside).chain(on_path).find(|path| path.is_file()).ok_or_else(|| {
            Error::new("missing-file", format!("There is no Python at {}.", given.display()))
                .hint("Name an interpreter, or the folder of an environment.")
        })?;
    std::path::absolute(&found).doing("read", found)
}

/// In place of a plan, which only the worker can make.
fn unplanned() -> Planned {
    let environment = "the worker's".to_owned();
    let plan = Plan {
        environment,
        ready: true,
        locked: false,
        needs: Vec::new(),
        download_bytes: 0,
        download_is_partial: false,
    };
    Planned { plan, blueprint: None, absent: None, needs_torch_cuda: false, gpus: Vec::new() }
}

/// Passes use several threads themselves, so a job for every core would gain nothing on a large machine.
pub fn usual_concurrency() -> u32 {
    let cores =
        hardware::threads().max(std::thread::available_parallelism().map_or(1, |count| count.get().min(2) as u32));
    (cores / 4).clamp(2, 8).min(cores)
}
