//! Queues a search for a model's best variant.

use std::path::{Path, PathBuf};

use press_jobs::given_recipes::{GivenRecipe, Origin};
use press_recipe::{
    Edit, Pointer,
    walk::{setting, type_of},
};
use press_records::{DataSummary, Error, Job, JobId, Kind, Options, Result, Runtime, Search};
use press_runtime::{
    aside,
    hardware::{absence, usable_gpus},
};
use press_store::NewJob;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use specta::Type;

use crate::{
    DataChoice, Engine, Review, Scoring, Setup, Submission, Trust,
    follow_up::within,
    recipes::Draft,
    review::read,
    search_inputs::{data_warning, expected_seconds},
    submit::Answers,
    target_named,
    tasks::task_named,
};

#[derive(Debug, Clone, Default, Serialize, Deserialize, Type)]
pub struct Optimization {
    /// An ONNX file, a model's folder or `hf:org/name`.
    pub model: String,
    /// What a Transformers model is exported for, or else what the model is measured as. By default it follows from the model.
    pub task: Option<String>,
    /// The file of the user's own metric.
    pub metric: Option<String>,
    /// As `doctor` names them. By default CUDA where there is an NVIDIA GPU, and else the CPU.
    pub provider: Option<String>,
    pub data: Option<DataChoice>,
    pub search: Search,
    /// More candidates: recipes for the same model and provider, as files or by their names in the catalogue.
    #[serde(default)]
    pub recipes: Vec<String>,
}

impl Engine {
    /// It runs even if the queue has not been started.
    pub async fn optimize(&self, asked: &Optimization, setup: Setup, trust: Trust) -> Result<Job> {
        let Search { max_quality_drop, max_latency_ms, .. } = asked.search;
        within("The quality drop", max_quality_drop, 0.0, 100.0)?;
        max_latency_ms.map_or(Ok(()), |most| within("The latency in ms", most, 1e-3, 1e9))?;
        let (draft, task) = self.draft_for(asked)?;
        let mut recipe = draft.check().into_recipe()?;
        if !["hfmodel", "onnxmodel"].contains(&type_of(&recipe.value["input_model"]).as_str()) {
            return Err(Error::new("wrong-input", "Only an ONNX model or a Transformers model can be optimized.")
                .hint("Convert it with a recipe, and optimize the result."));
        }
        // The warnings were about those passes. The search writes its own, and finds the task for itself.
        (recipe.value["passes"], recipe.notes) = (json!({}), Vec::new());
        let data = asked.data.as_ref().map(DataChoice::read).transpose()?;
        let (name, metric) = (Some(format!("optimize {}", draft.name)), asked.metric.clone());
        let submission = Submission { name, task, metric, setup, trust, ..Submission::default() };
        let summary = data.as_ref().map(|data| &data.summary);
        let (model_bytes, stated) = (
            self.model_bytes(&recipe.value, &recipe.working_folder),
            press_recipe::stated_task(&recipe.value, &recipe.working_folder),
        );
        let task = submission.task.clone().or(stated);
        // That there are too few rows is said by the result itself.
        let warning = data.as_ref().and_then(|it| data_warning(&recipe, task.as_deref(), it));
        recipe.notes.extend(warning.filter(|it| it.code != "too-few-rows"));
        let (mut job, secrets, _) = self.admit(Ok(recipe), &submission, summary, &mut Answers::new()).await?;
        job.options.expected_seconds = expected_seconds(model_bytes, task.as_deref(), summary);
        let rows = data.as_ref().map(serde_json::to_vec).transpose()?;
        let mut given = Vec::new();
        for name in &asked.recipes {
            given.push(self.admit_candidate(name, &job, &submission.trust, summary).await?);
        }
        // A provider is one of ONNX Runtime's.
        let runtime = asked.search.runtime.or(asked.provider.as_ref().map(|_| Runtime::OnnxRuntime));
        let request = Search { runtime, ..asked.search };
        self.queue_as(Kind::Search { request, jobs: Vec::new(), findings: None }, job, rows, &given, &secrets).await
    }

    /// The same search with another quality budget, or on other data. What the first has built comes from the pass store.
    pub async fn search_again(&self, id: JobId, budget: Option<f64>, data: Option<&DataChoice>) -> Result<Job> {
        let earlier = self.store.job(id).await?.readable()?;
        let Kind::Search { request, .. } = *earlier.kind() else {
            return Err(Error::new("wrong-input", format!("Job {id} is not a search, so it has no quality budget.")));
        };
        let max_quality_drop = budget.unwrap_or(request.max_quality_drop);
        within("The quality drop", max_quality_drop, 0.0, 100.0)?;
        let kind = Kind::Search { request: Search { max_quality_drop, ..request }, jobs: Vec::new(), findings: None };
        let (data, searched) = (data.cloned(), earlier.clone());
        let data = aside(move || Ok(data.map(|it| it.with_columns_of(&searched)))).await?;
        self.queue_about(&earlier, "", kind, data.as_ref()).await
    }

