use std::path::PathBuf;

use clap::{
    Args,
    builder::{PossibleValuesParser, TypedValueParser},
};
use press_engine::{
    Axes, ExportFormat, MeasureRequest, PROVIDERS,
    compare::{Budgets, Goal},
};
use press_records::{JobId, Timing};

use crate::{
    amounts,
    flags::{DataFlags, Following},
};

#[derive(Args)]
pub struct Compare {
    /// Jobs' ids, JSON exports, or .onnx files, which are then measured with the jobs
    #[arg(required_unless_present = "batch", value_name = "ID")]
    pub models: Vec<String>,
    /// The completed runs of a batch: its id, or its name for the latest
    #[arg(long)]
    pub batch: Vec<String>,
    /// A job's id or a model's name. The default is the model that they were made from
    #[arg(long, value_name = "MODEL")]
    pub baseline: Option<String>,
    /// What the winner is best at [default: speed]
    #[arg(long)]
    #[arg(value_parser = PossibleValuesParser::new(["speed", "size", "memory", "quality"]).try_map(|name| serde_json::from_value::<Goal>(name.into())))]
    pub goal: Option<Goal>,
    /// Also print what differs in the recipes, packages and machines
    #[arg(long)]
    pub differences: bool,
    /// Save the winner in this new folder, with its recipe and these results
    #[arg(long, value_name = "FOLDER")]
    pub save: Option<PathBuf>,
    /// Save this model, in place of the winner
    #[arg(long, value_name = "MODEL", requires = "save")]
    pub choose: Option<String>,
    #[command(flatten)]
    pub output: Output,
    #[command(flatten)]
    pub budgets: BudgetFlags,
    /// Exit with 1 if a model has become slower, larger or worse since this JSON export
    #[arg(long, value_name = "FILE", help_heading = "Gate")]
    pub against: Option<PathBuf>,
    /// By how much speed and size may worsen
    #[arg(long, value_name = "PERCENT", default_value_t = 5.0, requires = "against", help_heading = "Gate")]
    pub tolerance: f64,
    /// Measure the models again, together. Each flag below implies it
    #[arg(long, help_heading = "Measuring")]
    pub measure: bool,
    #[command(flatten)]
    pub measuring: Measuring,
}

#[derive(Args)]
pub struct Explain {
    pub id: JobId,
    #[command(flatten)]
    pub output: Output,
    #[command(flatten)]
    pub measuring: Measuring,
}

#[derive(Args)]
#[command(next_help_heading = "Export")]
pub struct Output {
    /// The format of the export. By default it follows from the file's suffix
    #[arg(long, ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(ExportFormat::NAMES).try_map(|name| ExportFormat::named(&name).ok_or("unknown")))]
    pub format: Option<ExportFormat>,
    /// Write the export to this file
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The figure on the horizontal axis of the Pareto plot, as in size_bytes
    #[arg(long, value_name = "FIGURE")]
    x_axis: Option<String>,
    /// The figure on its vertical axis
    #[arg(long, value_name = "FIGURE")]
    y_axis: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Budgets (the exit status is 1 if a model misses one)")]
pub struct BudgetFlags {
    /// The most quality that a model may lose: points of accuracy, say, or percent of perplexity
    #[arg(long, value_name = "POINTS")]
    max_quality_drop: Option<f64>,
    /// The largest size, as in 100MB
    #[arg(long, value_name = "SIZE", value_parser = amounts::bytes)]
    max_size: Option<u64>,
    /// The highest median latency
    #[arg(long, value_name = "MS")]
    max_latency_ms: Option<f64>,
    /// The most memory at its peak, as in 2GB
    #[arg(long, value_name = "SIZE", value_parser = amounts::bytes)]
    max_memory: Option<u64>,
    /// The most GPU memory at its peak
    #[arg(long, value_name = "SIZE", value_parser = amounts::bytes)]
    max_vram: Option<u64>,
    /// The least speed-up over the baseline, as in 1.5
    #[arg(long, value_name = "TIMES")]
    min_speedup: Option<f64>,
}

#[derive(Args)]
#[command(next_help_heading = "Measuring")]
pub struct Measuring {
    /// Time batches of this size
    #[arg(long, value_name = "N")]
    batch_size: Option<u32>,
    /// Time an input or a free dimension at this size, as in input_ids=1x128 or sequence_length=128
    #[arg(long, value_name = "NAME=SIZES", value_parser = shape)]
    shape: Vec<(String, Vec<u32>)>,
    /// How many threads a model gets. The default is one for each physical core
    #[arg(long, value_name = "N")]
    threads: Option<u32>,
    /// The provider to measure on. The default is the first job's
    #[arg(long, ignore_case = true, value_parser = PossibleValuesParser::new(PROVIDERS.map(|(name, ..)| name)))]
    provider: Option<String>,
    /// Stop timing after this long, even if the intervals are still wide, as in 2m
    #[arg(long, value_name = "TIME", value_parser = amounts::seconds)]
    time: Option<u32>,
    /// Load the models one at a time if together they would take more than this
    #[arg(long, value_name = "SIZE", value_parser = amounts::bytes)]
    memory: Option<u64>,
    /// Also time each type of operator
    #[arg(long)]
    profile: bool,
    #[command(flatten)]
    data: DataFlags,
    /// What the model is for, which decides its scores. The default is the first job's
    #[arg(long, ignore_case = true, value_parser = PossibleValuesParser::new(press_engine::tasks()))]
    task: Option<String>,
    /// Judge by your own function of the predictions and labels, in this Python file
    #[arg(long, value_name = "FILE.py")]
    metric: Option<String>,
    /// Consent to the code of that metric
    #[arg(long, requires = "metric")]
    pub trust: bool,
    #[command(flatten)]
    pub following: Following,
}

fn shape(written: &str) -> Result<(String, Vec<u32>), &'static str> {
    let sizes =
        |sizes: &str| sizes.split(['x', 'X', '×', ',']).map(|size| size.trim().parse().ok()).collect::<Option<_>>();
    let parsed = written.rsplit_once('=').and_then(|(name, rest)| Some((name.trim().to_owned(), sizes(rest)?)));
    parsed.ok_or("write it as input_ids=1x128, or as sequence_length=128")
}

impl Output {
    pub fn axes(&self) -> Axes {
        Axes { x: self.x_axis.clone(), y: self.y_axis.clone() }
    }
}

impl BudgetFlags {
    pub fn budgets(&self) -> Budgets {
        Budgets {
            max_quality_drop: self.max_quality_drop,
            max_size_bytes: self.max_size,
            max_latency_ms: self.max_latency_ms,
            max_memory_bytes: self.max_memory,
            max_vram_bytes: self.max_vram,
            min_speedup: self.min_speedup,
        }
    }
}

impl Measuring {
    /// With no models yet.
    pub fn together(&self) -> MeasureRequest {
        let timing = Timing {
            batch_size: self.batch_size,
            shapes: self.shape.iter().cloned().collect(),
            threads: self.threads,
            seconds: self.time,
            memory_bytes: self.memory,
            profile: self.profile,
        };
        MeasureRequest {
            data: self.data.choice(),
            task: self.task.clone(),
            metric: self.metric.clone(),
            provider: self.provider.clone(),
            timing,
            ..MeasureRequest::default()
        }
    }

    pub fn is_given(&self) -> bool {
        let MeasureRequest { data, task, metric, provider, timing, .. } = self.together();
        data.is_some() || task.is_some() || metric.is_some() || provider.is_some() || timing != Timing::default()
    }
}
