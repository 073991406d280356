//! Finds or installs uv, and runs it.

use std::{
    env::consts::EXE_SUFFIX,
    fs,
    path::{Path, PathBuf},
};

use press_records::{Context, Error, Result};
use tokio::process::Command;

use super::base::UV_LOCK as LOCK;
use crate::{
    Scope,
    process::{Finished, run},
    protocol::Observer,
};

/// An older uv on the PATH is passed over for our own.
const OLDEST_UV: (u32, u32) = (0, 9);
/// The version that uv fetches where none is installed comes first.
const PYTHONS: [&str; 3] = ["3.11", "3.12", "3.13"];
const PYTHON_NAMES: [&str; 6] = ["python3.11", "python3.12", "python3.13", "python3", "python", "py"];

const MOST_WORDS: usize = 150;

pub struct Uv<'a> {
    program: PathBuf,
    /// uv reads the settings of any project that it is started in.
    working_folder: &'a Path,
    scope: &'a Scope,
}

impl<'a> Uv<'a> {
    pub async fn obtain(
        working_folder: &'a Path,
        tools: &Path,
        scope: &'a Scope,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let with = |program| Self { program, working_folder, scope };
        let private = tools.join(LOCK.split_whitespace().next().unwrap_or("uv").replace("==", "-"));
        let own = private.join("bin").join(format!("uv{EXE_SUFFIX}"));
        for program in on_path("uv", scope).into_iter().chain(packaged()).chain([own.clone()]) {
            if version_of(&program, scope).await?.is_some_and(|version| version >= OLDEST_UV) {
                return Ok(with(program));
            }
        }
        observer.progress(None, "Installing uv");
        install_privately(&private, tools, scope).await?;
        Ok(with(own))
    }

    /// An empty environment, on a suitable installed Python or else on one that uv fetches.
    pub async fn create(&self, folder: &Path, observer: &dyn Observer) -> Result<()> {
        let (python, installed) = self.python().await?;
        if !installed {
            observer.progress(None, &format!("Downloading Python {}", PYTHONS[0]));
        }
        let mut command = self.command();
        command.args(["venv", "--no-project", "--python", &python]).arg(folder);
        let hint = "Install Python 3.11, 3.12 or 3.13, or check the connection so that one can be downloaded.";
        require(&self.run(command, |_| {}).await?, "Python could not be set up", hint)
    }

    /// What to ask uv for, and whether it is installed already.
    pub async fn python(&self) -> Result<(String, bool)> {
        for version in PYTHONS {
            let mut command = self.command();
            command.args(["python", "find", "--system", "--no-project", &request(version)]);
            if let Some(path) = try_running(command, self.scope).await? {
                return Ok((path, true));
            }
        }
        Ok((request(PYTHONS[0]), false))
    }

    /// Drops packages from uv's cache, so that they are downloaded again.
    pub async fn forget(&self, packages: &[String]) -> Result<()> {
        let mut command = self.command();
        command.args(["cache", "clean"]).args(packages);
        require(&self.run(command, |_| {}).await?, "uv's cache could not be cleaned", "Run `uv cache clean` yourself.")
    }

    pub(super) async fn run(&self, command: Command, each: impl FnMut(&str)) -> Result<Finished> {
        run(command, self.scope, each).await
    }

    pub(super) async fn run_quietly(&self, command: Command) -> Result<Finished> {
        run(command, &self.scope.quiet(), |_| {}).await
    }

