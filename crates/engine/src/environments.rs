use press_records::{Environment, Error, Result, StageKind};
use press_runtime::{Log, Scope, environment::CPU, protocol::Observer, variables};
use serde::Serialize;
use specta::Type;

use crate::Engine;

#[derive(Debug, Clone, Serialize, Type)]
pub struct EnvironmentState {
    pub id: String,
    pub ready: bool,
    /// Its interpreter and what it holds, once it is ready.
    pub python: Option<String>,
    pub contents: Option<Environment>,
}

impl Engine {
    pub fn environment(&self) -> EnvironmentState {
        let ready = CPU.ready(&self.home.runtime());
        EnvironmentState {
            id: CPU.id(),
            ready: ready.is_some(),
            python: ready.as_ref().map(|ready| ready.python.display().to_string()),
            contents: ready.map(|ready| ready.environment),
        }
    }

    /// Builds the environment in this process, ahead of the first job.
    pub async fn prepare_environment(&self, progress: impl Fn(Option<f64>, &str)) -> Result<EnvironmentState> {
        let (variables, log) = (variables::current(), self.home.environment_log());
        let secrets = variables::secret_values(&variables);
        let scope = Scope::new(variables, Log::append_to(&log, secrets)?);
        let built = CPU.ensure(&self.home.runtime(), &scope, &ProgressOnly(progress)).await;
        built.map_err(|error| Error { hint: format!("{} The log is {}.", error.hint, log.display()), ..error })?;
        Ok(self.environment())
    }
}

struct ProgressOnly<F>(F);

impl<F: Fn(Option<f64>, &str)> Observer for ProgressOnly<F> {
    fn progress(&self, fraction: Option<f64>, activity: &str) {
        self.0(fraction, activity);
    }

    fn started(&self, _: StageKind, _: &str, _: &str) {}

    fn finished(&self, _: bool, _: bool) {}

    fn note(&self, _: Error) {}
}
