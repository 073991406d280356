//! A job's log: plain UTF-8 lines, with progress bars folded, colours removed and secrets redacted.

use std::{
    fs::File,
    io::Write,
    path::Path,
    sync::{Arc, LazyLock, Mutex, PoisonError},
};

use press_records::{Context, Result};
use regex::Regex;
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::variables::CREDENTIALS;

/// A longer line is stored as several.
const LONGEST_LINE: usize = 1 << 16;
/// Redacting a shorter value would mangle ordinary text.
const SHORTEST_SECRET: usize = 8;
const REDACTED: &str = "[redacted]";

static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\x1b\[[0-9;?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(\x07|\x1b\\)|[\x00-\x08\x0b-\x1f\x7f]")
        .expect("a valid pattern")
});
static HUB_TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new("hf_[A-Za-z0-9]{30,}").expect("a valid pattern"));

#[derive(Debug, Clone)]
pub struct Log(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    file: Option<File>,
    secrets: Vec<String>,
    bar: Mutex<Option<String>>,
}

impl Log {
    pub fn append_to(path: &Path, mut secrets: Vec<String>) -> Result<Self> {
        secrets.retain(|secret| secret.len() >= SHORTEST_SECRET);
        let file = Some(File::options().create(true).append(true).open(path).doing("write", path)?);
        Ok(Self(Arc::new(Shared { file, secrets, bar: Mutex::default() })))
    }

    pub(crate) fn nowhere() -> Self {
        Self(Arc::default())
    }

    /// A line of our own, told apart from the output of Olive and uv.
    pub fn say(&self, text: &str) {
        self.write(&format!("[Olive Press] {}\n", self.redact(text)));
    }

    /// The latest state of a progress bar that is still being drawn.
    pub fn bar(&self) -> Option<String> {
        self.0.bar.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn redact(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for secret in &self.0.secrets {
            if text.contains(secret) {
                text = text.replace(secret, REDACTED);
            }
        }
        if text.contains("hf_") {
            text = HUB_TOKEN.replace_all(&text, REDACTED).into_owned();
        }
        if text.contains('@') {
            text = CREDENTIALS.replace_all(&text, format!("${{1}}{REDACTED}@")).into_owned();
        }
        text
    }

    /// Copies a process's output until it ends, and shows `each` every finished line.
    pub(crate) async fn capture(&self, mut output: impl AsyncRead + Unpin, mut each: impl FnMut(&str)) {
        let mut lines = Folding::default();
        let mut buffer = vec![0; 1 << 16];
        loop {
            let count = output.read(&mut buffer).await.unwrap_or(0);
            let mut finished = Vec::new();
            if count == 0 {
                lines.finish(&mut finished)
            } else {
                lines.feed(&buffer[..count], &mut finished)
            }
            let text = self.clean(&finished);
            text.lines().for_each(&mut each);
            self.write(&text);
            let bar = lines.bar().map(|bar| self.clean(bar).trim().to_owned()).filter(|bar| !bar.is_empty());
            *self.0.bar.lock().unwrap_or_else(PoisonError::into_inner) = bar;
            if count == 0 {
                return;
            }
        }
    }

    fn clean(&self, bytes: &[u8]) -> String {
        self.redact(&ESCAPES.replace_all(&String::from_utf8_lossy(bytes), ""))
    }

    fn write(&self, text: &str) {
        // A full disk fails the job where it writes its model; losing log lines must not stop the draining.
        let _ = self.0.file.as_ref().map(|mut file| file.write_all(text.as_bytes()));
    }
}

/// Keeps the last state of a line that is redrawn after carriage returns.
#[derive(Default)]
struct Folding {
    line: Vec<u8>,
    /// The next character starts the line afresh.
    returned: bool,
    redrawn: bool,
}

impl Folding {
    fn feed(&mut self, bytes: &[u8], finished: &mut Vec<u8>) {
        for &byte in bytes {
            match byte {
                b'\n' => self.end_line(finished),
                b'\r' => self.returned = true,
                _ => {
                    if std::mem::take(&mut self.returned) {
                        self.line.clear();
                        self.redrawn = true;
                    }
                    // At a space where there is one, so that no secret is cut in two; never inside a character.
                    let length = self.line.len();
                    let starts_character = byte & 0xc0 != 0x80;
                    if (length >= LONGEST_LINE / 2 && byte == b' ')
                        || (length >= LONGEST_LINE && starts_character)
                        || length >= LONGEST_LINE + 4
                    {
                        self.end_line(finished);
                    }
                    self.line.push(byte);
                }
            }
        }
    }

    fn finish(&mut self, finished: &mut Vec<u8>) {
        if !self.line.is_empty() {
            self.end_line(finished);
        }
    }

    fn end_line(&mut self, finished: &mut Vec<u8>) {
        finished.append(&mut self.line);
        finished.push(b'\n');
        (self.returned, self.redrawn) = (false, false);
    }

    fn bar(&self) -> Option<&[u8]> {
        (self.redrawn && !self.line.is_empty()).then_some(&self.line)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn logged(output: &[u8]) -> String {
        let file = tempfile::NamedTempFile::new().unwrap();
        Log::append_to(file.path(), vec!["open-sesame".into(), "1".into()]).unwrap().capture(output, |_| {}).await;
        std::fs::read_to_string(file.path()).unwrap()
    }

    #[tokio::test]
    async fn bars_are_folded_and_colours_and_bad_bytes_do_no_harm() {
        let output = b"start\r\n\r 1%\r 50%\r100%\n\x1b[31mred\x1b[0m \xff\nno end";
        assert_eq!(logged(output).await, "start\n100%\nred \u{fffd}\nno end\n");
    }

    #[tokio::test]
    async fn secrets_never_reach_the_file() {
        let output = format!("1 open-sesame hf_{} https://me:pw@host/x\n", "a".repeat(34));
        assert_eq!(logged(output.as_bytes()).await, "1 [redacted] [redacted] https://[redacted]@host/x\n");
    }

    #[tokio::test]
    async fn a_huge_line_is_kept_whole_in_pieces() {
        let huge = "€".repeat(100_000);
        let log = logged(huge.as_bytes()).await;
        assert!(log.lines().count() > 1);
        assert_eq!(log.replace('\n', ""), huge);
    }
}
