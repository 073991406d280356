use std::path::Path;

use press_data::{Choice, Data};
use press_records::{Context, DataSummary, Error, Result};
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::Engine;

/// Evaluation data, in a file or a folder, and which of its columns to read where that is not plain.
#[derive(Debug, Clone, Default, Serialize, Deserialize, Type)]
pub struct DataChoice {
    pub path: String,
    pub text_columns: Vec<String>,
    /// `none` reads no labels.
    pub label_column: Option<String>,
}

/// How a file would be read, or why it cannot be.
#[derive(Debug, Clone, Serialize, Type)]
pub struct DataReading {
    pub columns: Vec<String>,
    pub summary: Option<DataSummary>,
    pub error: Option<Error>,
}

impl DataChoice {
    pub(crate) fn read(&self) -> Result<Data> {
        let choice = Choice { text_columns: self.text_columns.clone(), label_column: self.label_column.clone() };
        let mut data = press_data::read(Path::new(&self.path), &choice)?;
        data.summary.path = std::path::absolute(&self.path).doing("read", &self.path)?.display().to_string();
        Ok(data)
    }
}

impl Engine {
    pub fn read_data(choice: &DataChoice) -> DataReading {
        let read = choice.read().map(|data| data.summary);
        let columns = press_data::columns(Path::new(&choice.path)).unwrap_or_default();
        DataReading { columns, summary: read.clone().ok(), error: read.err() }
    }

    /// Whether a dropped file is evaluation data and not a recipe.
    pub fn is_data_file(path: &Path) -> bool {
        press_data::is_data_file(path)
    }
}
