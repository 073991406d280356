//! Python environments: one for each need, named by its content.

mod base;
mod blueprint;
mod build;
mod dask;
mod install;
mod needs;
mod packages;
mod progress;
mod resolution;
mod resolve;
mod uv;

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    time::SystemTime,
};

pub use base::{Base, UV_LOCK};
pub use blueprint::Blueprint;
pub use needs::{Needs, package_of_module, provides, target_of};
use press_records::{Environment, Error, Need, Plan, Result};
pub use resolution::Resolution;

use self::uv::Uv;
use crate::{
    MachineLock, Scope,
    lock::{RETRY, attempt},
    protocol::Observer,
};

/// Written last. A folder without it is never used.
const READY: &str = "ready.json";

/// The folder of environments. Each has a lock there: shared while it is used, exclusive while it is changed.
#[derive(Debug, Clone)]
pub struct Environments {
    pub folder: PathBuf,
    /// For our own uv.
    pub tools: PathBuf,
    pub launchers: PathBuf,
}

#[derive(Debug)]
pub struct Ready {
    pub python: PathBuf,
    pub environment: Environment,
    /// False if this call built it.
    pub reused: bool,
    /// Keeps the environment from being removed.
    pub in_use: Option<File>,
}

#[derive(Debug, Clone)]
pub struct Listed {
    pub id: String,
    pub blueprint: Blueprint,
    pub python: PathBuf,
    /// Absent unless it is ready.
    pub contents: Option<Environment>,
    /// A job is using it, or it is being built.
    pub busy: bool,
    pub folder: PathBuf,
    /// When a job last took it.
    pub used_at: Option<SystemTime>,
}

impl Environments {
    /// What building a blueprint would take, given the environments that exist.
    pub fn plan(&self, blueprint: &Blueprint, needs: Vec<Need>) -> Plan {
        let (id, locked) = (blueprint.id(), blueprint.is_locked());
        let ready = self.contents(&id).is_some();
        let held: Vec<Environment> = self.ids().iter().filter_map(|id| self.contents(id)).collect();
        let version = |name: &str| held.iter().filter_map(|it| it.packages.get(name)).cloned().collect::<Vec<_>>();
        let has_cpu_torch = !blueprint.cuda_torch && version("torch").iter().any(|it| it.ends_with("+cpu"));
        let wanted = blueprint.locked_entries().into_iter().filter(|entry| {
            let is_spared = has_cpu_torch && (entry.name == "torch" || base::serves_cuda_torch(entry.name));
            !ready && !is_spared && !version(entry.name).iter().any(|it| it == entry.version)
        });
        Plan {
            environment: id,
            ready,
            locked,
            needs,
            download_bytes: wanted.filter_map(|entry| entry.bytes).sum(),
            download_is_partial: !ready && (!locked || blueprint.tensorrt || (cfg!(windows) && blueprint.cuda_torch)),
        }
    }

    /// Builds the environment unless it is ready. Of several callers, one builds and the others wait.
    pub async fn ensure(&self, blueprint: &Blueprint, scope: &Scope, observer: &dyn Observer) -> Result<Ready> {
        let id = blueprint.id();
        let waiting = || observer.progress(None, "Waiting for another job on this machine");
        let mut reused = true;
        loop {
            if let Some(ready) = self.open(&id)? {
                let mark = File::options().write(true).open(self.folder.join(&id).join(READY));
                let _ = mark.and_then(|mark| mark.set_modified(SystemTime::now()));
                return Ok(Ready { reused, ..ready });
            }
            match attempt(&self.lock_of(&id), false)? {
                Some(_changing) if self.contents(&id).is_none() => {
                    let _machine = scope.unless_cancelled(MachineLock::take(false, waiting)).await?;
                    self.build(blueprint, &id, scope, observer).await?;
                    reused = false;
                }
                Some(_) => {}
                None => {
                    waiting();
                    scope
                        .unless_cancelled(async {
                            tokio::time::sleep(RETRY).await;
                            Ok(())
                        })
                        .await?;
                }
            }
        }
    }

