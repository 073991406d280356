//! The `optimize` and `repair` commands.

use clap::{
    Args,
    builder::{PossibleValuesParser, TypedValueParser},
};
use press_engine::{Optimization, PROVIDERS, Setup, Trust};
use press_records::{Findings, Job, JobId, Result, Runtime, Search, SearchGoal, Status};
use serde_json::json;

use crate::{
    amounts, catalogue,
    client::Client,
    flags::{DataFlags, Following, SetupFlags, trust},
    report,
};

#[derive(Args)]
pub struct Optimize {
    /// An .onnx file, the folder of a Transformers model, or hf:org/name
    model: String,
    #[command(flatten)]
    data: DataFlags,
    /// How much quality it may lose: points of accuracy, say, or percent of perplexity
    #[arg(long, value_name = "POINTS", default_value_t = 1.0)]
    max_quality_drop: f64,
    /// Whether to look for the fastest or the smallest variant
    #[arg(long, default_value = "speed")]
    #[arg(value_parser = PossibleValuesParser::new(["speed", "size"]).try_map(|name| serde_json::from_value::<SearchGoal>(name.into())))]
    goal: SearchGoal,
    /// The result may be at most this large, as in 100MB
    #[arg(long, value_name = "SIZE", value_parser = amounts::bytes)]
    max_size: Option<u64>,
    /// The median latency of the result may be at most this
    #[arg(long, value_name = "MS")]
    max_latency_ms: Option<f64>,
    /// End within this time, as in 10m, with the best that was found. Setting up and downloading do not count
    #[arg(long, value_name = "TIME", value_parser = amounts::seconds)]
    max_time: Option<u32>,
    /// Only candidates for this runtime. The default is either, or onnxruntime if a provider is named
    #[arg(long, ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(["onnxruntime", "openvino"]).try_map(|name| serde_json::from_value::<Runtime>(name.to_lowercase().into())))]
    runtime: Option<Runtime>,
    /// Also try the candidates that seldom win
    #[arg(long)]
    all_candidates: bool,
    /// Try this recipe too: a file, or a name from the catalogue. It can be given several times
    #[arg(long = "recipe", value_name = "RECIPE")]
    recipes: Vec<String>,
    /// Where the model is to run. The default is cuda if there is an NVIDIA GPU, and otherwise cpu
    #[arg(long, ignore_case = true, value_parser = PossibleValuesParser::new(PROVIDERS.map(|(name, ..)| name)))]
    provider: Option<String>,
    /// What the model is for, as in text-classification. The default follows from the model
    #[arg(long)]
    task: Option<String>,
    /// Judge by your own function of the predictions and labels, in this Python file
    #[arg(long, value_name = "FILE.py")]
    metric: Option<String>,
    /// Consent to a metric, a recipe's code, a requirements file, or to weights that are pickled
    #[arg(long)]
    trust: bool,
    #[command(flatten)]
    setup: SetupFlags,
    #[command(flatten)]
    following: Following,
}

#[derive(Args)]
pub struct RepairFlags {
    id: JobId,
    /// How much quality it may lose: points of accuracy, say
    #[arg(long, value_name = "POINTS", default_value_t = 1.0)]
    max_quality_drop: f64,
    #[command(flatten)]
    data: DataFlags,
    #[command(flatten)]
    following: Following,
}

impl Client {
    pub async fn optimize(&self, asked: Optimize) -> Result<bool> {
        let Optimize { model, task, metric, provider, goal, max_quality_drop, max_latency_ms, .. } = asked;
        let Optimize { max_size: max_size_bytes, max_time: seconds, runtime, all_candidates, .. } = asked;
        let search =
            Search { goal, max_quality_drop, max_size_bytes, max_latency_ms, seconds, runtime, all_candidates };
        let optimization =
            Optimization { model, task, metric, provider, data: asked.data.choice(), search, recipes: asked.recipes };
        if optimization.recipes.is_empty() {
            catalogue::offer(&self.engine.catalogue_for(&optimization.model), "To try it too: --recipe");
        }
        self.search(&optimization, asked.setup.setup(), trust(asked.trust), asked.following).await
    }

    pub async fn search(&self, asked: &Optimization, setup: Setup, trust: Trust, following: Following) -> Result<bool> {
        self.follow_search(self.engine.optimize(asked, setup, trust).await?, following).await
    }

    /// Prints the choice first. Where there is none, the search itself is first, and else it is last.
    pub async fn follow_search(&self, queued: Job, following: Following) -> Result<bool> {
        let own = self.follow_one(queued, following).await?;
        let Findings { choice, candidates, .. } = own.kind().findings().cloned().unwrap_or_default();
        let mut jobs = self.engine.these_jobs(&Vec::from_iter(candidates.iter().map(|it| it.job))).await?;
        jobs.sort_by_key(|job| candidates.iter().position(|it| it.job == job.id));
        let output = jobs.first().filter(|_| choice.is_some()).and_then(|job| job.output.clone());
        jobs.insert(if choice.is_some() { jobs.len() } else { 0 }, own.clone());
        self.print(&jobs, || report::result(&own) + &output.map(|it| format!("\n\nOutput: {it}")).unwrap_or_default());
        Ok(own.status == Status::Completed)
    }

    /// Prints the repaired job with the repair's findings, or else the repair's own job.
    pub async fn repair(&self, asked: RepairFlags) -> Result<bool> {
        let queued = self.engine.repair(asked.id, asked.max_quality_drop, asked.data.choice().as_ref()).await?;
        let own = self.follow_one(queued, asked.following).await?;
        let repaired = self.engine.these_jobs(own.kind().findings().and_then(|it| it.choice).as_slice()).await?.pop();
        let mut shown = json!(repaired.as_ref().unwrap_or(&own));
        if repaired.is_some() {
            shown["findings"] = json!(own.kind().findings());
        }
        self.print(&shown, || report::results(&Vec::from_iter([own.clone()].into_iter().chain(repaired))));
        Ok(own.status == Status::Completed)
    }
}
