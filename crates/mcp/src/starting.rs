//! The tools that queue jobs. They never consent to code.

use press_engine::{DataChoice, Optimization, Setup, Submission, Trust};
use press_records::{Runtime, Search, SearchGoal};
use rmcp::{Json, handler::server::wrapper::Parameters, tool, tool_router};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{
    jobs::JobState,
    recipes::draft_of,
    tools::{Failure, Tools},
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Optimize {
    /// An .onnx file at full precision, the folder of a Transformers model, or hf:org/name.
    model: String,
    data: Option<Data>,
    /// How much the main score may drop, in its unit: points of accuracy, say. By default, 1.
    max_quality_drop: Option<f64>,
    /// By default, speed.
    goal: Option<SearchGoal>,
    max_size_bytes: Option<u64>,
    /// For the median.
    max_latency_ms: Option<f64>,
    /// End within this time, with the best that was found. Setting up and downloading do not count.
    max_seconds: Option<u32>,
    /// Only candidates for this runtime. By default, either.
    runtime: Option<Runtime>,
    /// As describe_machine names them. By default cuda where there is an NVIDIA GPU, and else cpu.
    provider: Option<String>,
    /// What the model is for, as in text-classification. By default it follows from the model.
    task: Option<String>,
    /// More candidates for the same model and provider: files of recipes, or names from search_catalogue.
    #[serde(default)]
    recipes: Vec<String>,
}

/// Give either a recipe or a file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RunRecipe {
    /// An Olive recipe, as make_recipe gives it.
    recipe: Option<Map<String, Value>>,
    /// A recipe's file.
    file: Option<String>,
    data: Option<Data>,
    /// Of the job.
    name: Option<String>,
    /// What the model is measured as. By default it follows from the model.
    task: Option<String>,
}

/// What quality is measured on. With none, inputs are synthesised, which proves much less.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct Data {
    /// A table (CSV, TSV, JSONL, Parquet, Excel), a text or NumPy file, or a folder of pictures or clips.
    path: String,
    /// Only where they cannot be told from the file.
    #[serde(default)]
    text_columns: Vec<String>,
    label_column: Option<String>,
}

impl From<Data> for DataChoice {
    fn from(Data { path, text_columns, label_column }: Data) -> Self {
        Self { path, text_columns, label_column }
    }
}

#[tool_router(router = starting, vis = "pub")]
impl Tools {
    /// Starts a search for the fastest or smallest variant of a model that keeps its quality. It answers at once with a
    /// job, which takes minutes and goes on if you leave. Follow it with get_job, then give its id to save_model.
    #[tool(annotations(destructive_hint = false))]
    async fn optimize(&self, Parameters(asked): Parameters<Optimize>) -> Result<Json<JobState>, Failure> {
        let Optimize { model, data, max_size_bytes, max_latency_ms, runtime, provider, task, recipes, .. } = asked;
        let search = Search {
            goal: asked.goal.unwrap_or(SearchGoal::Speed),
            max_quality_drop: asked.max_quality_drop.unwrap_or(1.0),
            seconds: asked.max_seconds,
            all_candidates: false,
            max_size_bytes,
            max_latency_ms,
            runtime,
        };
        let asked = Optimization { model, task, metric: None, provider, data: data.map(Into::into), search, recipes };
        self.answer(async move |engine, _| {
            JobState::of(engine, engine.optimize(&asked, Setup::default(), Trust::Only(Vec::new())).await?).await
        })
        .await
    }

    /// Starts a job that runs an Olive recipe, verifies the model and measures it against the original. It answers at
    /// once, and the job goes on if you leave. Follow it with get_job.
    #[tool(annotations(destructive_hint = false))]
    async fn run_recipe(&self, Parameters(asked): Parameters<RunRecipe>) -> Result<Json<JobState>, Failure> {
        let RunRecipe { recipe, file, data, name, task } = asked;
        let submission = Submission { name, task, data: data.map(Into::into), urgent: true, ..Submission::default() };
        self.answer(async move |engine, _| {
            let mut jobs = engine.submit_drafts(&[draft_of(engine, recipe, file)?], &submission).await?;
            JobState::of(engine, jobs.remove(0)).await
        })
        .await
    }
}
