//! Passes and settings that are valid alone, but fail or disappoint on this host, target or model.

use super::{Checks, Step};
use crate::{
    CPU_PROVIDER, Edit, Finding, Provider,
    catalogue::{PassKind, as_boolean, as_number},
    walk::type_of,
};

const CUDA: &str = "CUDAExecutionProvider";
const TENSORRT: &str = "TensorrtExecutionProvider";
/// Parts of the names of models that do not generate text.
const ENCODERS: [&str; 7] = ["bert", "minilm", "electra", "resnet", "/vit-", "mobilenet", "wav2vec"];

impl Checks<'_> {
    pub(super) fn traps(&mut self, step: &Step, steps: &[Step]) {
        let Some(kind) = step.kind else { return };
        self.host_and_target(step, kind);
        self.dropped_by_olive(step, kind);
        self.disappointing(step, kind, steps);
    }

    fn target(&self) -> &str {
        Provider::named(self.context.provider).map_or(self.context.provider, |known| known.title)
    }

    fn host_and_target(&mut self, step: &Step, kind: &PassKind) {
        let (name, at) = (step.name, step.spot.at.join("type"));
        let device = step.spot.setting("device");
        let asks_for_cuda =
            kind.parameter("device").is_some() && device.text().is_some_and(|it| it.starts_with("cuda"));
        if kind.needs_gpu || asks_for_cuda {
            let message =
                format!("The pass `{name}` needs a CUDA GPU on the machine that runs it, whatever the target.");
            let finding = Finding::warning("needs-gpu", if asks_for_cuda { &device.at } else { &at }, message);
            self.add(finding.hint("Run it on a machine that has one."));
        }
        if !kind.providers.is_empty() && !kind.providers.iter().any(|suited| suited == self.context.provider) {
            let suited: Vec<&str> =
                kind.providers.iter().filter_map(|it| Provider::named(it)).map(|it| it.title).collect();
            let message =
                format!("The pass `{name}` builds for {}, and the target is {}.", suited.join(" or "), self.target());
            let finding = Finding::error("wrong-target", &at, message).hint("Change the target, or remove the pass.");
            let edit = Edit::SetProvider { provider: kind.providers[0].clone() };
            // Only this one asserts its provider.
            let is_sure = kind.name == "EPContextBinaryGenerator" && step.is_alone;
            self.add_by_catalogue(finding.fix(format!("Target {}", suited[0]), [edit]).only_if_sure(is_sure));
        }
    }

    /// What each pass's `validate_config` rejects. Olive then ends with no model, and with exit status 0.
    fn dropped_by_olive(&mut self, step: &Step, kind: &PassKind) {
        let provider = self.context.provider;
        let get = |key: &str| step.spot.setting(key);
        let is_on = |key: &str| as_boolean(get(key).value) == Some(true);
        let is_off = |key: &str| as_boolean(get(key).value).map_or(!get(key).is_set() && !self.searches(), |on| !on);
        let precision = get("precision").text().unwrap_or_default();
        let on_target = |setting: &str| {
            format!("{setting} on {}", if provider == CPU_PROVIDER { "the CPU" } else { self.target() })
        };
        let (key, code, what) = match kind.name.as_str() {
            "OrtTransformersOptimization" if is_on("float16") && [CPU_PROVIDER, TENSORRT].contains(&provider) => {
                ("float16", "wrong-target", on_target("float16"))
            }
            "OrtTransformersOptimization" if is_on("use_gpu") && provider == CPU_PROVIDER => {
                ("use_gpu", "wrong-target", on_target("use_gpu"))
            }
            "OrtTransformersOptimization" if is_on("use_gqa") && is_off("float16") => {
                ("use_gqa", "wrong-value", "use_gqa without float16".to_owned())
            }
            "OrtTransformersOptimization"
                if is_on("only_onnxruntime") && as_number(get("opt_level").value) == Some(0.0) =>
            {
                ("only_onnxruntime", "wrong-value", "only_onnxruntime with opt_level 0".to_owned())
            }
            "ModelBuilder"
                if (precision == "fp16" && provider == CPU_PROVIDER) || (precision == "bf16" && provider != CUDA) =>
            {
                ("precision", "wrong-target", on_target(precision))
            }
            "ModelBuilder" | "OnnxBnb4Quantization" if is_foreign_precision(kind, precision) => {
                ("precision", "wrong-value", format!("the precision {precision}"))
            }
            "CaptureSplitInfo" if !get("num_splits").is_set() && !get("cost_model").is_set() => {
                ("num_splits", "missing-parameter", "a split with neither num_splits nor cost_model".to_owned())
            }
            _ => return,
        };
        let message = format!("The pass `{}` asks for {what}, which Olive drops, ending with no model.", step.name);
        let hint = if code == "wrong-target" { "Change the setting, or the target." } else { "Change the setting." };
        let finding = Finding::error(code, &get(key).at, message).hint(hint).only_if_sure(step.is_alone);
        self.add_by_catalogue(if get(key).value.is_boolean() { finding.or_remove() } else { finding });
    }

    fn disappointing(&mut self, step: &Step, kind: &PassKind, steps: &[Step]) {
        let (provider, at) = (self.context.provider, step.spot.at.join("type"));
        let get = |key: &str| step.spot.setting(key);
        let model = self.recipe.get("input_model");
        let is_hub = type_of(model.value) == "hfmodel";
        let is_converted = is_hub && steps.iter().any(|other| other.kind.is_some_and(|it| it.name == "OnnxConversion"));
        let (task, attention) = (model.setting("task"), model.setting("load_kwargs").get("attn_implementation"));
        let model_name = model.setting("model_path").text().unwrap_or_default().to_lowercase();
        let is_dynamic = kind.name.ends_with("DynamicQuantization") || get("quant_mode").text() == Some("dynamic");
        let finding = match kind.name.as_str() {
            _ if is_dynamic && [CUDA, TENSORRT, "NvTensorRTRTXExecutionProvider"].contains(&provider) => {
                let message =
                    format!("Dynamic INT8 falls back to the CPU on {}, and is slower than no change.", self.target());
                Finding::warning("slow-on-target", &at, message)
                    .hint("Use FP16 or static INT8 there, or target the CPU.")
            }
            "ModelBuilder" if provider == TENSORRT => {
                let message = "ModelBuilder does not know TensorRT, so it would build this model for the CPU.";
                Finding::warning("wrong-target", &at, message)
                    .hint("Target CUDA, or TensorRT for RTX.")
                    .fix("Target CUDA", [Edit::SetProvider { provider: CUDA.to_owned() }])
            }
            "OrtTransformersOptimization"
                if provider == TENSORRT
                    && as_boolean(get("use_gpu").value) != Some(false)
                    && as_number(get("opt_level").value) != Some(0.0) =>
            {
                let message =
                    "Fusion saves the model through TensorRT, and ONNX Runtime cannot save what that has compiled.";
                Finding::warning("wrong-target", &at, message)
                    .hint("TensorRT fuses by itself, so remove the pass, or target CUDA.")
                    .fix("Target CUDA", [Edit::SetProvider { provider: CUDA.to_owned() }])
            }
            "OnnxStaticQuantization"
                if as_boolean(get("reduce_range").value) == Some(true)
                    && as_boolean(get("prepare_qdq_config").value) != Some(false) =>
            {
                let message =
                    "Olive ignores `reduce_range` here, so the weights keep 8 bits, which can overflow without VNNI.";
                Finding::warning("quality-risk", &get("reduce_range").at, message)
                    .hint("Set prepare_qdq_config to false.")
                    .fix(
                        "Turn prepare_qdq_config off",
                        [Edit::Set { at: get("prepare_qdq_config").at, value: false.into() }],
                    )
            }
            "OnnxFloatToFloat16" if provider == CPU_PROVIDER && !self.is_half => {
                Finding::warning("slow-on-target", &at, "On the CPU, FP16 halves the size but is seldom faster.")
                    .hint("Use INT8 for speed there, or target a GPU.")
            }
            "OnnxStaticQuantization"
                if is_hub
                    && provider == CPU_PROVIDER
                    && [
                        "op_types_to_quantize",
                        "nodes_to_quantize",
                        "op_types_to_exclude",
                        "nodes_to_exclude",
                        "activation_type",
                    ]
                    .iter()
                    .all(|key| !get(key).is_set()) =>
            {
                Finding::warning(
                    "quality-risk",
                    &at,
                    "Static INT8 of every operator can ruin a transformer's accuracy.",
                )
                .hint("Quantise only the weights' MatMuls, as the preset int8-static does, and measure with labels.")
            }
            "OrtTransformersOptimization" if is_converted && !attention.is_set() => Finding::warning(
                "attention-not-fused",
                &at,
                "Attention is fused only if the model is loaded as `eager`.",
            )
            .hint("Set attn_implementation to eager in the model's load_kwargs.")
            .fix("Load it as eager", [Edit::Set { at: attention.at, value: "eager".into() }]),
            "OnnxConversion" if is_hub && !task.is_set() && ENCODERS.iter().any(|part| model_name.contains(part)) => {
                Finding::warning(
                    "default-task",
                    &model.at,
                    "With no `task`, Olive loads this model as a text generator.",
                )
                .hint("Set its task, such as text-classification, feature-extraction or image-classification.")
            }
            "OnnxConversion"
                if is_hub
                    && task.text().is_some_and(|it| it.starts_with("image-"))
                    && !model.setting("io_config").is_set() =>
            {
                Finding::warning(
                    "fixed-image-size",
                    &task.at,
                    "With no `io_config`, the model is exported for 64×64 images.",
                )
                .hint("Give input_names and input_shapes in the model's io_config.")
            }
            _ => return,
        };
        self.add(finding);
    }
}

/// A precision that Olive knows, and this pass does not build.
fn is_foreign_precision(kind: &PassKind, precision: &str) -> bool {
    let own: &[&str] =
        if kind.name == "ModelBuilder" { &["fp32", "fp16", "bf16", "int8", "int4"] } else { &["fp4", "nf4"] };
    kind.parameter("precision").is_some_and(|parameter| parameter.admits(&precision.into()))
        && !own.contains(&precision)
}
