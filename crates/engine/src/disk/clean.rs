//! Removes what has not been used for a while, or the least recently used until the rest fits a size.

use press_files::remove;
use press_records::{Error, Result};
use press_runtime::lock::attempt;
use serde::{Deserialize, Serialize};
use specta::Type;

use super::{DiskItem, DiskKind, Kept, pass_used_at};
use crate::{Engine, Home};

/// With neither an age nor a size, everything of these kinds goes that can.
#[derive(Debug, Clone, Default, Deserialize, Type)]
pub struct Cleaning {
    pub kinds: Vec<DiskKind>,
    pub older_than_seconds: Option<u32>,
    /// Of these kinds together.
    pub keep_bytes: Option<u64>,
    /// Only say what would go.
    pub dry_run: bool,
}

#[derive(Debug, Clone, Default, Serialize, Type)]
pub struct Cleaned {
    pub removed: Vec<DiskItem>,
    pub bytes: u64,
    /// Items that would have gone, but are in use or belong to a pinned job.
    pub kept_items: u32,
    /// What could not be removed. The rest has gone all the same.
    pub problems: Vec<Error>,
}

impl Engine {
    pub async fn clean(&self, asked: &Cleaning) -> Result<Cleaned> {
        let (kept, mut items) = (self.kept().await?, Vec::new());
        for kind in DiskKind::ALL {
            if asked.kinds.contains(&kind) {
                items.extend(self.inventory(kind, &kept).await?.0);
            }
        }
        items.sort_by_key(|item| item.used_at);
        let mut left: u64 = items.iter().map(|item| item.bytes).sum();
        let old = asked.older_than_seconds.map(|age| press_store::now() - i64::from(age) * 1000);
        let everything = old.is_none() && asked.keep_bytes.is_none();

        let mut cleaned = Cleaned::default();
        for item in items {
            let is_old = old.is_some_and(|old| item.used_at <= old);
            if !(everything || is_old || asked.keep_bytes.is_some_and(|most| left > most)) {
                continue;
            }
            match if item.kept || asked.dry_run { Ok(!item.kept) } else { self.take(&item, &kept).await } {
                Ok(true) => {
                    (left, cleaned.bytes) = (left - item.bytes, cleaned.bytes + item.bytes);
                    cleaned.removed.push(item);
                }
                Ok(false) => cleaned.kept_items += 1,
                Err(problem) => cleaned.problems.push(problem),
            }
        }
        Ok(cleaned)
    }

    /// False if it has come into use since it was listed.
    async fn take(&self, item: &DiskItem, kept: &Kept) -> Result<bool> {
        let job = || item.name.parse().map_err(Error::internal);
        match item.kind {
            DiskKind::Environments => match self.remove_environment(&item.name) {
                Err(error) if error.code == "environment-in-use" => Ok(false),
                removed => removed.map(|()| true),
            },
            DiskKind::Cache => {
                let lock = item.path.with_extension("lock");
                let Some(_held) = attempt(&lock, false)? else { return Ok(false) };
                if pass_used_at(&item.path) > kept.passes_since {
                    return Ok(false);
                }
                // The mark first, so that an entry which is only half removed is never served.
                if !item.path.is_symlink() {
                    remove(&item.path.join(Home::PASS_MARK))?;
                }
                remove(&item.path).map(|()| true)
            }
            DiskKind::Outputs => {
                self.mark_removals(&[job()?]);
                let may_go = self.store.give_up_output(job()?).await?;
                self.remove_files(&[job()?]).await.map(|()| may_go)
            }
            DiskKind::Logs if self.store.is_at_rest(job()?).await? => remove(&item.path).map(|()| true),
            DiskKind::Cluster if item.path.starts_with(self.home.workers()) => {
                let Some(_held) = attempt(&item.path.with_extension("lock"), false)? else { return Ok(false) };
                remove(&item.path).map(|()| true)
            }
            DiskKind::Downloads | DiskKind::Cluster if self.store.active().await?.is_empty() => {
                remove(&item.path).map(|()| true)
            }
            DiskKind::Logs | DiskKind::Downloads | DiskKind::Cluster => Ok(false),
        }
    }
}
