//! The examples that are built into the program. Their sources are in `examples/`.

use std::fs;

use press_records::{Context, Error, Result};
use serde::Serialize;
use specta::Type;

use crate::Engine;

#[derive(Debug, Clone, Serialize, Type)]
pub struct Example {
    pub name: &'static str,
    pub title: &'static str,
    pub description: &'static str,
    /// The recipe first.
    #[serde(skip)]
    files: &'static [(&'static str, &'static [u8])],
}

#[derive(Debug, Clone, Serialize, Type)]
pub struct ExampleFiles {
    pub recipe: String,
    pub data: Option<String>,
}

macro_rules! files {
    ($folder:literal: $($name:literal),*) => {
        &[$(($name, include_bytes!(concat!("../../../examples/", $folder, "/", $name)))),*]
    };
}

pub const EXAMPLES: [Example; 2] = [
    Example {
        name: "tiny",
        title: "A tiny network to INT8",
        description: "Two layers with random weights. No model to download.",
        files: files!("tiny": "tiny-int8.json", "network.onnx"),
    },
    Example {
        name: "distilbert",
        title: "DistilBERT SST-2 to INT8",
        description: "A real sentiment model from Hugging Face (a 268 MB download), checked on 120 model-labelled sentences.",
        files: files!("distilbert": "distilbert-sst2-int8.json", "sentences.tsv"),
    },
];

impl Engine {
    /// Writes an example into the data folder, from where it runs like any recipe.
    pub fn unpack_example(&self, name: &str) -> Result<ExampleFiles> {
        let example = EXAMPLES.iter().find(|example| example.name == name).ok_or_else(|| {
            Error::new("unknown-example", format!("There is no example `{name}`."))
                .hint(format!("There are: {}.", EXAMPLES.map(|example| example.name).join(", ")))
        })?;
        let folder = self.home.examples().join(example.name);
        fs::create_dir_all(&folder).doing("create", &folder)?;
        let mut paths = Vec::new();
        for (name, content) in example.files {
            let path = folder.join(name);
            // A running job may be reading it.
            if fs::read(&path).ok().as_deref() != Some(*content) {
                fs::write(&path, content).doing("write", &path)?;
            }
            paths.push(path);
        }
        let data = paths.iter().find(|path| Self::is_data_file(path));
        Ok(ExampleFiles { recipe: paths[0].display().to_string(), data: data.map(|path| path.display().to_string()) })
    }
}
