use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::OnceLock,
};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{installed, program, repository, until};

/// A data folder of its own, and a copy of `tests/cases` as the user's folder. Both have awkward names.
pub struct Sandbox {
    folder: TempDir,
    interpreter: OnceLock<String>,
    pub variables: BTreeMap<String, String>,
    /// A command line that the programs are started through.
    pub through: Vec<String>,
}

pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        let environments = std::env::var("OLIVE_PRESS_ENVIRONMENTS")
            .unwrap_or_else(|_| repository().join(".tools/environments").display().to_string());
        // With no session bus, no test's notification reaches a real desktop.
        let variables =
            [("OLIVE_PRESS_ENVIRONMENTS", environments.as_str()), ("DBUS_SESSION_BUS_ADDRESS", "disabled:")];
        let variables = variables.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
        let mut sandbox =
            Self { folder: TempDir::new().unwrap(), interpreter: OnceLock::new(), variables, through: Vec::new() };
        sandbox.set("OLIVE_PRESS_HOME", sandbox.home().display());
        if installed().is_some() {
            sandbox.variables.retain(|name, _| !name.starts_with("OLIVE_PRESS"));
        }
        fs::create_dir(sandbox.path("")).unwrap();
        let cases = repository().join("tests/cases");
        for entry in walkdir::WalkDir::new(&cases).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
            sandbox.write(entry.path().strip_prefix(&cases).unwrap(), fs::read(entry.path()).unwrap());
        }
        sandbox
    }

    pub fn set(&mut self, name: &str, value: impl ToString) {
        self.variables.insert(name.to_owned(), value.to_string());
    }

    /// A folder of environments of its own, in which the shared CPU one is ready.
    pub fn own_environments(&mut self) {
        let cpu = self.json(&["env", "prepare"], 0);
        let (shared, id) = (PathBuf::from(&self.variables["OLIVE_PRESS_ENVIRONMENTS"]), cpu["id"].as_str().unwrap());
        let own = self.scratch("environments");
        fs::create_dir(&own).unwrap();
        fs::copy(shared.join(format!("{id}.json")), own.join(format!("{id}.json"))).unwrap();
        #[cfg(unix)]
        std::os::unix::fs::symlink(shared.join(id), own.join(id)).unwrap();
        #[cfg(windows)]
        std::os::windows::fs::symlink_dir(shared.join(id), own.join(id)).unwrap();
        self.set("OLIVE_PRESS_ENVIRONMENTS", own.display());
    }

    /// Makes the programs see the two GPUs of `nvml_stand_in.c`.
    #[cfg(target_os = "linux")]
    pub fn stand_in_for_nvml(&mut self) {
        let mut compiler = Command::new("cc");
        compiler.args(["-shared", "-fPIC", "-Wall", "-Wextra", "-Werror"]);
        compiler.arg(repository().join("tests/end_to_end/rig/nvml_stand_in.c"));
        assert!(compiler.arg("-o").arg(self.scratch("libnvidia-ml.so.1")).status().unwrap().success());
        self.set("LD_LIBRARY_PATH", self.scratch("").display());
    }

    pub fn home(&self) -> PathBuf {
        self.folder.path().join("données v1.0")
    }

    /// A path outside both the user's folder and the data folder.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// A path in the user's folder, where commands run.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join("my modèls").join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Writes a recipe that quantises `tiny.onnx`, with some of its top-level keys replaced.
    pub fn recipe(&self, name: &str, changes: Value) -> PathBuf {
        let mut recipe: Value = serde_json::from_slice(&fs::read(self.path("good.json")).unwrap()).unwrap();
        recipe.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        self.write(name, recipe.to_string())
    }

    /// Writes a recipe with one pass on `tiny.onnx`, for a provider.
    pub fn recipe_for(&self, name: &str, device: &str, provider: &str, pass: &str) -> PathBuf {
        let system =
            json!({ "type": "LocalSystem", "accelerators": [{ "device": device, "execution_providers": [provider] }] });
        self.recipe(name, json!({ "systems": { "s": system }, "target": "s", "passes": { "only": { "type": pass } } }))
    }

    /// Writes a recipe whose script is run as Olive loads it.
    pub fn recipe_with_script(&self, name: &str, script: &str) -> PathBuf {
        self.write(format!("{name}/script.py"), script);
        let data = json!([{ "name": "data", "user_script": format!("{name}/script.py") }]);
        self.recipe(&format!("{name}.json"), json!({ "data_configs": data }))
    }

    /// Writes a recipe that says "holding" in its log, and stays there until `release` is called.
    pub fn held_recipe(&self, name: &str) -> PathBuf {
        let script = "import os, time\nprint('holding in process', os.getpid())\n\
                      for _ in range(6000):\n    os.path.exists('released') or time.sleep(0.05)\nprint('going on')\n";
        self.recipe_with_script(name, script)
    }

    pub fn release(&self) {
        self.write("released", "");
    }

    pub fn command(&self, name: &str) -> Command {
        let line: Vec<PathBuf> = self.through.iter().map(PathBuf::from).chain([program(name)]).collect();
        let mut command = Command::new(&line[0]);
        command.args(&line[1..]);
        self.prepare(&mut command);
        command
    }

    pub fn prepare(&self, command: &mut Command) {
        command.current_dir(self.path("")).envs(&self.variables);
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        let output = self.command("olive-press").args(arguments).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    /// The document that a command prints with `--json`, after checking its exit status.
    pub fn json(&self, arguments: &[&str], status: i32) -> Value {
        let ran = self.run(&[arguments, &["--json"]].concat());
        assert_eq!(ran.status, status, "{arguments:?}\n{:.1500}\n{}", ran.stdout, ran.stderr);
        serde_json::from_str(&ran.stdout).unwrap()
    }

    /// What `doctor` finds, but for a lack of space on the disk that the tests run on.
    pub fn doctor(&self) -> Value {
        let ran = self.run(&["doctor", "--json"]);
        let mut found: Value = serde_json::from_str(&ran.stdout).unwrap();
        let problems = found["problems"].as_array_mut().unwrap();
        assert_eq!(ran.status, i32::from(!problems.is_empty()), "{problems:?}");
        problems.retain(|problem| problem["code"] != "low-disk");
        found
    }

    pub fn job(&self, id: i64) -> Value {
        self.json(&["show", &id.to_string()], 0)
    }

    /// The words of the first line of a job's log that starts so.
    pub fn until_logged(&self, id: i64, start: &str) -> Vec<String> {
        until(&format!("job {id} logs {start}"), || {
            let job = self.job(id);
            let log = self.run(&["logs", &id.to_string()]).stdout;
            let line = log.lines().rfind(|line| line.starts_with(start));
            assert!(line.is_some() || job["finished_at"].is_null(), "it ended first: {}\n{log}", job["error"]);
            line.map(|line| line.split(' ').map(str::to_owned).collect())
        })
    }

    pub fn interpreter(&self) -> String {
        self.interpreter.get_or_init(|| self.run(&["env", "prepare"]).stdout.trim().to_owned()).clone()
    }

    /// Runs a script with the CPU environment's Python, in the user's folder.
    pub fn python(&self, script: &str) -> String {
        self.python_of(&self.interpreter(), script)
    }

    pub fn python_of(&self, interpreter: &str, script: &str) -> String {
        let mut command = self.through.first().map_or_else(|| Command::new(interpreter), Command::new);
        if let Some((_, rest)) = self.through.split_first() {
            command.args(rest).arg(interpreter);
        }
        self.prepare(command.args(["-B", "-c", script]).env("CI", "true"));
        let output = command.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Makes `bare`, an interpreter with no packages. A job that is given it fails within a second.
    pub fn bare_python(&self) {
        self.python("import os, venv\nvenv.create('bare', symlinks=os.name != 'nt')");
    }

    pub fn assert_database_is_sound(&self) {
        let database = json!(self.home().join("olive-press.db"));
        let check = format!(
            "import sqlite3\ndatabase = sqlite3.connect({database})\n\
             print([row for name in ('integrity', 'foreign_key') for row in database.execute(f'PRAGMA {{name}}_check')])"
        );
        assert_eq!(self.python(&check).trim(), "[('ok',)]");
    }

    /// Every file below a folder, with its content.
    pub fn files_in(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
        let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
        entries.map(|entry| (entry.path().to_owned(), fs::read(entry.path()).unwrap_or_default())).collect()
    }
}

/// A test that fails must not leave a job holding the machine.
impl Drop for Sandbox {
    fn drop(&mut self) {
        if !self.home().exists() {
            return;
        }
        let jobs: Value = serde_json::from_str(&self.run(&["jobs", "--json"]).stdout).unwrap_or_default();
        for job in jobs.as_array().into_iter().flatten().rev().filter(|job| job["finished_at"].is_null()) {
            self.run(&["cancel", &job["id"].to_string()]);
        }
    }
}
