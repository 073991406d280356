//! Marks where an attempt starts in a job's log, and reads the end of the latest one.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    path::Path,
};

use press_records::Job;
use press_runtime::Log;

pub fn start_of_attempt(job: &Job) -> String {
    format!("Job {}, attempt {}: {}", job.id, job.attempts, job.source)
}

pub fn starts_an_attempt(line: &str) -> bool {
    line.strip_prefix(Log::OURS).is_some_and(|ours| ours.starts_with("Job ") && ours.contains(", attempt "))
}

/// The whole lines among a log's last bytes, as far back as the start of its latest attempt.
pub fn tail(path: &Path, most_bytes: u64) -> String {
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
