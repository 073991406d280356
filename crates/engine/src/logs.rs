use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use press_records::{Context, JobId, Result};
use serde::Serialize;
use specta::Type;

use crate::Engine;

/// Several times the longest line that a log can hold.
const CHUNK_BYTES: u64 = 1 << 20;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Type)]
pub struct LogChunk {
    /// Whole lines. Empty once the reader has caught up.
    pub text: String,
    /// The offset to read from next.
    pub next: u64,
}

impl Engine {
    /// The lines that start at or after a byte offset.
    pub fn read_log(&self, id: JobId, offset: u64) -> Result<LogChunk> {
        let path = self.log_path(id);
        match read(&path, offset) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(LogChunk::default()),
            chunk => chunk.doing("read", path),
        }
    }

    pub fn log_size(&self, id: JobId) -> u64 {
        self.log_path(id).metadata().map_or(0, |facts| facts.len())
    }

    pub fn log_path(&self, id: JobId) -> PathBuf {
        self.home.job(id).log()
    }
}

fn read(path: &Path, offset: u64) -> io::Result<LogChunk> {
    // One byte early, to see whether the offset is at the start of a line.
    let from = offset.saturating_sub(1);
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(from))?;
    let mut bytes = Vec::new();
    file.take(CHUNK_BYTES).read_to_end(&mut bytes)?;
    let after = |newline: Option<usize>| newline.map_or(0, |at| at + 1);
    let start = if offset == 0 { 0 } else { after(bytes.iter().position(|&byte| byte == b'\n')) };
    let end = after(bytes.iter().rposition(|&byte| byte == b'\n'));
    Ok(LogChunk { text: String::from_utf8_lossy(&bytes[start..end]).into_owned(), next: offset.max(from + end as u64) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_lines_are_read() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "one\ntwo\nthr").unwrap();
        let from = |offset| read(file.path(), offset).map(|chunk| (chunk.text, chunk.next)).unwrap();
        assert_eq!(from(0), ("one\ntwo\n".into(), 8));
        assert_eq!(from(2), ("two\n".into(), 8));
        assert_eq!(from(4), ("two\n".into(), 8));
        assert_eq!(from(8), (String::new(), 8));
        assert_eq!(from(99), (String::new(), 99));
    }
}
