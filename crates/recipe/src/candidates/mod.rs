//! The recipes that a search tries. They follow from what a model is made of and from the hardware, never from its name.

mod baseline;
mod language_models;
mod onnx_runtime;
mod openvino;
mod proposal;

pub use baseline::conversions;
use press_records::Runtime;
pub use proposal::{Files, Ground, Priority, Proposal, Weights, can_calibrate};
use serde_json::Value;

/// The most promising first. `base` makes the baseline.
pub fn propose(base: &Value, weights: Weights, ground: Ground, files: Files) -> Vec<(Priority, Proposal)> {
    let mut all = Vec::new();
    if ground.runtime != Some(Runtime::OpenVino) {
        all = match base["passes"]["build"]["type"] == "ModelBuilder" {
            true => language_models::propose(base, ground),
            false => onnx_runtime::propose(base, weights, ground, files),
        };
    }
    if ground.runtime != Some(Runtime::OnnxRuntime) && !ground.is_gpu {
        all.extend(openvino::propose(base, weights, ground, files));
    }
    all.sort_by_key(|(priority, _)| *priority);
    all
}
