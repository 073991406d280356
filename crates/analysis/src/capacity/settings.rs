//! The settings that were measured, as Triton and ONNX Runtime take them.

use press_records::{Error, Load, Result, Serving, Target};
use serde_json::json;

/// The backend fills in the inputs and outputs from the model, and the model's name is its folder's.
pub fn triton(serving: Serving, fixed_batch: Option<u32>, load: &Load, target: &Target) -> Result<String> {
    let Serving { sessions, threads, max_batch } = serving;
    // Without `gpus`, there would be that many sessions on every GPU.
    let (place, accelerator) = match (target.provider.trim_end_matches("ExecutionProvider"), target.device.as_str()) {
        ("CPU", _) => ("KIND_CPU", None),
        ("OpenVINO", "cpu") => ("KIND_CPU", Some(("cpu", "openvino"))),
        ("CUDA", _) => ("KIND_GPU gpus: [ 0 ]", None),
        ("Tensorrt", _) => ("KIND_GPU gpus: [ 0 ]", Some(("gpu", "tensorrt"))),
        _ => {
            let message = format!("Triton cannot run {} on the {}.", target.provider, target.device.to_uppercase());
            return Err(Error::new("not-for-triton", message).hint("Export the session options (--session-options)."));
        }
    };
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
    lines.push(format!("instance_group [ {{ count: {sessions} kind: {place} }} ]"));
    lines.extend(accelerator.map(|(device, name)| {
        format!(
            "optimization {{ execution_accelerators {{ {device}_execution_accelerator: [ {{ name: \"{name}\" }} ] }} }}"
        )
    }));
    for (key, value) in [("intra_op_thread_count", threads), ("inter_op_thread_count", 1)] {
        lines.push(format!("parameters {{ key: \"{key}\" value: {{ string_value: \"{value}\" }} }}"));
    }
    Ok(lines.join("\n") + "\n")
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn triton_gets_the_provider_that_was_measured_or_nothing() {
        let text = |provider: &str, device: &str| {
            let target = Target { provider: format!("{provider}ExecutionProvider"), device: device.to_owned() };
            let load = json!({ "slo_ms": 1, "bursty": false, "seed": 0, "wait_ms": 0, "seconds": 1 });
            triton(
                Serving { sessions: 2, threads: 1, max_batch: 1 },
                None,
                &serde_json::from_value(load).unwrap(),
                &target,
            )
        };
        let [cpu, cuda, tensorrt, openvino] =
            [("CPU", "cpu"), ("CUDA", "gpu"), ("Tensorrt", "gpu"), ("OpenVINO", "cpu")]
                .map(|(provider, device)| text(provider, device).unwrap());
        assert!(cuda.contains("{ count: 2 kind: KIND_GPU gpus: [ 0 ] }") && !(cpu + &cuda).contains("accelerator"));
        assert!(tensorrt.contains(r#"gpu_execution_accelerator: [ { name: "tensorrt" } ]"#));
        assert!(openvino.contains(r#"cpu_execution_accelerator: [ { name: "openvino" } ]"#));
        assert_eq!(text("Dml", "gpu").unwrap_err().code, "not-for-triton");
    }
}
