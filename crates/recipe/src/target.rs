//! The execution provider that a recipe's output is meant for.

use press_records::{Error, Result};
use serde::Serialize;
use serde_json::{Value, json};
use specta::Type;

use crate::{Finding, edit::put, pointer::Spot};

pub const CPU_PROVIDER: &str = "CPUExecutionProvider";
pub(crate) const SUFFIX: &str = "ExecutionProvider";

#[derive(Debug, Clone, Copy, Serialize, Type)]
pub struct Provider {
    pub name: &'static str,
    pub title: &'static str,
    /// The devices with which Olive accepts it, the usual one first.
    pub devices: &'static [&'static str],
}

const fn provider(name: &'static str, title: &'static str, devices: &'static [&'static str]) -> Provider {
    Provider { name, title, devices }
}

pub const PROVIDERS: [Provider; 13] = [
    provider(CPU_PROVIDER, "CPU", &["cpu", "gpu", "npu"]),
    provider("CUDAExecutionProvider", "CUDA", &["gpu"]),
    provider("TensorrtExecutionProvider", "TensorRT", &["gpu"]),
    provider("NvTensorRTRTXExecutionProvider", "TensorRT for RTX", &["gpu"]),
    provider("OpenVINOExecutionProvider", "OpenVINO", &["cpu", "gpu", "npu"]),
    provider("DmlExecutionProvider", "DirectML", &["gpu", "npu"]),
    provider("QNNExecutionProvider", "QNN", &["npu", "gpu"]),
    provider("VitisAIExecutionProvider", "Vitis AI", &["npu"]),
    provider("ROCMExecutionProvider", "ROCm", &["gpu"]),
    provider("MIGraphXExecutionProvider", "MIGraphX", &["gpu"]),
    provider("WebGpuExecutionProvider", "WebGPU", &["gpu"]),
    provider("JsExecutionProvider", "JavaScript", &["gpu"]),
    provider("CoreMLExecutionProvider", "Core ML", &[]),
];

impl Provider {
    /// In any case, with or without its suffix, or by its title.
    pub fn named(written: &str) -> Option<Self> {
        let is_it = |known: &Self| {
            [known.name, known.name.trim_end_matches(SUFFIX), known.title]
                .iter()
                .any(|it| it.eq_ignore_ascii_case(written))
        };
        PROVIDERS.into_iter().find(is_it)
    }
}

/// Mends the case of provider names, which Olive would answer by running on the CPU.
pub fn mend_case(recipe: &mut Value, told: &mut Vec<Finding>) {
    let mut changes = Vec::new();
    for spot in Spot::root(recipe).search(|key, value, _| key == "execution_providers" && value.is_string()) {
        let written = spot.text().unwrap_or_default();
        if let Some(right) = Provider::named(written).map(|known| known.name).filter(|right| *right != written) {
            let finding =
                Finding::warning("provider-case", &spot.at, format!("The provider {written} was read as {right}."));
            told.push(finding.hint("Plain Olive knows only the exact name.").fix(format!("Change to {right}"), []));
            changes.push((spot.at, right));
        }
    }
    for (at, right) in changes {
        put(recipe, &at, right.into());
    }
}

/// The target system, whether it is named or written in place.
pub(crate) fn system_of(recipe: &Value) -> Spot<'_> {
    let root = Spot::root(recipe);
    let target = root.nested("engine", "target");
    target.text().map(|name| root.get("systems").get(name)).unwrap_or(target)
}

/// A provider is a name, or a name with the path of its library.
pub(crate) fn provider_in<'a>(accelerator: &Spot<'a>) -> Option<Spot<'a>> {
    accelerator.get("execution_providers").one_or_many().first()?.one_or_many().into_iter().next().filter(Spot::is_set)
}

pub fn provider_of(recipe: &Value) -> String {
    let Some(accelerator) = system_of(recipe).setting("accelerators").items().into_iter().next() else {
        return CPU_PROVIDER.to_owned();
    };
    let device = accelerator.get("device").text().map(str::to_lowercase);
    match (provider_in(&accelerator).and_then(|spot| spot.text()), device.as_deref()) {
        (Some(provider), _) => provider.to_owned(),
        (None, Some("gpu")) => format!("CUDA{SUFFIX}"),
        (None, Some("npu")) => format!("QNN{SUFFIX}"),
        _ => CPU_PROVIDER.to_owned(),
    }
}

/// Keeps whatever else the target says, and its device if that suits the provider.
pub fn set_provider(recipe: &mut Value, written: &str) -> Result<()> {
    let provider = Provider::named(written).filter(|known| !known.devices.is_empty()).ok_or_else(|| {
        let names = PROVIDERS.iter().filter(|known| !known.devices.is_empty());
        let names: Vec<String> = names.map(|known| known.name.trim_end_matches(SUFFIX).to_lowercase()).collect();
        Error::new("unknown-provider", format!("Olive has no provider `{written}`."))
            .hint(format!("There are: {}.", names.join(", ")))
    })?;
    let system = system_of(recipe);
    let (is_new, system_at, accelerators) =
        (!system.value.is_object(), system.at.clone(), system.setting("accelerators"));
    let mut accelerator = accelerators.value.get(0).filter(|it| it.is_object()).cloned().unwrap_or_else(|| json!({}));
    let suits = |device: &str| provider.name != CPU_PROVIDER && provider.devices.contains(&device);
    if !accelerator["device"].as_str().is_some_and(suits) {
        accelerator["device"] = provider.devices[0].into();
    }
    accelerator["execution_providers"] = json!([provider.name]);
    let at = accelerators.at;
    if is_new {
        put(recipe, &system_at, json!({ "type": "LocalSystem" }));
    }
    put(recipe, &at, json!([accelerator]));
    Ok(())
}
