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

/// Each file, with what it holds if that can be read.
fn lists_in(root: &Path) -> impl Iterator<Item = (PathBuf, Option<Document>)> {
    let is_a_list = |entry: &walkdir::DirEntry| ["info.yml", "info.yaml"].iter().any(|name| entry.file_name() == *name);
    let read = |file: &Path| Document::parse(&press_recipe::text_of(file).ok()?, Syntax::Yaml).ok();
    let files = WalkDir::new(root).sort_by_file_name().into_iter().flatten().filter(is_a_list);
    files.map(move |it| (it.path().to_owned(), read(it.path())))
}

pub fn unreadable_in(root: &Path) -> Vec<String> {
    lists_in(root).filter(|(_, info)| info.is_none()).map(|(file, _)| press_files::relative(&file, root)).collect()
}

/// By each recipe's file.
pub fn listed_in(root: &Path) -> HashMap<PathBuf, Listed> {
    let mut listed = HashMap::new();
    for (file, info) in lists_in(root).filter_map(|(file, info)| Some((file, info?))) {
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
