//! Pipelines that are known to work, fitted to the recipe's model.

use std::path::Path;

use press_records::{Error, Result};
use serde::Serialize;
use serde_json::{Value, json};
use specta::Type;

use crate::{
    Pointer, calibration,
    edit::{put, remove},
    exporters, nearest,
    paths::written,
    pointer::Spot,
    walk::{setting, type_of},
};

/// The name of the data config that a preset adds.
const TEXTS: &str = "texts";
const NO_TEXTS_YET: &str = "/path/to/texts.jsonl";

#[derive(Debug, Clone, Copy, Serialize, Type)]
pub struct Preset {
    pub name: &'static str,
    pub title: &'static str,
    pub description: &'static str,
    /// It calibrates or trains on a file of texts.
    pub needs_texts: bool,
    /// It works on a Hugging Face language model, not on ONNX.
    pub needs_hub_model: bool,
}

const fn preset(name: &'static str, title: &'static str, description: &'static str) -> Preset {
    Preset { name, title, description, needs_texts: false, needs_hub_model: false }
}

pub const PRESETS: [Preset; 8] = [
    preset("int8", "Dynamic INT8", "A quarter of the size, and often faster on a CPU. Only convolutions need data."),
    Preset {
        needs_texts: true,
        ..preset(
            "int8-static",
            "Static INT8",
            "Calibrated on your texts. Only the weights' MatMuls, which spares accuracy.",
        )
    },
    preset("int4", "4-bit weights", "The smallest. Seldom faster on a CPU."),
    preset("fp16", "FP16", "Half the size, and faster on a GPU. Inputs and outputs keep their types."),
    preset("fusion", "Attention fusion", "Fuses a transformer's attention and normalisation, at full precision."),
    Preset {
        needs_texts: true,
        needs_hub_model: true,
        ..preset("prune", "Pruning", "SparseGPT zeroes half the weights of a GPT-2, OPT, BLOOM, NeoX or Llama model.")
    },
    Preset {
        needs_hub_model: true,
        ..preset("llm-int4", "LLM int4", "Builds a language model for ONNX Runtime GenAI, with 4-bit weights.")
    },
    Preset {
        needs_texts: true,
        needs_hub_model: true,
        ..preset("lora", "LoRA", "Trains an adapter for a language model, for one pass over your texts.")
    },
];

/// Replaces the recipe's passes. Texts that it already names are kept, if the preset needs any.
pub fn apply(recipe: &mut Value, name: &str, own_folder: &Path) -> Result<()> {
    let names = PRESETS.map(|preset| preset.name);
    let preset = PRESETS.iter().find(|preset| preset.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
        let hint = nearest(name, names).map(|right| format!("Did you mean `{right}`?"));
        Error::new("unknown-preset", format!("There is no preset `{name}`."))
            .hint(hint.unwrap_or_else(|| format!("There are: {}.", names.join(", "))))
    })?;
    let model = Spot::root(recipe).get("input_model");
    let (is_hub, is_onnx) = (type_of(model.value) == "hfmodel", type_of(model.value) == "onnxmodel");
    if preset.needs_hub_model && !is_hub {
        return Err(Error::new("wrong-input", format!("{} works on a Hugging Face language model.", preset.title))
            .hint("Choose a hub id, or a folder that holds such a model."));
    }
    let attention = model.setting("load_kwargs").get("attn_implementation").at;
    let generates = model.setting("task").text().is_none_or(|task| task.starts_with("text-generation"));

    let (key, pass) = match preset.name {
        "int8" => ("quantize", exporters::dynamic_quantization(model.value)),
        "int8-static" => (
            "quantize",
            json!({
                "type": "OnnxStaticQuantization",
                "data_config": TEXTS,
                "activation_type": "uint8",
                "op_types_to_quantize": ["MatMul"],
                "extra_options": { "MatMulConstBOnly": true, "OpTypesToExcludeOutputQuantization": ["MatMul"] },
            }),
        ),
        "int4" => ("quantize", json!({ "type": "OnnxBlockWiseRtnQuantization", "bits": 4 })),
        "fp16" => ("half", json!({ "type": "OnnxFloatToFloat16", "keep_io_types": true })),
        "fusion" if is_hub => ("optimize", json!({ "type": "OrtTransformersOptimization" })),
        "fusion" => ("optimize", json!({ "type": "OrtTransformersOptimization", "model_type": "bert" })),
        "prune" => ("prune", json!({ "type": "SparseGPT", "sparsity": 0.5, "data_config": TEXTS })),
        // Without this string, the builder demands a token even for a public model.
        "llm-int4" => {
            ("build", json!({ "type": "ModelBuilder", "precision": "int4", "extra_options": { "hf_token": "false" } }))
        }
        _ => (
            "train",
            json!({
                "type": "LoRA",
                "train_data_config": TEXTS,
                "torch_dtype": "float32",
                "training_args": { "num_train_epochs": 1, "per_device_train_batch_size": 1, "optim": "adamw_torch" },
            }),
        ),
    };
    let mut passes = json!({});
    if !is_onnx && !preset.needs_hub_model {
        passes["convert"] = exporters::pass_for(model.value);
    }
    passes[key] = pass;
    put(recipe, &Pointer::to(&["passes"]), passes);
    if preset.name == "fusion" && is_hub {
        put(recipe, &attention, "eager".into());
    }
    replace_texts(recipe, preset.needs_texts, preset.needs_hub_model || (is_hub && generates));
    calibration::ask(recipe, preset.name == "int8", own_folder);
    Ok(())
}

