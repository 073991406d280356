//! Finds what a data set's folder holds.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use press_records::Result;
use walkdir::WalkDir;

use crate::{
    file, images, retrieval,
    rows::{invalid, is_litter},
};

const MOST_ENTRIES: usize = 10_000;
/// How the names of files start that describe a data set.
const ABOUT: [&str; 10] = [
    "licen",
    "readme",
    "notice",
    "copying",
    "citation",
    "changelog",
    "requirements",
    "dataset_info",
    "state.json",
    "_",
];

pub enum Contents {
    Retrieval(retrieval::Files),
    File(PathBuf),
    /// The Parquet files of one table.
    Shards(Vec<PathBuf>),
    Pictures,
}

pub fn contents(folder: &Path) -> Result<Contents> {
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let entries = walk.filter_entry(|entry| !is_litter(entry)).take(MOST_ENTRIES).flatten();
    let mut files = Vec::from_iter(entries.filter(|it| it.file_type().is_file()).map(|it| it.into_path()));
    files.retain(|file| images::is_picture(file) || !ABOUT.iter().any(|start| name(file).starts_with(start)));
    if let Some(found) = retrieval::Files::among(&files)? {
        return Ok(Contents::Retrieval(found));
    }
    if files.iter().any(|file| images::is_picture(file)) {
        return Ok(Contents::Pictures);
    }
    files.retain(|file| file::has_known_suffix(file));
    let splits = BTreeSet::from_iter(files.iter().map(|file| (file.parent(), split_of(file))));
    match files.as_slice() {
        [] => Ok(Contents::Pictures),
        [only] => Ok(Contents::File(only.clone())),
        _ if splits.len() == 1 && files.iter().all(|file| file::is_parquet(file)) => Ok(Contents::Shards(files)),
        _ => {
            let names = files.iter().take(8).map(|it| format!("`{}`", it.strip_prefix(folder).unwrap_or(it).display()));
            Err(invalid(format!("it is not clear which file holds the data: {}.", Vec::from_iter(names).join(", ")))
                .hint("Name one of them."))
        }
    }
}

fn name(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// `test` for `test-00000-of-00002.parquet`, and `part` for Spark's `part-00000-….parquet`.
fn split_of(file: &Path) -> String {
    let name = name(file);
    name.split(|letter: char| letter.is_ascii_digit()).next().unwrap_or_default().to_owned()
}