    /// What stands between a recipe and a search that is to try it.
    pub async fn review_candidate(&self, name: &str) -> Result<Review> {
        self.review(&self.file_of_candidate(name)?, &Setup::default(), &Scoring::default()).await
    }

    fn file_of_candidate(&self, name: &str) -> Result<PathBuf> {
        if Path::new(name).exists() || self.catalogue_source().is_none() {
            return Ok(name.into());
        }
        self.copy_for_searches(name)
    }

    async fn admit_candidate(
        &self,
        name: &str,
        search: &NewJob,
        trust: &Trust,
        data: Option<&DataSummary>,
    ) -> Result<GivenRecipe> {
        let submission = Submission { trust: trust.clone(), ..Submission::default() };
        let recipe = read(&self.file_of_candidate(name)?, &submission.setup)?;
        let model = |of: &Value, folder: &Path| {
            let named = setting(&of["input_model"], "model_path").as_str().unwrap_or_default();
            dunce::canonicalize(folder.join(named)).map_or_else(|_| named.to_lowercase(), |it| it.display().to_string())
        };
        let models =
            (model(&recipe.value, &recipe.working_folder), model(&search.recipe, search.working_folder.as_ref()));
        for (own, wanted) in [models, (recipe.provider.clone(), search.options.target.provider.clone())] {
            if own != wanted {
                return Err(Error::new("wrong-input", format!("{name} is for {own}, and the search is for {wanted}."))
                    .hint("A recipe can join a search for its own model and provider (--provider)."));
            }
        }
        let (job, ..) = self.admit(Ok(recipe), &submission, data, &mut Answers::new()).await?;
        let NewJob { name, recipe, source, working_folder, options: Options { requirements, code, .. }, .. } = job;
        if let Some(code) = &code {
            self.store.remember_consent(code).await?;
        }
        Ok(GivenRecipe { name, recipe, origin: Origin { source, working_folder, requirements, code } })
    }

    /// With a pass, since the checks refuse a recipe that does nothing. A task that is none of the recipe's comes with it.
    pub(crate) fn draft_for(&self, asked: &Optimization) -> Result<(Draft, Option<String>)> {
        let given = asked.model.trim().trim_matches('"');
        if !press_recipe::names_a_model(given) {
            let reason =
                if Path::new(given).exists() { "is not a model that can be optimized" } else { "does not exist" };
            return Err(Error::new("invalid-model", format!("{given} {reason}."))
                .hint("Give an .onnx file, the folder of a Transformers model, or hf:org/name."));
        }
        let model = dunce::canonicalize(given).map_or_else(|_| given.to_owned(), |path| path.display().to_string());
        let (cuda, gpus) = (target_named("cuda")?, usable_gpus(self.hardware(), None, &self.home.job_variables()));
        let is_for_openvino = asked.search.runtime == Some(Runtime::OpenVino);
        let usual = if !is_for_openvino && absence(&cuda, self.hardware(), &gpus).is_none() { "cuda" } else { "cpu" };
        let provider = target_named(asked.provider.as_deref().unwrap_or(usual))?.provider;
        if is_for_openvino && provider != press_recipe::CPU_PROVIDER {
            let message = format!("A search for OpenVINO's own runtime runs on the CPU, and not on {provider}.");
            return Err(Error::new("invalid-setting", message).hint("Leave out the provider, or the runtime."));
        }
        let is_exported = |task: &String| !Path::new(&model).is_file() && press_recipe::is_transformers_task(task);
        let measured_as = asked.task.clone().filter(|task| task_named(task).is_ok() && !is_exported(task));
        let task = asked.task.as_ref().filter(|_| measured_as.is_none());
        let task = task.map(|task| Edit::Set { at: Pointer::to(&["input_model", "task"]), value: json!(task) });
        let mut draft = Draft::for_model(&model, &self.drafts()?)?;
        let edits = [Edit::SetProvider { provider }, Edit::ApplyPreset { name: "int4".to_owned() }];
        draft.edit(&Vec::from_iter(task.into_iter().chain(edits))).map(|()| (draft, measured_as))
    }
}
