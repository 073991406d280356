use std::path::Path;

use jsonc_parser::ParseOptions;
use press_records::{Error, Result};
use serde_json::Value;

/// Far beyond any real recipe, and within what the database's JSON reader takes back.
const MOST_NESTING: usize = 64;

pub fn parse(text: &str, path: &Path) -> Result<Value> {
    if text.trim().is_empty() {
        return Err(Error::new("syntax", "the file is empty.").hint("A recipe needs an input_model and passes."));
    }
    let suffix = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let value = match suffix.as_str() {
        "yaml" | "yml" => yaml(text),
        _ if suffix.starts_with("json") || text.trim_start().starts_with(['{', '/']) => json(text),
        _ => yaml(text),
    }?;
    if nesting(&value) > MOST_NESTING {
        return Err(Error::new("too-large", format!("it nests more than {MOST_NESTING} levels deep, the limit.")));
    }
    Ok(value)
}

fn json(text: &str) -> Result<Value> {
    let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
    jsonc_parser::parse_to_serde_value(text, &options).map_err(|fault| {
        let (line, column) = (fault.line_display(), fault.column_display());
        let near = text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
        let hint = if near.contains(['“', '”']) {
            "Use straight quotation marks."
        } else if near.contains('\\') {
            "In JSON a backslash is written twice; a forward slash works on Windows too."
        } else {
            "Look for a missing comma, bracket or quotation mark there or just before."
        };
        Error::new("syntax", format!("line {line}, column {column} is not valid JSON: {}.", fault.kind())).hint(hint)
    })
}

fn yaml(text: &str) -> Result<Value> {
    let options = serde_saphyr::options! { with_snippet: false };
    serde_saphyr::from_str_with_options(text, options).map_err(|fault| {
        Error::new("syntax", format!("it is not valid YAML: {fault}."))
            .hint("Check the indentation, which takes no tabs.")
    })
}

fn nesting(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(nesting).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(nesting).max().unwrap_or(0),
        _ => 0,
    }
}
