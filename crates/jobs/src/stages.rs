//! The stages that a job is given when it is queued, and the names by which the runner starts them.

use std::path::Path;

use press_records::{Kind, Options, Stage, StageKind};
use press_runtime::hub::HubModel;
use serde_json::Value;

pub const ENVIRONMENT: &str = "environment";
pub const LOAD: &str = "load Olive";
pub const MEMORY: &str = "memory";
pub const READ: &str = "read inputs";
pub const WAIT: &str = "wait for a worker";
pub const SEND: &str = "send inputs";
pub const FETCH: &str = "fetch results";

/// The stages that a job is expected to have, so that its progress has a whole. The launcher may add to them.
pub fn planned_stages(recipe: &Value, working_folder: &Path, options: &Options) -> Vec<Stage> {
    let own = on_any_machine(recipe, working_folder, options);
    if options.remote.is_some() { with_transfers(own) } else { own }
}

fn on_any_machine(recipe: &Value, working_folder: &Path, options: &Options) -> Vec<Stage> {
    use StageKind::{Download, Environment, Inputs, Measurement, Pass, Probe, Startup, Verification};
    let passes = press_recipe::passes(recipe);
    let mut stages = vec![Stage::pending(Environment, ENVIRONMENT, &options.plan.environment)];
    if !options.build_only && options.target.provider != press_recipe::CPU_PROVIDER {
        stages.push(Stage::pending(Probe, "prove provider", &options.target.provider));
    }
    stages.extend(HubModel::of(recipe, working_folder).map(|model| Stage::pending(Download, "download", &model.name)));
    let measures = match options.kind {
        Kind::Build => {
            stages.push(Stage::pending(Startup, LOAD, ""));
            stages.extend(passes.iter().map(|pass| Stage::pending(Pass, &pass.name, &pass.kind)));
            stages.extend((!passes.is_empty()).then(|| Stage::pending(Verification, "verify", "")));
            !passes.is_empty() && measures_itself(options)
        }
        Kind::Measurement(_) => true,
        // Their stages depend on what they find.
        Kind::Search { .. } | Kind::Repair { .. } | Kind::LoadTest { .. } => false,
    };
    if measures {
        stages.push(Stage::pending(Inputs, "prepare inputs", ""));
        stages.extend(["compare outputs", "time", MEMORY].map(|name| Stage::pending(Measurement, name, "")));
    }
    stages
}

pub fn measures_itself(options: &Options) -> bool {
    options.measure && !options.build_only && !options.batch.as_ref().is_some_and(|batch| batch.measured_later)
}

/// Around those that the job has on any machine.
fn with_transfers(own: Vec<Stage>) -> Vec<Stage> {
    let transfer = |name| Stage::pending(StageKind::Transfer, name, "");
    let before = [transfer(READ), Stage::pending(StageKind::Dispatch, WAIT, ""), transfer(SEND)];
    before.into_iter().chain(own).chain([transfer(FETCH)]).collect()
}
