//! The settings that were measured, as Triton and ONNX Runtime take them.

use press_records::{Load, Serving, Target};
use serde_json::json;

/// The backend fills in the inputs and outputs from the model, and the model's name is its folder's.
pub fn triton(serving: Serving, fixed_batch: Option<u32>, load: &Load, target: &Target) -> String {
    let Serving { sessions, threads, max_batch } = serving;
    let mut lines = vec![
        format!("# Measured by Olive Press for p99 under {} ms, with its own batcher.", load.slo_ms),
        "backend: \"onnxruntime\"".to_owned(),
    ];
    match fixed_batch {
        Some(size) => lines.push(format!("# Each request must hold a batch of exactly {size}.\nmax_batch_size: 0")),
        None => lines.push(format!("max_batch_size: {max_batch}")),
    }
    if max_batch > 1 && fixed_batch.is_none() {
        lines.push("# Triton joins only inputs of the same shape, so clients must pad texts alike.".to_owned());
        lines.push(format!("dynamic_batching {{ max_queue_delay_microseconds: {:.0} }}", load.wait_ms * 1000.0));
    }
    let kind = if target.device == "gpu" { "KIND_GPU" } else { "KIND_CPU" };
    lines.push(format!("instance_group [ {{ count: {sessions} kind: {kind} }} ]"));
    for (key, value) in [("intra_op_thread_count", threads), ("inter_op_thread_count", 1)] {
        lines.push(format!("parameters {{ key: \"{key}\" value: {{ string_value: \"{value}\" }} }}"));
    }
    lines.join("\n") + "\n"
}

/// `session_options` holds attributes of `SessionOptions`, and `config_entries` what `add_session_config_entry` takes.
pub fn session_options(serving: Serving, load: &Load, target: &Target) -> String {
    let settings = json!({
        "providers": [target.provider],
        "sessions": serving.sessions,
        "max_batch_size": serving.max_batch,
        "max_wait_ms": load.wait_ms,
        "session_options": { "intra_op_num_threads": serving.threads, "inter_op_num_threads": 1 },
        "config_entries": { "session.intra_op.allow_spinning": "0", "session.inter_op.allow_spinning": "0" },
    });
    format!("{settings:#}\n")
}
