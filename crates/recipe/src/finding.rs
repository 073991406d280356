use press_records::Error;
use serde::Serialize;
use specta::Type;

use crate::{Edit, Pointer};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// The recipe is sure to fail.
    Error,
    Warning,
}

/// A problem in a recipe. Lines and columns count characters from 1, and the end is the first one past it.
#[derive(Debug, Clone, PartialEq, Serialize, Type)]
pub struct Finding {
    pub severity: Severity,
    pub code: String,
    pub message: String,
    pub hint: String,
    pub line: usize,
    pub column: usize,
    pub end_line: usize,
    pub end_column: usize,
    pub pointer: Pointer,
    pub fix: Option<Fix>,
    #[serde(skip)]
    pub(crate) on_key: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Type)]
pub struct Fix {
    pub label: String,
    /// None are needed for what reading already mends: writing the recipe out again makes that last.
    pub edits: Vec<Edit>,
}

impl Finding {
    pub fn error(code: &str, at: &Pointer, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            code: code.to_owned(),
            message: message.into(),
            hint: String::new(),
            line: 1,
            column: 1,
            end_line: 1,
            end_column: 1,
            pointer: at.clone(),
            fix: None,
            on_key: false,
        }
    }

    pub fn warning(code: &str, at: &Pointer, message: impl Into<String>) -> Self {
        Self::error(code, at, message).only_if_sure(false)
    }

    /// An error becomes a warning unless the failure is sure.
    #[must_use]
    pub fn only_if_sure(mut self, is_sure: bool) -> Self {
        if !is_sure {
            self.severity = Severity::Warning;
        }
        self
    }

    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = hint.into();
        self
    }

    #[must_use]
    pub fn fix(mut self, label: impl Into<String>, edits: impl Into<Vec<Edit>>) -> Self {
        self.fix = Some(Fix { label: label.into(), edits: edits.into() });
        self
    }

    /// Points at the key, where it would point at the value.
    #[must_use]
    pub fn on_key(mut self) -> Self {
        self.on_key = true;
        self
    }

    /// Offers the right spelling of the key or value that it points at.
    #[must_use]
    pub fn suggest(self, right: Option<&str>) -> Self {
        let Some(right) = right else { return self };
        let at = self.pointer.clone();
        let edit =
            if self.on_key { Edit::Rename { at, to: right.into() } } else { Edit::Set { at, value: right.into() } };
        self.hint(format!("Did you mean `{right}`?")).fix(format!("Change to {right}"), [edit])
    }

    #[must_use]
    pub fn or_remove(self) -> Self {
        let at = self.pointer.clone();
        if self.fix.is_some() { self } else { self.fix("Remove it", [Edit::Remove { at }]) }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl From<Error> for Finding {
    fn from(error: Error) -> Self {
        Self::error(&error.code, &Pointer::default(), error.message).hint(error.hint)
    }
}

/// The known name that a misspelt one most likely stands for.
pub fn nearest<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LEAST_LIKENESS: f64 = 0.7;
    const LONGEST_NAME: usize = 100;
    if written.len() > LONGEST_NAME {
        return None;
    }
    let simple = |name: &str| name.to_lowercase().replace(['_', '-', ' '], "");
    let written = simple(written);
    let likeness = |name: &str| {
        let name = simple(name);
        let longer = name.len().max(written.len()).max(1) as f64;
        let least_distance = name.len().abs_diff(written.len()) as f64;
        if 1.0 - least_distance / longer < LEAST_LIKENESS {
            return 0.0;
        }
        1.0 - strsim::osa_distance(&written, &name) as f64 / longer
    };
    let scored = known.into_iter().map(|name| (likeness(name), name)).filter(|(score, _)| *score >= LEAST_LIKENESS);
    scored.reduce(|best, next| if next.0 > best.0 { next } else { best }).map(|(_, name)| name)
}
