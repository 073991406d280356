mod downloads;
mod location;

use std::{
    fs,
    path::{Path, PathBuf},
};

pub use location::{DataFolder, choose_data_folder, data_folder};
use press_records::{Context, Error, JobId, Result};
use press_runtime::environment::Environments;

/// The data folder. Every path below it is named here.
#[derive(Debug, Clone)]
pub struct Home {
    root: PathBuf,
    environments: PathBuf,
    /// By the variable, which overrides the setting.
    is_named: bool,
}

/// One job's folder.
#[derive(Debug, Clone)]
pub(crate) struct JobFolder(pub PathBuf);

impl Home {
    const VARIABLE: &str = "OLIVE_PRESS_HOME";
    const ENVIRONMENTS_VARIABLE: &str = "OLIVE_PRESS_ENVIRONMENTS";

    /// Creates it if need be.
    pub fn locate() -> Result<Self> {
        let given = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let is_named = given(Self::VARIABLE).is_some();
        let root = create(&given(Self::VARIABLE).map_or_else(location::chosen, Ok)?)?;
        let environments = create(&given(Self::ENVIRONMENTS_VARIABLE).unwrap_or_else(|| root.join("environments")))?;
        Ok(Self { root, environments, is_named })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// What makes another process find the same folders, from any working folder.
    pub fn variables(&self) -> [(&'static str, &Path); 2] {
        [(Self::VARIABLE, &self.root), (Self::ENVIRONMENTS_VARIABLE, &self.environments)]
    }

    pub(crate) fn database(&self) -> PathBuf {
        self.root.join("olive-press.db")
    }

    pub(crate) fn runner_lock(&self) -> PathBuf {
        self.root.join("runner.lock")
    }

    /// Holds the path of the program that is to run the next job.
    pub(crate) fn runner_program(&self) -> PathBuf {
        self.root.join("runner-program.txt")
    }

    /// The window's own files.
    pub fn window(&self) -> PathBuf {
        self.root.join("window")
    }

    pub(crate) fn runner_log(&self) -> PathBuf {
        self.root.join("runner.log")
    }

    pub(crate) fn environment_log(&self) -> PathBuf {
        self.root.join("environment.log")
    }

    pub(crate) fn pass_store(&self) -> PathBuf {
        self.root.join("passes")
    }

    /// The digests of large files, which the launcher keeps there too.
    pub(crate) fn digests(&self) -> PathBuf {
        self.pass_store().join("digests")
    }

    pub(crate) fn reserve(&self) -> PathBuf {
        self.root.join("reserve")
    }

    pub(crate) fn examples(&self) -> PathBuf {
        self.root.join("examples")
    }

    /// Exists while the system keyring holds a token of ours.
    pub(crate) fn token_mark(&self) -> PathBuf {
        self.root.join("token-in-keyring")
    }

    pub(crate) fn environments(&self) -> Environments {
        Environments {
            folder: self.environments.clone(),
            tools: self.root.join("tools"),
            launchers: self.root.join("launcher"),
        }
    }

    pub(crate) fn job(&self, id: JobId) -> JobFolder {
        JobFolder(self.root.join("jobs").join(id.to_string()))
    }

    /// A new job's folder exists only if a client died while adding, or if the database was replaced. In that case it
    /// has a log, and its models are set aside, not lost.
    pub(crate) fn make_room(&self, id: JobId) -> Result<JobFolder> {
        let folder = self.job(id);
        if folder.log().exists() || folder.output().exists() {
            let aside = folder.0.with_extension(format!("before-{}", press_store::now()));
            press_files::rename(&folder.0, &aside)?;
        }
        press_files::remove(&folder.0)?;
        fs::create_dir_all(&folder.0).doing("create", &folder.0).map(|()| folder)
    }

    /// The job whose folder holds a path that has no links in it.
    pub(crate) fn job_of(&self, path: &Path) -> Option<JobId> {
        let jobs = fs::canonicalize(self.root.join("jobs")).ok()?;
        path.strip_prefix(jobs).ok()?.iter().next()?.to_str()?.parse().ok()
    }
}

impl JobFolder {
    pub fn log(&self) -> PathBuf {
        self.0.join("log.txt")
    }

    /// The rows of `--data`, as they were when the job was added.
    pub fn data(&self) -> PathBuf {
        self.0.join("data.json")
    }

    /// Its result and the models that it came from, for measuring them again.
    pub fn lineage(&self) -> PathBuf {
        self.0.join("lineage.json")
    }

    /// The files that its result was made from, as they were then.
    pub fn sources(&self) -> PathBuf {
        self.0.join("sources.json")
    }

    /// The models that a study measures.
    pub fn entrants(&self) -> PathBuf {
        self.0.join("entrants.json")
    }

    /// What the candidates of a search calibrate on.
    pub fn calibration(&self) -> PathBuf {
        self.0.join("calibration")
    }

    pub fn secrets(&self) -> PathBuf {
        self.0.join("secrets.json")
    }

    pub fn output(&self) -> PathBuf {
        self.0.join("output")
    }

    /// Olive's own cache, temporary files and prepared inputs.
    pub fn work(&self) -> PathBuf {
        self.0.join("work")
    }

    /// Removes what only a job that has yet to end needs.
    pub fn tidy(&self) {
        let _ = press_files::remove(&self.secrets());
        let _ = press_files::remove(&self.work());
    }

    /// For an attempt that did not complete: a model that was not verified must not be mistaken for a result.
    pub fn discard(&self) {
        self.tidy();
        let _ = press_files::remove(&self.output());
    }
}

fn create(folder: &Path) -> Result<PathBuf> {
    let absolute = fs::create_dir_all(folder).and_then(|()| dunce::canonicalize(folder));
    let absolute = absolute.doing("create the data folder", folder)?;
    if absolute.to_str().is_none() {
        return Err(Error::new("invalid-path", format!("The path {} is not valid Unicode.", absolute.display())));
    }
    Ok(absolute)
}
