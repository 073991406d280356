//! The candidates that stay ONNX files, for a model that ModelBuilder has not built.

use press_records::SearchGoal;
use serde_json::{Value, json};

use super::proposal::{
    Files, Ground,
    Priority::{self, Bolder, Fallback, First, OnRequest},
    Proposal, Weights, can_calibrate, generates, in_blocks, merged, with_passes,
};
use crate::{
    calibration::{CONVOLUTIONS, NAME as CALIBRATION},
    exporters, surgeon,
    walk::type_of,
};

/// What is done to the graph before its precision is lowered. None of it changes the outputs.
#[derive(Clone, Copy, Default)]
struct Rewrite {
    fused: bool,
    first_token: bool,
    smoothed: bool,
}

pub fn propose(base: &Value, weights: Weights, ground: Ground, files: Files) -> Vec<(Priority, Proposal)> {
    let Ground { is_gpu, is_tensorrt, int8_can_saturate: narrow, .. } = ground;
    let (model, calibrates, for_size) = (&base["input_model"], can_calibrate(base), ground.goal == SearchGoal::Size);
    let convolves = calibrates && weights.convolutions > weights.matrices;
    let fuses = weights.has_attention && !is_tensorrt && !exporters::is_for_optimum(model);
    // ONNX Runtime runs most integer operators on the CPU, whatever the provider.
    let (layers, products) = (!is_gpu && convolves, !is_gpu && !convolves);
    let plain = Rewrite::default();
    let best = Rewrite { fused: true, first_token: weights.reads_first_token, smoothed: false };
    let smoothed = Rewrite { smoothed: true, ..best };

    let per_tensor = || json!({ "per_channel": false, "reduce_range": false });
    let per_channel = || json!({ "per_channel": true, "reduce_range": narrow });
    let dynamic = |more| Some(merged(exporters::dynamic_quantization(model), more));
    let fixed = |some, more| {
        let pass = json!({ "type": "OnnxStaticQuantization", "data_config": CALIBRATION, "activation_type": "uint8" });
        Some(merged(merged(pass, some), more))
    };
    let matrices = json!({
        "op_types_to_quantize": ["MatMul", "Gemm"],
        "extra_options": { "MatMulConstBOnly": true, "OpTypesToExcludeOutputQuantization": ["MatMul", "Gemm"] },
    });
    let convolutions = json!({ "op_types_to_quantize": CONVOLUTIONS });
    let half = || Some(json!({ "type": "OnnxFloatToFloat16", "keep_io_types": true }));
    let blocks = |bits, more| Some(in_blocks(bits, ground, more));
    let first_if = |is_first, otherwise| if is_first { First } else { otherwise };
    let (writes, small_blocks) = (generates(base), json!({ "block_size": 32, "is_symmetric": false }));

    let all = [
        (is_gpu && fuses, First, "FP16", best, half()),
        (is_gpu || for_size, first_if(is_gpu, Fallback), "FP16", plain, half()),
        (products && fuses, First, "INT8 per channel", best, dynamic(per_channel())),
        (products && fuses && calibrates, First, "INT8 per channel", smoothed, dynamic(per_channel())),
        (products, first_if(!fuses, Fallback), "INT8 per channel", plain, dynamic(per_channel())),
        (products && fuses, Bolder, "INT8", best, dynamic(per_tensor())),
        (products, if fuses { OnRequest } else { Bolder }, "INT8", plain, dynamic(per_tensor())),
        (layers && for_size, First, "INT8", plain, dynamic(per_tensor())),
        (layers, First, "static INT8 per channel", plain, fixed(json!({}), per_channel())),
        (layers, OnRequest, "static INT8", plain, fixed(json!({}), json!({ "reduce_range": narrow }))),
        (layers, Fallback, "static INT8 of the convolutions", plain, fixed(convolutions, per_channel())),
        (products && calibrates, OnRequest, "static INT8 of the matrices", plain, fixed(matrices, per_channel())),
        (products, first_if(writes, Fallback), "8-bit weights", plain, blocks(8, json!({}))),
        (!convolves, first_if(for_size || writes, OnRequest), "4-bit weights", plain, blocks(4, json!({}))),
        (!convolves && for_size, Fallback, "4-bit weights in blocks of 32", plain, blocks(4, small_blocks)),
        (fuses && !for_size, Fallback, "FP32", best, None),
    ];
    let proposal = |(_, priority, own, rewrite, last): (bool, Priority, &str, Rewrite, Option<Value>)| {
        let mut name = if rewrite.fused { format!("fused {own}") } else { own.to_owned() };
        name.extend(rewrite.first_token.then_some(", first token"));
        name.extend(rewrite.smoothed.then_some(", SmoothQuant"));
        (
            priority,
            Proposal { name, recipe: recipe(rewritten(base, rewrite, weights, is_gpu, files), rewrite, last, files) },
        )
    };
    all.into_iter().filter(|(suits, ..)| *suits).map(proposal).collect()
}

fn rewritten(base: &Value, rewrite: Rewrite, weights: Weights, is_gpu: bool, files: Files) -> Value {
    let mut recipe = base.clone();
    if rewrite.fused && weights.is_from_dynamo {
        recipe["passes"]["optimize"] = json!({ "type": "OnnxScriptFusion" });
        surgeon::PADDING_MASK.add_to(&mut recipe, files.surgeons, json!({}));
    } else if rewrite.fused {
        recipe["passes"]["optimize"] = json!({ "type": "OrtTransformersOptimization", "use_gpu": is_gpu });
        if type_of(&base["input_model"]) != "hfmodel" {
            recipe["passes"]["optimize"]["model_type"] = "bert".into();
        }
    }
    if rewrite.first_token {
        surgeon::FIRST_TOKEN.add_to(&mut recipe, files.surgeons, json!({}));
    }
    if rewrite.smoothed {
        surgeon::SMOOTH_QUANT.add_to(&mut recipe, files.surgeons, json!({ "data": files.calibration }));
    }
    recipe
}

fn recipe(recipe: Value, rewrite: Rewrite, last: Option<Value>, files: Files) -> Value {
    let Some(mut pass) = last else { return recipe };
    exporters::honour_reduce_range(&mut pass);
    if rewrite.fused && pass["type"] == "OnnxDynamicQuantization" {
        // Fusion has optimised the graph already. ONNX cannot infer the types after a fused node, which are floats.
        pass = merged(pass, json!({ "quant_preprocess": false, "extra_options": { "DefaultTensorType": 1 } }));
    }
    let name = if pass["type"] == "OnnxFloatToFloat16" { "half" } else { "quantize" };
    with_passes(&recipe, [(name, pass)], files)
}
