//! Names every path in the data folder.

use std::{
    fs,
    path::{Path, PathBuf},
};

use press_records::{Context, JobId, Result};
use press_runtime::environment::Environments;

use crate::location::{self, VARIABLE, create};

const CATALOGUE: &str = "catalogue";

/// The data folder.
#[derive(Debug, Clone)]
pub struct Home {
    root: PathBuf,
    environments: PathBuf,
    /// Holds the tools and downloads. A worker's data folder lies within it.
    pub(crate) outer: PathBuf,
    /// By the variable, which overrides the setting.
    pub(crate) is_named: bool,
}

/// One job's folder.
#[derive(Debug, Clone)]
pub struct JobFolder(pub PathBuf);

impl Home {
    const ENVIRONMENTS_VARIABLE: &str = "OLIVE_PRESS_ENVIRONMENTS";
    /// In an entry of the pass store. It is written last by the launcher, and touched whenever the entry is reused.
    pub const PASS_MARK: &str = "complete.json";

    /// Creates it if need be.
    pub fn locate() -> Result<Self> {
        let given = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let is_named = given(VARIABLE).is_some();
        let root = create(&given(VARIABLE).map_or_else(location::chosen, Ok)?)?;
        let environments = create(&given(Self::ENVIRONMENTS_VARIABLE).unwrap_or_else(|| root.join("environments")))?;
        Ok(Self { outer: root.clone(), root, environments, is_named })
    }

    /// Without creating a data folder where there is none.
    pub fn has_catalogue() -> bool {
        location::data_folder().is_ok_and(|it| Path::new(&it.path).join(CATALOGUE).exists())
    }

    /// A data folder within this one, which is a worker's own while the file is kept. Machines may share this one.
    pub fn for_worker(&self, machine: &str) -> Result<(Self, fs::File)> {
        let (all, machine) = (create(&self.workers())?, machine.replace(|it: char| !it.is_ascii_alphanumeric(), "-"));
        for number in 1.. {
            let root = all.join(format!("{machine:.20}-{number}"));
            if let Some(held) = press_runtime::lock::attempt(&root.with_extension("lock"), false)? {
                return Ok((Self { root: create(&root)?, ..self.clone() }, held));
            }
        }
        unreachable!("there is no last number")
    }

    /// A data folder within this one, in which the providers are proved apart from the user's queue and history.
    pub fn for_proof(&self) -> Result<Self> {
        Ok(Self { root: create(&self.root.join("proof"))?, ..self.clone() })
    }

    pub fn proof_lock(&self) -> PathBuf {
        self.root.join("proof.lock")
    }

