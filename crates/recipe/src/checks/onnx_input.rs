//! What an ONNX input is made of, against what the passes can take.

use std::{fs::File, io::Read, path::Path};

use super::{Checks, Step};
use crate::{
    Edit, Finding,
    catalogue::as_boolean,
    cures::{cure, is_runtimes_quantiser},
    onnx_file::{self, Contents, FLOAT, FLOAT16},
    pointer::Spot,
    walk::type_of,
};

const EXPORT_IT: &str = "Export it to ONNX, or start from the folder of its Transformers model.";
const FETCH_IT: &str = "Download or export it again, in full.";
/// Where in a file the mark stands, the mark, what such a file is, and what to do.
const OTHER_FILES: [(usize, &[u8], &str, &str); 9] = [
    (0, b"version https://git-lfs", "a Git LFS pointer, not the model itself", "Run `git lfs pull` in its repository."),
    (4, b"ORTM", "in the ORT format, which Olive's passes cannot read", "Use the .onnx file that it came from."),
    (0, b"<", "a web page", "Download the file itself. On Hugging Face, its address has /resolve/ in place of /blob/."),
    (
        0,
        b"PK\x03\x04",
        "a zip archive or a PyTorch checkpoint",
        "Unpack the archive, or export the checkpoint to ONNX.",
    ),
    (0, b"\x1f\x8b", "a gzip archive", "Unpack it."),
    (8, b"{\"", "a safetensors file", EXPORT_IT),
    (0, b"GGUF", "a GGUF file", EXPORT_IT),
    (4, b"TFL3", "a TensorFlow Lite model", "Convert it to ONNX with tf2onnx."),
    (0, b"\x89HDF", "a Keras model", "Convert it to ONNX with tf2onnx."),
];
/// How the domains start whose operators ONNX Runtime has by itself, or through a provider.
const OWN_DOMAINS: [&str; 5] = ["ai.onnx.ml", "ai.onnx.preview", "com.microsoft", "com.ms.", "trt"];
const EXTENSIONS: &str = "ai.onnx.contrib";
const QUANTISED: [&str; 5] = ["QuantizeL", "QLinear", "Integer", "NBits", "Bnb4"];

