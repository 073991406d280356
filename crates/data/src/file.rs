//! Opens one file as text or as a table, by its format.

use std::{fs::File, io::Read, path::Path};

use flate2::read::MultiGzDecoder;
use press_records::{Context, Error, Result};

use crate::{
    Choice, delimited, entities, json, parquet,
    rows::{LIMIT_MB, in_file, invalid, suffix, too_large},
    sheet,
    table::Table,
};

const JSON: [&str; 3] = ["json", "jsonl", "ndjson"];
const OTHER_TEXT: [&str; 10] = ["csv", "tsv", "tab", "txt", "raw", "conll", "iob", "iob2", "bio", "tokens"];
const SHEETS: [&str; 4] = ["xlsx", "xlsm", "xls", "ods"];
const PARQUET: [&str; 3] = ["parquet", "pq", "parq"];
const NOT_READ: [&str; 8] = ["arrow", "feather", "pkl", "pt", "zip", "bz2", "xz", "zst"];

pub fn has_known_suffix(path: &Path) -> bool {
    [&JSON[..], &OTHER_TEXT, &SHEETS, &PARQUET, &["npz", "npy"]].concat().contains(&suffix(path).as_str())
}

pub fn is_parquet(path: &Path) -> bool {
    PARQUET.contains(&suffix(path).as_str())
}

pub fn is_binary_table(path: &Path) -> bool {
    (is_parquet(path) || SHEETS.contains(&suffix(path).as_str())) && path.is_file()
}

pub fn is_json(text: &str, path: &Path) -> bool {
    JSON.contains(&suffix(path).as_str()) || ["{\"", "[{"].iter().any(|opening| text.trim_start().starts_with(opening))
}

pub fn table(path: &Path, choice: &Choice) -> Result<Table> {
    let table = if is_binary_table(path) { binary_table(path, choice) } else { text_table(&text(path)?, path, choice) };
    table.map_err(|error| in_file(error, path))
}

pub fn binary_table(path: &Path, choice: &Choice) -> Result<Table> {
    if is_parquet(path) { parquet::table(&[path.to_owned()]) } else { sheet::table(path, choice) }
}

pub fn text_table(text: &str, path: &Path, choice: &Choice) -> Result<Table> {
    if is_json(text, path) {
        return json::table(text);
    }
    entities::conll_table(text).unwrap_or_else(|| delimited::table(text, &suffix(path), choice))
}

pub fn text(path: &Path) -> Result<String> {
    if NOT_READ.contains(&suffix(path).as_str()) && path.is_file() {
        let message = format!("{} is a .{} file, which is not read.", path.display(), suffix(path));
        let hint = "Save it as CSV, TSV or JSON lines, plain or with gzip, or as Parquet or .npz.";
        return Err(Error::new("unsupported-data", message).hint(hint));
    }
    if !path.extension().is_some_and(|it| it.eq_ignore_ascii_case("gz")) || !path.is_file() {
        return press_text::read(path, "evaluation data", LIMIT_MB);
    }
    let mut bytes = Vec::new();
    let mut unpacked = MultiGzDecoder::new(File::open(path).doing("read", path)?).take(LIMIT_MB * 1_000_000 + 1);
    let text = match unpacked.read_to_end(&mut bytes) {
        Err(fault) => Err(invalid(format!("it is not a whole gzip file ({fault}).")).hint("Fetch or pack it again.")),
        Ok(_) if unpacked.limit() == 0 => Err(too_large()),
        Ok(_) => press_text::decode(&bytes).ok_or_else(|| invalid("what it holds is not text.").hint("Unpack it.")),
    };
    text.map_err(|error| in_file(error, path))
}
