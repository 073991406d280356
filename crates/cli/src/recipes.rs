//! The commands that work on recipes without running them.

mod changes;
mod library;
mod listing;

use std::{
    io::Read,
    path::{Path, PathBuf},
};

pub use changes::setting;
use changes::{Changes, here};
use clap::Subcommand;
use press_engine::{
    Home,
    recipes::{self, Draft, PRESETS, Report, catalogue::catalogue},
};
use press_records::{Context, Result};

use crate::{client::open_engine, print};

const STANDARD_INPUT: &str = "-";
/// More than the limit for a recipe, so that a longer text is refused as too large and not misread.
const MOST_INPUT_BYTES: u64 = 10_000_000;

#[derive(Subcommand)]
pub enum RecipeCommand {
    /// Check recipes, and those in folders, without running anything
    Check {
        /// Files or folders, or - for standard input
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
    /// Start a recipe for a model, and print it
    New {
        /// A hub id, a model file or a model's folder
        #[arg(value_name = "MODEL")]
        source: String,
        #[command(flatten)]
        changes: Box<Changes>,
    },
    /// Print a recipe as plain Olive takes it: upgraded, in strict JSON, and with any changes
    Export {
        /// A recipe, or - for standard input
        path: PathBuf,
        #[command(flatten)]
        changes: Box<Changes>,
    },
    /// Keep recipes, search them and run them
    Library {
        #[command(subcommand)]
        action: Box<library::Action>,
    },
    /// List Olive's passes, or the parameters of one
    Passes { name: Option<String> },
    /// List the presets
    Presets,
}

/// Whether the work succeeded.
pub async fn run(command: RecipeCommand, json: bool) -> Result<bool> {
    match command {
        RecipeCommand::Check { paths } => return check(paths, json),
        RecipeCommand::New { source, changes } => {
            changes.carry_out(Draft::for_model(&source, &here()?)?, json).await?;
            // Writing a recipe needs no data folder, and makes none.
            if Home::has_catalogue() {
                let public = open_engine().await?.catalogue_for(&source);
                crate::catalogue::offer(&public, "To start from it: olive-press catalogue copy");
            }
        }
        RecipeCommand::Export { path, changes } => changes.carry_out(open(&path)?, json).await?,
        RecipeCommand::Library { action } => return library::run(*action, json).await,
        RecipeCommand::Passes { name: None } => {
            print::either(json, &catalogue().passes, || listing::passes(catalogue()))
        }
        RecipeCommand::Passes { name: Some(name) } => {
            let pass = catalogue().require_pass(&name)?;
            print::either(json, pass, || listing::pass(pass));
        }
        RecipeCommand::Presets => print::either(json, &PRESETS, || listing::presets(&PRESETS)),
    }
    Ok(true)
}

fn check(mut paths: Vec<PathBuf>, json: bool) -> Result<bool> {
    let piped = paths.iter().any(|path| path == STANDARD_INPUT).then(|| open(STANDARD_INPUT.as_ref())).transpose()?;
    paths.retain(|path| path != STANDARD_INPUT);
    let mut reports = recipes::check(&paths)?;
    reports.extend(piped.iter().map(|draft| Report { path: STANDARD_INPUT.to_owned(), ..draft.inspect().report }));
    let text_of = |report: &Report| match &piped {
        Some(draft) if report.path == STANDARD_INPUT => draft.text.clone(),
        _ => recipes::text_of(report.path.as_ref()).unwrap_or_default(),
    };
    print::either(json, &reports, || listing::reports(&reports, text_of));
    Ok(!reports.iter().any(Report::has_errors))
}

fn open(path: &Path) -> Result<Draft> {
    if path != STANDARD_INPUT {
        return Draft::open(path);
    }
    let mut bytes = Vec::new();
    std::io::stdin().take(MOST_INPUT_BYTES).read_to_end(&mut bytes).doing("read", "standard input")?;
    Draft::of_text(&bytes, &here()?)
}
