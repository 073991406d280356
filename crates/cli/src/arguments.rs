use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use press_engine::{DataChoice, Setup, Submission, Trust};
use press_records::JobId;

/// Runs Microsoft Olive recipes in a queue, verifies the models, and measures them against their baseline.
#[derive(Parser)]
#[command(name = "olive-press", version, after_help = "Exit status: 0 success, 1 the work failed, 2 wrong usage.")]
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
    Recipe(crate::recipes::RecipeCommand),
    #[command(flatten)]
    Machine(crate::machine::MachineCommand),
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
    /// Run recipes now, follow them, and print the results. Ctrl-C cancels them
    Run {
        #[command(flatten)]
        recipes: Recipes,
        #[command(flatten)]
        following: Following,
    },
    /// Put recipes in the queue, and start nothing
    Add(Recipes),
    /// Show the queue's state, or start or halt it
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
    /// List every job
    Jobs,
    /// Show one job: its result, stages and outputs
    Show {
        id: JobId,
        /// Add the measurements, and the use of CPU, memory and GPUs, with every sample
        #[arg(long, requires = "json")]
        samples: bool,
    },
    /// Print a job's log
    Logs {
        id: JobId,
        /// Go on printing until the job ends
        #[arg(short, long)]
        follow: bool,
    },
    /// Cancel a queued or running job
    Cancel { id: JobId },
    /// Run a failed, cancelled or interrupted job again, reusing the passes that it finished
    Retry {
        id: JobId,
        /// Consent to the recipe's code as it is now
        #[arg(long)]
        trust: bool,
        #[command(flatten)]
        following: Following,
    },
    /// List the built-in examples, or run one
    Example {
        name: Option<String>,
        #[command(flatten)]
        following: Following,
    },
    /// Show or change the limits past which quality is called degraded
    Settings {
        /// The largest fall in accuracy that is still accepted
        #[arg(long, value_name = "POINTS")]
        max_accuracy_drop: Option<f64>,
        /// With no labels, the least agreement with the baseline that is still accepted
        #[arg(long, value_name = "0..1")]
        min_agreement: Option<f64>,
    },
}

#[derive(Subcommand)]
pub enum QueueAction {
    /// Run the queued jobs in the background
    Start,
    /// Let the running job end, and start no other
    Halt,
}

#[derive(Args, Clone, Copy)]
pub struct Following {
    /// Print the log as it is written
    #[arg(short, long)]
    pub verbose: bool,
}

#[derive(Args, Default)]
pub struct Recipes {
    /// Olive recipes in JSON or YAML, or folders that hold some
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Measure on these texts (CSV, TSV, JSONL or one a line). With labels, accuracy is measured too
    #[arg(long, value_name = "FILE")]
    pub data: Option<String>,
    /// The column that holds the text. Give it twice for pairs of texts
    #[arg(long, value_name = "NAME", requires = "data")]
    pub text_column: Vec<String>,
    /// The column that holds the labels, or `none`
    #[arg(long, value_name = "NAME", requires = "data")]
    pub label_column: Option<String>,
    /// Name the job, in place of its file's name
    #[arg(long)]
    pub name: Option<String>,
    /// Consent to the code that the recipes run: scripts, requirements files, remote code and pickled models
    #[arg(long)]
    pub trust: bool,
    /// Build and verify, but do not measure
    #[arg(long)]
    pub no_measure: bool,
    /// Run every pass, even where its result is stored
    #[arg(long)]
    pub no_cache: bool,
    /// Build a model for a provider that is absent here, without running it
    #[arg(long)]
    pub build_only: bool,
    #[command(flatten)]
    pub setup: SetupFlags,
}

#[derive(Args, Default)]
pub struct SetupFlags {
    /// Install these requirements, in place of a file that lies with the recipe
    #[arg(long, value_name = "FILE", conflicts_with_all = ["no_requirements", "python"])]
    pub requirements: Option<String>,
    /// Pass over a requirements file that lies with the recipe
    #[arg(long)]
    pub no_requirements: bool,
    /// Use your own interpreter or environment folder. Nothing is installed into it
    #[arg(long, value_name = "PATH")]
    pub python: Option<String>,
    /// Use only this GPU, as `doctor` numbers them
    #[arg(long, value_name = "N")]
    pub gpu: Option<u32>,
}

impl SetupFlags {
    pub fn setup(&self) -> Setup {
        let (requirements, python) = (self.requirements.clone(), self.python.clone());
        Setup { requirements, ignore_requirements: self.no_requirements, python, gpu: self.gpu }
    }
}

impl Recipes {
    pub fn submission(&self, urgent: bool) -> Submission {
        let (text_columns, label_column) = (self.text_column.clone(), self.label_column.clone());
        Submission {
            name: self.name.clone(),
            data: self.data.clone().map(|path| DataChoice { path, text_columns, label_column }),
            measure: !self.no_measure,
            reuse: !self.no_cache,
            build_only: self.build_only,
            setup: self.setup.setup(),
            trust: trust(self.trust),
            urgent,
        }
    }
}

pub fn trust(given: bool) -> Trust {
    if given { Trust::Everything } else { Trust::Only(Vec::new()) }
}