    pub fn command(&self) -> Command {
        let mut command = self.scope.command(&self.program);
        command.current_dir(self.working_folder).args(["--color", "never"]);
        // A company's mirror and certificates are usually set for pip alone.
        for (ours, theirs) in [
            ("UV_DEFAULT_INDEX", ["UV_INDEX_URL", "PIP_INDEX_URL"].as_slice()),
            ("UV_EXTRA_INDEX_URL", &["PIP_EXTRA_INDEX_URL"]),
            ("SSL_CERT_FILE", &["PIP_CERT", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"]),
        ] {
            let value =
                [ours].into_iter().chain(theirs.iter().copied()).find_map(|name| self.scope.variables.get(name));
            command.envs(value.map(|value| (ours, value)));
        }
        command
    }
}

/// Where the packages put theirs, off the PATH so that it is never taken for the user's own.
fn packaged() -> Option<PathBuf> {
    let beside = std::env::current_exe().ok()?.parent()?.to_owned();
    Some(beside.join(if cfg!(windows) { r"tools\uv.exe" } else { "../lib/olive-press/uv" }))
}

fn request(version: &str) -> String {
    format!("cpython@{version}")
}

fn on_path(name: &str, scope: &Scope) -> Vec<PathBuf> {
    which::which_in_global(name, scope.variables.get("PATH")).map(Iterator::collect).unwrap_or_default()
}

/// What a program printed, if it exists and succeeds. Its complaints stay out of the log.
async fn try_running(command: Command, scope: &Scope) -> Result<Option<String>> {
    match run(command, &scope.quiet(), |_| {}).await {
        Err(error) if error.is_cancelled() => Err(error),
        finished => Ok(finished.ok().filter(|finished| finished.succeeded).map(|finished| finished.output)),
    }
}

async fn version_of(uv: &Path, scope: &Scope) -> Result<Option<(u32, u32)>> {
    let mut command = scope.command(uv);
    command.arg("--version");
    let printed = try_running(command, scope).await?.unwrap_or_default();
    let mut numbers = printed.split([' ', '.']).filter_map(|part| part.parse().ok());
    Ok(numbers.next().zip(numbers.next()))
}

async fn install_privately(folder: &Path, tools: &Path, scope: &Scope) -> Result<()> {
    for python in PYTHON_NAMES.iter().flat_map(|name| on_path(name, scope)) {
        let mut trial = scope.command(&python);
        trial.args(["-m", "pip", "--version"]);
        if try_running(trial, scope).await?.is_none() {
            continue;
        }
        scope.log.say(&format!("Installing uv into {} with the pip of {}", folder.display(), python.display()));
        fs::create_dir_all(tools).doing("create", tools)?;
        let staging = tempfile::tempdir_in(tools).doing("write to", tools)?;
        let (lock, target) = (staging.path().join("uv.txt"), staging.path().join("uv"));
        fs::write(&lock, LOCK).doing("write", &lock)?;
        let mut command = scope.command(&python);
        command.args(["-m", "pip", "install", "--quiet", "--require-hashes", "--no-deps", "--only-binary", ":all:"]);
        command.arg("--requirement").arg(&lock).arg("--target").arg(&target).current_dir(staging.path());
        command.envs([("PIP_USER", "0"), ("PIP_REQUIRE_VIRTUALENV", "0"), ("PIP_DISABLE_PIP_VERSION_CHECK", "1")]);
        let hint = "Check the connection and HTTPS_PROXY, or install uv yourself: https://docs.astral.sh/uv/";
        require(&run(command, scope, |_| {}).await?, "uv could not be installed", hint)?;
        return press_files::remove(folder).and_then(|()| press_files::rename(&target, folder));
    }
    Err(Error::new("no-installer", "Neither uv nor a Python with pip is installed, and one of them is needed.")
        .hint("Install uv (https://docs.astral.sh/uv/), or Python with pip (the package python3-pip on Linux)."))
}

pub(super) fn require(finished: &Finished, what: &str, hint: &str) -> Result<()> {
    if finished.succeeded {
        return Ok(());
    }
    Err(Error::new("environment-failed", format!("{what}. {}", reason_in(finished))).hint(hint))
}

/// Its own account of a failure, on one line.
pub(super) fn reason_in(finished: &Finished) -> String {
    let lines = &finished.last_lines;
    let is_error = |line: &String| ["error", "ERROR", "×"].iter().any(|mark| line.trim_start().starts_with(mark));
    let from = lines.iter().position(is_error).unwrap_or(lines.len().saturating_sub(3));
    let words = lines[from..].iter().flat_map(|line| line.split_whitespace());
    let words: Vec<&str> =
        words.filter(|word| !["error:", "×", "╰─▶", "├─▶", "│"].contains(word)).take(MOST_WORDS).collect();
    words.join(" ").replace(" cause:", ":")
}
