//! What `scripts/pin-release` has kept of a release, opened with today's program.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};
use walkdir::WalkDir;

use super::losses;
use crate::rig::{Sandbox, repository};

const RELEASED_HOME: &str = "/tmp/olive-press-release/home";
const RELEASED_USER: &str = "/tmp/olive-press-release/user";

/// Prose in a release's exports that has been changed on purpose, with what it now says.
const REWORDED: [(&str, &str); 1] = [(
    "in points of accuracy, else in percent of perplexity, else in points of agreement with the baseline, paired",
    "what the main score has lost against the baseline, in points (pt) or in percent, paired",
)];

pub fn reworded(text: &str) -> String {
    REWORDED.iter().fold(text.to_owned(), |text, (released, today)| text.replace(released, today))
}

pub struct Release(PathBuf);

/// A copy of a release's data folder and of its user's files.
pub struct Opened {
    pub sandbox: Sandbox,
    jobs: Value,
}

impl Release {
    pub fn all() -> Vec<Self> {
        let folders = fs::read_dir(repository().join("tests/releases")).unwrap().map(|entry| entry.unwrap().path());
        let all = Vec::from_iter(folders.filter(|folder| folder.is_dir() && !folder.ends_with("maker")).map(Self));
        assert!(!all.is_empty(), "no release is pinned");
        all
    }

    pub fn read(&self, name: &str) -> Value {
        serde_json::from_slice(&fs::read(self.0.join(name)).unwrap()).unwrap()
    }

    pub fn assert_nothing_lost(&self, lost: &[String]) {
        let corrected = fs::read_to_string(self.0.with_extension("corrected.txt")).unwrap_or_default();
        let lost =
            Vec::from_iter(lost.iter().map(String::as_str).filter(|it| !corrected.lines().any(|line| line == *it)));
        let first = lost[..lost.len().min(80)].join("\n");
        assert!(lost.is_empty(), "{} differences from {}:\n{first}", lost.len(), self.0.display());
    }

    pub fn open(&self) -> Opened {
        let mut sandbox = Sandbox::new();
        sandbox.set("TZ", "UTC");
        fs::remove_dir_all(sandbox.path("")).unwrap();
        let opened = Opened { sandbox, jobs: self.read("jobs.json") };
        let sandbox = &opened.sandbox;
        // Another sandbox finds the interpreter, so that no command sees this data folder before it is whole.
        let other = Sandbox::new();
        other.python(&format!("import shutil\nshutil.unpack_archive({})", json!(self.0.join("data-folder.tar.xz"))));
        opened.copy(&self.0.join("user"), &sandbox.path(""));
        opened.copy(&other.path("home"), &sandbox.home());
        other.write("moved.sql", opened.moved_here(&fs::read_to_string(other.path("olive-press.sql")).unwrap()));
        other.python(&format!(
            "import sqlite3\nsqlite3.connect({}).executescript(open('moved.sql', encoding='utf-8').read())",
            json!(sandbox.home().join("olive-press.db"))
        ));
        opened
    }
}

impl Opened {
    /// The id of the job that has this name in `jobs.json`.
    pub fn id(&self, name: &str) -> String {
        self.jobs[name].as_i64().unwrap().to_string()
    }

    /// Runs each recorded command, and returns what is missing from its answer or has changed in it.
    pub fn replay(&self, recorded: &Value) -> Vec<String> {
        let recorded = recorded.as_array().unwrap();
        assert!(!recorded.is_empty());
        recorded.iter().flat_map(|answer| self.ask_again(answer)).collect()
    }

    fn ask_again(&self, answer: &Value) -> Vec<String> {
        let line = answer["run"].as_str().unwrap();
        let ran = self.sandbox.run(&Vec::from_iter(line.split(' ')));
        assert!(
            ["logs", "report"].iter().any(|it| line.starts_with(it)) || !ran.stdout.contains(RELEASED_HOME),
            "`{line}` names the former data folder"
        );
        let printed = self.moved_back(&ran.stdout);
        let document = || serde_json::from_str(&printed).unwrap_or_else(|fault| panic!("{line}: {fault}"));
        let lacks_only_space = line.starts_with("doctor") && self.sandbox.doctor()["problems"] == json!([]);
        let lost = if answer["status"] != ran.status && !(ran.status == 1 && lacks_only_space) {
            vec![format!("the exit status was {}, and is {}: {}", answer["status"], ran.status, ran.stderr)]
        } else if let Some(released) = answer.get("json") {
            losses::of_values(released, &document())
        } else if let Some(released) = answer.get("fields") {
            losses::of_fields(released, &document())
        } else {
            losses::of_lines(answer["text"].as_array().unwrap().iter().map(|line| line.as_str().unwrap()), &printed)
        };
        lost.iter().map(|loss| format!("`{line}`: {loss}")).collect()
    }

    fn copy(&self, from: &Path, to: &Path) {
        for entry in WalkDir::new(from).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file()) {
            let (bytes, path) = (fs::read(entry.path()).unwrap(), to.join(entry.path().strip_prefix(from).unwrap()));
            let moved = str::from_utf8(&bytes).map(|text| self.moved_here(text).into_bytes());
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, moved.unwrap_or(bytes)).unwrap();
        }
    }

    fn folders(&self) -> [(&str, String); 2] {
        [(RELEASED_HOME, self.sandbox.home()), (RELEASED_USER, self.sandbox.path("").components().collect())]
            .map(|(released, here)| (released, here.display().to_string()))
    }

    /// Only the user's folder. The program itself finds that its data folder has moved.
    fn moved_here(&self, text: &str) -> String {
        let [_, (released, here)] = self.folders();
        text.replace(released, &here)
    }

    fn moved_back(&self, text: &str) -> String {
        self.folders().iter().fold(text.to_owned(), |text, (released, here)| text.replace(here, released))
    }
}
