//! A part of a long list.

use schemars::JsonSchema;
use serde::Serialize;

const LENGTH: usize = 20;

#[derive(Serialize, JsonSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    pub total: usize,
    /// The `offset` that gives the next items. Absent after the last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_offset: Option<usize>,
}

impl<T> Page<T> {
    pub fn of(all: impl IntoIterator<Item = T>, offset: usize) -> Self {
        let all = Vec::from_iter(all);
        let (total, end) = (all.len(), offset.saturating_add(LENGTH));
        let items = all.into_iter().skip(offset).take(LENGTH).collect();
        Self { items, total, next_offset: (end < total).then_some(end) }
    }

    pub fn with<U>(self, items: Vec<U>) -> Page<U> {
        Page { items, total: self.total, next_offset: self.next_offset }
    }
}
