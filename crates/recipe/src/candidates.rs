//! The recipes that a search tries. They follow from what a model is made of and from the hardware, never from its name.

use std::collections::BTreeMap;

use press_records::{Error, Result, SearchGoal};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    ModelSettings,
    calibration::{CONVOLUTIONS, NAME as CALIBRATION},
    exporters,
    walk::type_of,
};

/// How many of the baseline's weights each kind of operator has.
#[derive(Debug, Clone, Copy, Default, Deserialize, JsonSchema)]
pub struct Weights {
    pub matrices: u64,
    pub convolutions: u64,
    pub tables: u64,
    pub has_attention: bool,
    pub full_precision: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Ground {
    pub goal: SearchGoal,
    pub is_gpu: bool,
    /// It fuses by itself, and Olive's fusion fails on it.
    pub is_tensorrt: bool,
    pub int8_can_saturate: bool,
}

#[derive(Debug, Clone)]
pub struct Proposal {
    pub name: String,
    pub recipe: Value,
}

/// The recipes that can make the baseline of a model which is not ONNX: plain exports, at full precision.
///
/// A later one is for a model that the one before cannot export. `files` are the model's JSON files, by name.
pub fn conversions(bare: &Value, files: &BTreeMap<String, Value>, is_gpu: bool) -> Result<Vec<Value>> {
    let mut recipe = bare.clone();
    let (stated, own) = (&bare["input_model"]["task"], ModelSettings::of(|name| files.get(name).cloned()));
    let architecture = files.get("config.json").and_then(|it| it["architectures"][0].as_str()).unwrap_or("not stated");
    match own {
        Some(own) if stated.is_null() || stated == own.task => own.write(&mut recipe),
        None if stated.is_null() => {
            let message = format!("The model's task does not follow from its architecture ({architecture}).");
            return Err(Error::new("unknown-task", message)
                .hint("Name the task (--task), or export the model to ONNX and optimize that."));
        }
        _ => {}
    }
    let builder = json!({ "build": { "type": "ModelBuilder", "precision": if is_gpu { "fp16" } else { "fp32" } } });
    // ModelBuilder knows only architectures whose names end in ForCausalLM or ForConditionalGeneration.
    let may_build = task_of(&recipe).starts_with("text-generation") && !architecture.ends_with("LMHeadModel");
    let all = may_build.then_some(builder).into_iter();
    let all = all.chain([json!({ "convert": exporters::pass_for(&recipe["input_model"]) })]);
    Ok(all.map(|passes| merged(recipe.clone(), json!({ "passes": passes }))).collect())
}

fn task_of(recipe: &Value) -> &str {
    recipe["input_model"]["task"].as_str().unwrap_or_default()
}

/// Olive's raw data has one shape for an input, which suits no cache, and no clips or pictures of any size.
pub fn can_calibrate(base: &Value) -> bool {
    !task_of(base).starts_with("text-generation") && !exporters::is_for_optimum(&base["input_model"])
}

/// The most promising first. `base` makes the baseline, and `calibration` is the settings of a raw data set.
pub fn propose(base: &Value, weights: Weights, ground: Ground, calibration: &Value) -> Vec<Proposal> {
    if base["passes"]["build"]["type"] == "ModelBuilder" {
        return language_models(base);
    }
    let Ground { goal, is_gpu, is_tensorrt, int8_can_saturate: narrow } = ground;
    let calibrates = can_calibrate(base);
    let convolves = calibrates && weights.convolutions > weights.matrices;
    let dynamic = |more: Value| merged(exporters::dynamic_quantization(&base["input_model"]), more);
    let per_tensor = json!({ "per_channel": false, "reduce_range": false });
    let per_channel = json!({ "per_channel": true, "reduce_range": narrow });
    let fixed = |more: Value| {
        merged(
            json!({ "type": "OnnxStaticQuantization", "data_config": CALIBRATION, "activation_type": "uint8" }),
            more,
        )
    };
    let only_matrices = json!({
        "op_types_to_quantize": ["MatMul", "Gemm"],
        "extra_options": { "MatMulConstBOnly": true, "OpTypesToExcludeOutputQuantization": ["MatMul", "Gemm"] },
    });
    let four_bits = |more: Value| merged(json!({ "type": "OnnxBlockWiseRtnQuantization", "bits": 4 }), more);
    let (fuses, for_size) = (
        weights.has_attention && !is_tensorrt && !exporters::is_for_optimum(&base["input_model"]),
        goal == SearchGoal::Size,
    );
    // ONNX Runtime runs most integer operators on the CPU, whatever the provider.
    let (integers, layers) = (!is_gpu, !is_gpu && convolves);
    let products = integers && !convolves;
    let all = [
        (is_gpu || for_size, "FP16", false, Some(json!({ "type": "OnnxFloatToFloat16", "keep_io_types": true }))),
        (is_gpu && fuses, "fused FP16", true, Some(json!({ "type": "OnnxFloatToFloat16", "keep_io_types": true }))),
        (products || (layers && for_size), "INT8", false, Some(dynamic(per_tensor.clone()))),
        (products, "INT8 per channel", false, Some(dynamic(per_channel.clone()))),
        (layers, "static INT8 per channel", false, Some(fixed(per_channel.clone()))),
        (layers, "static INT8", false, Some(fixed(json!({ "reduce_range": narrow })))),
        (products && fuses, "fused INT8", true, Some(dynamic(per_tensor))),
        (products && fuses, "fused INT8 per channel", true, Some(dynamic(per_channel.clone()))),
        (
            products && calibrates,
            "static INT8 of the matrices",
            false,
            Some(fixed(merged(only_matrices, per_channel.clone()))),
        ),
        (
            layers,
            "static INT8 of the convolutions",
            false,
            Some(fixed(merged(json!({ "op_types_to_quantize": CONVOLUTIONS }), per_channel))),
        ),
        (!convolves, "4 bits", false, Some(four_bits(json!({ "accuracy_level": if is_gpu { 0 } else { 4 } })))),
        (
            !convolves && for_size,
            "4 bits in blocks of 32",
            false,
            Some(four_bits(json!({ "block_size": 32, "is_symmetric": false }))),
        ),
        (fuses && !for_size, "fused", true, None),
    ];
    let proposal = |(_, name, is_fused, last): (bool, &str, bool, Option<Value>)| {
        let mut recipe = base.clone();
        if is_fused {
            fuse(&mut recipe, is_gpu);
        }
        if let Some(mut pass) = last {
            exporters::honour_reduce_range(&mut pass);
            if pass["data_config"] == CALIBRATION {
                recipe["data_configs"] =
                    json!([{ "name": CALIBRATION, "type": "RawDataContainer", "load_dataset_config": calibration }]);
            }
            let key = if pass["type"] == "OnnxFloatToFloat16" { "half" } else { "quantize" };
            recipe["passes"][key] = pass;
        }
        Proposal { name: name.to_owned(), recipe }
    };
    all.into_iter().filter(|(suits, ..)| *suits).map(proposal).collect()
}

fn language_models(base: &Value) -> Vec<Proposal> {
    let all = [
        ("4 bits", json!({})),
        ("4 bits in blocks of 128", json!({ "int4_block_size": 128 })),
        ("4 bits, asymmetric", json!({ "int4_is_symmetric": false })),
        ("4 and 8 bits, mixed", json!({ "int4_algo_config": "k_quant_mixed" })),
    ];
    let proposal = |(name, more): (&str, Value)| {
        let mut recipe = base.clone();
        recipe["passes"]["build"] = merged(json!({ "type": "ModelBuilder", "precision": "int4" }), more);
        Proposal { name: name.to_owned(), recipe }
    };
    all.map(proposal).into()
}

fn fuse(recipe: &mut Value, is_gpu: bool) {
    let mut pass = json!({ "type": "OrtTransformersOptimization", "use_gpu": is_gpu });
    if type_of(&recipe["input_model"]) == "hfmodel" {
        // Only attention that was exported step by step is recognised.
        recipe["input_model"]["load_kwargs"]["attn_implementation"] = "eager".into();
    } else {
        pass["model_type"] = "bert".into();
    }
    recipe["passes"]["optimize"] = pass;
}

fn merged(mut pass: Value, more: Value) -> Value {
    if let (Some(own), Value::Object(more)) = (pass.as_object_mut(), more) {
        own.extend(more);
    }
    pass
}
