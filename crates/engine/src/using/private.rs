//! Takes the paths of this machine, and any secret, out of what is saved.

use std::{
    fs,
    path::{MAIN_SEPARATOR, Path, PathBuf},
};

use press_records::{Context, Result};
use press_runtime::Log;
use serde_json::Value;

/// Their tokens may look like paths.
const VOCABULARIES: [&str; 3] = ["tokenizer.json", "vocab", "merges"];
const TEXT_FILES: [&str; 6] = ["json", "txt", "xml", "yaml", "yml", "log"];

pub(super) struct Private {
    /// The job's output, which is saved as `model`.
    output: PathBuf,
    working_folder: PathBuf,
    /// Each ends in a separator. One that lies in another comes first.
    pub folders: Vec<String>,
    log: Log,
}

impl Private {
    pub fn new(output: &Path, working_folder: &Path, others: &[&Path], log: Log) -> Self {
        let all = [working_folder].into_iter().chain(others.iter().copied()).filter(|it| it.parent().is_some());
        let written = all.map(|it| format!("{}{MAIN_SEPARATOR}", it.components().collect::<PathBuf>().display()));
        let mut folders = Vec::from_iter(written.flat_map(|it| [it.replace('\\', "/"), it]));
        folders.sort_by_key(|it| std::cmp::Reverse(it.len()));
        folders.dedup();
        Self { output: output.to_owned(), working_folder: working_folder.to_owned(), folders, log }
    }

    pub fn text(&self, text: &str) -> String {
        self.folders.iter().fold(self.log.redact(text), |text, folder| text.replace(folder, ""))
    }

    pub fn json(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.path(text).unwrap_or_else(|| self.text(text)),
            Value::Array(items) => items.iter_mut().for_each(|it| self.json(it)),
            // The names of nodes look like paths.
            Value::Object(all) => {
                all.iter_mut().filter(|it| !it.0.starts_with("nodes_to")).for_each(|it| self.json(it.1))
            }
            _ => {}
        }
    }

    /// Only a file that holds something private is written again.
    pub fn file(&self, file: &Path) -> Result<()> {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let is_text = file.extension().is_some_and(|own| TEXT_FILES.iter().any(|it| own == *it));
        let is_ours = is_text && !VOCABULARIES.iter().any(|it| name.starts_with(it));
        let Some(text) = is_ours.then(|| fs::read_to_string(file).ok()).flatten() else { return Ok(()) };
        let changed = match serde_json::from_str::<Value>(&text) {
            Ok(before) => {
                let mut after = before.clone();
                self.json(&mut after);
                (after != before).then(|| format!("{after:#}\n"))
            }
            Err(_) => Some(self.text(&text)).filter(|after| *after != text),
        };
        changed.map_or(Ok(()), |text| fs::write(file, text).doing("write", file))
    }

    /// For a text that is a whole path here: its part within the saved folder or the recipe's, or else its last part.
    fn path(&self, text: &str) -> Option<String> {
        let path = Path::new(text);
        let is_here =
            || self.text(text) != text || path.parent().is_some_and(|it| it.parent().is_some() && it.exists());
        if !path.is_absolute() || !(is_here() || path == self.working_folder) {
            return None;
        }
        let saved = path.strip_prefix(&self.output).map(|within| Path::new("model").join(within));
        let near = saved.or_else(|_| path.strip_prefix(&self.working_folder).map(Path::to_owned));
        let near = near.unwrap_or_else(|_| path.file_name().unwrap_or_default().into());
        let parts = Vec::from_iter(near.iter().map(|part| part.to_string_lossy()));
        Some(if parts.is_empty() { ".".to_owned() } else { parts.join("/") })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn paths_and_secrets_go_and_the_names_of_nodes_stay() {
        let (root, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let at = |path: &str| root.path().join(path);
        let log = Log::redacting(&["a long secret".to_owned()]);
        let private = Private::new(&at("home/1/output"), &at("work"), &[&at("home")], log);
        let mut value = json!([
            [
                at("home/1/output/a.onnx"),
                at("work/data/b.csv"),
                at("work"),
                at("home/passes/c"),
                elsewhere.path().join("d")
            ],
            [format!("{} failed", at("work").join("e.py").display()), "/lm_head/MatMul", "/tmp", "with a long secret"],
        ]);
        private.json(&mut value);
        assert_eq!(value[0], json!(["model/a.onnx", "data/b.csv", ".", "c", "d"]));
        assert_eq!(value[1].as_array().unwrap()[..3], ["e.py failed", "/lm_head/MatMul", "/tmp"]);
        assert!(!value.to_string().contains("secret"));
    }
}
