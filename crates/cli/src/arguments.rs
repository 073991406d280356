use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use press_records::{JobId, Status};

use crate::flags::{Following, Recipes};

/// Makes models faster and smaller with Microsoft Olive, and measures what that costs in quality.
#[derive(Parser)]
#[command(
    name = "olive-press",
    version,
    after_help = "Start with: olive-press optimize MODEL --data FILE\nExit status: 0 success, 1 the work failed, 2 wrong usage."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON document on standard output
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Client(Box<ClientCommand>),
    #[command(flatten)]
    Steering(crate::steering::SteeringCommand),
    #[command(flatten)]
    Recipe(crate::recipes::RecipeCommand),
    #[command(flatten)]
    Machine(crate::machine::MachineCommand),
    #[command(flatten)]
    Cluster(Box<crate::cluster::ClusterCommand>),
    #[command(flatten)]
    Installation(crate::installation::InstallationCommand),
    /// Search Microsoft's public recipes, and copy one
    Catalogue {
        #[command(subcommand)]
        action: crate::catalogue::Action,
    },
    /// Let an AI agent use Olive Press. This is a Model Context Protocol server on standard input and output
    Mcp,
    /// Work through the queue. The other commands start this when it is needed
    #[command(hide = true)]
    Runner {
        /// Start it in the background, and return
        #[arg(long)]
        detach: bool,
    },
}

#[derive(Subcommand)]
pub enum ClientCommand {
    /// Run Olive recipes, and measure each result against its original. Ctrl-C cancels them
    Run {
        #[command(flatten)]
        recipes: Recipes,
        #[command(flatten)]
        following: Following,
    },
    /// Run the many recipes that a batch file describes. Ctrl-C cancels them
    Batch(Box<crate::batches::BatchFlags>),
    /// List the batches that have been run, or show one
    Batches {
        /// Its id, or its name for the latest
        batch: Option<String>,
    },
    /// Show where the time of jobs went, stage by stage
    Stages {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<JobId>,
    },
    /// Write a batch file that tries several values of a recipe's settings
    Sweep {
        recipe: PathBuf,
        /// A setting and the values to try, as in passes.quantize.block_size=32,64,128
        #[arg(long, required = true, value_name = "PATH=VALUES", value_parser = crate::batches::varied)]
        vary: Vec<(press_recipe::Pointer, String)>,
    },
    /// Put recipes in the queue, and start nothing
    Add(Recipes),
    /// Show the queue's state, or start, halt or stop it
    Queue {
        #[command(subcommand)]
        action: Option<QueueAction>,
    },
    /// Wait until the queue has nothing more to do, or until the given jobs end
    Wait {
        #[arg(value_name = "ID")]
        ids: Vec<JobId>,
        #[command(flatten)]
        following: Following,
    },
    /// List the jobs: the past, and then the queue in its order
    #[command(aliases = ["list", "ls", "status"])]
    Jobs(Listing),
    /// Show one job: its result, stages and outputs
    Show {
        id: JobId,
        /// Add the measurements, and the use of CPU, memory and GPUs, with every sample
        #[arg(long, requires = "json")]
        samples: bool,
    },
    /// Print a job's log
    Logs(crate::logs::Logs),
    /// Rank models side by side. It can also export the result, or fail a CI job on it
    Compare(Box<crate::compare::Compare>),
    /// Show which passes and operators made a model faster
    Explain(Box<crate::compare::Explain>),
    /// Find the fastest or smallest variant of a model that keeps its quality. Ctrl-C cancels it
    Optimize(Box<crate::optimizing::Optimize>),
    /// Mend a model that quantisation has damaged. The nodes that did the damage are left unquantised
    Repair(crate::optimizing::RepairFlags),
    /// Find how many requests a second a model can answer in time. It also finds the best settings for that
    Capacity(Box<crate::capacity::CapacityFlags>),
    /// Save a model in a folder that works without Olive Press. It gets its tokenizer, a script that runs it and a model card
    Save(crate::using::Save),
    /// Show a model's answers beside the original's. It can also list the rows on which they disagree
    Try(crate::using::Try),
    /// Serve a model over HTTP. It speaks the Open Inference Protocol, and Ctrl-C stops it
    Serve(crate::serving::Serve),
    /// Print a summary of a job for a bug report, with no secret in it
    Report { id: JobId },
    /// Show what the data folder holds, or free some of it. What is in use or pinned always stays
    Clean(crate::disk::Clean),
    /// List the built-in examples, or run one
    Example {
        name: Option<String>,
        #[command(flatten)]
        following: Following,
    },
}

#[derive(Subcommand)]
pub enum QueueAction {
    /// Run the queued jobs in the background
    Start,
    /// Let the running job end, and start no other
    Halt,
    /// Halt, and put the running job back at the head of the queue. It keeps its finished passes
    Stop,
}

#[derive(Args)]
pub struct Listing {
    /// Only those whose name, file, recipe or error holds every word
    #[arg(value_name = "WORD")]
    pub words: Vec<String>,
    /// Only those with one of these statuses
    #[arg(long, value_delimiter = ',', value_parser = status)]
    pub status: Vec<Status>,
    /// Only those whose quality is degraded
    #[arg(long)]
    pub degraded: bool,
    /// Only those that are pinned
    #[arg(long)]
    pub pinned: bool,
    /// Only the last N jobs
    #[arg(long, value_name = "N")]
    pub last: Option<usize>,
}

fn status(written: &str) -> Result<Status, serde_json::Error> {
    serde_json::from_value(written.to_lowercase().replace(['-', ' '], "_").into())
}
