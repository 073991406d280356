//! What every request shares. Each of the other modules adds the methods of one use.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex, OnceLock},
    time::Instant,
};

use press_home::{Home, Program, reserve, runner_lock};
use press_records::{Hardware, Result};
use press_store::Store;

/// The runners that this client has started since it last saw one alive.
#[derive(Default)]
pub(crate) struct Starts {
    pub(crate) count: u32,
    pub(crate) latest: Option<Instant>,
}

/// Starts a runner process for a data folder and returns at once. Each front has its own way.
pub type StartRunner = dyn Fn(&Home) -> Result<()> + Send + Sync;

#[derive(Clone)]
pub struct Engine {
    pub(crate) home: Home,
    pub(crate) store: Store,
    pub(crate) start_runner: Arc<StartRunner>,
    pub(crate) starts: Arc<Mutex<Starts>>,
    pub(crate) hardware: Arc<OnceLock<Hardware>>,
    /// The scripts that reviews have listed.
    pub(crate) reviewed: Arc<Mutex<HashSet<String>>>,
    /// Who asks, if that is not the user.
    pub(crate) agent: Option<String>,
}

impl Engine {
    /// Starts no work, but marks the jobs of a runner that has died as interrupted.
    pub async fn open(home: Home, start_runner: Arc<StartRunner>) -> Result<Self> {
        let store = match Store::open(&home.database()).await {
            // Even reading needs a little room, and the user must be able to read and clean up.
            Err(error) if error.code == "disk-full" => {
                reserve::release(&home);
                Store::open(&home.database()).await?
            }
            opened => opened?,
        };
        Program::own()?.note(&home);
        let engine = Self {
            home,
            store,
            start_runner,
            starts: Arc::default(),
            hardware: Arc::default(),
            reviewed: Arc::default(),
            agent: None,
        };
        engine.runner_is_alive().await?;
        engine.finish_removals().await;
        Ok(engine)
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    /// As it was when first asked for. A job probes again when it starts.
    pub fn hardware(&self) -> &Hardware {
        self.hardware.get_or_init(|| press_runtime::hardware::probe(self.home.root()))
    }

    pub(crate) async fn runner_is_alive(&self) -> Result<bool> {
        let Some(_no_runner) = runner_lock::absent(&self.home)? else { return Ok(true) };
        runner_lock::recover(&self.home, &self.store).await?;
        Ok(false)
    }
}
