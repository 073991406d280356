//! What Olive's own metadata leaves out or gets wrong, from reading each pass's source.

use std::sync::LazyLock;

use super::{Catalogue, PassKind};

/// (pass, takes, gives), where the pass's type annotations are absent, too wide or too narrow.
const FORMATS: [(&str, &[&str], &[&str]); 6] = [
    ("GptqModel", &["hf", "pytorch"], &["hf", "pytorch"]),
    ("NVModelOptQuantization", &["onnx"], &["onnx"]),
    ("OnnxConversion", &["diffusers", "distributedhf", "hf", "pytorch"], &["onnx"]),
    ("OpenVINOQuantizationWithAccuracy", &["onnx", "openvino"], &["onnx", "openvino"]),
    ("OpenVINOWeightCompression", &["hf", "onnx", "openvino"], &["composite", "onnx", "openvino"]),
    ("StaticLLM", &["composite", "onnx"], &["composite", "onnx"]),
];

/// They claim every device. The first two raise an error without CUDA, and the others load CUDA kernels or place
/// the model on the current CUDA device.
const NEED_A_GPU: [&str; 5] = ["AutoAWQQuantizer", "GptqQuantizer", "LoftQ", "QLoRA", "SDLoRA"];

/// They name the provider of the machine that runs them, or a few of those that can run their output.
const SUIT_ANY_TARGET: [&str; 16] = [
    "IncDynamicQuantization",
    "IncQuantization",
    "IncStaticQuantization",
    "InputNCHWtoNHWC",
    "OnnxBlockWiseRtnQuantization",
    "OnnxBnb4Quantization",
    "OnnxDynamicQuantization",
    "OnnxFloatToFloat16",
    "OnnxHqqQuantization",
    "OnnxKQuantQuantization",
    "OnnxQuantization",
    "OrtMixedPrecision",
    "QuarkQuantization",
    "VitisAIAddMetaData",
    "VitisGenerateModelLLM",
    "VitisGenerateModelSD",
];

const TARGETS: [(&str, &[&str]); 1] = [(
    "NVModelOptQuantization",
    &["CUDAExecutionProvider", "DmlExecutionProvider", "NvTensorRTRTXExecutionProvider", "TensorrtExecutionProvider"],
)];

static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    let mut catalogue: Catalogue =
        serde_json::from_str(include_str!("../../catalogue.json")).expect("the catalogue is generated in this shape");
    catalogue.passes.iter_mut().for_each(apply);
    catalogue
});

pub fn catalogue() -> &'static Catalogue {
    &CATALOGUE
}

fn apply(pass: &mut PassKind) {
    let owned = |names: &[&str]| names.iter().map(ToString::to_string).collect();
    let name = pass.name.as_str();
    if let Some((_, takes, gives)) = FORMATS.iter().find(|row| row.0 == name) {
        (pass.takes, pass.gives) = (owned(takes), owned(gives));
    }
    if let Some((_, providers)) = TARGETS.iter().find(|row| row.0 == name) {
        pass.providers = owned(providers);
    }
    if SUIT_ANY_TARGET.contains(&name) {
        pass.providers.clear();
    }
    pass.needs_gpu = NEED_A_GPU.contains(&name);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_correction_names_a_pass_and_every_pass_has_formats() {
        let named = FORMATS.iter().map(|row| row.0).chain(TARGETS.map(|row| row.0));
        for name in named.chain(NEED_A_GPU).chain(SUIT_ANY_TARGET) {
            assert!(catalogue().passes.iter().any(|pass| pass.name == name), "{name}");
        }
        for pass in &catalogue().passes {
            assert!(!pass.takes.is_empty() && !pass.gives.is_empty(), "{}", pass.name);
        }
    }
}
