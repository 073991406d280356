//! Reads jobs' logs. `press_runtime::Log` writes them.

mod level;
mod reader;

use std::{
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

pub use level::Level;
use press_records::{Context, Error, Job, JobId, Result};
use press_runtime::Log;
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

pub(crate) fn start_of_attempt(job: &Job) -> String {
    format!("Job {}, attempt {}: {}", job.id, job.attempts, job.source)
}

fn starts_an_attempt(line: &str) -> bool {
    line.strip_prefix(Log::OURS).is_some_and(|ours| ours.starts_with("Job ") && ours.contains(", attempt "))
}

/// The whole lines among a log's last bytes, as far back as the start of its latest attempt.
pub(crate) fn tail(path: &Path, most_bytes: u64) -> String {
    let read = || {
        let mut file = File::open(path)?;
        let from = file.seek(SeekFrom::End(0))?.saturating_sub(most_bytes);
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(from))?;
        file.take(most_bytes).read_to_end(&mut bytes)?;
        let text = String::from_utf8_lossy(&bytes);
        let lines: Vec<&str> = text.split_inclusive('\n').skip(usize::from(from > 0)).collect();
        let start = lines.iter().rposition(|line| starts_an_attempt(line)).unwrap_or(0);
        io::Result::Ok(lines[start..].iter().filter(|line| line.ends_with('\n')).copied().collect())
    };
    read().unwrap_or_default()
}
