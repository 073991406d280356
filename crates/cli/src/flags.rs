//! The flags that several commands take.

use std::path::PathBuf;

use clap::{Args, builder::PossibleValuesParser};
use press_engine::{DataChoice, Setup, Submission, Trust};

use crate::amounts;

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
    /// Name the job, in place of its file's name
    #[arg(long)]
    pub name: Option<String>,
    #[command(flatten)]
    pub job: JobFlags,
}

#[derive(Args, Default)]
pub struct JobFlags {
    #[command(flatten)]
    pub data: DataFlags,
    /// What the model is for, which decides its scores. The default follows from the recipe or the model
    #[arg(long, ignore_case = true, value_parser = PossibleValuesParser::new(press_engine::tasks()))]
    pub task: Option<String>,
    /// Judge by your own function of the predictions and labels, in this Python file
    #[arg(long, value_name = "FILE.py")]
    pub metric: Option<String>,
    /// Consent to the code that is run: a metric, scripts, requirements files, remote code and pickled models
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
    /// Fail a job that takes longer than this: 2h, say, or none
    #[arg(long, value_name = "TIME", value_parser = amounts::time_limit)]
    pub time_limit: Option<u32>,
    #[command(flatten)]
    pub setup: SetupFlags,
}

#[derive(Args, Default)]
pub struct DataFlags {
    /// Measure on a table (CSV, JSON, Parquet, XLSX), CoNLL columns, SQuAD's or COCO's JSON, an .npz file, a folder of pictures, clips or a data set, or hf:org/name:split. With labels, the task's scores are measured too
    #[arg(long, value_name = "PATH")]
    pub data: Option<String>,
    /// The column that holds the text. Give it twice for pairs of texts
    #[arg(long, value_name = "NAME", requires = "data")]
    pub text_column: Vec<String>,
    /// The column that holds the labels, or `none`
    #[arg(long, value_name = "NAME", requires = "data")]
    pub label_column: Option<String>,
}

#[derive(Args, Default)]
pub struct SetupFlags {
    /// Install this requirements file, and not the one beside the recipe
    #[arg(long, value_name = "FILE", conflicts_with_all = ["no_requirements", "python"])]
    pub requirements: Option<String>,
    /// Ignore a requirements file beside the recipe
    #[arg(long)]
    pub no_requirements: bool,
    /// Install this as well, as in 'transformers<5'
    #[arg(long, value_name = "PACKAGE", conflicts_with = "python")]
    pub with: Vec<String>,
    /// Use your own interpreter or environment folder. Nothing is installed into it
    #[arg(long, value_name = "PATH")]
    pub python: Option<String>,
    /// Use only this GPU, as `doctor` numbers them
    #[arg(long, value_name = "N")]
    pub gpu: Option<u32>,
}

impl DataFlags {
    pub fn choice(&self) -> Option<DataChoice> {
        let (text_columns, label_column) = (self.text_column.clone(), self.label_column.clone());
        self.data.clone().map(|path| DataChoice { path, text_columns, label_column })
    }
}

impl SetupFlags {
    pub fn setup(&self) -> Setup {
        let (requirements, python) = (self.requirements.clone(), self.python.clone());
        Setup {
            requirements,
            ignore_requirements: self.no_requirements,
            extra_packages: self.with.clone(),
            python,
            gpu: self.gpu,
        }
    }
}

impl Recipes {
    pub fn submission(&self, urgent: bool) -> Submission {
        Submission { name: self.name.clone(), ..self.job.submission(urgent) }
    }
}

impl JobFlags {
    pub fn submission(&self, urgent: bool) -> Submission {
        Submission {
            name: None,
            data: self.data.choice(),
            task: self.task.clone(),
            metric: self.metric.clone(),
            measure: !self.no_measure,
            reuse: !self.no_cache,
            build_only: self.build_only,
            setup: self.setup.setup(),
            trust: trust(self.trust),
            time_limit_seconds: self.time_limit,
            urgent,
            remote: None,
        }
    }
}

pub fn trust(given: bool) -> Trust {
    if given { Trust::Everything } else { Trust::Only(Vec::new()) }
}
