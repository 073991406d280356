//! The candidates for OpenVINO's own runtime, on a CPU.

use press_records::{Runtime, SearchGoal};
use serde_json::{Value, json};

use super::proposal::{Files, Ground, Priority, Proposal, Weights, can_calibrate, generates, with_passes};
use crate::calibration::NAME as CALIBRATION;

/// It tends to win on convolutions, and to lose on short texts. Its models are no smaller than ONNX's.
pub fn propose(base: &Value, weights: Weights, ground: Ground, files: Files) -> Vec<(Priority, Proposal)> {
    let is_asked_for = ground.runtime == Some(Runtime::OpenVino);
    if generates(base) || (ground.goal == SearchGoal::Size && !is_asked_for) {
        return Vec::new();
    }
    let convert = |halves: bool| {
        ("openvino", json!({ "type": "OpenVINOConversion", "static": false, "compress_to_fp16": halves }))
    };
    let mut quantize = json!({ "type": "OpenVINOQuantization", "data_config": CALIBRATION });
    if weights.has_attention {
        // With it NNCF applies SmoothQuant, and leaves the sensitive operators in float.
        (quantize["model_type"], quantize["preset"]) = ("TRANSFORMER".into(), "MIXED".into());
    }
    let int8 = ("OpenVINO INT8", vec![convert(false), ("quantize", quantize)]);
    let float = (if ground.has_bfloat16 { "OpenVINO BF16" } else { "OpenVINO" }, vec![convert(true)]);
    let all = can_calibrate(base).then_some(int8).into_iter().chain([float]);
    let proposal = |(place, (name, passes)): (usize, (&str, Vec<_>))| {
        let is_first = place == 0 && (is_asked_for || weights.convolutions > 0);
        let priority = if is_first { Priority::First } else { Priority::Fallback };
        (priority, Proposal { name: name.to_owned(), recipe: with_passes(base, passes, files) })
    };
    all.enumerate().map(proposal).collect()
}
