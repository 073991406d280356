//! A job's log: plain UTF-8 lines, with progress bars folded, colours removed and secrets redacted.

use std::{
    borrow::Cow,
    fs::File,
    io::{Read, Seek, SeekFrom, Write},
    path::Path,
    sync::{Arc, LazyLock, Mutex, PoisonError},
    time::Duration,
};

use press_records::{Context, Result};
use regex::Regex;
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::variables::CREDENTIALS;

/// A longer line is stored as several.
const LONGEST_LINE: usize = 1 << 16;
/// Redacting a shorter value would mangle ordinary text.
const SHORTEST_SECRET: usize = 8;
const GATHERING: Duration = Duration::from_millis(5);
const REDACTED: &str = "[redacted]";

static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\x1b\[[0-9;?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(\x07|\x1b\\)|[\x00-\x08\x0b-\x1f\x7f]")
        .expect("a valid pattern")
});
/// Tokens that give themselves away by their form, and the values of names that look secret.
static TOKENS: LazyLock<Regex> = LazyLock::new(|| {
    let forms = r"hf_[A-Za-z0-9]{30,}|gh[pousr]_[A-Za-z0-9]{30,}|github_pat_[A-Za-z0-9_]{30,}|AKIA[0-9A-Z]{16}";
    let named =
        r#"Bearer |[?&](?:sig|X-Amz-Signature)=|_(?:TOKEN|SECRET|PASSWORD|API_KEY|ACCESS_KEY)['"]?(?:=|: )['"]?"#;
    Regex::new(&format!(r"{forms}|({named})[A-Za-z0-9_./+=%~-]{{8,}}")).expect("a valid pattern")
});

#[derive(Debug, Clone)]
pub struct Log(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    file: Option<File>,
    secrets: Vec<String>,
    bar: Mutex<Option<String>>,
}

impl Log {
    pub fn append_to(path: &Path, secrets: &[String]) -> Result<Self> {
        let mut file = File::options().create(true).read(true).append(true).open(path).doing("write", path)?;
        // A crash or a full disk can leave half a line.
        let mut last = [b'\n'];
        if file.seek(SeekFrom::End(-1)).and_then(|_| file.read_exact(&mut last)).is_ok() && last != [b'\n'] {
            let _ = file.write_all(b"\n");
        }
        Ok(Self::new(Some(file), secrets))
    }

    /// For text that goes elsewhere than to a log, and must be redacted all the same.
    pub fn redacting(secrets: &[String]) -> Self {
        Self::new(None, secrets)
    }

    fn new(file: Option<File>, secrets: &[String]) -> Self {
        // Line by line, as output is. The longest go first, since one may hold another.
        let lines = secrets.iter().flat_map(|secret| secret.lines()).map(str::trim);
        let mut secrets: Vec<String> = lines.filter(|line| line.len() >= SHORTEST_SECRET).map(str::to_owned).collect();
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Self(Arc::new(Shared { file, secrets, bar: Mutex::default() }))
    }

    pub(crate) fn nowhere() -> Self {
        Self(Arc::default())
    }

    /// What starts each line of our own.
    pub const OURS: &str = "[Olive Press] ";

    /// A line of our own, told apart from the output of Olive and uv.
    pub fn say(&self, text: &str) {
        self.write(&format!("{}{}\n", Self::OURS, self.redact(text)));
    }

    /// Whole lines from the log of the same job on another machine.
    pub fn relay(&self, lines: &[u8]) {
        self.write(&self.clean(lines));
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
        if let Cow::Owned(changed) = TOKENS.replace_all(&text, format!("${{1}}{REDACTED}")) {
            text = changed;
        }
        if text.contains('@') {
            text = CREDENTIALS.replace_all(&text, format!("${{1}}{REDACTED}@")).into_owned();
        }
        text
    }

    /// Copies a process's output until it ends, and shows `each` every finished line.
    pub(crate) async fn capture(&self, mut output: impl AsyncRead + Unpin, mut each: impl FnMut(&str)) {
        let mut lines = Folding::default();
        let mut buffer = vec![0; 1 << 20];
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
            // A reader that waits on the pipe must be woken for each line, at the writer's cost.
            if count < buffer.len() / 2 && cfg!(unix) {
                tokio::time::sleep(GATHERING).await;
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
        Log::append_to(file.path(), &["open-sesame", "1", "first line\nsecond line"].map(String::from))
            .unwrap()
            .capture(output, |_| {})
            .await;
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
    async fn secrets_that_we_were_not_told_of_are_known_by_their_form() {
        for (printed, stored) in [
            ("Authorization: Bearer abc.def-123456", "Authorization: Bearer [redacted]"),
            ("{'WANDB_API_KEY': '0123456789abcdef'}", "{'WANDB_API_KEY': '[redacted]'}"),
            ("DB_PASSWORD=hunter2hunter2 next", "DB_PASSWORD=[redacted] next"),
            ("GET /m.onnx?sv=1&sig=abcdefgh%3D", "GET /m.onnx?sv=1&sig=[redacted]"),
            ("second line", "[redacted]"),
            ("pad_token: <|endoftext|>, MAX_TOKENS=12345678", "pad_token: <|endoftext|>, MAX_TOKENS=12345678"),
        ] {
            assert_eq!(logged(printed.as_bytes()).await.trim_end(), stored);
        }
    }

    #[tokio::test]
    async fn a_huge_line_is_kept_whole_in_pieces() {
        let huge = "€".repeat(100_000);
        let log = logged(huge.as_bytes()).await;
        assert!(log.lines().count() > 1);
        assert_eq!(log.replace('\n', ""), huge);
    }
}
