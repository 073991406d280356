//! Reads any part of a log of any length, through a filter, in a fixed amount of memory.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Seek, SeekFrom},
    ops::ControlFlow,
    path::PathBuf,
};

use press_records::{Context, Error, Result};
use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};
use specta::Type;

use super::level::{Level, Levels};

/// No line is further than this from a place that is known.
const BLOCK_BYTES: u64 = 1 << 16;
const LONGEST_SEARCH: usize = 1000;

#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, Type)]
pub struct LogFilter {
    /// Plain text, in any case.
    pub search: String,
    /// The least grave that is shown.
    pub level: Level,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Type)]
pub struct LogLine {
    /// In the whole log, from 1.
    pub number: u64,
    pub level: Level,
    pub text: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Type)]
pub struct LogExtent {
    pub lines: u64,
    /// Those that pass the filter.
    pub matches: u64,
    /// The number of the first line that is an error, in the latest attempt.
    pub first_error: Option<u64>,
}

/// The start of a line, and what came before it.
#[derive(Debug, Clone, Copy, Default)]
struct Place {
    offset: u64,
    lines: u64,
    matches: u64,
    levels: Levels,
}

pub struct LogReader {
    path: PathBuf,
    search: Option<Regex>,
    least: Level,
    blocks: Vec<Place>,
    end: Place,
    first_error: Option<u64>,
}

impl LogReader {
    pub(super) fn new(path: PathBuf, filter: &LogFilter) -> Result<Self> {
        if filter.search.len() > LONGEST_SEARCH {
            return Err(Error::new(
                "too-large",
                format!("The text to search for can be at most {LONGEST_SEARCH} bytes long."),
            ));
        }
        let search = (!filter.search.is_empty())
            .then(|| RegexBuilder::new(&regex::escape(&filter.search)).case_insensitive(true).build());
        let (search, start) = (search.transpose().map_err(Error::internal)?, Place::default());
        Ok(Self { path, search, least: filter.level, blocks: vec![start], end: start, first_error: None })
    }

    /// Reads what has been written since the last call, and shows `each` the lines that pass the filter.
    pub fn catch_up(&mut self, mut each: impl FnMut(u64, Level, &str)) -> Result<LogExtent> {
        // A clean-up has taken the file.
        if self.path.metadata().map_or(0, |facts| facts.len()) < self.end.offset {
            (self.blocks, self.end, self.first_error) = (vec![Place::default()], Place::default(), None);
        }
        let (mut new, mut first_error) = (Vec::new(), self.first_error);
        let mut block = self.blocks.last().map_or(0, |block| block.offset);
        self.end = self.scan(self.end, |after, level, text, passes| {
            match level {
                Level::Error => first_error = first_error.or(Some(after.lines)),
                Level::Stage if press_home::logs::starts_an_attempt(text) => first_error = None,
                _ => {}
            }
            if passes {
                each(after.lines, level, text);
            }
            if after.offset - block >= BLOCK_BYTES {
                block = after.offset;
                new.push(*after);
            }
            ControlFlow::Continue(())
        })?;
        self.blocks.append(&mut new);
        self.first_error = first_error;
        Ok(LogExtent { lines: self.end.lines, matches: self.end.matches, first_error })
    }

    /// Some of the lines that pass the filter, counted from 0, of those that `catch_up` has seen.
    pub fn lines(&self, from: u64, count: u64) -> Result<Vec<LogLine>> {
        let (mut found, until) = (Vec::new(), from.saturating_add(count).min(self.end.matches));
        let mut next = from;
        while next < until {
            // The block that holds the next match, however many lie in between that hold none.
            let block = self.blocks[self.blocks.partition_point(|block| block.matches <= next) - 1];
            let before = next;
            self.scan(block, |after, level, text, passes| {
                if passes && after.matches > next {
                    found.push(LogLine { number: after.lines, level, text: text.to_owned() });
                    next += 1;
                }
                let is_done = next == until || after.offset - block.offset >= BLOCK_BYTES;
                if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })?;
            if next == before {
                break;
            }
        }
        Ok(found)
    }

    /// Visits whole lines, each with the place after it. A log that does not exist has none.
    fn scan(
        &self,
        mut at: Place,
        mut visit: impl FnMut(&Place, Level, &str, bool) -> ControlFlow<()>,
    ) -> Result<Place> {
        let mut read = || {
            let mut file = BufReader::with_capacity(BLOCK_BYTES as usize, File::open(&self.path)?);
            file.seek(SeekFrom::Start(at.offset))?;
            let mut bytes = Vec::new();
            while file.read_until(b'\n', &mut bytes)? > 0 {
                let Some(line) = bytes.strip_suffix(b"\n").map(String::from_utf8_lossy) else { break };
                let level = at.levels.of(&line);
                let passes = level >= self.least && self.search.as_ref().is_none_or(|search| search.is_match(&line));
                at.offset += bytes.len() as u64;
                (at.lines, at.matches) = (at.lines + 1, at.matches + u64::from(passes));
                if visit(&at, level, &line, passes).is_break() {
                    break;
                }
                bytes.clear();
            }
            io::Result::Ok(())
        };
        match read() {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(at),
            ended => ended.map(|()| at).doing("read", &self.path),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn numbers(reader: &LogReader, from: u64, count: u64) -> Vec<u64> {
        reader.lines(from, count).unwrap().iter().map(|line| line.number).collect()
    }

    #[test]
    fn any_part_of_a_growing_log_is_found_through_any_filter() {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        let line = |number: u64| match number {
            7 | 29_000 => format!("ValueError: Été [{number}]\n"),
            _ => format!("plain line {number}\n"),
        };
        let open = |search: &str, level| {
            LogReader::new(file.path().to_owned(), &LogFilter { search: search.to_owned(), level }).unwrap()
        };
        let (mut all, mut errors, mut searched) =
            (open("", Level::Info), open("", Level::Error), open("éTÉ [", Level::Info));
        write!(file, "{}half a li", (1..=20_000).map(line).collect::<String>()).unwrap();
        assert_eq!(
            all.catch_up(|_, _, _| {}).unwrap(),
            LogExtent { lines: 20_000, matches: 20_000, first_error: Some(7) }
        );

        write!(file, "ne\n{}", (20_002..=30_000).map(line).collect::<String>()).unwrap();
        for (reader, matches) in [(&mut all, 30_000), (&mut errors, 2), (&mut searched, 2)] {
            assert_eq!(reader.catch_up(|_, _, _| {}).unwrap().matches, matches);
        }
        assert_eq!(all.lines(20_000, 1).unwrap()[0].text, "half a line");
        assert_eq!(numbers(&all, 10, u64::MAX), Vec::from_iter(11..=30_000));
        assert_eq!((numbers(&errors, 0, 9), numbers(&searched, 1, 9)), (vec![7, 29_000], vec![29_000]));

        writeln!(file, "[Olive Press] Job 1, attempt 2: r.json").unwrap();
        assert_eq!(all.catch_up(|_, _, _| {}).unwrap().first_error, None);
        drop(file);
        assert_eq!(all.catch_up(|_, _, _| {}).unwrap(), LogExtent::default());
    }
}
