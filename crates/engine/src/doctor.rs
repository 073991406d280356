//! The state of this machine: its hardware, which providers work, and each problem with its fix.

use press_records::{Error, Hardware, Result, Target};
use press_runtime::{
    Launcher,
    environment::{Blueprint, Listed, Needs},
    hardware::{self, absence, usable_gpus},
    protocol::{Prove, Request},
};
use serde::Serialize;
use specta::Type;

use crate::{Engine, EnvironmentState, Operation, PROVIDERS, TokenSource, target_named};

pub(crate) const ALWAYS_SHOWN: usize = 5;
/// About what the first environment takes.
const LOW_DISK_BYTES: u64 = 8_000_000_000;

#[derive(Debug, Clone, Serialize, Type)]
pub struct Diagnosis {
    pub hardware: Hardware,
    pub data_folder: String,
    pub providers: Vec<ProviderReport>,
    pub environments: Vec<EnvironmentState>,
    pub hub_token: Option<TokenSource>,
    pub problems: Vec<MachineProblem>,
}

#[derive(Debug, Clone, Serialize, Type)]
pub struct ProviderReport {
    pub name: &'static str,
    #[serde(flatten)]
    pub target: Target,
    pub state: ProviderState,
    /// Why it is absent or broken, or which environment it works in.
    pub detail: String,
    /// An upper estimate of what setting it up would download.
    pub download_bytes: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum ProviderState {
    /// It has just run a convolution, and got it right.
    Working,
    Broken,
    /// Its hardware is here, and no environment has it yet.
    NotSetUp,
    Absent,
}

#[derive(Debug, Clone, Serialize, Type)]
pub struct MachineProblem {
    #[serde(flatten)]
    pub problem: Error,
    /// The environment whose repair should mend it.
    pub repair: Option<String>,
}

impl Engine {
    /// Installs nothing. Each provider that an environment has is tested now.
    pub async fn diagnose(&self, operation: &Operation<'_>) -> Result<Diagnosis> {
        let hardware = hardware::probe(self.home.root());
        let (folder, mut problems) = (self.home.environments(), Vec::new());
        let mut find = |problem: Error, repair: Option<&str>| {
            problems.push(MachineProblem { problem, repair: repair.map(str::to_owned) })
        };
        hardware.driver_problem.iter().for_each(|problem| find(problem.clone(), None));
        if let Some(free) = hardware.free_disk_bytes.filter(|&free| free < LOW_DISK_BYTES) {
            let message = format!("The data folder's disk has only {} free.", crate::units::bytes(free));
            find(
                Error::new("low-disk", message)
                    .hint("Remove environments that you no longer need, or set OLIVE_PRESS_HOME."),
                None,
            );
        }
        let listed = folder.list();
        for Listed { id, contents, busy, .. } in &listed {
            let fault = match (contents, folder.damaged(id).as_slice()) {
                (None, _) if !busy => "is half built, or has lost its Python".to_owned(),
                (Some(_), damaged @ [_, ..]) => format!("has missing or changed files in {}", damaged.join(", ")),
                _ => continue,
            };
            find(
                Error::new("environment-damaged", format!("The environment {id} {fault}.")).hint("Repair it."),
                Some(id),
            );
        }

        let gpus = usable_gpus(&hardware, None, &operation.scope.variables);
        let mut providers = Vec::new();
        for (place, (name, ..)) in PROVIDERS.into_iter().enumerate() {
            let target = target_named(name)?;
            let (wanted, reasons) = Blueprint::new(&Needs::default(), Some(&target), None, &hardware, &gpus);
            let has_it = |it: &&Listed| it.contents.is_some() && it.blueprint.has_runtime_of(&wanted);
            // One of our own before one that a recipe's requirements shaped.
            let found = listed
                .iter()
                .filter(has_it)
                .min_by_key(|it| (it.blueprint.requirements.is_some(), it.blueprint.packages.len()));
            let convolution = Prove { target: &target, torch_cuda: false };
            let (state, detail) = match (absence(&target, &hardware, &gpus), found) {
                (Some(_), _) if place >= ALWAYS_SHOWN => continue,
                (Some(reason), _) => (ProviderState::Absent, format!("Not on this machine: {reason}.")),
                (None, None) => (ProviderState::NotSetUp, "The first job that needs it sets it up.".to_owned()),
                (None, Some(Listed { id, python, .. })) => {
                    match self.ask(python, &target, &convolution, operation).await {
                        Ok(()) => (ProviderState::Working, format!("Ran a convolution in {id}.")),
                        Err(error) if error.is_cancelled() => return Err(error),
                        Err(error) => {
                            find(error.clone(), Some(id));
                            (ProviderState::Broken, error.message)
                        }
                    }
                }
            };
            let download_bytes =
                (state == ProviderState::NotSetUp).then(|| folder.plan(&wanted, reasons).download_bytes);
            providers.push(ProviderReport { name, target, state, detail, download_bytes });
        }
        Ok(Diagnosis {
            data_folder: self.home.root().display().to_string(),
            environments: self.environments(),
            hub_token: self.token_source(),
            hardware,
            providers,
            problems,
        })
    }

    /// In a launcher of its own, with the provider's libraries on its path.
    pub(crate) async fn ask<T: Request>(
        &self,
        python: &std::path::Path,
        target: &Target,
        request: &T,
        operation: &Operation<'_>,
    ) -> Result<T::Answer> {
        let mut launcher = Launcher::new(python, &self.home.environments().launchers)?;
        launcher.provider = Some(target.provider.clone());
        launcher.with_worker(&operation.scope, async |worker| worker.ask(request, operation).await).await
    }
}
