//! What belongs to one attempt at one job.

use std::fs;

use press_home::{Home, JobFolder, Program, logs, secrets};
use press_records::{Context, Job, JobId, Result};
use press_runtime::{Log, Scope, variables};

use crate::{state::RunnerState, tracker::Tracker};

pub struct Attempt<'a> {
    pub job: Job,
    pub folder: JobFolder,
    pub scope: Scope,
    pub tracker: Tracker,
    pub home: &'a Home,
    pub runner: &'a RunnerState<'a>,
    /// The GPU that the runner has given it, among jobs that overlap.
    pub given_gpu: Option<u32>,
    pub has_successor: bool,
}

impl<'a> Attempt<'a> {
    pub async fn begin(runner: &'a RunnerState<'a>, id: JobId, given_gpu: Option<u32>) -> Result<Self> {
        let (RunnerState { home, store, .. }, has_successor) = (runner, runner.store.queue().await?.due > 0);
        let (job, folder) = (store.job(id).await?.readable()?, home.job(id));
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
        Ok(Self { job, folder, scope: Scope::new(variables, log), tracker, home, runner, given_gpu, has_successor })
    }
}
