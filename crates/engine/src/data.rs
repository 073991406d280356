use std::path::Path;

use press_data::{Choice, Data};
use press_records::{Context, DataSummary, Error, Job, Result};
use press_runtime::{hub::HubDataSet, variables};
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::Engine;

/// Evaluation data, in a file, a folder or on the hub, and which of its columns to read where that is not plain.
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
    /// With the columns that a job's data was read by, where it names none itself and has those.
    #[must_use]
    pub fn with_columns_of(&self, job: &Job) -> Self {
        let Some(was) = job.options.data.as_ref().filter(|it| !it.text_columns.is_empty()) else { return self.clone() };
        let text_columns = if self.text_columns.is_empty() { &was.text_columns } else { &self.text_columns }.clone();
        let label_column = self.label_column.clone().or_else(|| was.label_column.clone());
        let alike = Self { path: self.path.clone(), text_columns, label_column };
        if alike.read().is_ok() { alike } else { self.clone() }
    }

    pub(crate) fn read(&self) -> Result<Data> {
        self.with_files(|path| self.read_at(path))?
    }

    /// A data set on the hub is fetched for as long as it is read. The job keeps its rows.
    fn with_files<T>(&self, read: impl FnOnce(&Path) -> T) -> Result<T> {
        let Some(data_set) = HubDataSet::named(&self.path).transpose()? else { return Ok(read(self.path.as_ref())) };
        let folder = tempfile::tempdir().doing("create", std::env::temp_dir())?;
        data_set.download(folder.path(), &variables::current())?;
        Ok(read(folder.path()))
    }

    fn read_at(&self, path: &Path) -> Result<Data> {
        let choice = Choice { text_columns: self.text_columns.clone(), label_column: self.label_column.clone() };
        let read = press_data::read(path, &choice);
        if path == Path::new(&self.path) {
            let mut data = read?;
            data.summary.path = std::path::absolute(path).doing("read", path)?.display().to_string();
            return Ok(data);
        }
        let (name, scratch) = (self.path.trim().to_owned(), path.display().to_string());
        let data = read.map_err(|error| Error { message: error.message.replace(&scratch, &name), ..error })?;
        Ok(Data { name: name.clone(), summary: DataSummary { path: name, ..data.summary }, ..data })
    }
}

impl Engine {
    pub fn read_data(choice: &DataChoice) -> DataReading {
        let both = |path: &Path| (choice.read_at(path), press_data::columns(path).unwrap_or_default());
        let (read, columns) = choice.with_files(both).unwrap_or_else(|error| (Err(error), Vec::new()));
        let read = read.map(|data| data.summary);
        DataReading { columns, summary: read.clone().ok(), error: read.err() }
    }

    /// Whether a dropped file is evaluation data and not a recipe.
    pub fn is_data_file(path: &Path) -> bool {
        press_data::is_data_file(path)
    }
}
