//! Lists, builds, repairs and removes environments, outside any job.

use std::path::Path;

use press_jobs::planning::Work;
use press_records::{Environment, Error, Result, StageKind, Target};
use press_runtime::{
    Log, Scope,
    environment::{Blueprint, Listed, Needs},
    hardware::{absence, usable_gpus},
    protocol::Observer,
    variables,
};
use serde::Serialize;
use specta::Type;

use crate::{
    Engine, Setup, Trust,
    review::{name_of, read},
};

#[derive(Debug, Clone, Serialize, Type)]
pub struct EnvironmentState {
    pub id: String,
    pub ready: bool,
    /// A job is using it, or it is being built.
    pub busy: bool,
    /// What it was built for.
    pub purpose: String,
    pub python: String,
    /// What it holds, once it is ready.
    pub contents: Option<Environment>,
}

/// Slow work that a front does itself, with its progress and a way to cancel it.
pub struct Operation<'a> {
    pub(crate) scope: Scope,
    progress: Box<Progress<'a>>,
}

type Progress<'a> = dyn Fn(Option<f64>, &str) + 'a;

impl Operation<'_> {
    /// A function that cancels it, from any thread.
    pub fn canceller(&self) -> impl Fn() + Send + Sync + use<> {
        let scope = self.scope.clone();
        move || scope.cancel()
    }
}

impl Engine {
    pub fn environments(&self) -> Vec<EnvironmentState> {
        self.home.environments().list().into_iter().map(state).collect()
    }

    pub fn operation<'a>(&self, progress: impl Fn(Option<f64>, &str) + 'a) -> Result<Operation<'a>> {
        let variables = self.home.job_variables();
        let log = Log::append_to(&self.home.environment_log(), &variables::secret_values(&variables))?;
        Ok(Operation { scope: Scope::new(variables, log), progress: Box::new(progress) })
    }

    /// Builds the smallest environment that has a provider, and these packages.
    pub async fn prepare_provider(
        &self,
        target: &Target,
        packages: &[String],
        operation: &Operation<'_>,
    ) -> Result<EnvironmentState> {
        let gpus = usable_gpus(self.hardware(), None, &operation.scope.variables);
        if let Some(reason) = absence(target, self.hardware(), &gpus) {
            return Err(Error::new(
                "provider-absent",
                format!("{} cannot run on this machine: {reason}.", target.provider),
            ));
        }
        press_jobs::planning::check_packages(packages)?;
        let mut needs = Needs::default();
        needs.add(&Vec::from_iter(packages.iter().map(String::as_str)), "your request");
        self.prepare(&Blueprint::new(&needs, Some(target), None, self.hardware(), &gpus).0, operation).await
    }

    /// Builds the environment that a recipe's job would get.
    pub async fn prepare_recipe(
        &self,
        path: &Path,
        setup: &Setup,
        trust: &Trust,
        operation: &Operation<'_>,
    ) -> Result<EnvironmentState> {
        self.prepare(&self.blueprint_for(path, setup, trust).await?, operation).await
    }

    /// The packages, as `name==version`, that a recipe's environment would hold. Installs none of them.
    pub async fn resolve_recipe(
        &self,
        path: &Path,
        setup: &Setup,
        trust: &Trust,
        operation: &Operation<'_>,
    ) -> Result<Vec<String>> {
        let blueprint = self.blueprint_for(path, setup, trust).await?;
        if blueprint.is_locked() {
            let here = blueprint.locked_entries().into_iter().filter(|entry| entry.bytes.is_some());
            return Ok(here.map(|entry| format!("{}=={}", entry.name, entry.version)).collect());
        }
        let lock = self.home.environments().lock_for(&blueprint, &operation.scope, operation).await?;
        let pins = lock.lines().filter(|line| line.starts_with(char::is_alphanumeric));
        Ok(pins.map(|line| operation.scope.log.redact(line.trim_end_matches([' ', '\\']))).collect())
    }

    pub async fn repair_environment(&self, id: &str, operation: &Operation<'_>) -> Result<EnvironmentState> {
        self.home.environments().repair(id, &operation.scope, operation).await.map_err(|error| self.with_log(error))?;
        self.environment(id)
    }

    /// The next job that needs it builds it again.
    pub fn remove_environment(&self, id: &str) -> Result<()> {
        self.home.environments().remove(id)
    }

    async fn prepare(&self, blueprint: &Blueprint, operation: &Operation<'_>) -> Result<EnvironmentState> {
        let built = self.home.environments().ensure(blueprint, &operation.scope, operation).await;
        let id = built.map_err(|error| self.with_log(error))?.environment.id;
        self.environment(&id)
    }

    async fn blueprint_for(&self, path: &Path, setup: &Setup, trust: &Trust) -> Result<Blueprint> {
        let (name, recipe) = (name_of(path), read(path, setup)?);
        let work = Work::new(&name, &recipe, setup)?;
        // Even resolving a requirement can run its build script.
        if let Some(code) = work.code(&self.home)?.filter(|_| work.requirements.is_some()) {
            self.require_consent(&name, &code, trust).await?;
        }
        work.plan(&self.home, self.hardware(), &variables::current())?.blueprint.ok_or_else(|| {
            Error::new(
                "own-interpreter",
                "There are no packages to work out, because your own interpreter is used as it is.",
            )
        })
    }

    fn environment(&self, id: &str) -> Result<EnvironmentState> {
        self.environments()
            .into_iter()
            .find(|it| it.id == id)
            .ok_or_else(|| Error::internal("a new environment has gone"))
    }

    fn with_log(&self, error: Error) -> Error {
        if !["environment-failed", "environment-broken"].contains(&error.code.as_str()) {
            return error;
        }
        Error { hint: format!("{} The log is {}.", error.hint, self.home.environment_log().display()), ..error }
    }
}

fn state(listed: Listed) -> EnvironmentState {
    let Listed { id, blueprint, python, contents, busy, .. } = listed;
    let mut parts = vec![blueprint.runtime];
    parts.extend(blueprint.tensorrt.then(|| "TensorRT".to_owned()));
    parts.extend(blueprint.packages);
    parts.extend(blueprint.requirements.map(|own| format!("the requirements in {}", own.folder.display())));
    let python = python.display().to_string();
    EnvironmentState { id, ready: contents.is_some(), busy, purpose: parts.join(", "), python, contents }
}

impl Observer for Operation<'_> {
    fn progress(&self, fraction: Option<f64>, activity: &str) {
        (self.progress)(fraction, activity);
    }

    fn started(&self, _: StageKind, _: &str, _: &str) {}

    fn finished(&self, _: bool, _: bool) {}

    fn note(&self, note: Error) {
        self.scope.log.say(&note.message);
    }
}
