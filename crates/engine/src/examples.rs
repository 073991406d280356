//! The examples that are built into the program. Their sources are in `examples/`.

use std::fs;

use press_records::{Context, Error, Result, Search, SearchGoal};
use serde::Serialize;
use specta::Type;

use crate::{DataChoice, Engine, Optimization};

#[derive(Debug, Clone, Serialize, Type)]
pub struct Example {
    pub name: &'static str,
    pub title: &'static str,
    pub description: &'static str,
    /// It is a search for a model's fastest variant, and not a recipe.
    pub is_search: bool,
    /// The model of a search, unless that is its first file.
    #[serde(skip)]
    model: Option<&'static str>,
    /// The recipe first.
    #[serde(skip)]
    files: &'static [(&'static str, &'static [u8])],
}

#[derive(Debug, Clone, Serialize, Type)]
pub struct ExampleFiles {
    pub recipe: String,
    pub data: Option<String>,
    /// In place of the recipe.
    pub search: Option<Optimization>,
}

macro_rules! files {
    ($folder:literal: $($name:literal),*) => {
        &[$(($name, include_bytes!(concat!("../../../examples/", $folder, "/", $name)))),*]
    };
}

const SENTENCES: &[(&str, &[u8])] = files!("distilbert": "sentences.tsv");

pub const EXAMPLES: [Example; 6] = [
    Example {
        name: "tiny",
        title: "A tiny network to INT8",
        description: "Two layers with random weights. No model to download.",
        is_search: false,
        model: None,
        files: files!("tiny": "tiny-int8.json", "network.onnx"),
    },
    Example {
        name: "distilbert",
        title: "DistilBERT SST-2 to INT8",
        description: "A real sentiment model from Hugging Face (a 268 MB download), checked on 200 model-labelled sentences.",
        is_search: false,
        model: None,
        files: files!("distilbert": "distilbert-sst2-int8.json", "sentences.tsv"),
    },
    Example {
        name: "sentiment",
        title: "A sentiment classifier",
        description: "DistilBERT (a 268 MB download), judged by its accuracy on 200 model-labelled sentences.",
        is_search: true,
        model: Some("hf:distilbert/distilbert-base-uncased-finetuned-sst-2-english"),
        files: SENTENCES,
    },
    Example {
        name: "embeddings",
        title: "Sentence embeddings",
        description: "MiniLM (91 MB), judged by how close its vectors stay to the original's.",
        is_search: true,
        model: Some("hf:sentence-transformers/all-MiniLM-L6-v2"),
        files: files!("news": "sentences.txt"),
    },
    Example {
        name: "entities",
        title: "Names in a text",
        description: "BERT for named entities (433 MB), judged by whether it finds the same names as the original.",
        is_search: true,
        model: Some("hf:dslim/bert-base-NER"),
        files: files!("news": "sentences.txt"),
    },
    Example {
        name: "network",
        title: "A tiny network",
        description: "Two layers with random weights, made as small as it can be. No model to download.",
        is_search: true,
        model: None,
        files: files!("tiny": "network.onnx"),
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
        let data = paths.iter().find(|path| path.extension().is_some_and(|it| it == "tsv" || it == "txt"));
        let (first, data) = (paths[0].display().to_string(), data.map(|path| path.display().to_string()));
        let search = example.is_search.then(|| Optimization {
            model: example.model.map_or_else(|| first.clone(), str::to_owned),
            data: data.clone().map(|path| DataChoice { path, ..DataChoice::default() }),
            // The tiny network is too quick for any variant to be faster.
            search: Search { goal: example.model.map_or(SearchGoal::Size, |_| SearchGoal::Speed), ..Search::default() },
            ..Optimization::default()
        });
        Ok(ExampleFiles { recipe: first, data, search })
    }
}
