//! Reads the `info.yml` files in which the repository lists its recipes.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use press_recipe::{
    belongings::tidy,
    document::{Document, Syntax},
};
use serde_json::Value;
use walkdir::WalkDir;

#[derive(Debug, Clone, Default)]
pub struct Listed {
    pub providers: Vec<String>,
    pub keywords: Vec<String>,
    /// Of a workflow that has several recipes.
    pub steps: Vec<PathBuf>,
}

/// By each recipe's file. A list that cannot be read is passed over, since the recipes say most of it too.
pub fn listed_in(root: &Path) -> HashMap<PathBuf, Listed> {
    let mut listed = HashMap::new();
    let is_a_list = |entry: &walkdir::DirEntry| ["info.yml", "info.yaml"].iter().any(|name| entry.file_name() == *name);
    for file in WalkDir::new(root).into_iter().flatten().filter(is_a_list).map(|it| it.into_path()) {
        let Some(Ok(info)) = press_recipe::text_of(&file).ok().map(|it| Document::parse(&it, Syntax::Yaml)) else {
            continue;
        };
        for own in info.value["recipes"].as_array().into_iter().flatten() {
            let providers = [own, &info.value].into_iter().flat_map(|it| [words(&it["ep"]), words(&it["eps"])]);
            let providers = providers.into_iter().find(|it| !it.is_empty()).unwrap_or_default();
            let files = Vec::from_iter(texts(&own["file"]).map(|name| tidy(&file.with_file_name(name))));
            let steps = files.iter().filter(|it| files.len() > 1 && it.starts_with(root)).cloned().collect();
            let own = Listed { providers, keywords: words(&info.value["keywords"]), steps };
            listed.extend(files.into_iter().map(|file| (file, own.clone())));
        }
    }
    listed
}

fn texts(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str)
}

/// Many lists are written without their dashes, which YAML reads as one text.
fn words(value: &Value) -> Vec<String> {
    texts(value).flat_map(str::split_whitespace).map(str::to_owned).collect()
}