fn replace_texts(recipe: &mut Value, are_needed: bool, generates: bool) {
    let root = Spot::root(recipe);
    let old = texts_config(recipe);
    let file = old.as_ref().and_then(|old| file_in(old).text()).unwrap_or(NO_TEXTS_YET);
    let is_named = |key: &str, value: &Value, _: &Value| key.ends_with("data_config") && value == TEXTS;
    let at =
        old.map_or_else(|| Pointer::to(&["data_configs"]).join(root.get("data_configs").items().len()), |old| old.at);
    if !are_needed {
        if root.search(is_named).is_empty() && remove(recipe, &at).is_some() && recipe["data_configs"] == json!([]) {
            remove(recipe, &at.parent());
        }
        return;
    }
    let mut preparation = if generates {
        json!({ "type": "text_generation_huggingface_pre_process", "max_seq_len": 128, "max_samples": 128 })
    } else {
        json!({ "type": "tokenizer_pre_process", "input_cols": ["text"], "max_length": 128, "max_samples": 256 })
    };
    if type_of(&recipe["input_model"]) != "hfmodel" {
        let known = setting(&recipe["input_model"], "model_attributes")["_name_or_path"].as_str();
        preparation["model_name"] = known.unwrap_or("<hub id of the model's tokenizer>").into();
    }
    let config = json!({
        "name": TEXTS,
        "type": "HuggingfaceContainer",
        "load_dataset_config": { "data_name": "json", "data_files": file, "split": "train" },
        "pre_process_data_config": preparation,
        "dataloader_config": { "batch_size": 1 },
    });
    if !recipe["data_configs"].is_array() {
        recipe["data_configs"] = json!([]);
    }
    put(recipe, &at, config);
}

fn texts_config(recipe: &Value) -> Option<Spot<'_>> {
    Spot::root(recipe).get("data_configs").items().into_iter().find(|data| data.value["name"] == TEXTS)
}

fn file_in<'a>(config: &Spot<'a>) -> Spot<'a> {
    config.get("load_dataset_config").nested("params", "data_files")
}

/// Where a preset's recipe names its texts: JSON lines, each with a `text`.
pub(crate) fn texts(recipe: &Value) -> Option<Spot<'_>> {
    texts_config(recipe).map(|config| file_in(&config))
}

pub(crate) fn set_texts(recipe: &mut Value, file: &Path) -> Result<()> {
    let at = texts(recipe).map(|spot| spot.at).ok_or_else(|| {
        Error::new("invalid-edit", "This recipe does not use a file of texts.")
            .hint("The presets int8-static, prune and lora do.")
    })?;
    put(recipe, &at, written(file).into());
    Ok(())
}
