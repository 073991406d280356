//! Builds Python environments from hash-pinned locks.

mod progress;
mod uv;

use std::{
    fs,
    path::{Path, PathBuf},
};

use press_records::{Context, Environment, Error, Result};

use self::uv::Uv;
use crate::{
    Launcher, Scope, Turn,
    lock::hold,
    protocol::{Observer, Probe},
};

/// Written last. A folder without it is never used.
const READY: &str = "ready.json";

#[derive(Debug, Clone, Copy)]
pub struct Plan {
    pub name: &'static str,
    /// Requirements, each with its hashes.
    pub lock: &'static str,
    pub providers: &'static [&'static str],
}

pub const CPU: Plan =
    Plan { name: "cpu", lock: include_str!("../../../../python/locks/cpu.txt"), providers: &["CPUExecutionProvider"] };

#[derive(Debug, Clone)]
pub struct Folders {
    pub environments: PathBuf,
    /// For our own uv.
    pub tools: PathBuf,
    pub launchers: PathBuf,
}

#[derive(Debug, Clone)]
pub struct Ready {
    pub python: PathBuf,
    pub environment: Environment,
    /// False if this call built it.
    pub reused: bool,
}

impl Plan {
    pub fn id(&self) -> String {
        format!("{}-{}", self.name, &blake3::hash(self.lock.as_bytes()).to_hex()[..8])
    }

    /// The environment, if it has been built and the Python behind it is still there.
    pub fn ready(&self, folders: &Folders) -> Option<Ready> {
        let folder = folders.environments.join(self.id());
        let environment = serde_json::from_slice(&fs::read(folder.join(READY)).ok()?).ok()?;
        let settings = fs::read_to_string(folder.join("pyvenv.cfg")).ok()?;
        let base = settings.lines().find_map(|line| line.strip_prefix("home = "))?;
        let python = python_in(&folder);
        (python.exists() && Path::new(base).exists()).then_some(Ready { python, environment, reused: true })
    }

    pub async fn ensure(&self, folders: &Folders, scope: &Scope, observer: &dyn Observer) -> Result<Ready> {
        if let Some(ready) = self.ready(folders) {
            return Ok(ready);
        }
        fs::create_dir_all(&folders.environments).doing("create", &folders.environments)?;
        let folder = folders.environments.join(self.id());
        let waiting = || observer.progress(None, "Waiting for another job on this machine");
        let _building = scope.unless_cancelled(hold(&folder.with_extension("lock"), false, waiting)).await?;
        if let Some(ready) = self.ready(folders) {
            return Ok(ready);
        }
        let _turn = scope.unless_cancelled(Turn::take(false, waiting)).await?;
        let built = self.build(&folder, folders, scope, observer).await;
        if built.is_err() {
            let _ = fs::remove_dir_all(&folder);
        }
        built
    }

    async fn build(&self, folder: &Path, folders: &Folders, scope: &Scope, observer: &dyn Observer) -> Result<Ready> {
        if folder.exists() {
            let _ = fs::remove_file(folder.join(READY));
            fs::remove_dir_all(folder).doing("remove", folder)?;
        }
        scope.log.say(&format!("Building the Python environment {} in {}", self.id(), folder.display()));
        let uv = Uv::obtain(folders, scope, observer).await?;
        uv.create(folder, observer).await?;
        let lock = folder.join("lock.txt");
        fs::write(&lock, self.lock).doing("write", &lock)?;
        let python = python_in(folder);
        uv.install(&python, &lock, observer).await?;

        observer.progress(None, "Importing Olive");
        let launcher = Launcher {
            python: python.clone(),
            code: Launcher::unpack(&folders.launchers)?,
            working_folder: folder.to_owned(),
            temporary_folder: std::env::temp_dir(),
        };
        let probed = launcher.with_worker(scope, async |worker| worker.ask(&Probe {}, observer).await).await;
        let probed = probed.map_err(|error| match error {
            error if error.is_cancelled() => error,
            error => Error::new("environment-broken", format!("The new environment cannot import Olive. {error}"))
                .hint("The log has the traceback. `uv cache clean` removes a damaged download."),
        })?;

        let environment = Environment { id: self.id(), python: probed.python, packages: probed.packages };
        let (part, mark) = (folder.join("ready.part"), folder.join(READY));
        fs::write(&part, serde_json::to_vec(&environment)?)
            .and_then(|()| fs::rename(&part, &mark))
            .doing("write", &mark)?;
        Ok(Ready { python, environment, reused: false })
    }
}

fn python_in(environment: &Path) -> PathBuf {
    environment.join(if cfg!(windows) { r"Scripts\python.exe" } else { "bin/python" })
}
