//! The tools that make and check recipes, and run nothing.

use std::collections::BTreeMap;

use press_engine::{
    DataChoice, Engine, Scoring, Setup,
    recipes::{Draft, Edit, PRESETS, RecipeChanges, catalogue::catalogue},
};
use press_records::Error;
use rmcp::{Json, handler::server::wrapper::Parameters, tool, tool_router};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    page::Page,
    tools::{Failure, Tools},
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListPasses {
    /// A pass, as in OnnxStaticQuantization, to list its parameters.
    pass: Option<String>,
    #[serde(default)]
    offset: usize,
}

#[derive(Serialize, JsonSchema)]
struct Described {
    name: String,
    description: String,
    /// Of a parameter.
    #[serde(skip_serializing_if = "Option::is_none")]
    default: Option<Value>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct MakeRecipe {
    /// An .onnx file, the folder of a Transformers model, or hf:org/name.
    model: String,
    #[schemars(description = presets())]
    preset: Option<String>,
    /// The Hugging Face task that loads the model, as in text-classification. By default it follows from the model.
    task: Option<String>,
    /// As describe_machine names them. By default, cpu.
    provider: Option<String>,
    /// A file of texts, for a preset that calibrates or trains.
    texts: Option<String>,
    /// Passes to add at the end, by the names of list_passes.
    #[serde(default)]
    passes: Vec<String>,
    /// Values to set last, as in {"passes.quantize.per_channel": true}. Null removes a key.
    #[serde(default)]
    set: BTreeMap<String, Value>,
}

/// Give one of the two.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CheckRecipe {
    /// An Olive recipe, as make_recipe gives it.
    recipe: Option<Map<String, Value>>,
    /// A recipe's file.
    file: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Made {
    recipe: Map<String, Value>,
    check: Checked,
}

#[derive(Serialize, JsonSchema)]
struct Checked {
    /// Whether run_recipe would queue it.
    can_run: bool,
    /// Why it would not.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Error>,
    /// The first of its errors and warnings.
    problems: Vec<Problem>,
    /// An upper estimate of the Python packages that its first run downloads.
    download_bytes: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
struct Problem {
    is_error: bool,
    /// As in passes.quantize.per_channel.
    at: String,
    code: String,
    message: String,
    hint: String,
}

#[tool_router(router = recipes, vis = "pub")]
impl Tools {
    /// Lists the passes that an Olive recipe can have, or the parameters of one.
    #[tool(annotations(read_only_hint = true))]
    async fn list_passes(&self, Parameters(asked): Parameters<ListPasses>) -> Result<Json<Page<Described>>, Failure> {
        let described = |name: &str, help: &str, default| Described {
            name: name.to_owned(),
            description: help.split("\n\n").next().unwrap_or_default().to_owned(),
            default,
        };
        let all = match asked.pass {
            Some(name) => {
                let parameters = catalogue().require_pass(&name)?.parameters.iter();
                Vec::from_iter(parameters.map(|it| described(&it.name, &it.help, Some(it.default.clone()))))
            }
            None => Vec::from_iter(catalogue().passes.iter().map(|it| described(&it.name, &it.help, None))),
        };
        Ok(Json(Page::of(all, asked.offset)))
    }

    /// Writes an Olive recipe for a model, from a preset or from passes, and checks it. Give the result to run_recipe.
    /// To have the best recipe found for you, use optimize instead.
    #[tool(annotations(read_only_hint = true))]
    async fn make_recipe(&self, Parameters(asked): Parameters<MakeRecipe>) -> Result<Json<Made>, Failure> {
        self.answer(async move |engine, _| {
            let MakeRecipe { model, task, provider, preset, texts, passes, set } = asked;
            let texts =
                texts.map(|path| engine.prepare_texts(&DataChoice { path, ..DataChoice::default() })).transpose()?;
            let settings = set.into_iter().map(|(path, value)| Edit::setting(&path, value)).collect();
            let mut draft = engine.start_draft("")?;
            draft.change(RecipeChanges { model: Some(model), task, provider, preset, texts, passes, settings })?;
            Ok(Made { recipe: serde_json::from_str(&draft.text)?, check: checked(engine, &draft).await? })
        })
        .await
    }

    /// Finds a recipe's mistakes, and says whether it can run here. It runs and downloads nothing.
    #[tool(annotations(read_only_hint = true))]
    async fn check_recipe(&self, Parameters(asked): Parameters<CheckRecipe>) -> Result<Json<Checked>, Failure> {
        self.answer(async move |engine, _| checked(engine, &draft_of(engine, asked.recipe, asked.file)?).await).await
    }
}

pub fn draft_of(engine: &Engine, recipe: Option<Map<String, Value>>, file: Option<String>) -> Result<Draft, Error> {
    match (recipe, file) {
        (Some(recipe), None) => engine.start_draft(&Value::Object(recipe).to_string()).map(Draft::named_after_model),
        (None, Some(file)) => Draft::open(file.as_ref()),
        _ => Err(Error::new("invalid-request", "Give either a recipe or a file.")),
    }
}

async fn checked(engine: &Engine, draft: &Draft) -> Result<Checked, Error> {
    let review = engine.review_draft(draft, &Setup::default(), &Scoring::default()).await?;
    let mut problems = draft.inspect().report.problems;
    problems.sort_by_key(|it| !it.is_error());
    let problems = problems.into_iter().map(|it| Problem {
        is_error: it.is_error(),
        at: it.pointer.0.join("."),
        code: it.code,
        message: it.message,
        hint: it.hint,
    });
    let error = review.obstacle();
    Ok(Checked {
        can_run: error.is_none(),
        error,
        problems: Page::of(problems, 0).items,
        download_bytes: review.plan.map(|plan| plan.download_bytes),
    })
}

fn presets() -> String {
    let each = PRESETS.iter().map(|it| format!("`{}`: {}", it.name, it.description));
    format!("Ready passes. {}", Vec::from_iter(each).join(" "))
}
