//! The `catalogue` commands.

use std::path::PathBuf;

use clap::Subcommand;
use press_engine::{CatalogueEntry, CatalogueSource, Engine, Runs, units::bytes};
use press_records::Result;

use crate::{
    machine::with_progress,
    print::{self, counted, table},
    progress::Progress,
};

#[derive(Subcommand)]
pub enum Action {
    /// Download the repository, or take in a copy of it
    Update {
        /// A folder, a .zip or a .tar.gz file
        #[arg(long, value_name = "PATH")]
        from: Option<PathBuf>,
        /// After a download, do not check the recipes that may run here
        #[arg(long, conflicts_with = "from")]
        no_check: bool,
    },
    /// List the recipes whose name, model, task, provider, precision or passes hold every word
    Search {
        #[arg(value_name = "WORD")]
        words: Vec<String>,
    },
    /// Ask Hugging Face and the package index whether the matching recipes can run here. Installs nothing
    Check {
        #[arg(value_name = "WORD")]
        words: Vec<String>,
    },
    /// Check one recipe, and say what it needs
    Show {
        /// The recipe's name, as `catalogue search` lists it
        name: String,
    },
    /// Copy a recipe into your library, with its scripts and requirements
    Copy {
        /// The recipe's name, as `catalogue search` lists it
        name: String,
    },
}

pub async fn run(engine: &Engine, action: Action, json: bool) -> Result<()> {
    match action {
        Action::Update { from, no_check } => {
            let source = engine.update_catalogue(from.as_deref())?;
            for file in &source.unreadable {
                print::aside(&format!("warning: {file} is not valid YAML. Its recipes are listed without it."));
            }
            if from.is_none() && !no_check {
                let open = engine.search_catalogue("")?.into_iter().filter(CatalogueEntry::awaits_a_check);
                if let Err(error) = check(engine, open.map(|it| it.name).collect()).await {
                    print::aside(&format!("warning: Not all recipes were checked. {}", error.message));
                }
            }
            print::either(json, &source, || about(&source));
        }
        Action::Search { words } => {
            let found = engine.search_catalogue(&words.join(" "))?;
            let source = engine.catalogue_source().as_ref().map(about).unwrap_or_default();
            print::either(json, &found, || format!("{}\n\n{source}", listed(&found)));
        }
        Action::Check { words } => {
            let found = engine.search_catalogue(&words.join(" "))?;
            let found = check(engine, found.into_iter().map(|it| it.name).collect()).await?;
            print::either(json, &found, || listed(&found));
        }
        Action::Show { name } => {
            let entry = check(engine, vec![name]).await?.remove(0);
            print::either(json, &entry, || described(&entry));
        }
        Action::Copy { name } => {
            let copies = engine.copy_catalogue_entry(&name).await?;
            let each = copies.iter().map(|it| {
                format!("The library's recipe {} is the copy in {}.", it.id, it.source.as_deref().unwrap_or(&it.name))
            });
            let ids = Vec::from_iter(copies.iter().map(|it| it.id.to_string())).join(" ");
            print::either(json, &copies, || {
                format!("{}\nNext: olive-press library run {ids}", Vec::from_iter(each).join("\n"))
            });
        }
    }
    Ok(())
}

async fn check(engine: &Engine, names: Vec<String>) -> Result<Vec<CatalogueEntry>> {
    with_progress(engine, &Progress::new(), "catalogue", async |it| engine.check_catalogue(&names, it).await).await
}

/// Tells of the recipes for a model that the user has named. `how` goes before the name of the first.
pub fn offer(entries: &[CatalogueEntry], how: &str) {
    let Some(first) = entries.first() else { return };
    let mut said = format!("The catalogue has {} for this model", counted(entries.len(), "public recipe"));
    said += &format!(" (olive-press catalogue search {}).", first.model);
    match first.outlook.runs {
        Runs::Yes => said += &format!("\nThe first runs here. {how} {}", first.name),
        Runs::Perhaps => said += &format!("\nThe first may run here. {how} {}", first.name),
        Runs::Elsewhere | Runs::No => said += " None runs on this machine.",
    }
    print::aside(&said);
}

fn about(source: &CatalogueSource) -> String {
    format!(
        "The catalogue has {} from {}.\nCommit: {}. Licence: {}.",
        counted(source.recipes as usize, "recipe"),
        source.from,
        source.commit.as_deref().unwrap_or("not known"),
        source.licence.as_deref().unwrap_or("not stated"),
    )
}

fn listed(found: &[CatalogueEntry]) -> String {
    if found.is_empty() {
        return "No recipe matches.".to_owned();
    }
    let rows = found.iter().map(|it| {
        let provider = it.provider.trim_end_matches("ExecutionProvider");
        [&it.name, provider, &it.precisions.join(", "), it.outlook.runs.label()].map(str::to_owned).into()
    });
    let head = ["Name", "Provider", "Precision", "Runs here"].map(str::to_owned).into();
    let mut text = table(&Vec::from_iter([head].into_iter().chain(rows))) + "\n";
    if found.iter().any(CatalogueEntry::awaits_a_check) {
        text += "\nTo turn \"perhaps\" into yes or no: olive-press catalogue check WORD...";
    }
    text + "\nFor the reason and the sizes: olive-press catalogue show NAME"
}

fn described(entry: &CatalogueEntry) -> String {
    let (outlook, estimate) =
        (&entry.outlook, |size: Option<u64>| size.map(|it| format!("{} (an estimate)", bytes(it))));
    let code = if outlook.runs_code { "yes, with your consent" } else { "no" };
    let facts = [
        ("Model", Some(entry.model.clone())),
        ("Task", entry.task.clone()),
        ("Provider", Some(entry.provider.clone())),
        ("Passes", Some(entry.passes.join(" → "))),
        ("Steps", Some(entry.steps.join(" → "))),
        ("Runs here", Some(format!("{}. {}", outlook.runs.label(), outlook.reason))),
        ("Runs code", Some(code.to_owned())),
        ("Model's download", estimate(outlook.model_bytes)),
        ("Packages' download", estimate(outlook.packages_bytes)),
        ("Least memory", estimate(outlook.memory_bytes)),
    ];
    let rows =
        facts.into_iter().filter_map(|(name, it)| Some(vec![format!("  {name}"), it.filter(|it| !it.is_empty())?]));
    format!("{}\n{}", entry.name, table(&Vec::from_iter(rows)))
}
