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

/// By the start of its name: what a stage of a search does, and its usual share of the time.
const OF_A_SEARCH: [(&str, &str, f64); 9] = [
    ("baseline", "Preparing the original", 0.15),
    ("propose", "Choosing what to try", 0.04),
    ("build the repair", "Building a repaired candidate", 0.1),
    ("build", "Building candidates", 0.22),
    ("screen", "Ruling out clear losers", 0.1),
    ("select", "Measuring the candidates", 0.25),
    ("rank nodes", "Finding the most damaged nodes", 0.1),
    ("try", "Trying repairs", 0.2),
    ("check", "Checking the best on other rows", 0.22),
];
/// The steps of one measurement, each with the share of it that is done when it starts and when it ends.
const OF_A_MEASUREMENT: [(&str, &str, (f64, f64)); 4] = [
    ("prepare inputs", "Preparing the inputs", (0.0, 0.1)),
    ("compare outputs", "Comparing the answers", (0.1, 0.55)),
    ("time", "Timing", (0.55, 0.95)),
    (MEMORY, "Measuring memory", (0.95, 1.0)),
];

/// Those that every search has. It adds others where its first candidates leave it in doubt.
pub fn of_a_search() -> [Stage; 5] {
    use StageKind::{Inputs, Measurement, Pass};
    [
        (Pass, "baseline"),
        (Inputs, "propose"),
        (Pass, "build candidates"),
        (Measurement, "select"),
        (Measurement, "check"),
    ]
    .map(|(kind, name)| Stage::pending(kind, name, about(name)))
}

/// What a stage of a search does.
pub fn about(name: &str) -> &'static str {
    OF_A_SEARCH.iter().find(|it| name.starts_with(it.0)).map_or("", |it| it.1)
}

pub fn share_of_a_search(name: &str) -> f64 {
    OF_A_SEARCH.iter().find(|it| name.starts_with(it.0)).map_or(0.2, |it| it.2)
}

/// What a stage of a measurement does.
pub fn step_of_a_measurement(name: &str) -> Option<&'static str> {
    OF_A_MEASUREMENT.iter().find(|it| name == it.0).map(|it| it.1)
}

pub fn span_in_a_measurement(name: &str) -> Option<(f64, f64)> {
    OF_A_MEASUREMENT.iter().find(|it| name == it.0).map(|it| it.2)
}

pub fn in_words(stage: &Stage) -> String {
    let words = match stage.kind {
        _ if !stage.detail.is_empty() && stage.detail == about(&stage.name) => &stage.detail,
        StageKind::Environment => "Setting up Python",
        StageKind::Probe => "Testing the provider",
        StageKind::Download => "Downloading the model",
        StageKind::Startup => "Loading Olive",
        StageKind::Verification => "Loading the result",
        StageKind::Pass if !stage.detail.is_empty() => return format!("Running {}", stage.detail),
        StageKind::Dispatch => stage.activity.as_deref().unwrap_or("Waiting for a worker"),
        _ => step_of_a_measurement(&stage.name).unwrap_or(&stage.name),
    };
    let (first, rest) = words.split_at(words.ceil_char_boundary(1));
    first.to_uppercase() + rest
}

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
        Kind::Search { .. } => {
            stages.extend(of_a_search());
            false
        }
        // Their stages depend on what they find.
        Kind::Repair { .. } | Kind::LoadTest { .. } => false,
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
