//! The small environments of the Dask side. No job runs in one.

use std::{collections::BTreeMap, fs, path::PathBuf};

use press_records::{Context, Error, Result};

use super::{
    Environments, READY, python_in,
    uv::{Uv, require},
};
use crate::{Scope, lock::hold, protocol::Observer};

const LOCK: &str = include_str!("../../../../python/locks/dask.txt");

impl Environments {
    /// The Python of one that has these versions, or with none, those of the committed lock.
    pub(crate) async fn dask(
        &self,
        versions: &BTreeMap<String, String>,
        scope: &Scope,
        observer: &dyn Observer,
    ) -> Result<PathBuf> {
        let is_plain = |word: &String| word.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '.');
        if let Some(odd) = versions.values().find(|version| !is_plain(version)) {
            return Err(Error::new(
                "dask-failed",
                format!("The scheduler reports {odd:?} as a package's version, which is not one."),
            ));
        }
        let pins = String::from_iter(versions.iter().map(|(name, version)| format!("{name}=={version}\n")));
        let (wanted, all) = (if pins.is_empty() { LOCK } else { &pins }, self.folder.join("dask"));
        let folder = all.join(&blake3::hash(wanted.as_bytes()).to_hex()[..8]);
        let python = python_in(&folder);
        fs::create_dir_all(&all).doing("create", &all)?;
        let _changing = scope.unless_cancelled(hold(&folder.with_extension("lock"), false, || {})).await?;
        if folder.join(READY).exists() && python.exists() {
            return Ok(python);
        }
        let what = versions.get("distributed").map_or("Dask".to_owned(), |it| format!("the scheduler's Dask {it}"));
        observer.progress(None, &format!("Installing {what}"));
        press_files::remove(&folder)?;
        let (uv, file) =
            (Uv::obtain(&self.folder, &self.tools, scope, observer).await?, folder.join("requirements.txt"));
        uv.create(&folder, observer).await?;
        fs::write(&file, wanted).doing("write", &file)?;
        let mut command = uv.command();
        command.args(["pip", "install", "--compile-bytecode", "--python"]).arg(&python).arg("-r").arg(&file);
        let hint = "Check the connection to the package index.";
        require(&uv.run(command, |_| {}).await?, &format!("Installing {what} failed"), hint)?;
        press_files::replace(&folder.join(READY), "{}").map(|()| python)
    }
}
