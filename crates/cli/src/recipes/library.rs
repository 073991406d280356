use std::path::PathBuf;

use clap::Subcommand;
use press_engine::recipes::Draft;
use press_records::{Job, Result};

use super::{changes::Changes, listing};
use crate::{
    client::{Client, open_engine},
    flags::{Following, Recipes},
    follow, print, report,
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
    let client = Client { engine: open_engine().await?, json };
    let engine = &client.engine;
    match action {
        Action::List { words } => {
            let entries = engine.library(&words.join(" ")).await?;
            print::either(json, &entries, || listing::entries(&entries));
        }
        Action::Import { paths } => {
            let entries = engine.import(&paths).await?;
            print::either(json, &entries, || listing::entries(&entries));
        }
        Action::Export { recipe, changes } => changes.carry_out(engine.open_entry(&recipe).await?, json).await?,
        Action::Duplicate { recipe } => {
            let copy = engine.duplicate_draft(&engine.open_entry(&recipe).await?).await?;
            let entry = engine.save_draft(&copy).await?;
            print::either(json, &entry, || listing::entries(std::slice::from_ref(&entry)));
        }
        Action::Remove { recipes } => {
            let mut ids = Vec::new();
            for recipe in &recipes {
                ids.extend(engine.open_entry(recipe).await?.id);
            }
            for &id in &ids {
                engine.remove_entry(id).await?;
            }
            print::either(json, &ids, || format!("Removed {}.", print::counted(ids.len(), "recipe")));
        }
        Action::Run { recipes, following } => return run_in_order(&client, &recipes, following).await,
        Action::Add(recipes) => {
            let drafts = open(&client, &recipes.paths).await?;
            let (jobs, queue) = (submit(&client, &drafts, &recipes, false).await?, engine.queue().await?);
            print::either(json, &jobs, || report::added(&jobs, &queue));
        }
    }
    Ok(true)
}

/// A step of a workflow is queued once the one that makes its model has completed.
async fn run_in_order(client: &Client, recipes: &Recipes, following: Following) -> Result<bool> {
    let (mut left, mut ended, mut have_completed) = (recipes.paths.as_slice(), Vec::new(), true);
    while have_completed && !left.is_empty() {
        let mut drafts = open(client, left).await?;
        drafts.truncate((1..drafts.len()).find(|&at| drafts[at].awaits_one_of(&drafts[..at])).unwrap_or(left.len()));
        left = &left[drafts.len()..];
        let ids = Vec::from_iter(submit(client, &drafts, recipes, true).await?.iter().map(|job| job.id));
        ended.extend(follow::own_jobs(&client.engine, &ids, following).await?);
        have_completed = follow::all_completed(&ids, &ended);
    }
    client.print(&ended, || report::results(&ended));
    Ok(have_completed)
}

async fn open(client: &Client, names: &[PathBuf]) -> Result<Vec<Draft>> {
    let mut drafts = Vec::new();
    for name in names {
        drafts.push(client.engine.open_entry(&name.to_string_lossy()).await?);
    }
    Ok(drafts)
}

async fn submit(client: &Client, drafts: &[Draft], how: &Recipes, urgent: bool) -> Result<Vec<Job>> {
    client.engine.submit_drafts(drafts, &how.submission(urgent)).await.inspect(|jobs| client.say_plans(jobs))
}