    pub fn proof_report(&self) -> PathBuf {
        self.root.join("proof-report.md")
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// What makes another process find the same folders, from any working folder.
    pub fn variables(&self) -> [(&'static str, &Path); 2] {
        [(VARIABLE, &self.root), (Self::ENVIRONMENTS_VARIABLE, &self.environments)]
    }

    pub fn database(&self) -> PathBuf {
        self.root.join("olive-press.db")
    }

    pub fn runner_lock(&self) -> PathBuf {
        self.root.join("runner.lock")
    }

    /// Holds the path of the program that is to run the next job.
    pub fn runner_program(&self) -> PathBuf {
        self.root.join("runner-program.txt")
    }

    /// The window's own files.
    pub fn window(&self) -> PathBuf {
        self.root.join("window")
    }

    pub fn window_drafts(&self) -> PathBuf {
        self.window().join("drafts.json")
    }

    pub fn runner_log(&self) -> PathBuf {
        self.root.join("runner.log")
    }

    pub fn environment_log(&self) -> PathBuf {
        self.root.join("environment.log")
    }

    /// The output of models that are saved, tried or served.
    pub fn model_log(&self) -> PathBuf {
        self.root.join("model.log")
    }

    pub fn cluster_log(&self) -> PathBuf {
        self.root.join("cluster.log")
    }

    /// The output of the jobs that Slurm or LSF runs for us.
    pub fn manager_logs(&self) -> PathBuf {
        self.root.join("cluster-logs")
    }

    pub fn workers(&self) -> PathBuf {
        self.root.join("workers")
    }

    /// Files on their way here, and notes of where those that have arrived are.
    pub fn transfers(&self) -> PathBuf {
        self.root.join("transfers")
    }

    /// What a worker has been sent.
    pub fn inputs(&self) -> PathBuf {
        self.root.join("inputs")
    }

    /// A mark for each pass that a worker has been given.
    pub fn given_passes(&self) -> PathBuf {
        self.root.join("given")
    }

    pub fn pass_store(&self) -> PathBuf {
        self.root.join("passes")
    }

    /// The digests of large files, which the launcher keeps there too.
    pub fn digests(&self) -> PathBuf {
        self.pass_store().join("digests")
    }

    /// A mark for each job whose files are being removed, and for each folder that a save is filling.
    pub fn removals(&self) -> PathBuf {
        self.root.join("removals")
    }

    pub fn reserve(&self) -> PathBuf {
        self.root.join("reserve")
    }

    pub fn examples(&self) -> PathBuf {
        self.root.join("examples")
    }

    pub fn catalogue(&self) -> PathBuf {
        self.root().join(CATALOGUE)
    }

    /// The scripts and requirements of recipes that were copied from the catalogue.
    pub fn copied_recipes(&self) -> PathBuf {
        self.root().join("recipes")
    }

    /// Exists while the system keyring holds a token of ours.
    pub fn token_mark(&self) -> PathBuf {
        self.root.join("token-in-keyring")
    }

    pub fn environments(&self) -> Environments {
        Environments {
            folder: self.environments.clone(),
            tools: self.outer.join("tools"),
            launchers: self.outer.join("launcher"),
        }
    }

    pub fn job(&self, id: JobId) -> JobFolder {
        JobFolder(self.root.join("jobs").join(id.to_string()))
    }

    /// A new job's folder exists only if a client died while adding, or if the database was replaced. In that case it
    /// has a log, and its models are set aside, not lost.
    pub fn make_room(&self, id: JobId) -> Result<JobFolder> {
        let folder = self.job(id);
        if folder.log().exists() || folder.output().exists() {
            let aside = folder.0.with_extension(format!("before-{}", press_store::now()));
            press_files::rename(&folder.0, &aside)?;
        }
        press_files::remove(&folder.0)?;
        fs::create_dir_all(&folder.0).doing("create", &folder.0).map(|()| folder)
    }

    /// The job whose folder holds a path that has no links in it.
    pub fn job_of(&self, path: &Path) -> Option<JobId> {
        let jobs = fs::canonicalize(self.root.join("jobs")).ok()?;
        path.strip_prefix(jobs).ok()?.iter().next()?.to_str()?.parse().ok()
    }
}

impl JobFolder {
    /// Olive's description of a model in the output, which other tools load it by. It names the model's whole path.
    pub const DESCRIPTION: &str = "model_config.json";

    pub fn log(&self) -> PathBuf {
        self.0.join("log.txt")
    }

    /// The rows of `--data`, as they were when the job was added.
    pub fn data(&self) -> PathBuf {
        self.0.join("data.json")
    }

    pub fn write_data(&self, rows: Option<&[u8]>) -> Result<()> {
        rows.map_or(Ok(()), |rows| fs::write(self.data(), rows).doing("write", self.data()))
    }

    /// Its result and the models that it came from, for measuring them again.
    pub fn lineage(&self) -> PathBuf {
        self.0.join("lineage.json")
    }

    /// The digests of its outputs, as they were verified.
    pub fn verified(&self) -> PathBuf {
        self.0.join("verified.json")
    }

    /// The files that its result was made from, as they were then.
    pub fn sources(&self) -> PathBuf {
        self.0.join("sources.json")
    }

    /// The models that it measures together. Released data folders have the file under this name.
    pub fn model_set(&self) -> PathBuf {
        self.0.join("entrants.json")
    }

    /// What the candidates of a search calibrate on.
    pub fn calibration(&self) -> PathBuf {
        self.0.join("calibration")
    }

    /// The recipes that the user has entered in a search.
    pub fn given_recipes(&self) -> PathBuf {
        self.0.join("recipes.json")
    }

    /// The scripts that a search's candidates load.
    pub fn surgeons(&self) -> PathBuf {
        self.0.join("surgeons")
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
