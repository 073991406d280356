//! Finds the code that a recipe would run, and gives it a digest that consent can be tied to.

use std::path::{Path, PathBuf};

use press_records::{Code, CodeItem, CodeKind, Context, Error, Result};
use serde_json::{Map, Value};
use walkdir::WalkDir;

use crate::{
    Requirements, digests,
    paths::SCRIPT_KEYS,
    surgeon,
    walk::{objects, setting, type_of},
};

const IMPORTABLE: [&str; 5] = ["py", "pyw", "pyc", "pyd", "so"];
/// A script's folder with more entries than this is not searched to its end, so its consent is not remembered.
const MOST_ENTRIES: usize = 50_000;

/// Nothing, if the recipe runs only Olive's own code. Requirements count, since installing a package runs its code.
/// `memory` is a folder in which the digests of large files are remembered.
pub fn code_of(
    recipe: &Value,
    working_folder: &Path,
    requirements: Option<&Requirements>,
    memory: Option<&Path>,
) -> Result<Option<Code>> {
    let mut search = Search { working_folder, memory, items: Vec::new(), digest: blake3::Hasher::new(), pinned: true };
    let all = objects(recipe);
    // The scripts come first, since they are what the user should read.
    let mut folders = Vec::new();
    for fields in all.iter().filter_map(|owner| owner.as_object()) {
        for script in SCRIPT_KEYS.iter().filter_map(|key| text(fields, key)) {
            let script = search.path(script);
            let script = if script.is_dir() { script.join("__init__.py") } else { script };
            folders.extend(script.parent().map(Path::to_owned));
            search.file(CodeKind::Script, &script)?;
        }
        folders.extend(text(fields, "script_dir").map(|folder| search.path(folder)));
    }
    folders.sort();
    folders.dedup();
    for folder in &folders {
        search.importable(folder)?;
    }
    for owner in all {
        search.settings(owner, &recipe["input_model"])?;
    }
    for file in requirements.iter().flat_map(|requirements| &requirements.files) {
        search.file(CodeKind::Requirements, file)?;
    }
    let Search { items, digest, pinned, .. } = search;
    Ok((!items.is_empty()).then(|| Code { digest: digest.finalize().to_hex().to_string(), pinned, items }))
}

struct Search<'a> {
    working_folder: &'a Path,
    memory: Option<&'a Path>,
    items: Vec<CodeItem>,
    digest: blake3::Hasher,
    pinned: bool,
}

