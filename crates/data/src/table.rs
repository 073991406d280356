use press_records::Result;
use serde_json::Value;

use crate::rows::within_limits;

/// Cells under column names, whatever the file's format. A cell that holds a list has it as JSON.
#[derive(Debug, Default)]
pub struct Table {
    pub columns: Vec<String>,
    pub rows: Vec<Record>,
}

#[derive(Debug, Clone)]
pub struct Record {
    /// In a format without lines, the number of the row.
    pub line: usize,
    pub cells: Vec<String>,
}

impl Table {
    /// Adds a row, and any columns that are new. Returns the row's size in bytes.
    pub fn add(&mut self, line: usize, fields: impl IntoIterator<Item = (String, Value)>) -> Result<usize> {
        let mut cells = Vec::new();
        for (name, value) in fields {
            let column = self.columns.iter().position(|known| *known == name).unwrap_or(self.columns.len());
            if column == self.columns.len() {
                self.columns.push(name);
            }
            within_limits(self.rows.len() + 1, self.columns.len())?;
            cells.resize(cells.len().max(column + 1), String::new());
            cells[column] = match value {
                Value::String(text) => text,
                Value::Null => String::new(),
                other => other.to_string(),
            };
        }
        let bytes = cells.iter().map(String::len).sum();
        self.rows.push(Record { line, cells });
        Ok(bytes)
    }

    /// The columns that have one of these names, which are written as `plain` gives them.
    pub fn named(&self, names: &[&str]) -> Vec<usize> {
        (0..self.columns.len()).filter(|&column| names.contains(&plain(&self.columns[column]).as_str())).collect()
    }

    /// The column of the first of these names that it has.
    pub fn column(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| self.named(&[name]).first().copied())
    }
}

impl Record {
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell.trim())
    }
}

/// Without case, spaces or punctuation.
pub fn plain(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// With a decimal point or a decimal comma.
pub fn number(cell: &str) -> Option<f64> {
    cell.trim().replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite())
}
