use std::path::PathBuf;

use clap::Subcommand;
use press_records::{Job, Result};

use super::{changes::Changes, listing};
use crate::{
    client::{Client, open_engine},
    flags::{Following, Recipes},
    print, report,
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
        Action::Run { recipes, following } => {
            return client.follow_new(&submit(&client, &recipes, true).await?, following).await;
        }
        Action::Add(recipes) => {
            let (jobs, queue) = (submit(&client, &recipes, false).await?, engine.queue().await?);
            print::either(json, &jobs, || report::added(&jobs, &queue));
        }
    }
    Ok(true)
}

async fn submit(client: &Client, recipes: &Recipes, urgent: bool) -> Result<Vec<Job>> {
    let (engine, mut drafts) = (&client.engine, Vec::new());
    for recipe in &recipes.paths {
        drafts.push(engine.open_entry(&recipe.to_string_lossy()).await?);
    }
    engine.submit_drafts(&drafts, &recipes.submission(urgent)).await.inspect(|jobs| client.say_plans(jobs))
}
