//! Builds one environment, from an empty folder to its completion mark.

use std::{fs, path::Path};

use press_records::{Context, Environment, Error, Result};

use super::{Blueprint, Environments, READY, install::Installer, packages, python_in, resolve::resolve, uv::Uv};
use crate::{
    Launcher, Scope,
    process::run,
    protocol::{Observer, Probe},
};

impl Environments {
    /// The lock that a blueprint would be installed from.
    pub async fn lock_for(&self, blueprint: &Blueprint, scope: &Scope, observer: &dyn Observer) -> Result<String> {
        if blueprint.is_locked() {
            return Ok(blueprint.locked_entries().iter().map(|entry| format!("{}\n", entry.text)).collect());
        }
        let uv = Uv::obtain(&self.folder, &self.tools, scope, observer).await?;
        observer.progress(None, "Resolving packages");
        let scratch = tempfile::tempdir().doing("write to", std::env::temp_dir())?;
        resolve(blueprint, &uv, &uv.python().await?.0, scratch.path(), &[]).await
    }

    /// For the holder of the environment's lock.
    pub(super) async fn build(
        &self,
        blueprint: &Blueprint,
        id: &str,
        scope: &Scope,
        observer: &dyn Observer,
    ) -> Result<()> {
        let folder = self.folder.join(id);
        self.clear(id)?;
        // Beside the folder, so that a half-built environment can still be listed and repaired.
        let described = folder.with_extension("json");
        fs::write(&described, serde_json::to_vec(blueprint)?).doing("write", &described)?;
        scope.log.say(&format!("Building the Python environment {id} in {}", folder.display()));
        let built = self.fill(blueprint, id, &folder, scope, observer).await;
        if built.is_err() {
            let _ = self.clear(id);
            let _ = press_files::remove(&described);
        }
        built
    }

    async fn fill(
        &self,
        blueprint: &Blueprint,
        id: &str,
        folder: &Path,
        scope: &Scope,
        observer: &dyn Observer,
    ) -> Result<()> {
        let uv = Uv::obtain(&self.folder, &self.tools, scope, observer).await?;
        uv.create(folder, observer).await?;
        let python = python_in(folder);
        let lock = self.lock_for(blueprint, scope, observer).await?;
        Installer { blueprint, uv: &uv, folder, python: &python, variables: &scope.variables, observer }
            .install(&lock)
            .await?;

        let is_declined =
            scope.variables.get("UV_COMPILE_BYTECODE").is_some_and(|it| ["0", "false"].contains(&it.as_str()));
        if let Some(own) = packages::site_packages(folder).filter(|_| !is_declined) {
            observer.progress(None, "Compiling bytecode");
            let others = self.list().into_iter().filter(|other| other.contents.is_some());
            for other in others.filter_map(|other| packages::site_packages(&self.folder.join(other.id))) {
                packages::share_bytecode(&other, &own);
            }
            let mut compile = scope.command(&python);
            compile.args(["-I", "-W", "ignore", "-m", "compileall", "-qq", "-j", "0"]).arg(own);
            // It reports failure for the odd file that a package ships for another Python, which does no harm.
            run(compile, &scope.quiet(), |_| {}).await?;
        }

        observer.progress(None, "Importing Olive");
        let launcher = Launcher::new(&python, &self.launchers)?;
        let probed =
            launcher.with_worker(scope, async |worker| worker.ask(&Probe { import: true }, observer).await).await;
        let probed = probed.map_err(|error| match error {
            error if error.is_cancelled() || error.code == "cpp-runtime-missing" => error,
            error if blueprint.requirements.is_some() => Error::new(
                "environment-broken",
                format!("With the recipe's requirements, Olive cannot be imported. {error}"),
            )
            .hint("Pin the Olive that the file was written for, or run without it (--no-requirements)."),
            error => Error::new("environment-broken", format!("The new environment cannot import Olive. {error}"))
                .hint("The log has the traceback. `uv cache clean` removes a damaged download."),
        })?;

        let environment = Environment { id: id.to_owned(), python: probed.python, packages: probed.packages };
        press_files::replace(&folder.join(READY), serde_json::to_vec(&environment)?)
    }
}
