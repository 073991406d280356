//! The `clean` command.

use clap::{
    ArgGroup, Args,
    builder::{PossibleValuesParser, TypedValueParser},
};
use press_engine::{Cleaned, Cleaning, DiskKind, DiskUse, Engine, units::bytes};
use press_records::Result;

use crate::{
    amounts,
    print::{self, table},
};

#[derive(Args)]
#[command(group = ArgGroup::new("what").multiple(true))]
pub struct Clean {
    /// Remove what has not been used for this long, as in 30d
    #[arg(long, value_name = "TIME", value_parser = amounts::seconds, group = "what")]
    older_than: Option<u32>,
    /// Remove the least recently used, until the rest fits this size, as in 20GB
    #[arg(long, value_name = "SIZE", value_parser = amounts::bytes, group = "what")]
    keep: Option<u64>,
    /// Remove everything of the chosen kinds
    #[arg(long, group = "what", conflicts_with_all = ["older_than", "keep"])]
    all: bool,
    /// What to remove. The default is what can be built again
    #[arg(long, value_name = "KIND", value_delimiter = ',', default_value = "environments,cache,downloads,cluster")]
    #[arg(value_parser = PossibleValuesParser::new(DiskKind::ALL.map(DiskKind::label)).try_map(|name| serde_json::from_value::<DiskKind>(name.into())))]
    #[arg(requires = "what")]
    only: Vec<DiskKind>,
    /// Say what would go, and remove nothing
    #[arg(long, requires = "what")]
    dry_run: bool,
}

/// Whether the work succeeded.
pub async fn run(engine: &Engine, asked: Clean, json: bool) -> Result<bool> {
    let Clean { older_than, keep, all, only, dry_run } = asked;
    if older_than.is_none() && keep.is_none() && !all {
        let found = engine.disk_use().await?;
        print::either(json, &found, || usage(&found));
        return Ok(true);
    }
    let cleaned =
        engine.clean(&Cleaning { kinds: only, older_than_seconds: older_than, keep_bytes: keep, dry_run }).await?;
    print::either(json, &cleaned, || summary(&cleaned, dry_run));
    cleaned.problems.iter().for_each(|problem| print::error(problem, false));
    Ok(cleaned.problems.is_empty())
}

fn usage(found: &DiskUse) -> String {
    let rows = found.kinds.iter().map(|it| {
        let kept = (it.kept_items > 0).then(|| format!("{} in use or pinned", it.kept_items));
        let shared = (it.shared_bytes > 0).then(|| format!("{} also linked from elsewhere", bytes(it.shared_bytes)));
        let remarks: Vec<String> =
            [Some(counted(it.items as usize))].into_iter().chain([kept, shared]).flatten().collect();
        vec![format!("  {}", it.kind.label()), bytes(it.bytes), remarks.join(", ")]
    });
    let free = found.free_bytes.map(|free| format!(", with {} free", bytes(free))).unwrap_or_default();
    format!(
        "{}{free}\n{}\n\nNothing was removed. To clean: olive-press clean --older-than 30d, or --keep 20GB",
        found.folder,
        table(&Vec::from_iter(rows))
    )
}

fn summary(cleaned: &Cleaned, dry_run: bool) -> String {
    let mut lines = vec![format!("{} {}.", if dry_run { "Would remove" } else { "Removed" }, bytes(cleaned.bytes))];
    for kind in DiskKind::ALL {
        let sizes: Vec<u64> = cleaned.removed.iter().filter(|item| item.kind == kind).map(|item| item.bytes).collect();
        let line = format!("  {}: {}, {}", kind.label(), counted(sizes.len()), bytes(sizes.iter().sum()));
        lines.extend((!sizes.is_empty()).then_some(line));
    }
    lines.extend(
        (cleaned.kept_items > 0)
            .then(|| format!("Kept, as in use or pinned: {}.", counted(cleaned.kept_items as usize))),
    );
    lines.join("\n")
}

fn counted(count: usize) -> String {
    print::counted(count, "item")
}
