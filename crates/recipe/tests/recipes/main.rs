//! One binary, since each would be linked on its own.

mod batches;
mod candidates;
mod checks;
mod code;
mod editing;
mod folders;
mod onnx_input;
mod properties;
mod reading;
mod sending;

use std::{
    fs,
    path::{Path, PathBuf},
};

use press_recipe::{Checked, Recipe, check_file, code_of, read};
use press_records::{Code, Result};
use serde_json::{Value, json};
use tempfile::TempDir;

fn cases() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/cases"))
}

fn case(name: &str) -> Recipe {
    read(&cases().join(name)).unwrap()
}

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.model("m.onnx");
        folder
    }

    fn model(&self, name: &str) {
        fs::copy(cases().join("tiny.onnx"), self.write(name, "")).unwrap();
    }

    fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    fn read(&self, name: &str, text: &str) -> Result<Recipe> {
        read(&self.write(name, text))
    }

    fn root(&self) -> PathBuf {
        dunce::canonicalize(self.0.path()).unwrap()
    }

    fn check(&self, recipe: &Value) -> Checked {
        check_file(&self.write("r.json", &format!("{recipe:#}")), None)
    }

    fn code(&self, recipe: &Value) -> Option<Code> {
        code_of(recipe, &self.root(), None, None).unwrap()
    }
}

fn with(extra: Value) -> Value {
    let mut recipe = json!({ "input_model": { "type": "ONNXModel", "model_path": "m.onnx" }, "passes": { "q": { "type": "OnnxDynamicQuantization" } } });
    recipe.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    recipe
}
