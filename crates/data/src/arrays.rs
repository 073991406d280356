//! Reads what a NumPy file says of its arrays. The launcher reads their values.

use std::{fs::File, io::Read, path::Path};

use press_records::{Context, DataKind, DataSummary, Error, Result};

use crate::{
    Choice,
    rows::{Data, invalid, suffix, within_limits},
};

/// They are all held in memory.
const LIMIT_BYTES: u64 = 2_000_000_000;
const HEADER_BYTES: u64 = 4096;
const LABELS: [&str; 5] = ["labels", "label", "targets", "target", "y"];

pub fn read(path: &Path, choice: &Choice) -> Result<Data> {
    let file = File::open(path).doing("read", path)?;
    let (mut arrays, mut bytes) = (Vec::new(), 0_u64);
    if suffix(path) == "npy" {
        bytes = file.metadata().doing("read", path)?.len();
        arrays.push((String::new(), samples("its array", file)?));
    } else {
        let unreadable =
            |cause| invalid(format!("it is not a readable .npz file ({cause}).")).hint("Save it with numpy.savez.");
        let mut archive = zip::ZipArchive::new(file).map_err(unreadable)?;
        within_limits(0, archive.len())?;
        for index in 0..archive.len() {
            let entry = archive.by_index(index).map_err(unreadable)?;
            let name = entry.name().map_err(unreadable)?.trim_end_matches(".npy").to_owned();
            bytes = bytes.saturating_add(entry.size());
            arrays.push((name.clone(), samples(&format!("`{name}`"), entry)?));
        }
    }
    if bytes > LIMIT_BYTES {
        return Err(
            Error::new("too-large", "its arrays take more than 2 GB, the limit.").hint("Measure on a sample of them.")
        );
    }
    let rows = arrays
        .first()
        .map(|(_, count)| *count)
        .filter(|count| *count > 0)
        .ok_or_else(|| invalid("it has no samples."))?;
    within_limits(rows, 0)?;

    let named =
        |wanted: &str| arrays.iter().map(|(name, _)| name).find(|name| name.eq_ignore_ascii_case(wanted)).cloned();
    let label_array = match choice.label_column.as_deref() {
        Some(name) if name.eq_ignore_ascii_case("none") => None,
        Some(name) => {
            Some(named(name).ok_or_else(|| Error::new("unknown-column", format!("it has no array `{name}`.")))?)
        }
        None => LABELS.into_iter().find_map(named).filter(|_| arrays.len() > 1),
    };
    let summary = DataSummary {
        path: path.display().to_string(),
        kind: DataKind::Arrays,
        rows: rows as u32,
        text_columns: Vec::new(),
        label_column: label_array.clone(),
        all_pairs: None,
        lacks_answers: false,
    };
    let file = Some(std::path::absolute(path).doing("read", path)?.display().to_string());
    Ok(Data { file, label_array, ..Data::new(Vec::new(), summary) })
}

/// The length of an array's first axis, from its header: `{'descr': '<f4', 'fortran_order': False, 'shape': (8, 3), }`.
fn samples(subject: &str, array: impl Read) -> Result<usize> {
    let mut start = Vec::new();
    let _ = array.take(HEADER_BYTES).read_to_end(&mut start);
    let text = start.strip_prefix(b"\x93NUMPY").map(String::from_utf8_lossy).unwrap_or_default();
    if text.contains("'descr': '|O'") {
        return Err(invalid(format!("{subject} holds pickled objects, and loading those could run code."))
            .hint("Save arrays of numbers, with the samples padded to one shape."));
    }
    let (_, shape) =
        text.split_once("'shape': (").ok_or_else(|| invalid(format!("{subject} is not a NumPy array.")))?;
    let first = shape.split([',', ')']).next().unwrap_or_default();
    first.parse().map_err(|_| invalid(format!("{subject} is a single value, with no axis that counts the samples.")))
}
