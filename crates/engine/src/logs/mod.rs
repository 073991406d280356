//! Reads jobs' logs. `press_runtime::Log` writes them.

mod level;
mod reader;

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

pub use level::Level;
use press_home::logs::tail;
use press_records::{Context, Error, JobId, Result};
pub use reader::{LogExtent, LogFilter, LogLine, LogReader};

use crate::Engine;

impl Engine {
    pub fn open_log(&self, id: JobId, filter: &LogFilter) -> Result<LogReader> {
        LogReader::new(self.log_path(id), filter)
    }

    /// The last whole line, without reading those before it.
    pub fn last_logged(&self, id: JobId) -> String {
        tail(&self.log_path(id), 2000).lines().next_back().unwrap_or_default().to_owned()
    }

    pub fn save_log(&self, id: JobId, file: &Path) -> Result<()> {
        let log = self.log_path(id);
        let mut source = File::open(&log).doing("read", &log)?;
        if fs::canonicalize(file).is_ok_and(|file| fs::canonicalize(&log).is_ok_and(|log| log == file)) {
            return Err(Error::new("invalid-path", format!("{} is the log itself.", file.display())));
        }
        File::create(file).and_then(|mut copy| io::copy(&mut source, &mut copy)).map(drop).doing("write", file)
    }

    pub fn log_size(&self, id: JobId) -> u64 {
        self.log_path(id).metadata().map_or(0, |facts| facts.len())
    }

    pub fn log_path(&self, id: JobId) -> PathBuf {
        self.home.job(id).log()
    }
}
