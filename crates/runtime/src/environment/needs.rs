//! Infers the packages and hardware that a recipe needs. Olive's own list misses most, and runs the recipe's scripts.

use std::path::Path;

use press_recipe::{
    imports::{Import, imports_of},
    walk::{engine_setting, objects, setting, type_of},
};
use press_records::{Need, Target};
use serde_json::Value;

use super::base::OPTIMUM;

/// Stands for the distribution of onnxruntime-genai that suits the environment.
pub const GENAI: &str = "onnxruntime-genai";

/// Olive 0.13 knows it by a name that its makers have given up.
pub(super) const MOBIUS: &str = "mobius-onnx";
pub(super) const MOBIUS_ONCE: &str = "mobius-ai";

const LORA: [&str; 4] = ["peft", "accelerate", "scipy", "datasets"];
const QUANTISED_LORA: [&str; 5] = ["peft", "accelerate", "scipy", "datasets", "bitsandbytes"];

/// By the start of the pass's lower-case type. The first match counts.
const PASSES: &[(&str, &[&str])] = &[
    ("aimet", &["aimet-onnx"]),
    ("autoawq", &["autoawq", "accelerate", "datasets"]),
    ("autoclip", &["datasets"]),
    ("dora", &QUANTISED_LORA),
    ("gptqmodel", &["gptqmodel", "optimum", "datasets"]),
    ("gptqquantizer", &["auto-gptq", "optimum", "datasets"]),
    ("gptq", &["datasets"]),
    ("inc", &["neural-compressor"]),
    ("loftq", &QUANTISED_LORA),
    ("loha", &LORA),
    ("lokr", &LORA),
    ("lora", &LORA),
    ("mergeadapterweights", &["peft"]),
    ("mobiusbuilder", &[MOBIUS]),
    ("modelbuilder", &[GENAI]),
    ("nvmodelopt", &["nvidia-modelopt[onnx]", "datasets"]),
    ("onnxbnb4", &["bitsandbytes"]),
    ("onnxdiscrepancycheck", &[GENAI]),
    ("onnxpeephole", &["onnxoptimizer"]),
    ("openvinooptimum", &["openvino", "nncf", "optimum-intel", "openvino-tokenizers", "datasets"]),
    ("openvinoquantization", &["openvino", "nncf"]),
    ("openvinoweight", &["openvino", "nncf"]),
    ("openvino", &["openvino"]),
    ("optimum", &[OPTIMUM]),
    ("ortsessionparamstuning", &["psutil"]),
    ("qairt", &["qairt-dev[onnx]"]),
    ("qlora", &QUANTISED_LORA),
    ("quark", &["amd-quark"]),
    ("sdlora", &["diffusers", "peft", "accelerate", "pillow"]),
    ("selectivemixedprecision", &["accelerate"]),
    ("spinquant", &["datasets", "accelerate"]),
];

/// These come from their makers alone. A package of the same name on PyPI may be a stranger's.
const NOT_ON_PYPI: [(&str, &str); 3] =
    [("slicegpt", "slicegpt"), ("vitisgeneratemodel", "model-generate"), ("ryzengeneratemodel", "model-generate")];

const FAIL_WITHOUT_GPU: [&str; 4] = ["autoawqquantizer", "gptqquantizer", "qlora", "loftq"];
const FASTER_ON_GPU: [&str; 13] = [
    "gptq",
    "gptqmodel",
    "lora",
    "loha",
    "lokr",
    "dora",
    "sdlora",
    "quarot",
    "spinquant",
    "sparsegpt",
    "slicegpt",
    "autoclip",
    "nvmodeloptquantization",
];

/// The modules that recipes' scripts often import, with their packages.
const IMPORTS: &[(&str, &str)] = &[
    ("PIL", "pillow"),
    ("accelerate", "accelerate"),
    ("cv2", "opencv-python-headless"),
    ("datasets", "datasets"),
    ("diffusers", "diffusers"),
    ("evaluate", "evaluate"),
    ("librosa", "librosa"),
    ("onnxruntime_genai", GENAI),
    ("peft", "peft"),
    ("psutil", "psutil"),
    ("scipy", "scipy"),
    ("sentence_transformers", "sentence-transformers"),
    ("sentencepiece", "sentencepiece"),
    ("sklearn", "scikit-learn"),
    ("soundfile", "soundfile"),
    ("timm", "timm"),
    ("torchvision", "torchvision"),
];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Needs {
    pub packages: Vec<Need>,
    /// Packages that only a requirements file can supply.
    pub unobtainable: Vec<Need>,
    /// A pass that fails without an NVIDIA GPU on this machine.
    pub gpu_pass: Option<String>,
    pub prefers_gpu: bool,
}

impl Needs {
    /// The onnxruntime-genai that ModelBuilder works with is built for no other.
    pub fn is_for_cuda_12(&self) -> bool {
        self.packages.iter().any(|need| need.package == GENAI)
    }

