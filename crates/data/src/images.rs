//! Lists a folder of pictures. Each folder in it is a class.

use std::{collections::BTreeSet, path::Path};

use press_records::{Context, DataKind, DataSummary, Result};
use walkdir::WalkDir;

use crate::{
    Choice,
    rows::{Data, Row, invalid, is_litter, suffix, within_limits},
};

const SUFFIXES: [&str; 9] = ["jpg", "jpeg", "jfif", "png", "bmp", "gif", "webp", "tif", "tiff"];
const SPLITS: [&str; 5] = ["train", "val", "valid", "validation", "test"];

pub fn is_picture(file: &Path) -> bool {
    SUFFIXES.contains(&suffix(file).as_str())
}

pub fn read(folder: &Path, choice: &Choice) -> Result<Data> {
    let root = std::path::absolute(folder).doing("read", folder)?;
    let mut rows = Vec::new();
    for (seen, entry) in WalkDir::new(&root)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|it| !is_litter(it))
        .enumerate()
    {
        // Files that are not pictures count too, so that the wrong folder is refused quickly.
        within_limits(rows.len().max(seen / 2), 0)?;
        let entry = match entry {
            Err(fault) if fault.loop_ancestor().is_some() => continue,
            entry => entry.map_err(|fault| invalid(format!("{fault}.")))?,
        };
        if entry.file_type().is_file() && is_picture(entry.path()) {
            let class =
                entry.path().strip_prefix(&root).ok().filter(|_| entry.depth() > 1).and_then(|path| path.iter().next());
            let label = class.map(|name| name.to_string_lossy().trim().to_owned());
            rows.push(Row { line: 0, file: Some(entry.path().display().to_string()), texts: Vec::new(), label });
        }
    }
    if choice.label_column.as_ref().is_some_and(|name| name.eq_ignore_ascii_case("none")) {
        rows.iter_mut().for_each(|row| row.label = None);
    }
    let classes: BTreeSet<Option<&str>> = rows.iter().map(|row| row.label.as_deref()).collect();
    if rows.is_empty() {
        return Err(invalid("it holds no picture, and no data file.")
            .hint("Name a data file, or a folder with a folder for each class."));
    }
    if let Some(loose) = rows.iter().find(|row| row.label.is_none()).filter(|_| classes.len() > 1) {
        return Err(invalid(format!("{} is in no class's folder.", loose.file.as_deref().unwrap_or_default()))
            .hint("Move it into one, or read no labels (--label-column none)."));
    }
    if classes.iter().all(|class| class.is_some_and(|name| SPLITS.contains(&name.to_lowercase().as_str()))) {
        return Err(invalid("its folders are splits, not classes.").hint("Name one of them."));
    }
    let label_column = rows[0].label.as_ref().map(|_| "folder".to_owned());
    let (path, count) = (folder.display().to_string(), rows.len() as u32);
    Ok(Data::new(
        rows,
        DataSummary { path, kind: DataKind::Images, rows: count, text_columns: Vec::new(), label_column },
    ))
}