    /// Nothing unless it is ready, and no one is changing it.
    pub fn open(&self, id: &str) -> Result<Option<Ready>> {
        let Some(in_use) = attempt(&self.lock_of(id), true)? else { return Ok(None) };
        let python = python_in(&self.folder.join(id));
        Ok(self.contents(id).map(|environment| Ready { python, environment, reused: true, in_use: Some(in_use) }))
    }

    pub fn list(&self) -> Vec<Listed> {
        let listed = self.ids().into_iter().filter_map(|id| {
            Some(Listed {
                blueprint: self.blueprint(&id).ok()?,
                python: python_in(&self.folder.join(&id)),
                contents: self.contents(&id),
                busy: attempt(&self.lock_of(&id), false).is_ok_and(|held| held.is_none()),
                used_at: self.folder.join(&id).join(READY).metadata().and_then(|mark| mark.modified()).ok(),
                folder: self.folder.join(&id),
                id,
            })
        });
        listed.collect()
    }

    /// The packages of an environment whose files have been changed or removed.
    pub fn damaged(&self, id: &str) -> Vec<String> {
        packages::site_packages(&self.folder.join(id)).map(|folder| packages::damaged(&folder)).unwrap_or_default()
    }

    /// Builds it again from nothing: two runtimes that overwrote each other cannot be patched apart.
    pub async fn repair(&self, id: &str, scope: &Scope, observer: &dyn Observer) -> Result<()> {
        let (blueprint, _changing) = (self.blueprint(id)?, self.lock_unused(id)?);
        let damaged = self.damaged(id);
        if !damaged.is_empty() {
            // Its files are links into uv's cache, which an edit has damaged too.
            Uv::obtain(&self.folder, &self.tools, scope, observer).await?.forget(&damaged).await?;
        }
        let _machine = scope.unless_cancelled(MachineLock::take(false, || {})).await?;
        self.build(&blueprint, id, scope, observer).await
    }

    pub fn remove(&self, id: &str) -> Result<()> {
        self.blueprint(id)?;
        let _changing = self.lock_unused(id)?;
        self.clear(id)?;
        press_files::remove(&self.folder.join(id).with_extension("json"))
    }

    fn ids(&self) -> Vec<String> {
        let names = fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
        let mut ids: Vec<String> =
            names.filter_map(|name| Some(name.to_str()?.strip_suffix(".json")?.to_owned())).collect();
        ids.sort();
        ids
    }

    /// Only for an id that is listed, so that no id can name a folder elsewhere.
    fn blueprint(&self, id: &str) -> Result<Blueprint> {
        let known = self.ids().iter().any(|listed| listed == id);
        let text = known.then(|| fs::read(self.folder.join(format!("{id}.json"))).ok()).flatten();
        text.and_then(|text| serde_json::from_slice(&text).ok()).ok_or_else(|| {
            Error::new("unknown-environment", format!("There is no environment `{id}`."))
                .hint("`olive-press env` lists them.")
        })
    }

    /// What it holds, if it has been built and the Python behind it is still there.
    fn contents(&self, id: &str) -> Option<Environment> {
        let folder = self.folder.join(id);
        let contents = serde_json::from_slice(&fs::read(folder.join(READY)).ok()?).ok()?;
        let settings = fs::read_to_string(folder.join("pyvenv.cfg")).ok()?;
        let base = settings.lines().find_map(|line| line.strip_prefix("home = "))?;
        (python_in(&folder).exists() && Path::new(base).exists()).then_some(contents)
    }

    fn lock_of(&self, id: &str) -> PathBuf {
        self.folder.join(format!("{id}.lock"))
    }

    fn lock_unused(&self, id: &str) -> Result<File> {
        attempt(&self.lock_of(id), false)?.ok_or_else(|| {
            Error::new("environment-in-use", format!("The environment {id} is in use."))
                .hint("Wait for its job to end, or cancel it.")
        })
    }

    fn clear(&self, id: &str) -> Result<()> {
        let folder = self.folder.join(id);
        press_files::remove(&folder.join(READY)).and_then(|()| press_files::remove(&folder))
    }
}

fn python_in(environment: &Path) -> PathBuf {
    environment.join(if cfg!(windows) { r"Scripts\python.exe" } else { "bin/python" })
}
