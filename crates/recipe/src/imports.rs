//! The modules that a recipe's scripts import, read from their text.

use std::{collections::BTreeSet, fs, path::Path, sync::LazyLock};

use regex::Regex;
use serde_json::Value;

use crate::walk::objects;

static IMPORT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^([ \t]*)(?:from|import)\s+(\w+)").expect("a valid pattern"));

/// The modules of Python's own that such scripts use.
const STANDARD: &str = "__future__ abc argparse base64 collections contextlib copy csv dataclasses datetime enum \
    functools gc glob gzip hashlib importlib inspect io itertools json logging math multiprocessing operator os pathlib \
    pickle random re shutil string struct subprocess sys tarfile tempfile threading time types typing unittest urllib \
    uuid warnings zipfile zlib";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Import {
    pub module: String,
    /// As the recipe names it. The import may be in a module beside it, which it imports.
    pub script: String,
    /// It is in no function and under no condition, so the script cannot be loaded without it.
    pub is_certain: bool,
}

/// Those that a package must provide.
pub fn imports_of(recipe: &Value, working_folder: &Path) -> Vec<Import> {
    let scripts = objects(recipe).into_iter().flat_map(|it| [&it["user_script"], &it["model_script"]]);
    let (mut found, mut read) = (Vec::new(), BTreeSet::new());
    for script in scripts.filter_map(Value::as_str) {
        let mut waiting = vec![(working_folder.join(script), true)];
        while let Some((file, is_loaded)) = waiting.pop() {
            let is_new = file.is_file() && read.insert((file.clone(), is_loaded));
            let source = if is_new { fs::read_to_string(&file).unwrap_or_default() } else { String::new() };
            for import in IMPORT.captures_iter(&source) {
                let (module, is_certain) = (&import[2], is_loaded && import[1].is_empty());
                let beside = file.with_file_name(format!("{module}.py"));
                if beside.exists() {
                    waiting.push((beside, is_certain));
                } else if !file.with_file_name(module).exists() && STANDARD.split_whitespace().all(|it| it != module) {
                    found.push(Import { module: module.to_owned(), script: script.to_owned(), is_certain });
                }
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    #[test]
    fn imports_are_followed_into_the_modules_beside_a_script() {
        let folder = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
        write(
            "script.py",
            "import os\r\nfrom patches import a\r\n\r\nimport torch.nn\r\ndef f():\r\n    import later\r\n",
        );
        write("patches.py", "import script\nfrom timm import b\n");
        write("later.py", "import cv2\n");
        let recipe = serde_json::json!({ "input_model": { "model_script": "script.py" } });
        let found = super::imports_of(&recipe, folder.path());
        let found = Vec::from_iter(found.iter().map(|it| (it.module.as_str(), it.is_certain)));
        assert_eq!(found, [("torch", true), ("cv2", false), ("timm", true)]);
    }
}
