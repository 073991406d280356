use press_records::{Error, Result};
use serde_json::Value;

use crate::{
    invalid,
    walk::{engine_setting, setting, strings_mut},
};

pub const CPU_PROVIDER: &str = "CPUExecutionProvider";

const SUFFIX: &str = "ExecutionProvider";
const PROVIDERS: [&str; 13] = [
    "CPU",
    "CUDA",
    "Tensorrt",
    "NvTensorRTRTX",
    "OpenVINO",
    "Dml",
    "QNN",
    "VitisAI",
    "ROCM",
    "MIGraphX",
    "WebGpu",
    "Js",
    "CoreML",
];

/// Mends the case of provider names, which Olive would answer by running on the CPU, and returns the target's.
pub fn resolve(recipe: &mut Value, notes: &mut Vec<Error>) -> Result<String> {
    strings_mut(recipe, "", &mut |key, value| {
        let written = value.as_str().unwrap_or_default();
        if let Some(right) = proper_name(written).filter(|right| key == "execution_providers" && right != written) {
            notes.push(Error::new("provider-case", format!("The provider {written} was read as {right}.")));
            *value = right.into();
        }
    });
    let system = match engine_setting(recipe, "target") {
        Value::String(name) => recipe["systems"].get(name).ok_or_else(|| {
            invalid(format!("the target `{name}` is not among its systems.")).hint("Define it under `systems`.")
        })?,
        inline => inline,
    };
    let accelerator = &setting(system, "accelerators")[0];
    // A provider is a name, or a name with the path of its library.
    let first = &accelerator["execution_providers"][0];
    Ok(match (first.as_str().or(first[0].as_str()), accelerator["device"].as_str().map(str::to_lowercase).as_deref()) {
        (Some(provider), _) => provider.to_owned(),
        (None, Some("gpu")) => format!("CUDA{SUFFIX}"),
        (None, Some("npu")) => format!("QNN{SUFFIX}"),
        _ => CPU_PROVIDER.to_owned(),
    })
}

fn proper_name(written: &str) -> Option<String> {
    let lower = written.to_lowercase();
    let stem = lower.strip_suffix(&SUFFIX.to_lowercase()).unwrap_or(&lower);
    PROVIDERS.iter().find(|known| known.eq_ignore_ascii_case(stem)).map(|known| format!("{known}{SUFFIX}"))
}
