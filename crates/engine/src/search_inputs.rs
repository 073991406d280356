//! What can be told of a search's model and data before it starts.

use std::path::Path;

use press_data::Data;
use press_jobs::{progress::search_seconds, tasks};
use press_recipe::{Recipe, onnx_file};
use press_records::{DataKind, DataSummary, Error};
use press_runtime::{
    hardware,
    hub::{self, HubModel},
};
use serde_json::Value;

use crate::Engine;

/// A search checks its choice on under half of the rows, and a verdict takes about 60.
const FEWEST_ROWS: u32 = 140;

impl Engine {
    pub(crate) fn model_bytes(&self, value: &Value, working_folder: &Path) -> Option<u64> {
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

pub(crate) fn gives_one_score(recipe: &Recipe, task: Option<&str>) -> bool {
    let labels = || Some(hub::model_config(&recipe.value, &recipe.working_folder)?["id2label"].as_object()?.len());
    task == Some("text-classification") && labels() == Some(1)
}

/// Of data on which a search can run, but from which it can learn little.
pub(crate) fn data_warning(recipe: &Recipe, task: Option<&str>, read: &Data) -> Option<Error> {
    let data = &read.summary;
    let has_single_texts = data.kind == DataKind::Text && data.text_columns.len() == 1;
    if has_single_texts && data.label_column.is_none() && gives_one_score(recipe, task) {
        let message = "The data has single texts. If this model is a reranker, they say nothing of how well it ranks.";
        let hint = "Give it the folder that holds the queries, the corpus and the qrels.";
        return Some(Error::new("no-queries", message).hint(hint));
    }
    let is_embedder = task.is_some_and(|it| it.starts_with("feature-extraction"));
    let has_labels = data.label_column.is_some() || read.unused_column.is_some();
    if let Some(column) = read.unread_text_column.as_ref().filter(|_| has_single_texts && is_embedder && has_labels) {
        let message = format!("The texts in the column `{column}` are not read, so the labels cannot judge the model.");
        let hint = "If a label says how alike two texts are, choose that column under “Paired with”, or give --text-column twice.";
        return Some(Error::new("unpaired-texts", message).hint(hint));
    }
    // A language model's rows are the lines of one text.
    let is_too_little = data.rows < FEWEST_ROWS && task.is_none_or(|it| !it.starts_with(tasks::TEXT_GENERATION));
    let rows = if data.kind == DataKind::Retrieval { "queries" } else { "inputs" };
    is_too_little.then(|| {
        let message =
            format!("The data has {} {rows}, so the quality of the result will probably be unknown.", data.rows);
        Error::new("too-few-rows", message)
            .hint(format!("A verdict takes about {FEWEST_ROWS} {rows}, and proof of a loss under 1 point often 1,000."))
    })
}