    pub fn of(recipe: &Value, working_folder: &Path) -> Self {
        let mut needs = Self::default();
        for (name, pass) in recipe["passes"].as_object().into_iter().flatten() {
            pass.as_array()
                .map_or(std::slice::from_ref(pass), Vec::as_slice)
                .iter()
                .for_each(|one| needs.pass(name, one));
        }
        needs.model(&recipe["input_model"]);
        for data in recipe["data_configs"].as_array().into_iter().flatten() {
            let loader = &data["load_dataset_config"];
            let has_own_loader = !type_of(loader).is_empty() && type_of(loader) != "huggingface_dataset";
            if !has_own_loader && (type_of(data) == "huggingfacecontainer" || !type_of(loader).is_empty()) {
                needs.add(&["datasets"], &format!("the data `{}`", data["name"].as_str().unwrap_or_default()));
            }
        }
        if engine_setting(recipe, "plot_pareto_frontier") == true {
            needs.add(&["plotly"], "plot_pareto_frontier");
        }
        objects(recipe).into_iter().for_each(|owner| needs.anywhere(owner));
        for Import { module, script, .. } in imports_of(recipe, working_folder) {
            needs.add(package_of_module(&module).as_slice(), &format!("an import in {script}"));
        }
        needs
    }

    fn pass(&mut self, name: &str, pass: &Value) {
        let kind = type_of(pass);
        let reason = format!("the pass `{name}` ({})", pass["type"].as_str().unwrap_or_default());
        self.add(
            PASSES.iter().find(|(start, _)| kind.starts_with(start)).map_or(&[], |(_, packages)| packages),
            &reason,
        );
        if let Some((_, package)) = NOT_ON_PYPI.iter().find(|(start, _)| kind.starts_with(start)) {
            self.unobtainable.push(Need { package: (*package).to_owned(), reason: reason.clone() });
        }
        if FAIL_WITHOUT_GPU.contains(&kind.as_str())
            || setting(pass, "device").as_str().is_some_and(|it| it.starts_with("cuda"))
        {
            self.gpu_pass.get_or_insert(reason);
        }
        self.prefers_gpu |= FASTER_ON_GPU.contains(&kind.as_str());
    }

    fn model(&mut self, model: &Value) {
        let (loading, task) = (setting(model, "load_kwargs"), setting(model, "task").as_str().unwrap_or_default());
        for (applies, packages) in [
            (!setting(model, "adapter_path").is_null(), ["peft"].as_slice()),
            (!loading["device_map"].is_null(), &["accelerate"]),
            (loading["quantization_method"] == "bitsandbytes", &["bitsandbytes", "accelerate"]),
            (task.contains("image") || task.contains("object-detection"), &["pillow"]),
            // Many detectors have a backbone of timm.
            (task == "object-detection" || setting(model, "model_attributes")["library_name"] == "timm", &["timm"]),
            (task.starts_with("text2text-generation"), &["sentencepiece"]),
            (type_of(model) == "diffusersmodel", &["diffusers", "accelerate", "pillow"]),
            (type_of(model) == "openvinomodel", &["openvino"]),
            (setting(model, "use_ort_extensions") == true, &["onnxruntime-extensions"]),
        ] {
            self.add(if applies { packages } else { &[] }, "the input model");
        }
    }

    fn anywhere(&mut self, owner: &Value) {
        match type_of(owner).as_str() {
            "lmevaluator" => self.add(&["lm-eval", "accelerate", GENAI], "the evaluator"),
            "mtebevaluator" => self.add(&["mteb", "sentence-transformers", GENAI], "the evaluator"),
            "docker" => self.add(&["docker"], "the Docker system"),
            _ => {}
        }
        if owner["backend"] == "huggingface_metrics" {
            self.add(&["evaluate", "scikit-learn"], "the evaluator");
        }
    }

    pub fn add(&mut self, packages: &[&str], reason: &str) {
        for package in packages {
            if !self.packages.iter().any(|need| need.package == *package) {
                self.packages.push(Need { package: (*package).to_owned(), reason: reason.to_owned() });
            }
        }
    }
}

/// The package of a module that scripts often import. A guess from any other name could install a stranger's code.
pub fn package_of_module(module: &str) -> Option<&'static str> {
    IMPORTS.iter().find(|(known, _)| *known == module).map(|(_, package)| *package)
}

/// By their names alone, as olive-ai has `olive`.
pub fn provides(package: &str, module: &str) -> bool {
    let name = module.to_lowercase().replace('_', "-");
    package_of_module(module) == Some(package)
        || [package, package.trim_start_matches("py"), package.split('-').next().unwrap_or_default()].contains(&&*name)
}

/// `provider` is the one that reading the recipe found.
pub fn target_of(recipe: &Value, provider: &str) -> Target {
    let system = match engine_setting(recipe, "target") {
        Value::String(name) => &recipe["systems"][name],
        inline => inline,
    };
    let written = setting(system, "accelerators")[0]["device"].as_str().map(str::to_lowercase);
    Target { provider: provider.to_owned(), device: written.unwrap_or_else(|| usual_device(provider).to_owned()) }
}

fn usual_device(provider: &str) -> &'static str {
    match provider.trim_end_matches("ExecutionProvider") {
        "CPU" | "OpenVINO" => "cpu",
        "QNN" | "VitisAI" => "npu",
        _ => "gpu",
    }
}
