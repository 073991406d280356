//! One batch file: its keys, its defaults, and the mistakes that have been found in it.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use press_records::Result;
use serde_json::Value;

use crate::{
    Finding, Pointer,
    document::{Document, Syntax},
    nearest,
    pointer::Spot,
    report::{LIMIT_MB, absolute},
};

/// A batch has these too, and takes the file's where it has none.
const DEFAULTS: [&str; 8] = ["database", "configs", "platform", "data", "local", "dask", "lsf", "slurm"];
const ONLY_IN_A_BATCH: [&str; 3] = ["inputs", "matrix", "exclude"];
const SYSTEMS: [&str; 2] = ["linux", "windows"];
/// More than anyone reads, and a sweep can repeat one mistake in thousands of ways.
const MOST_PROBLEMS: usize = 200;

pub struct BatchFile {
    pub(super) path: PathBuf,
    pub(super) folder: PathBuf,
    pub(super) root: Value,
    pub(super) problems: Problems,
    document: Option<Document>,
}

#[derive(Default)]
pub(super) struct Problems {
    found: Vec<Finding>,
    seen: HashSet<(Vec<String>, String)>,
    /// Counts repeats too.
    pub errors: usize,
}

impl Problems {
    pub fn add(&mut self, finding: Finding) {
        self.errors += usize::from(finding.is_error());
        let has_room = self.found.len() < MOST_PROBLEMS * if finding.is_error() { 2 } else { 1 };
        if has_room && self.seen.insert((finding.pointer.0.clone(), finding.message.clone())) {
            self.found.push(finding);
        }
    }

    pub fn wrong(&mut self, at: &Pointer, expected: &str) {
        self.add(Finding::error("wrong-type", at, format!("`{}` takes {expected}.", at.key())));
    }

    /// Of a mapping.
    pub fn only_keys(&mut self, spot: &Spot, known: &[&str]) {
        for (key, field) in spot.fields().into_iter().filter(|(key, _)| !known.contains(key) && !key.starts_with('.')) {
            let finding =
                Finding::error("unknown-key", &field.at, format!("`{key}` is not a key that belongs here.")).on_key();
            self.add(with_nearest(finding, key, known.iter().copied()));
        }
    }
}

/// A hint, but no fix: an edit would write the file again without its comments and anchors.
pub(super) fn with_nearest<'a>(
    finding: Finding,
    written: &str,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Finding {
    let listed = Vec::from_iter(known.clone().take(20)).join(", ");
    match nearest(written, known) {
        Some(right) => finding.hint(format!("Did you mean `{right}`?")),
        None if listed.is_empty() => finding,
        None => finding.hint(format!("There are: {listed}.")),
    }
}

impl BatchFile {
    pub fn text_of(path: &Path) -> Result<String> {
        press_text::read(path, "a batch file", LIMIT_MB)
    }

    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self::parse(&Self::text_of(path)?, path))
    }

    /// As if it were saved at `path`.
    pub fn parse(text: &str, path: &Path) -> Self {
        let folder = absolute(path).parent().map(Path::to_owned).unwrap_or_default();
        let mut file =
            Self { path: path.to_owned(), folder, root: Value::Null, problems: Problems::default(), document: None };
        match Document::parse(text, Syntax::of(path, text)) {
            Ok(mut document) => (file.root, file.document) = (document.value.take(), Some(document)),
            Err(fault) if fault.message == "It is empty." => {
                file.problems.add(fault.hint("A batch has a name, and inputs under it."))
            }
            Err(fault) => file.problems.add(*fault),
        }
        let root = Spot::root(&file.root);
        if root.is_set() && (!root.value.is_object() || root.get("input_model").is_set()) {
            let finding = Finding::error("not-a-batch", &root.at, "This is not a batch file.");
            file.problems.add(finding.hint("A batch file maps names to batches, each with its inputs."));
            file.root = Value::Null;
        }
        for name in Vec::from_iter(file.keys().filter(|name| !file.root[name].is_object()).map(str::to_owned)) {
            let finding = Finding::error(
                "unknown-key",
                &Pointer::to(&[&name]),
                format!("`{name}` is neither a batch nor a default."),
            );
            file.problems.add(with_nearest(finding.on_key(), &name, DEFAULTS.into_iter().chain(["aliases"])));
        }
        for name in DEFAULTS.into_iter().filter(|name| file.root[name].get("inputs").is_some()) {
            let message = format!("`{name}` is a default for the file's batches, so no batch can have that name.");
            file.problems.add(Finding::error("unknown-key", &Pointer::to(&[name]), message).on_key());
        }
        file
    }

    fn keys(&self) -> impl Iterator<Item = &str> + Clone {
        let keys = self.root.as_object().into_iter().flat_map(|fields| fields.keys()).map(String::as_str);
        keys.filter(|key| !key.starts_with(['.', '$']) && *key != "aliases" && !DEFAULTS.contains(key))
    }

    pub(super) fn batches(&self) -> impl Iterator<Item = &str> + Clone {
        self.keys().filter(|name| self.root[name].is_object())
    }

    pub(super) fn take_problems(&mut self) -> (PathBuf, Vec<Finding>) {
        let mut found = std::mem::take(&mut self.problems).found;
        if let Some(document) = &self.document {
            found = found.into_iter().map(|finding| document.locate(finding)).collect();
            found.extend(document.findings.iter().map(|finding| Finding { fix: None, ..finding.clone() }));
        }
        found.sort_by_key(|finding| (finding.line, finding.column));
        (self.path.clone(), found)
    }
}

/// A batch's settings, with the file's defaults filled in.
pub(super) struct Settings<'a> {
    pub own: Spot<'a>,
    root: Spot<'a>,
}

impl<'a> Settings<'a> {
    pub fn of(root: &'a Value, name: &str, problems: &mut Problems) -> Self {
        let settings = Self { own: Spot::root(root).get(name), root: Spot::root(root) };
        problems.only_keys(&settings.own, &[ONLY_IN_A_BATCH.as_slice(), &DEFAULTS].concat());
        settings
    }

    pub fn get(&self, key: &str) -> Spot<'a> {
        if self.own.value.get(key).is_some() { self.own.get(key) } else { self.root.get(key) }
    }

    pub fn database(&self, folder: &Path, problems: &mut Problems) -> Option<PathBuf> {
        let mut spot = self.get("database");
        if spot.value.is_object() {
            problems.only_keys(&spot, &SYSTEMS);
            spot = spot.get(SYSTEMS[usize::from(cfg!(windows))]);
        } else if !spot.is_set() {
            return Some(folder.to_owned());
        }
        let Some(written) = spot.text() else {
            problems.wrong(&spot.at, "the path of a folder");
            return None;
        };
        let found = dunce::canonicalize(folder.join(local_path(written))).ok().filter(|path| path.is_dir());
        if found.is_none() {
            let finding =
                Finding::error("missing-file", &spot.at, format!("The database `{written}` is not a folder."));
            problems.add(finding.hint("It is relative to the batch file."));
        }
        found
    }

    /// The batch's own, and the file's.
    pub fn layers(&self, key: &str) -> [Spot<'a>; 2] {
        [self.own.get(key), self.root.get(key)]
    }
}

/// Backslashes are read as separators, so that a file from Windows works anywhere, and `~/` as the user's folder.
pub(super) fn local_path(written: &str) -> PathBuf {
    let path = if written.starts_with(r"\\") { written.to_owned() } else { written.trim().replace('\\', "/") };
    let in_home = path.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    in_home.unwrap_or_else(|| path.into())
}
