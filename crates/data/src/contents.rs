//! Finds what a data set's folder holds.

use std::path::{Path, PathBuf};

use press_records::Result;

use crate::{coco, file, folder, images, retrieval, rows::is_clip};

pub enum Contents {
    Retrieval(retrieval::Files),
    File(PathBuf),
    /// The Parquet files of one table.
    Shards(Vec<PathBuf>),
    Pictures,
    Clips,
}

pub fn of(path: &Path) -> Result<Contents> {
    let mut files = folder::first_files(path);
    let [pictures, clips] = [images::is_picture, is_clip].map(|is| files.iter().filter(|it| is(it)).count());
    files.retain(|file| !folder::describes_a_data_set(file));
    if clips > 0 && clips >= pictures {
        return Ok(Contents::Clips);
    }
    if let Some(found) = retrieval::Files::among(&files)? {
        return Ok(Contents::Retrieval(found));
    }
    if pictures > 0 {
        return Ok(coco::annotations_in(path)?.map_or(Contents::Pictures, Contents::File));
    }
    files.retain(|file| file::has_known_suffix(file));
    match files.as_slice() {
        [] => Ok(Contents::Pictures),
        [only] => Ok(Contents::File(only.clone())),
        _ if folder::are_shards(&files) => Ok(Contents::Shards(files)),
        _ => Err(folder::which_file(path, &files)),
    }
}
