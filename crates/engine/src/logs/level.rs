//! How grave a line of a log is, from the marks that Olive, ONNX Runtime and Python put on theirs.

use std::sync::LazyLock;

use press_runtime::Log;
use regex::RegexSet;
use serde::{Deserialize, Serialize};
use specta::Type;

/// A mark that stands further into a line is part of its message.
const MARKED_WITHIN: usize = 120;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    #[default]
    Info,
    /// A line of our own, such as the start of a stage.
    Stage,
    Warning,
    Error,
}

static MARKS: LazyLock<RegexSet> = LazyLock::new(|| {
    RegexSet::new([
        r"^(?:Traceback \(most recent|Fatal Python error)",
        r"\[(?:ERROR|CRITICAL)\]|\[[EF]:onnxruntime|^(?:ERROR|CRITICAL|error)[: ]| - ERROR - |^[A-Za-z_.]*(?:Error|Exception):|^\[Olive Press\] Error",
        r"\[WARNING\]|\[W:onnxruntime|^(?:WARNING|warning)[: ]| - WARNING - |[a-z]Warning:",
    ])
    .expect("valid patterns")
});

/// Follows a log line by line, since the frames of a traceback carry no mark of their own.
#[derive(Debug, Clone, Copy, Default)]
pub struct Levels {
    in_traceback: bool,
}

impl Levels {
    pub fn of(&mut self, line: &str) -> Level {
        if self.in_traceback && !line.starts_with(Log::OURS) {
            // It ends with its exception, which is the first line that is not indented.
            self.in_traceback = line.is_empty() || line.starts_with([' ', '\t']) || line.ends_with("call first):");
            return Level::Error;
        }
        let start = &line[..line.floor_char_boundary(MARKED_WITHIN)];
        let mark = if MARKS.is_match(start) { MARKS.matches(start).iter().next() } else { None };
        self.in_traceback = mark == Some(0);
        match mark {
            Some(0 | 1) => Level::Error,
            Some(_) => Level::Warning,
            None if line.starts_with(Log::OURS) => Level::Stage,
            None => Level::Info,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Level::*, *};

    #[test]
    fn each_line_gets_the_level_of_its_mark_or_its_traceback() {
        let mut levels = Levels::default();
        for (line, level) in [
            ("[Olive Press] Stage: quantize", Stage),
            ("[2026-01-01 10:00:00,000] [INFO] [engine.py:1:run] mean squared error: 0.1", Info),
            ("[2026-01-01 10:00:00,000] [WARNING] [engine.py:1:run] Failed to run Olive", Warning),
            ("/a/b.py:3: FutureWarning: old", Warning),
            ("Traceback (most recent call last):", Error),
            ("  File \"x.py\", line 1, in <module>", Error),
            ("KeyboardInterrupt", Error),
            ("  indented, but after it", Info),
            ("2026-01-01 10:00:00.1 [E:onnxruntime:Default, provider_bridge_ort.cc:1] no library", Error),
            ("[Olive Press] Error: it failed", Error),
        ] {
            assert_eq!(levels.of(line), level, "{line}");
        }
    }
}
