//! Lists a folder of pictures. Each folder in it is a class.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use press_records::{Context, DataKind, DataSummary, Result};

use crate::{
    Choice,
    folder::all_files,
    rows::{Data, Row, invalid, suffix, within_limits},
};

const SUFFIXES: [&str; 9] = ["jpg", "jpeg", "jfif", "png", "bmp", "gif", "webp", "tif", "tiff"];
const SPLITS: [&str; 5] = ["train", "val", "valid", "validation", "test"];

pub fn is_picture(file: &Path) -> bool {
    SUFFIXES.contains(&suffix(file).as_str())
}

pub fn read(folder: &Path, choice: &Choice) -> Result<Data> {
    let root = std::path::absolute(folder).doing("read", folder)?;
    let row = |file: PathBuf| {
        let inner = file.strip_prefix(&root).ok().and_then(Path::parent).and_then(|path| path.iter().next());
        let label = inner.map(|name| name.to_string_lossy().trim().to_owned()).filter(|_| !choice.has_no_labels());
        Row { line: 0, file: Some(file.display().to_string()), texts: Vec::new(), label }
    };
    let rows = Vec::from_iter(all_files(&root)?.into_iter().filter(|file| is_picture(file)).map(row));
    within_limits(rows.len(), 0)?;
    let classes: BTreeSet<Option<&str>> = rows.iter().map(|row| row.label.as_deref()).collect();
    if rows.is_empty() {
        return Err(invalid("it holds no picture, no clip and no data file.")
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
        DataSummary {
            path,
            kind: DataKind::Images,
            rows: count,
            text_columns: Vec::new(),
            label_column,
            all_pairs: None,
            lacks_answers: false,
        },
    ))
}
