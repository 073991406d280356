//! The files that a recipe needs on another machine, apart from its code.

use std::{
    collections::BTreeSet,
    fs,
    path::{Component, Path, PathBuf},
};

use globset::GlobBuilder;
use press_records::{Error, Result};
use serde_json::Value;
use walkdir::WalkDir;

use crate::{
    code::is_python_installation,
    onnx_file,
    paths::{SCRIPT_KEYS, WRITTEN_TO, names_a_path},
    walk::strings_mut,
};

const MOST_FILES: usize = 200_000;
/// How the names of a model's configuration, tokenizer and image processor start.
const ASSETS: &str = "config.json generation_config genai_config preprocessor_config processor_config tokenizer \
    special_tokens added_tokens vocab. merges.txt spiece. sentencepiece. chat_template modules.json";

#[derive(Debug, Default)]
pub struct Belongings {
    pub files: BTreeSet<PathBuf>,
    /// Those that are wanted whole, so that a new file in one is a change.
    pub folders: BTreeSet<PathBuf>,
}

impl Belongings {
    /// Any file that it names, the folders and wildcards under keys for paths, and what lies with a model.
    pub fn of(recipe: &Value, working_folder: &Path) -> Result<Self> {
        let (mut found, mut named) = (Self::default(), Vec::new());
        strings_mut(&mut recipe.clone(), "", &mut |key, value| named.push((key.to_owned(), value.take())));
        for (key, value) in named.iter().filter(|(key, _)| !WRITTEN_TO.contains(&key.as_str())) {
            let Some(written) = value.as_str().filter(|text| !text.is_empty()) else { continue };
            let path = tidy(&working_folder.join(written));
            let is_code = key == "script_dir" || SCRIPT_KEYS.contains(&key.as_str());
            let is_for_paths =
                !is_code && (names_a_path(key) || ["train", "validation", "test"].contains(&key.as_str()));
            if path.is_file() || (is_for_paths && path.is_dir()) {
                found.add(&path)?;
            } else if is_for_paths && written.contains(['*', '?']) {
                found.add_matches(&path)?;
            }
        }
        Ok(found)
    }

    /// A file with what belongs to it, or a folder but for what is hidden and any Python environment.
    pub fn add(&mut self, path: &Path) -> Result<()> {
        let path = tidy(path);
        if path.is_dir() {
            return self.walk(&path, |_| true);
        }
        let folder = path.parent().unwrap_or(&path);
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "onnx" => {
                // ONNX Runtime refuses any other place too.
                let contents = onnx_file::read(&path);
                let places = contents.locations.iter().map(|name| tidy(&folder.join(name)));
                self.files.extend(places.filter(|file| file.starts_with(folder) && file.is_file()));
                // Hub repositories keep their ONNX files in a folder below the tokenizer.
                let homes = folder.ancestors().take(if folder.ends_with("onnx") { 2 } else { 1 });
                for entry in homes.filter_map(|home| fs::read_dir(home).ok()).flatten().flatten() {
                    let is_asset =
                        ASSETS.split(' ').any(|start| entry.file_name().to_string_lossy().starts_with(start));
                    self.files.extend(Some(entry.path()).filter(|file| is_asset && file.is_file()));
                }
            }
            "xml" => self.files.extend(Some(path.with_extension("bin")).filter(|weights| weights.is_file())),
            _ => {}
        }
        self.files.insert(path);
        Ok(())
    }

    fn add_matches(&mut self, pattern: &Path) -> Result<()> {
        let fixed = pattern.ancestors().find(|it| !it.to_string_lossy().contains(['*', '?'])).unwrap_or(pattern);
        let rest = pattern.strip_prefix(fixed).unwrap_or(pattern).to_string_lossy().replace('\\', "/");
        let Ok(glob) = GlobBuilder::new(&rest).literal_separator(true).build() else { return Ok(()) };
        let matcher = glob.compile_matcher();
        self.walk(fixed, |file| file.strip_prefix(fixed).is_ok_and(|rest| matcher.is_match(rest)))
    }

    fn walk(&mut self, folder: &Path, is_wanted: impl Fn(&Path) -> bool) -> Result<()> {
        let entries = WalkDir::new(folder).follow_links(true).into_iter().filter_entry(|entry| {
            let is_apart = entry.file_name().to_string_lossy().starts_with('.') || entry.file_name() == "__pycache__";
            entry.depth() == 0 || !(is_apart || (entry.file_type().is_dir() && is_python_installation(entry.path())))
        });
        for (count, entry) in entries.flatten().enumerate() {
            if count == MOST_FILES {
                let message = format!(
                    "{} holds more than {MOST_FILES} files, the most that can be sent to a cluster.",
                    folder.display()
                );
                return Err(Error::new("too-large", message));
            }
            if entry.file_type().is_dir() {
                self.folders.insert(entry.into_path());
            } else if entry.file_type().is_file() && is_wanted(entry.path()) {
                self.files.insert(entry.into_path());
            }
        }
        Ok(())
    }
}

/// Without `.` and `..`. Links are left alone, since a model's files find each other by the names of their links.
/// But on Unix, `..` after a link leads out of the folder that it points to.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => {
                if cfg!(unix) && tidied.is_absolute() && tidied.is_symlink() {
                    tidied = fs::canonicalize(&tidied).unwrap_or(tidied);
                }
                tidied.pop();
            }
            part => tidied.push(part),
        }
    }
    tidied
}
