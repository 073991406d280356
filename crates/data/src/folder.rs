//! Lists the files of a data set's folder.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use press_records::{Context, Error, Result};
use walkdir::{DirEntry, WalkDir};

use crate::{
    file,
    rows::{invalid, is_litter, within_limits},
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

/// Enough of them to tell what it holds.
pub fn first_files(folder: &Path) -> Vec<PathBuf> {
    let entries = walk(folder).take(MOST_ENTRIES).flatten();
    entries.filter(|it| it.file_type().is_file()).map(DirEntry::into_path).collect()
}

/// By their whole paths.
pub fn all_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for (seen, entry) in walk(&std::path::absolute(folder).doing("read", folder)?).enumerate() {
        // Each row may have a file of labels. Other files count too, so that the wrong folder is refused quickly.
        within_limits(seen / 2, 0)?;
        match entry {
            Err(fault) if fault.loop_ancestor().is_some() => {}
            Err(fault) => return Err(invalid(format!("{fault}."))),
            Ok(entry) => files.extend(entry.file_type().is_file().then(|| entry.into_path())),
        }
    }
    Ok(files)
}

fn walk(folder: &Path) -> impl Iterator<Item = std::result::Result<DirEntry, walkdir::Error>> + use<> {
    WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(|entry| !is_litter(entry))
}

pub fn describes_a_data_set(file: &Path) -> bool {
    ABOUT.iter().any(|start| name(file).starts_with(start))
}

pub fn are_shards(files: &[PathBuf]) -> bool {
    let splits = BTreeSet::from_iter(files.iter().map(|file| (file.parent(), split_of(file))));
    splits.len() == 1 && files.iter().all(|file| file::is_parquet(file))
}

pub fn which_file(folder: &Path, files: &[impl AsRef<Path>]) -> Error {
    let whole = std::path::absolute(folder).unwrap_or_default();
    let name = |file: &Path| {
        format!("`{}`", file.strip_prefix(folder).or_else(|_| file.strip_prefix(&whole)).unwrap_or(file).display())
    };
    let names = Vec::from_iter(files.iter().take(8).map(|file| name(file.as_ref())));
    invalid(format!("it is not clear which file holds the data: {}.", names.join(", "))).hint("Name one of them.")
}

fn name(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// `test` for `test-00000-of-00002.parquet`, and `part` for Spark's `part-00000-….parquet`.
fn split_of(file: &Path) -> String {
    let name = name(file);
    name.split(|letter: char| letter.is_ascii_digit()).next().unwrap_or_default().to_owned()
}
