//! The settings that were measured, as Triton and ONNX Runtime take them.

use press_records::{Capacity, Error, Load, Result, Serving, Target};
use serde_json::json;

/// The backend fills in the inputs and outputs from the model, and the model's name is its folder's.
pub fn triton(serving: Serving, measured: &Capacity, load: &Load, target: &Target) -> Result<String> {
    require_one_onnx_file(measured)?;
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
    // Triton takes a size of 0 for a model with a batch axis as a wish for 4, and refuses any other for one without.
    let has_batch_axis = measured.has_batch_axis.unwrap_or(measured.fixed_batch.is_none());
    lines.push(match (has_batch_axis, measured.fixed_batch) {
        (true, None) => format!("max_batch_size: {max_batch}"),
        (true, Some(_)) => "# The model fails on a batch of two.\nmax_batch_size: 1".to_owned(),
        (false, Some(size)) => format!("# Each request must hold a batch of exactly {size}.\nmax_batch_size: 0"),
        (false, None) => {
            "# Triton cannot batch it, since an input or an output has no batch axis.\nmax_batch_size: 0".to_owned()
        }
    });
    if max_batch > 1 && has_batch_axis && measured.fixed_batch.is_none() {
        lines.push("# Triton joins only inputs of the same shape, so clients must pad texts alike.".to_owned());
        lines.push(format!("dynamic_batching {{ max_queue_delay_microseconds: {:.0} }}", load.wait_ms * 1000.0));
    }
    lines.push(format!("instance_group [ {{ count: {sessions} kind: {place} }} ]"));
    let is_on = |key: &str| measured.provider_options.get(key).is_some_and(|it| ["1", "True"].contains(&it.as_str()));
    let half = if is_on("trt_fp16_enable") { r#" parameters { key: "precision_mode" value: "FP16" }"# } else { "" };
    let others =
        measured.provider_options.iter().filter(|(key, _)| !["trt_fp16_enable", "device_type"].contains(&key.as_str()));
    lines.extend(
        others.map(|(key, value)| format!("# Measured with this provider option too: {}", json!({ key: value }))),
    );
    lines.extend(accelerator.map(|(device, name)| {
        format!(
            "optimization {{ execution_accelerators {{ {device}_execution_accelerator: [ {{ name: \"{name}\"{half} }} ] }} }}"
        )
    }));
    for (key, value) in [("intra_op_thread_count", threads), ("inter_op_thread_count", 1)] {
        lines.push(format!("parameters {{ key: \"{key}\" value: {{ string_value: \"{value}\" }} }}"));
    }
    Ok(lines.join("\n") + "\n")
}

fn require_one_onnx_file(measured: &Capacity) -> Result<()> {
    match measured.format.as_deref().filter(|format| *format != "onnx") {
        Some(_) => Err(Error::new(
            "not-for-triton",
            "Triton's ONNX Runtime backend takes a single ONNX model, which this is not.",
        )),
        None => Ok(()),
    }
}

/// `session_options` holds attributes of `SessionOptions`, and `config_entries` what `add_session_config_entry` takes.
pub fn session_options(serving: Serving, measured: &Capacity, load: &Load, target: &Target) -> String {
    let mut options = measured.provider_options.clone();
    options.extend(
        target.provider.starts_with("OpenVINO").then(|| ("num_of_threads".into(), serving.threads.to_string())),
    );
    let settings = json!({
        "providers": [target.provider],
        "provider_options": [options],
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

    const SERVING: Serving = Serving { sessions: 2, threads: 1, max_batch: 8 };

    fn asked(provider: &str, device: &str, mut measured: serde_json::Value) -> (Capacity, Load, Target) {
        measured["inputs"] = json!({ "origin": "file", "name": "", "count": 1, "batch_size": 1 });
        (measured["grid"], measured["trials"]) = (json!([]), json!([]));
        let load = json!({ "slo_ms": 1, "bursty": false, "seed": 0, "wait_ms": 0, "seconds": 1 });
        let target = Target { provider: format!("{provider}ExecutionProvider"), device: device.to_owned() };
        (serde_json::from_value(measured).unwrap(), serde_json::from_value(load).unwrap(), target)
    }

    fn for_triton(provider: &str, device: &str, measured: serde_json::Value) -> Result<String> {
        let (measured, load, target) = asked(provider, device, measured);
        triton(SERVING, &measured, &load, &target)
    }

    #[test]
    fn triton_batches_only_a_model_that_it_can_and_that_was_batched_here() {
        for (has_batch_axis, fixed_batch, size) in
            [(true, None, 8), (true, Some(1), 1), (false, Some(4), 0), (false, None, 0)]
        {
            let text =
                for_triton("CPU", "cpu", json!({ "has_batch_axis": has_batch_axis, "fixed_batch": fixed_batch }))
                    .unwrap();
            assert!(text.contains(&format!("max_batch_size: {size}\n")), "{text}");
            assert_eq!(text.contains("dynamic_batching"), size > 1, "{text}");
        }
        assert_eq!(for_triton("CPU", "cpu", json!({ "format": "pytorch" })).unwrap_err().code, "not-for-triton");
    }

    #[test]
    fn the_providers_options_are_exported() {
        let half = for_triton("Tensorrt", "gpu", json!({ "provider_options": { "trt_fp16_enable": "True" } })).unwrap();
        assert!(half.contains(r#"name: "tensorrt" parameters { key: "precision_mode" value: "FP16" } }"#), "{half}");
        let (measured, load, target) =
            asked("OpenVINO", "gpu", json!({ "provider_options": { "device_type": "GPU" } }));
        let text: serde_json::Value = session_options(SERVING, &measured, &load, &target).parse().unwrap();
        assert_eq!(text["provider_options"], json!([{ "device_type": "GPU", "num_of_threads": "1" }]));
    }

    #[test]
    fn triton_gets_the_provider_that_was_measured_or_nothing() {
        let text = |provider: &str, device: &str| for_triton(provider, device, json!({}));
        let [cpu, cuda, tensorrt, openvino] =
            [("CPU", "cpu"), ("CUDA", "gpu"), ("Tensorrt", "gpu"), ("OpenVINO", "cpu")]
                .map(|(provider, device)| text(provider, device).unwrap());
        assert!(cuda.contains("{ count: 2 kind: KIND_GPU gpus: [ 0 ] }") && !(cpu + &cuda).contains("accelerator"));
        assert!(tensorrt.contains(r#"gpu_execution_accelerator: [ { name: "tensorrt" } ]"#));
        assert!(openvino.contains(r#"cpu_execution_accelerator: [ { name: "openvino" } ]"#));
        assert_eq!(text("Dml", "gpu").unwrap_err().code, "not-for-triton");
    }
}
