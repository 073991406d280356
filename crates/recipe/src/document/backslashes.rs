//! A Windows path pasted between double quotes. Left alone, `"C:\models"` is refused and `".\tiny"` holds a tab.

use super::node::Reading;
use crate::{Finding, Pointer, paths::names_a_path};

/// Turns the lone backslashes of such paths into slashes, which keeps every position.
pub(super) fn mend(text: &str, reading: &mut Reading) -> String {
    let mut mended = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        if !line.contains('\\') || line.trim_start().starts_with(['#', '/']) {
            mended.push_str(line);
            continue;
        }
        let (mut rest, mut previous) = (line, "");
        while let Some((before, string, after)) = next_string(rest) {
            mended.push_str(before);
            let key = before.trim_end_matches(['"', ' ', '[']).strip_suffix(':').map(str::trim);
            let is_path = key.is_some_and(|key| names_a_path(if key.is_empty() { previous } else { key }))
                || is_plainly_a_path(string);
            if is_path && has_lone_backslash(string) {
                let message = format!("The backslashes in {string} were read as separators, not as escapes.");
                let finding = Finding::warning("backslash", &Pointer::default(), message)
                    .hint("Write forward slashes, which work on Windows too.")
                    .fix("Use slashes", []);
                reading.remarks.push((mended.len()..mended.len() + string.len(), finding));
                mended.push_str(&string.replace('\\', "/"));
            } else {
                mended.push_str(string);
            }
            mended.push('"');
            (rest, previous) = (after, string);
        }
        mended.push_str(rest);
    }
    mended
}

/// The text up to and with the opening quotation mark, the string, and the text after the closing mark.
fn next_string(text: &str) -> Option<(&str, &str, &str)> {
    let start = text.find('"')? + 1;
    let mut escaped = false;
    let length = text[start..].find(|letter| {
        let closes = letter == '"' && !escaped;
        escaped = letter == '\\' && !escaped;
        closes
    })?;
    Some((&text[..start], &text[start..start + length], &text[start + length + 1..]))
}

/// Under another key, "Q:\n" is a prompt, so only what is no escape at all gives a path away.
fn is_plainly_a_path(string: &str) -> bool {
    let has_root = [".\\", "..\\"].iter().any(|root| string.starts_with(root)) || string.get(1..3) == Some(":\\");
    has_root && string.split('\\').skip(1).any(|rest| !rest.starts_with(['b', 'f', 'n', 'r', 't', 'u', 'x', '"']))
}

fn has_lone_backslash(string: &str) -> bool {
    let is_code = |rest: &str, mark: char, digits: usize| {
        rest.starts_with(mark) && rest.get(1..=digits).is_some_and(|code| code.bytes().all(|b| b.is_ascii_hexdigit()))
    };
    // PyYAML writes an accent as \xE9.
    let is_escape = |rest: &str| rest.starts_with(['/', '"']) || is_code(rest, 'u', 4) || is_code(rest, 'x', 2);
    string.replace("\\\\", "_").split('\\').skip(1).any(|rest| !is_escape(rest) && !is_code(rest, 'U', 8))
}
