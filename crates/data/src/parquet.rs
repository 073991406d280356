//! Reads the table of one Parquet file, or of the shards of one.

use std::{fs::File, panic::catch_unwind, path::PathBuf};

use parquet::file::reader::{FileReader, SerializedFileReader};
use press_records::{Context, Error, Result};
use serde_json::Value;

use crate::{
    rows::{LIMIT_MB, invalid, too_large, within_limits},
    table::Table,
};

pub fn table(files: &[PathBuf]) -> Result<Table> {
    // The library panics on a type that it does not know, and on some damaged files.
    catch_unwind(|| read(files)).unwrap_or_else(|_| Err(unreadable("it is damaged, or has a column of a rare type")))
}

fn read(files: &[PathBuf]) -> Result<Table> {
    let (mut table, mut bytes) = (Table::default(), 0);
    for path in files {
        let reader = SerializedFileReader::new(File::open(path).doing("read", path)?).map_err(unreadable)?;
        let (facts, groups) = (reader.metadata().file_metadata(), reader.metadata().row_groups());
        within_limits(table.rows.len().saturating_add(facts.num_rows() as usize), facts.schema_descr().num_columns())?;
        if facts.schema_descr().columns().iter().any(|it| it.name() == "bytes" && it.path().parts().len() > 1) {
            return Err(invalid("it has pictures or clips inside it, and those are read only from files.").hint(
                "Save them in a folder: a folder for each class of pictures, or the clips with a metadata.csv.",
            ));
        }
        if groups.iter().map(|group| i128::from(group.total_byte_size())).sum::<i128>() > (LIMIT_MB * 2_000_000).into()
        {
            return Err(too_large());
        }
        let features = facts.key_value_metadata().into_iter().flatten().find(|entry| entry.key == "huggingface");
        let features: Value = features.and_then(|it| serde_json::from_str(it.value.as_ref()?).ok()).unwrap_or_default();
        for row in reader.get_row_iter(None).map_err(unreadable)? {
            let Value::Object(mut fields) = row.map_err(unreadable)?.to_json_value() else { continue };
            // The index of a pandas frame.
            fields.retain(|name, _| !name.starts_with("__index_level_"));
            for (name, value) in &mut fields {
                name_tags(value, &features["info"]["features"][name]["feature"]["names"]);
            }
            // A value that many rows repeat is stored once.
            bytes += table.add(table.rows.len() + 1, fields)?;
            if bytes as u64 > LIMIT_MB * 1_000_000 {
                return Err(too_large());
            }
        }
    }
    Ok(table)
}

/// A Hugging Face data set stores a sentence's tags as numbers, with their names beside the table.
fn name_tags(tags: &mut Value, names: &Value) {
    for tag in tags.as_array_mut().into_iter().flatten() {
        if let Some(name) = tag.as_u64().and_then(|number| names.get(number as usize)) {
            *tag = name.clone();
        }
    }
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    invalid(format!("it is not a readable Parquet file ({cause}).")).hint("Fetch or save it again, or save it as CSV.")
}
