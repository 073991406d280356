use std::path::PathBuf;

use clap::Subcommand;
use press_engine::Engine;
use press_records::{Job, JobId, Result, Status};

use super::{Changes, listing, show};
use crate::{
    arguments::{Following, Recipes},
    follow, open_engine, report,
};

#[derive(Subcommand)]
pub enum Action {
    /// List the recipes whose name, model, provider, passes or file hold every word
    List {
        #[arg(value_name = "WORD")]
        words: Vec<String>,
    },
    /// Keep copies of recipes, and of those in folders
    Import {
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
    /// Print a kept recipe, write it to a file, or save it with changes
    Export {
        /// Its id or name
        recipe: String,
        #[command(flatten)]
        changes: Changes,
    },
    /// Make a copy of a kept recipe
    Duplicate {
        /// Its id or name
        recipe: String,
    },
    /// Remove recipes from the library. Their files stay
    Remove {
        /// Their ids or names
        #[arg(required = true, value_name = "RECIPE")]
        recipes: Vec<String>,
    },
    /// Run kept recipes now, follow them, and print the results
    #[command(mut_arg("paths", by_id))]
    Run {
        #[command(flatten)]
        recipes: Recipes,
        #[command(flatten)]
        following: Following,
    },
    /// Put kept recipes in the queue, and start nothing
    #[command(mut_arg("paths", by_id))]
    Add(Recipes),
}

fn by_id(argument: clap::Arg) -> clap::Arg {
    argument.value_name("RECIPE").help("Their ids or names")
}

/// Whether the work succeeded.
pub async fn run(action: Action, json: bool) -> Result<bool> {
    let engine = open_engine().await?;
    match action {
        Action::List { words } => {
            let entries = engine.library(&words.join(" ")).await?;
            show(json, &entries, || listing::entries(&entries));
        }
        Action::Import { paths } => {
            let entries = engine.import(&paths).await?;
            show(json, &entries, || listing::entries(&entries));
        }
        Action::Export { recipe, changes } => changes.carry_out(engine.open_entry(&recipe).await?, json).await?,
        Action::Duplicate { recipe } => {
            let copy = engine.duplicate_draft(&engine.open_entry(&recipe).await?).await?;
            let entry = engine.save_draft(&copy).await?;
            show(json, &entry, || listing::entries(std::slice::from_ref(&entry)));
        }
        Action::Remove { recipes } => {
            let mut ids = Vec::new();
            for recipe in &recipes {
                ids.extend(engine.open_entry(recipe).await?.id);
            }
            for &id in &ids {
                engine.remove_entry(id).await?;
            }
            show(json, &ids, || format!("Removed {}.", listing::counted(ids.len(), "recipe")));
        }
        Action::Run { recipes, following } => {
            let ids: Vec<JobId> = submit(&engine, &recipes, true).await?.iter().map(|job| job.id).collect();
            let jobs = follow::own_jobs(&engine, &ids, following).await?;
            show(json, &jobs, || report::results(&jobs));
            return Ok(jobs.iter().all(|job| job.status == Status::Completed));
        }
        Action::Add(recipes) => {
            let (jobs, queue) = (submit(&engine, &recipes, false).await?, engine.queue().await?);
            show(json, &jobs, || report::added(&jobs, &queue));
        }
    }
    Ok(true)
}

async fn submit(engine: &Engine, recipes: &Recipes, urgent: bool) -> Result<Vec<Job>> {
    let mut drafts = Vec::new();
    for recipe in &recipes.paths {
        drafts.push(engine.open_entry(&recipe.to_string_lossy()).await?);
    }
    engine.submit_drafts(&drafts, &recipes.submission(urgent)).await
}
