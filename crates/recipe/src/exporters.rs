//! Which pass exports a model to ONNX, and what may be quantised afterwards.

use serde_json::{Value, json};

use crate::walk::{setting, type_of};

/// Those whose weights dynamic quantisation makes faster or smaller. It makes a convolution slower.
pub const MATRICES: [&str; 3] = ["MatMul", "Gemm", "Gather"];

/// For a model that is not ONNX. Olive's own exporters cannot export a cache, or pictures and clips of any size.
pub fn pass_for(model: &Value) -> Value {
    let task = setting(model, "task").as_str().unwrap_or_default();
    if !is_for_optimum(model) {
        let mut pass = json!({ "type": "OnnxConversion" });
        // With transformers 5, the older exporter fails on a bare BERT.
        if task == "feature-extraction" {
            pass["use_dynamo_exporter"] = true.into();
        }
        return pass;
    }
    // The job compares the export with the original where that is asked for, on real inputs.
    let mut arguments = json!({ "task": task, "do_validation": false });
    if task.ends_with("-with-past") && !task.starts_with("text-generation") {
        // It would merge the two decoders into one graph with branches, which Olive's quantisers fail on.
        arguments["no_post_process"] = true.into();
    }
    json!({ "type": "OptimumConversion", "target_opset": 18, "extra_args": arguments })
}

pub fn is_for_optimum(model: &Value) -> bool {
    let task = setting(model, "task").as_str().unwrap_or_default();
    let is_listed = ["automatic-speech-recognition", "object-detection"].contains(&task);
    type_of(model) == "hfmodel" && setting(model, "io_config").is_null() && (is_listed || task.ends_with("-with-past"))
}

/// Dynamic INT8. The quantiser fails on the convolutions of some speech models.
pub fn dynamic_quantization(model: &Value) -> Value {
    let mut pass = json!({ "type": "OnnxDynamicQuantization" });
    if is_for_optimum(model) {
        keep_to(&mut pass, &MATRICES);
        // The input of a language model's last product has a few huge values, which leave the rest no precision.
        if setting(model, "task").as_str().is_some_and(|task| task.starts_with("text-generation")) {
            pass["nodes_to_exclude"] = json!(["/lm_head/MatMul", "/embed_out/MatMul"]);
        }
    }
    pass
}

/// With a scale for each channel, and the 7 bits that a processor without VNNI adds up without overflow.
pub fn keep_to(pass: &mut Value, operators: &[&str]) {
    pass["op_types_to_quantize"] = json!(operators);
    (pass["per_channel"], pass["reduce_range"]) = (true.into(), true.into());
    honour_reduce_range(pass);
}

/// Olive's static pass drops `reduce_range` while it prepares a QDQ config, which it does by default.
pub(crate) fn honour_reduce_range(pass: &mut Value) {
    if pass["type"] == "OnnxStaticQuantization" && pass["reduce_range"] == true {
        pass["prepare_qdq_config"] = false.into();
        // That config would have set it. Without it, a Relu or a pooling is left in float.
        pass["extra_options"]["ForceQuantizeNoInputCheck"] = true.into();
    }
}
