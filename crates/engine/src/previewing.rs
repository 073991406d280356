//! Says what a search would work on, before it is started.

use std::path::Path;

use press_jobs::{progress::search_seconds, tasks};
use press_recipe::{Recipe, onnx_file};
use press_records::{DataKind, DataSummary, Error, Result};
use press_runtime::{
    hardware,
    hub::{self, HubModel},
};
use serde::Serialize;
use specta::Type;

use crate::{DataChoice, Engine, Optimization};

/// A search checks its choice on under half of the rows, and a verdict takes about 60.
const FEWEST_ROWS: u32 = 140;

#[derive(Debug, Clone, Serialize, Type)]
pub struct Preview {
    /// As in "a text classifier".
    pub kind: String,
    /// The data that suits it.
    pub suitable_data: String,
    /// Why the data that was given does not, or may not be enough.
    pub data_problem: Option<Error>,
    pub model_bytes: Option<u64>,
    /// An estimate, without setting up and downloading.
    pub seconds: Option<u32>,
}

impl Engine {
    /// It may ask the hub for the model's config, and downloads nothing else.
    pub async fn preview(&self, asked: &Optimization) -> Result<Preview> {
        let (draft, measured_as) = self.draft_for(asked)?;
        let recipe = draft.check().into_draft()?;
        let (plain, secret) = self.variables_for(&recipe.value, &recipe.working_folder).await?;
        if let Some(model) = HubModel::of(&recipe.value, &recipe.working_folder) {
            model.check(&plain.into_iter().chain(secret).collect())?;
        }
        let task = measured_as.or_else(|| press_recipe::stated_task(&recipe.value, &recipe.working_folder));
        let graph = onnx_file::of_model(&recipe.value["input_model"], &recipe.working_folder);
        let gives_one_score = gives_one_score(&recipe, task.as_deref());
        let (kind, suitable_data) = match gives_one_score {
            true => ("a reranker, or another model that gives one score", tasks::described(Some("reranking"), None).1),
            false => tasks::described(task.as_deref(), graph.as_deref()),
        };
        let data = asked.data.as_ref().and_then(|it| DataChoice::read(it).ok()).map(|it| it.summary);
        let model_bytes = self.model_bytes(&recipe);
        let seconds = expected_seconds(model_bytes, task.as_deref(), data.as_ref());
        Ok(Preview {
            kind: kind.to_owned(),
            suitable_data: suitable_data.to_owned(),
            data_problem: tasks::require_fitting(task.as_deref(), graph.as_deref(), data.as_ref())
                .err()
                .or_else(|| data_warning(&recipe, task.as_deref(), data.as_ref()?)),
            model_bytes,
            seconds: seconds.map(|it| it.min(asked.search.seconds.unwrap_or(u32::MAX))),
        })
    }

    pub(crate) fn model_bytes(&self, Recipe { value, working_folder, .. }: &Recipe) -> Option<u64> {
        if let Some(model) = HubModel::of(value, working_folder) {
            return model.weights_bytes(&self.home.job_variables());
        }
        let path = working_folder.join(press_recipe::walk::setting(&value["input_model"], "model_path").as_str()?);
        let size = |file: &Path| file.metadata().map_or(0, |it| it.len());
        if path.is_file() {
            let beside = onnx_file::read(&path).locations.iter().map(|it| size(&path.with_file_name(it))).sum::<u64>();
            return Some(size(&path) + beside);
        }
        let files = Vec::from_iter(path.read_dir().ok()?.flatten().map(|it| it.path()));
        let of = |kind: &str| {
            files.iter().filter(|it| it.extension().is_some_and(|own| own == kind)).map(|it| size(it)).sum()
        };
        ["safetensors", "bin", "onnx"].map(of).into_iter().find(|bytes| *bytes > 0)
    }
}

pub(crate) fn expected_seconds(
    model_bytes: Option<u64>,
    task: Option<&str>,
    data: Option<&DataSummary>,
) -> Option<u32> {
    model_bytes.map(|bytes| search_seconds(bytes, task, data, hardware::threads()))
}

fn gives_one_score(recipe: &Recipe, task: Option<&str>) -> bool {
    let labels = || Some(hub::model_config(&recipe.value, &recipe.working_folder)?["id2label"].as_object()?.len());
    task == Some("text-classification") && labels() == Some(1)
}

/// Of data on which a search can run, but from which it can learn little.
pub(crate) fn data_warning(recipe: &Recipe, task: Option<&str>, data: &DataSummary) -> Option<Error> {
    let has_single_texts = data.kind == DataKind::Text && data.text_columns.len() == 1;
    if has_single_texts && data.label_column.is_none() && gives_one_score(recipe, task) {
        let message = "The data has single texts. If this model is a reranker, they say nothing of how well it ranks.";
        let hint = "Give it the folder that holds the queries, the corpus and the qrels.";
        return Some(Error::new("no-queries", message).hint(hint));
    }
    // A language model's rows are the lines of one text.
    let is_too_little = data.rows < FEWEST_ROWS && task.is_none_or(|it| !it.starts_with(tasks::TEXT_GENERATION));
    let rows = if data.kind == DataKind::Retrieval { "queries" } else { "inputs" };
    is_too_little.then(|| {
        let message =
            format!("The data has {} {rows}, so the quality of the result will probably be unknown.", data.rows);
        Error::new("too-few-rows", message)
            .hint(format!("A search needs about {FEWEST_ROWS} {rows} for a verdict, and a few hundred are better."))
    })
}
