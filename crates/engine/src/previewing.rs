//! Says what a search would work on, before it is started.

use press_jobs::tasks;
use press_recipe::onnx_file;
use press_records::{Error, Result};
use press_runtime::hub::HubModel;
use serde::Serialize;
use specta::Type;

use crate::{
    DataChoice, Engine, Optimization,
    search_inputs::{data_warning, expected_seconds, gives_one_score},
};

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
        let read = asked.data.as_ref().and_then(|it| DataChoice::read(it).ok());
        let data = read.as_ref().map(|it| &it.summary);
        let model_bytes = self.model_bytes(&recipe.value, &recipe.working_folder);
        let seconds = expected_seconds(model_bytes, task.as_deref(), data);
        Ok(Preview {
            kind: kind.to_owned(),
            suitable_data: suitable_data.to_owned(),
            data_problem: tasks::require_fitting(task.as_deref(), graph.as_deref(), data)
                .err()
                .or_else(|| data_warning(&recipe, task.as_deref(), read.as_ref()?)),
            model_bytes,
            seconds: seconds.map(|it| it.min(asked.search.seconds.unwrap_or(u32::MAX))),
        })
    }
}
