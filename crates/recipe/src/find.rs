//! Picks the recipes out of folders.

use std::{
    collections::{HashSet, VecDeque},
    fs,
    num::NonZero,
    path::{Path, PathBuf},
    thread,
};

use press_records::{Context, Error, Result};

use crate::{Checked, Kind, check_file, check_text, document::Syntax, text_of};

/// Files and folders together, under all the paths of one request.
const MOST_ENTRIES: usize = 200_000;
const SUFFIXES: [&str; 5] = ["json", "jsonc", "json5", "yaml", "yml"];
const FOREIGN_FOLDERS: [&str; 4] = ["node_modules", "__pycache__", "site-packages", "__MACOSX"];

struct Candidate {
    path: PathBuf,
    is_named: bool,
}

/// Files are kept as given, and each folder is replaced by the recipes in it, sorted. One with none is an error.
pub fn find(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in paths {
        if !path.is_dir() {
            found.push(path.clone());
            continue;
        }
        let candidates = candidates(std::slice::from_ref(path), MOST_ENTRIES)?;
        let recipes = on_every_core(&candidates, |candidate| examine(candidate).map(|_| candidate.path.clone()));
        if recipes.is_empty() {
            return Err(Error::new("no-recipes", format!("{} holds no Olive recipe.", path.display()))
                .hint("A recipe is a JSON or YAML file with an input_model."));
        }
        found.extend(recipes);
    }
    Ok(found)
}

/// Checks each file that is named, and each recipe in the folders that are.
pub fn check(paths: &[PathBuf]) -> Result<Vec<Checked>> {
    Ok(on_every_core(&candidates(paths, MOST_ENTRIES)?, examine))
}

fn examine(Candidate { path, is_named }: &Candidate) -> Option<Checked> {
    if *is_named {
        return Some(check_file(path, None));
    }
    let text = text_of(path).ok().filter(|text| text.contains("input_model"))?;
    let checked = check_text(&text, Syntax::of(path, &text), path, None);
    // A broken file is listed only if it looks like a recipe: its owner would want to hear of it.
    let has_key = || {
        ["input_model\":", "input_model\" :", "input_model':", "\ninput_model:"]
            .iter()
            .any(|key| format!("\n{text}").contains(key))
    };
    let is_recipe = matches!(checked.report.kind, Kind::Recipe | Kind::Evaluation);
    (is_recipe && (checked.recipe.is_some() || has_key())).then_some(checked)
}

fn candidates(paths: &[PathBuf], most_entries: usize) -> Result<Vec<Candidate>> {
    let (mut all, mut visited, mut entries) = (Vec::new(), HashSet::new(), 0);
    for root in paths {
        if !root.is_dir() {
            all.push(Candidate { path: root.clone(), is_named: true });
            continue;
        }
        let real_root = dunce::canonicalize(root).doing("read", root)?;
        fs::read_dir(root).doing("read", root)?;
        let (mut files, mut waiting) = (Vec::new(), VecDeque::from([(root.clone(), real_root.clone())]));
        while let Some((folder, real)) = waiting.pop_front() {
            if !visited.insert(real.clone()) {
                continue;
            }
            let listed = fs::read_dir(&folder).into_iter().flatten().flatten().take(most_entries + 1 - entries);
            let listed: Vec<fs::DirEntry> = listed.collect();
            entries += listed.len();
            if entries > most_entries {
                let message = format!("{} holds more than {most_entries} files, the limit.", root.display());
                return Err(Error::new("too-large", message).hint("Choose a folder nearer to the recipes."));
            }
            if folder != *root && is_made_by_a_tool(&listed) {
                continue;
            }
            for entry in listed {
                let (path, name) = (entry.path(), entry.file_name());
                let Ok(kind) = entry.file_type() else { continue };
                if name.to_string_lossy().starts_with('.') || FOREIGN_FOLDERS.iter().any(|foreign| name == *foreign) {
                    continue;
                }
                if kind.is_dir() {
                    waiting.push_front((path, real.join(name)));
                } else if kind.is_symlink() && path.is_dir() {
                    // Links wait their turn, so that a folder is listed under its own name. One that leads up is a loop.
                    let target = dunce::canonicalize(&path).ok().filter(|target| !real_root.starts_with(target));
                    waiting.extend(target.map(|target| (path, target)));
                } else if has_recipe_suffix(&path) {
                    files.push(path);
                }
            }
        }
        files.sort();
        all.extend(files.into_iter().map(|path| Candidate { path, is_named: false }));
    }
    let mut seen = HashSet::new();
    all.retain(|candidate| seen.insert(candidate.path.clone()));
    Ok(all)
}

/// A Python installation, or one of Olive's caches, which holds a copy of the recipe that filled it.
fn is_made_by_a_tool(entries: &[fs::DirEntry]) -> bool {
    let holds = |name: &str| entries.iter().any(|entry| entry.file_name() == name);
    holds("pyvenv.cfg") || holds("conda-meta") || (holds("runs") && holds("evaluations"))
}

fn has_recipe_suffix(path: &Path) -> bool {
    path.extension().is_some_and(|suffix| SUFFIXES.iter().any(|known| suffix.eq_ignore_ascii_case(known)))
}

fn on_every_core<T: Send>(candidates: &[Candidate], work: impl Fn(&Candidate) -> Option<T> + Sync) -> Vec<T> {
    let share = candidates.len().div_ceil(thread::available_parallelism().map_or(1, NonZero::get)).max(1);
    thread::scope(|scope| {
        let parts = candidates.chunks(share).map(|part| part.iter().filter_map(&work));
        let workers: Vec<_> = parts.map(|part| scope.spawn(move || part.collect::<Vec<T>>())).collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap_or_else(|it| std::panic::resume_unwind(it)))
            .collect()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_past_the_limit_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        (0..4).for_each(|number| fs::write(folder.path().join(format!("{number}.json")), "").unwrap());
        let paths = [folder.path().to_owned()];
        assert_eq!(candidates(&paths, 4).unwrap().len(), 4);
        assert_eq!(candidates(&paths, 3).err().unwrap().code, "too-large");
    }
}
