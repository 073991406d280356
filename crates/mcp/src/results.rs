//! The tools that compare, try and save the models of completed jobs.

use std::collections::BTreeMap;

use press_engine::{
    Pair, Picks,
    compare::{Budgets, Goal, Question},
    disagreements_sentence,
};
use press_records::{Disagreement, Error, JobId, Verdict};
use rmcp::{Json, handler::server::wrapper::Parameters, tool, tool_router};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    page::Page,
    tools::{Failure, Tools},
};

const MOST_INPUTS: usize = 20;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Compare {
    /// Completed jobs. A search stands for its best candidates.
    ids: Vec<JobId>,
    /// What the winner is the best at. By default speed, or the goal of a search that is compared by itself.
    goal: Option<Goal>,
    /// In the unit of the main score.
    max_quality_drop: Option<f64>,
    max_size_bytes: Option<u64>,
    max_latency_ms: Option<f64>,
    #[serde(default)]
    offset: usize,
}

#[derive(Serialize, JsonSchema)]
struct Compared {
    /// Names the winner, or says why there is none.
    sentence: String,
    /// The best, then any that cannot be told apart from it.
    winners: Vec<String>,
    models: Page<Model>,
    notes: Vec<Error>,
}

#[derive(Serialize, JsonSchema)]
struct Model {
    name: String,
    job: Option<JobId>,
    is_baseline: bool,
    verdict: Verdict,
    /// Each with its unit, and its 95% interval where it has one.
    figures: BTreeMap<String, String>,
    /// Why it cannot win.
    misses: Vec<String>,
    notes: Vec<Error>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct TryModel {
    /// A completed job, or a search for its choice.
    id: JobId,
    /// Up to 20 texts, or files of pictures, clips or arrays. Several texts that make one input are a JSON list in one
    /// string, as in "[\"A question?\", \"Its context.\"]".
    inputs: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Answers {
    /// One for each input, in their order.
    answers: Vec<Answer>,
    notes: Vec<Error>,
}

#[derive(Serialize, JsonSchema)]
struct Answer {
    /// Null where the original cannot be run.
    original: Option<String>,
    result: String,
    differ: Option<bool>,
    /// Of this one call, so no measure of speed.
    original_ms: Option<f64>,
    result_ms: f64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListDisagreements {
    /// A completed job that had data, or a search for its choice.
    id: JobId,
    #[serde(default)]
    offset: usize,
}

#[derive(Serialize, JsonSchema)]
struct Disagreements {
    sentence: String,
    rows: Page<Disagreement>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SaveModel {
    /// A completed job, or a search for its choice.
    id: JobId,
    /// It must be new or empty.
    folder: String,
}

#[derive(Serialize, JsonSchema)]
struct Saved {
    folder: String,
    files: Vec<String>,
    /// They run the model, in that folder.
    commands: Vec<String>,
    notes: Vec<Error>,
}

#[tool_router(router = results, vis = "pub")]
impl Tools {
    /// Sets the measured speed, size and quality of completed jobs side by side, and names the winner within the limits.
    #[tool(annotations(read_only_hint = true))]
    async fn compare(&self, Parameters(asked): Parameters<Compare>) -> Result<Json<Compared>, Failure> {
        let Compare { ids, goal, max_quality_drop, max_size_bytes, max_latency_ms, offset } = asked;
        let budgets = Budgets { max_quality_drop, max_size_bytes, max_latency_ms, ..Budgets::default() };
        let picks = Picks { jobs: ids, exports: Vec::new() };
        self.answer(async move |engine, _| {
            let question = Question { baseline: None, goal: engine.goal_for(&picks, goal).await?, budgets };
            let all = engine.compare(&picks, &question).await?.comparison;
            let models = all.rows.into_iter().map(|row| {
                let cells =
                    all.columns.iter().zip(row.cells).filter(|(column, it)| column.is_brief && it.value.is_some());
                let figures = cells.map(|(column, it)| (column.label.clone(), it.with_detail()));
                Model {
                    figures: figures.collect(),
                    name: row.name,
                    job: row.job,
                    is_baseline: row.is_baseline,
                    verdict: row.verdict,
                    misses: row.misses,
                    notes: row.flags,
                }
            });
            let models = Page::of(models, offset);
            Ok(Compared { sentence: all.sentence, winners: all.winners, models, notes: all.notes })
        })
        .await
    }

    /// Gives the answers of a job's model beside those of the original. Loading takes seconds, so give all inputs at once.
    #[tool(annotations(read_only_hint = true))]
    async fn try_model(&self, Parameters(asked): Parameters<TryModel>) -> Result<Json<Answers>, Failure> {
        if asked.inputs.len() > MOST_INPUTS {
            return Err(Error::new("too-large", format!("A try takes up to {MOST_INPUTS} inputs.")).into());
        }
        self.answer(async move |engine, operation| {
            let each = async |pair: &mut Pair<'_, '_>| {
                let mut answers = Vec::new();
                for input in &asked.inputs {
                    let named =
                        |it: Error| Error { message: format!("Input {}: {}", answers.len() + 1, it.message), ..it };
                    let tried = pair.answer(input, false).await.map_err(named)?;
                    answers.push(Answer {
                        original: tried.baseline_in_words,
                        result: tried.result_in_words,
                        differ: tried.differ,
                        original_ms: tried.baseline_ms,
                        result_ms: tried.result_ms,
                    });
                }
                Ok(Answers { answers, notes: pair.notes.clone() })
            };
            engine.with_pair(asked.id, operation, each).await
        })
        .await
    }

    /// Lists the rows of a job's data on which its model and the original disagree, the worst first.
    #[tool(annotations(read_only_hint = true))]
    async fn list_disagreements(
        &self,
        Parameters(asked): Parameters<ListDisagreements>,
    ) -> Result<Json<Disagreements>, Failure> {
        self.answer(async move |engine, operation| {
            let find = async |pair: &mut Pair<'_, '_>| pair.disagreements().await;
            let found = engine.with_pair(asked.id, operation, find).await?;
            let sentence = disagreements_sentence(&found);
            let rows = found.found.into_iter().map(|row| Disagreement { to_try: None, ..row });
            Ok(Disagreements { sentence, rows: Page::of(rows, asked.offset) })
        })
        .await
    }

    /// Saves a job's model in a folder that stands alone, with its tokenizer or processor, a predict.py and a model card.
    /// It overwrites nothing.
    #[tool(annotations(destructive_hint = false))]
    async fn save_model(&self, Parameters(asked): Parameters<SaveModel>) -> Result<Json<Saved>, Failure> {
        self.answer(async move |engine, operation| {
            let saved = engine.save(asked.id, asked.folder.as_ref(), operation).await?;
            let files = saved.files.into_iter().map(|file| file.path).collect();
            Ok(Saved { folder: saved.folder, files, commands: saved.commands, notes: saved.notes })
        })
        .await
    }
}
