//! Finds and reads the pip requirements file that comes with a recipe.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
    time::SystemTime,
};

use press_records::{Context, Error, Result};

const LIMIT_MB: u64 = 1;
const MOST_FILES: usize = 32;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Requirements {
    /// The file itself, then those that it includes.
    pub files: Vec<PathBuf>,
    /// Requirements and options, without comments, and with included files in their place.
    pub lines: Vec<String>,
    pub constraints: Vec<String>,
}

/// A large folder is listed again only when it has changed, since each of its recipes asks.
fn only_one_in(folder: &Path) -> Option<PathBuf> {
    const LARGE: usize = 100;
    static LISTED: Mutex<BTreeMap<PathBuf, (SystemTime, Option<PathBuf>)>> = Mutex::new(BTreeMap::new());
    let listed = || LISTED.lock().unwrap_or_else(PoisonError::into_inner);
    let changed = folder.metadata().and_then(|facts| facts.modified()).ok()?;
    if let Some((_, found)) = listed().get(folder).filter(|(then, _)| *then == changed) {
        return found.clone();
    }
    let files = Vec::from_iter(fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path()));
    let mut named = files.iter().filter(|file| {
        let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        name.starts_with("requirements") && name.ends_with(".txt") && file.is_file()
    });
    let found = named.next().filter(|_| named.next().is_none()).cloned();
    if files.len() > LARGE {
        listed().insert(folder.to_owned(), (changed, found.clone()));
    }
    found
}

impl Requirements {
    /// The nearest `requirements.txt` from the recipe's folder up to its working folder, or else the only
    /// `requirements*.txt` beside the recipe.
    pub fn find(recipe: &Path, working_folder: &Path) -> Option<PathBuf> {
        let own = recipe.parent()?;
        let folders = own.ancestors().take_while(|folder| folder.starts_with(working_folder));
        let nearest = folders.map(|folder| folder.join("requirements.txt")).find(|file| file.is_file());
        nearest.or_else(|| only_one_in(own))
    }

    pub fn read(path: &Path) -> Result<Self> {
        let mut requirements = Self::default();
        requirements.include(path, false)?;
        Ok(requirements)
    }

    /// The normalised name of the package on a line, unless the line is an option or a bare address.
    pub fn package_of(line: &str) -> Option<String> {
        let end = line.find(|letter: char| !letter.is_ascii_alphanumeric() && !"-_.".contains(letter));
        let (name, rest) = line.split_at(end.unwrap_or(line.len()));
        if rest.starts_with(['+', ':', '/', '\\']) || !name.starts_with(|letter: char| letter.is_ascii_alphanumeric()) {
            return line.to_lowercase().contains("/microsoft/olive").then(|| "olive-ai".to_owned());
        }
        Some(name.to_lowercase().replace(['_', '.'], "-"))
    }

    /// Whether they ask for an Olive by version or address, which may know other passes than ours.
    pub fn brings_own_olive(&self) -> bool {
        let is_olive = |line: &&String| Self::package_of(line).as_deref() == Some("olive-ai");
        self.lines.iter().chain(&self.constraints).filter(is_olive).any(|line| line.contains(['=', '<', '>', '@', ':']))
    }

    fn include(&mut self, path: &Path, as_constraints: bool) -> Result<()> {
        let path = dunce::canonicalize(path).doing("read", path)?;
        if self.files.contains(&path) {
            return Ok(());
        }
        if self.files.len() == MOST_FILES {
            let message = format!("{} includes more than {MOST_FILES} files, the limit.", self.files[0].display());
            return Err(Error::new("too-large", message));
        }
        let text = press_text::read(&path, "a requirements file", LIMIT_MB)?.replace("\\\n", " ");
        self.files.push(path.clone());
        for line in text.lines().map(without_comment).filter(|line| !line.is_empty()) {
            let named = |flags: [&str; 2]| flags.iter().find_map(|flag| line.strip_prefix(flag));
            let file =
                |name: &str| path.with_file_name("").join(name.trim_start_matches([' ', '=']).replace('\\', "/"));
            match (named(["--requirement", "-r"]), named(["--constraint", "-c"])) {
                (Some(name), _) => self.include(&file(name), as_constraints)?,
                (_, Some(name)) => self.include(&file(name), true)?,
                _ if as_constraints => self.constraints.push(line.to_owned()),
                _ => self.lines.push(line.to_owned()),
            }
        }
        Ok(())
    }
}

fn without_comment(line: &str) -> &str {
    let start = line.match_indices('#').map(|(at, _)| at).find(|&at| at == 0 || line[..at].ends_with([' ', '\t']));
    line[..start.unwrap_or(line.len())].trim()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn includes_comments_and_continued_lines_are_resolved() {
        let folder = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
        write("requirements.txt", "\u{feff}# ours\r\n-r base.txt\r\nOlive_AI==0.11.0  # why\r\n--constraint=c.txt\r\n");
        write("base.txt", "-r requirements.txt\nnumpy \\\n<2\n");
        write("c.txt", "onnx<1.19");
        let found = Requirements::find(&folder.path().join("cpu/r.json"), folder.path()).unwrap();
        let read = Requirements::read(&found).unwrap();
        assert_eq!(read.lines, ["numpy  <2", "Olive_AI==0.11.0"]);
        assert_eq!((read.constraints.as_slice(), read.files.len()), (["onnx<1.19".to_owned()].as_slice(), 3));
        assert!(read.brings_own_olive());
        assert_eq!(Requirements::find(&folder.path().join("cpu/r.json"), &folder.path().join("cpu")), None);
    }

    #[test]
    fn packages_are_named_however_they_are_written() {
        for (line, name) in [
            ("onnxruntime_genai>=0.13", Some("onnxruntime-genai")),
            ("olive-ai[gpu] @ git+https://example.org/x.git", Some("olive-ai")),
            ("git+https://github.com/microsoft/Olive.git@main", Some("olive-ai")),
            ("--pre", None),
            ("./wheels/a.whl", None),
        ] {
            assert_eq!(Requirements::package_of(line).as_deref(), name);
        }
    }
}
