//! Makes the baseline of a search, and looks at it to say which candidates suit it.

use std::fs;

use press_jobs::model_set::{model_name, original_of};
use press_recipe::{
    CPU_PROVIDER,
    candidates::{self, Files, Ground, Priority, Proposal},
    surgeon,
};
use press_records::{BaselineOrigin, Context, Error, Result, Runtime, Search, Status};
use press_runtime::{
    hardware,
    protocol::{Census, Describe},
};
use serde_json::Value;

use crate::{
    child_jobs::{RunAs, completed},
    running::{Reference, RunningJob},
};

fn is_gpu(running: RunningJob<'_>) -> bool {
    running.attempt.job.options.target.device == "gpu"
}

/// With the recipe that every candidate starts from.
pub async fn baseline(running: RunningJob<'_>) -> Result<(Value, Reference)> {
    let own = &running.attempt.job;
    let described = running.ask(&Describe { source: &own.recipe["input_model"] }).await?;
    if let Some(model) = described.onnx {
        return Ok((own.recipe.clone(), Reference { named: original_of(own, model), origin: BaselineOrigin::Input }));
    }
    let mut recipes = candidates::conversions(&own.recipe, &described.files, is_gpu(running))?.into_iter().peekable();
    let (recipe, job) = loop {
        let recipe = recipes.next().ok_or_else(|| Error::internal("no recipe exports the model"))?;
        let proposal = Proposal { name: format!("{}: original", model_name(own)), recipe: recipe.clone() };
        let built = running.build_children(vec![proposal], RunAs::Candidates { model_bytes: 0, end_by: None }).await?;
        let has_failed = built.iter().any(|job| job.status == Status::Failed);
        if !has_failed || recipes.peek().is_none() {
            break (recipe, completed(built, "The model could not be exported to ONNX.")?);
        }
    };
    let pass = press_recipe::passes(&recipe).remove(0).name;
    let named = original_of(&job, running.lineage_of(&job)?.result);
    Ok((recipe, Reference { named, origin: BaselineOrigin::Pass { pass } }))
}

/// Data that does not fit the model fails here, before anything is built.
pub async fn propose(
    running: RunningJob<'_>,
    base: &Value,
    reference: &Reference,
    asked: &Search,
) -> Result<Vec<(Priority, Proposal)>> {
    let (job, model) = (&running.attempt.job, &reference.named.model);
    let weights = running.ask(&Census { model }).await?;
    if !weights.full_precision && reference.origin == BaselineOrigin::Input {
        return Err(Error::new("already-reduced", "The model is quantised or in half precision already.")
            .hint("Optimize the full-precision model that it was made from."));
    }
    let calibration = match candidates::can_calibrate(base) {
        true => running.write_calibration(&reference.named).await?.0,
        false => running.prepare_calibration(&reference.named).await.map(|_| Value::Null)?,
    };
    let folder = running.attempt.folder.surgeons();
    fs::create_dir_all(&folder).doing("create", &folder)?;
    for own in surgeon::ALL {
        fs::write(folder.join(own.file), own.source).doing("write", folder.join(own.file))?;
    }
    let provider = &job.options.target.provider;
    // The user's own packages may have no room for OpenVINO.
    let may_add_openvino =
        provider == CPU_PROVIDER && job.options.python.is_none() && job.options.requirements.is_none();
    let ground = Ground {
        goal: asked.goal,
        runtime: asked.runtime.or((!may_add_openvino).then_some(Runtime::OnnxRuntime)),
        is_gpu: is_gpu(running),
        is_tensorrt: provider == "TensorrtExecutionProvider",
        int8_can_saturate: hardware::int8_can_saturate(),
        has_bfloat16: hardware::has_bfloat16(),
    };
    let all = candidates::propose(base, weights, ground, Files { calibration: &calibration, surgeons: &folder });
    if all.is_empty() {
        return Err(Error::new(
            "no-candidates",
            "A search has no candidate for OpenVINO where the model generates text.",
        )
        .hint("Search for ONNX Runtime (--runtime onnxruntime)."));
    }
    Ok(all)
}