impl Checks<'_> {
    /// Returns whether its weights are mostly float16.
    pub(super) fn onnx_input(&mut self, steps: &[Step]) -> bool {
        let model = self.recipe.get("input_model");
        let Some(file) = onnx_file::of_model(model.value, self.context.working_folder) else { return false };
        let (contents, at) = (onnx_file::read(&file), model.setting("model_path").at);
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        if !contents.is_whole {
            let (what, hint) = what_it_is(&file);
            self.add(Finding::error("invalid-model", &at, format!("{name} is {what}.")).hint(hint));
            return false;
        }
        if let Some(gone) = contents.locations.iter().map(|it| file.with_file_name(it)).find(|it| !it.is_file()) {
            let message = format!("{name} keeps its weights in {}, which does not exist.", gone.display());
            self.add(
                Finding::error("missing-file", &at, message).hint("Copy the model together with its external data."),
            );
        }
        self.custom_operators(&model, &contents);
        if let Some(port) = contents.inputs.iter().chain(&contents.outputs).find(|it| !it.is_tensor) {
            let (cause, hint) = match contents.operators.contains_key("ZipMap") {
                true => ("a map, made by ZipMap", "Export it without ZipMap: give skl2onnx options={'zipmap': False}."),
                false => {
                    ("a sequence, a map or an optional value", "Export it with tensors as its inputs and outputs.")
                }
            };
            let message =
                format!("The model's `{}` is {cause} and not a tensor, which some passes fail on.", port.name);
            self.add(Finding::warning("not-a-tensor", &at, message).hint(hint));
        }
        let share = |kind| contents.weights.get(&kind).map_or(0.0, |&own| own as f64 / contents.weight_count() as f64);
        let (is_half, is_float) = (share(FLOAT16) > 0.5, share(FLOAT) > 0.5);
        // After any other pass, the model may be another.
        if let Some(first) = steps.first() {
            self.precision(first, &contents, is_half, is_float);
            self.for_the_quantiser(first, &contents);
        }
        is_half
    }

    fn custom_operators(&mut self, model: &Spot, contents: &Contents) {
        let uses_extensions = model.setting("use_ort_extensions");
        let is_there = |domain: &str| {
            OWN_DOMAINS.iter().any(|own| domain.starts_with(own))
                || (domain == EXTENSIONS && *uses_extensions.value == true)
        };
        let Some((domain, operator)) = contents.foreign_operators.iter().find(|it| !is_there(&it.0)) else { return };
        let message = format!("The input model needs a library of custom operators, for {operator} of `{domain}`.");
        let finding = Finding::warning("custom-operators", &model.setting("model_path").at, message);
        self.add(if domain == EXTENSIONS {
            let edit = Edit::Set { at: uses_extensions.at, value: true.into() };
            finding.hint("Set use_ort_extensions in the input model.").fix("Use onnxruntime-extensions", [edit])
        } else {
            finding.hint("Export the model with standard operators in their place.")
        });
    }

    fn precision(&mut self, step: &Step, contents: &Contents, is_half: bool, is_float: bool) {
        let kind = type_of(step.spot.value);
        let is_quantised = contents.operators.keys().any(|it| QUANTISED.iter().any(|mark| it.contains(mark)));
        let state = match (is_runtimes_quantiser(step.spot.value), kind == "onnxfloattofloat16") {
            (true, _) | (_, true) if is_half => "float16",
            (true, _) | (_, true) if is_quantised && !is_float => "quantised",
            _ => return,
        };
        let message = format!("The input model is already {state}, and the pass `{}` takes float32.", step.name);
        let finding = Finding::warning("already-reduced", &step.spot.at.join("type"), message);
        self.add(finding.hint("Start from the float32 model that it was made from."));
    }

    fn for_the_quantiser(&mut self, step: &Step, contents: &Contents) {
        if !is_runtimes_quantiser(step.spot.value) {
            return;
        }
        let get = |key: &str| step.spot.setting(key);
        let versions = Vec::from_iter(contents.opsets.iter().filter(|it| it.0.is_empty()).map(|it| it.1));
        let has_channels = type_of(step.spot.value) == "onnxstaticquantization"
            && as_boolean(get("per_channel").value) == Some(true)
            && get("quant_format").text() != Some("QOperator");
        let found = [
            (
                versions.len() > 1,
                "duplicate-opset",
                "The model imports the default opset twice, which the quantiser fails on.".to_owned(),
                "OnnxPeepholeOptimizer, before the quantiser, writes it with one.",
            ),
            (
                has_channels && versions.iter().any(|version| *version < 13),
                "opset-too-old",
                format!(
                    "Per-channel quantisation needs opset 13, and the model has {}.",
                    versions.first().unwrap_or(&0)
                ),
                "Convert it first with OnnxOpVersionConversion, or turn per_channel off.",
            ),
            (
                contents.weights_in_subgraphs > contents.weight_count() / 2
                    && *get("extra_options").get("EnableSubgraph").value != true,
                "weights-in-subgraphs",
                "Most weights lie in the branches of an If or the body of a Loop, where the quantiser does not look."
                    .into(),
                "Set EnableSubgraph in its extra_options.",
            ),
        ];
        for (_, code, message, hint) in found.into_iter().filter(|(holds, ..)| *holds) {
            let finding = Finding::warning(code, &step.spot.at.join("type"), message).hint(hint);
            self.add(Finding { fix: cure(code, self.recipe.value), ..finding });
        }
    }
}

/// Of a file that is no whole ONNX model, with a hint.
fn what_it_is(file: &Path) -> (&'static str, &'static str) {
    let mut start = Vec::new();
    if File::open(file).and_then(|file| file.take(256).read_to_end(&mut start)).is_err() {
        return ("not readable", "Check who owns it, and whether another program has it open.");
    }
    let has = |at: usize, mark: &[u8]| {
        let rest = if at == 0 { start.trim_ascii_start() } else { start.get(at..).unwrap_or_default() };
        rest.starts_with(mark)
    };
    match OTHER_FILES.iter().find(|(at, mark, ..)| has(*at, mark)) {
        Some((_, _, what, hint)) => (what, hint),
        None if start.is_empty() => ("an empty file", FETCH_IT),
        None => ("cut short, or is not ONNX", FETCH_IT),
    }
}