impl Search<'_> {
    fn path(&self, written: &str) -> PathBuf {
        let path = self.working_folder.join(written);
        dunce::canonicalize(&path).unwrap_or(path)
    }

    fn settings(&mut self, owner: &Value, model: &Value) -> Result<()> {
        let Some(fields) = owner.as_object() else { return Ok(()) };
        let is_on = |key: &str| fields.get(key).is_some_and(is_true);
        if is_on("trust_remote_code")
            || fields.get("hf_remote").is_some_and(|on| is_true(on) && on != "false")
            || is_on("confirm_run_unsafe_code")
        {
            self.remote_code(fields, model)?;
        }
        let unpickles = fields.get("weights_only").is_some_and(|only| !is_true(only));
        if unpickles || type_of(owner) == "pytorchmodel" {
            self.pickle(setting(if unpickles { model } else { owner }, "model_path").as_str())?;
        }
        if ["pythonenvironment", "isolatedort", "docker"].contains(&type_of(owner).as_str()) {
            let place = ["python_environment_path", "dockerfile"].iter().find_map(|key| setting(owner, key).as_str());
            self.unpinned(CodeKind::Interpreter, place.unwrap_or("on the PATH"));
        }
        let providers = fields.get("execution_providers").and_then(Value::as_array).into_iter().flatten();
        for library in providers.filter_map(|provider| provider[1].as_str()) {
            match self.path(library) {
                path if path.is_file() => self.file(CodeKind::Library, &path)?,
                _ => self.unpinned(CodeKind::Library, library),
            }
        }
        Ok(())
    }

    fn remote_code(&mut self, fields: &Map<String, Value>, model: &Value) -> Result<()> {
        let own = text(fields, "data_name").or(text(fields, "model_name"));
        let name = own.or(setting(model, "model_path").as_str()).unwrap_or("the model");
        let revision =
            if own.is_some() { fields.get("revision") } else { setting(model, "load_kwargs").get("revision") };
        let commit = revision.and_then(Value::as_str).filter(|revision| is_commit(revision));
        match (self.path(name), commit) {
            (folder, _) if folder.is_dir() => {
                // Its configuration may name code in another repository, so the folder's content does not pin it.
                self.unpinned(CodeKind::RemoteCode, &folder.to_string_lossy());
                self.importable(&folder)?;
            }
            (_, Some(commit)) => self.add(CodeKind::RemoteCode, format!("{name} at {commit}"), name, commit.as_bytes()),
            (_, None) => self.unpinned(CodeKind::RemoteCode, name),
        }
        Ok(())
    }

    fn pickle(&mut self, written: Option<&str>) -> Result<()> {
        let Some(written) = written else { return Ok(()) };
        match self.path(written) {
            path if path.is_file() => self.file(CodeKind::Pickle, &path)?,
            // With a loader script, a name that is not a file is the script's business.
            path if path.is_dir() || !self.items.iter().any(|item| item.kind == CodeKind::Script) => {
                self.unpinned(CodeKind::Pickle, written);
            }
            _ => {}
        }
        Ok(())
    }

    fn importable(&mut self, folder: &Path) -> Result<()> {
        let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(|entry| {
            let name = entry.file_name().to_string_lossy();
            let is_apart = name.starts_with('.') || name == "__pycache__" || name == "node_modules";
            entry.depth() == 0 || !(is_apart || (entry.file_type().is_dir() && is_python_installation(entry.path())))
        });
        for (count, entry) in walk.flatten().enumerate() {
            if count == MOST_ENTRIES {
                self.pinned = false;
                break;
            }
            let suffix = entry.path().extension().unwrap_or_default().to_string_lossy().to_lowercase();
            if entry.file_type().is_file() && IMPORTABLE.contains(&suffix.as_str()) {
                self.file(CodeKind::Importable, entry.path())?;
            }
        }
        Ok(())
    }

    fn file(&mut self, kind: CodeKind, path: &Path) -> Result<()> {
        let name = path.to_string_lossy().into_owned();
        let is_script = matches!(kind, CodeKind::Script | CodeKind::Importable);
        if self.items.iter().any(|item| item.name == name) || (is_script && surgeon::is_ours(path)) {
            return Ok(());
        }
        if !path.metadata().doing("read", path)?.is_file() {
            return Err(Error::new("not-a-file", format!("{name} is not a regular file.")));
        }
        let content = digests::of_file(path, self.memory).doing("read", path)?;
        // Relative, so that a copy of the same code elsewhere is the same code.
        let relative = path.strip_prefix(self.working_folder).unwrap_or(path).to_string_lossy();
        self.add(kind, name, &relative, content.as_bytes());
        Ok(())
    }

    fn unpinned(&mut self, kind: CodeKind, name: &str) {
        self.pinned = false;
        self.add(kind, name.to_owned(), name, &[]);
    }

    fn add(&mut self, kind: CodeKind, name: String, identity: &str, content: &[u8]) {
        let item = CodeItem { kind, name };
        if !self.items.contains(&item) {
            self.digest.update(format!("{kind:?} {identity:?} {}", content.len()).as_bytes()).update(content);
            self.items.push(item);
        }
    }
}

fn text<'a>(fields: &'a Map<String, Value>, key: &str) -> Option<&'a str> {
    fields.get(key)?.as_str().filter(|text| !text.is_empty())
}

/// Python takes even the string "false" for true where a setting is not validated.
fn is_true(value: &Value) -> bool {
    !(value.is_null() || *value == false || *value == 0 || *value == "")
}

fn is_commit(revision: &str) -> bool {
    revision.len() == 40 && revision.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub(crate) fn is_python_installation(folder: &Path) -> bool {
    folder.join("pyvenv.cfg").exists() || folder.join("conda-meta").exists()
}
