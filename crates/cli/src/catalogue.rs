//! The `catalogue` commands.

use std::path::PathBuf;

use clap::Subcommand;
use press_engine::{CatalogueEntry, CatalogueSource, Engine, units::bytes};
use press_records::Result;

use crate::print::{self, counted, table};

#[derive(Subcommand)]
pub enum Action {
    /// Download the repository, or take in a copy of it
    Update {
        /// A folder, a .zip or a .tar.gz file
        #[arg(long, value_name = "PATH")]
        from: Option<PathBuf>,
    },
    /// List the recipes whose name, model, task, provider, precision or passes hold every word
    Search {
        #[arg(value_name = "WORD")]
        words: Vec<String>,
    },
    /// Say what a recipe needs, and ask Hugging Face whether its model can be had. Downloads nothing
    Show {
        /// As a search lists it
        name: String,
    },
    /// Copy a recipe into your library, with its scripts and requirements
    Copy {
        /// As a search lists it
        name: String,
    },
}

pub async fn run(engine: &Engine, action: Action, json: bool) -> Result<()> {
    match action {
        Action::Update { from } => {
            let source = engine.update_catalogue(from.as_deref())?;
            print::either(json, &source, || about(&source));
        }
        Action::Search { words } => {
            let found = engine.search_catalogue(&words.join(" "))?;
            let source = engine.catalogue_source().as_ref().map(about).unwrap_or_default();
            print::either(json, &found, || format!("{}\n\n{source}", listed(&found)));
        }
        Action::Show { name } => {
            let entry = engine.check_catalogue_entry(&name).await?;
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
    table(&Vec::from_iter([head].into_iter().chain(rows)))
        + "\n\nFor the reason and the sizes: olive-press catalogue show NAME"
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
