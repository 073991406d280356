//! Makes a data folder that has been moved or copied work where it now lies.

use std::{
    fs,
    path::{Path, PathBuf},
};

use press_recipe::walk::strings_mut;
use press_records::Result;
use press_store::Store;
use serde_json::Value;
use walkdir::WalkDir;

use crate::{Home, JobFolder};

/// For the holder of the runner's lock. The database is changed last, so that one which is cut short is done again.
pub async fn follow(home: &Home, store: &Store) -> Result<()> {
    let here = home.root().display().to_string();
    if store.is_noted_at(&here).await? {
        return Ok(());
    }
    let mut former = store.former_folders().await?;
    former.retain(|folder| *folder != here);
    let places = Move { former, here };
    for file in if places.former.is_empty() { Vec::new() } else { files_with_paths(home) } {
        if let Some(text) = fs::read_to_string(&file).ok().and_then(|text| places.in_json(&text)) {
            press_files::replace(&file, text)?;
        }
    }
    store.note_folder(&places.here, |text, is_json| if is_json { places.in_json(text) } else { places.of(text) }).await
}

fn files_with_paths(home: &Home) -> Vec<PathBuf> {
    let within = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let of_job = |job: JobFolder| {
        let outputs = WalkDir::new(job.output()).into_iter().flatten();
        let described = outputs.filter(|it| it.file_name() == JobFolder::DESCRIPTION).map(walkdir::DirEntry::into_path);
        described.chain([job.lineage(), job.model_set(), job.sources(), job.data(), job.given_recipes()])
    };
    let marks = within(home.pass_store()).map(|entry| entry.join(Home::PASS_MARK));
    within(home.root().join("jobs"))
        .map(JobFolder)
        .flat_map(of_job)
        .chain(marks)
        .chain([home.window_drafts()])
        .collect()
}

struct Move {
    former: Vec<String>,
    here: String,
}

impl Move {
    /// Nothing for a text that is no path into a former folder.
    fn of(&self, text: &str) -> Option<String> {
        // Recipes have slashes on every system.
        let rest_after = |folder: &str| {
            let rest = text.strip_prefix(folder).or_else(|| text.strip_prefix(&folder.replace('\\', "/")))?;
            (rest.is_empty() || rest.starts_with(['/', '\\'])).then_some(rest)
        };
        // One folder may lie inside the other, and then the longer match is the true one.
        let rest = self.former.iter().filter_map(|folder| rest_after(folder)).min_by_key(|rest| rest.len())?;
        let parts = rest.split(['/', '\\']).filter(|part| !part.is_empty());
        let path = parts.fold(Path::new(&self.here).to_owned(), |path, part| path.join(part));
        rest_after(&self.here).is_none_or(|own| own.len() > rest.len()).then(|| path.display().to_string())
    }

    fn in_json(&self, text: &str) -> Option<String> {
        let (mut value, mut has_changed) = (serde_json::from_str::<Value>(text).ok()?, false);
        strings_mut(&mut value, "", &mut |_, own| {
            if let Some(path) = own.as_str().and_then(|path| self.of(path)) {
                (*own, has_changed) = (path.into(), true);
            }
        });
        has_changed.then(|| if text.contains('\n') { format!("{value:#}\n") } else { value.to_string() })
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_paths_into_the_former_folder_move_and_each_only_once() {
        for (former, here, text, moved) in [
            ("/a/data", "/b", "/a/data/jobs/1", Some("/b/jobs/1")),
            ("/a/data", "/b", "/a/data", Some("/b")),
            ("/a/data", "/b", "/a/data2/jobs/1", None),
            ("/a", "/a/inner", "/a/jobs/1", Some("/a/inner/jobs/1")),
            ("/a", "/a/inner", "/a/inner/jobs/1", None),
            ("/a/inner", "/a", "/a/inner/jobs/1", Some("/a/jobs/1")),
            (r"C:\op", "/b", r"C:\op\jobs\1", Some("/b/jobs/1")),
            (r"C:\op", "/b", "C:/op/jobs/1", Some("/b/jobs/1")),
        ] {
            let places = Move { former: vec![former.into()], here: here.into() };
            assert_eq!(places.of(text).as_deref(), moved, "{text}");
        }
    }
}
