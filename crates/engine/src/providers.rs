//! The providers, by the names that users give them.

use press_records::{Error, Result, Target};

/// Each has the name that `--provider` takes. Those after the first five are shown only where they may run.
pub const PROVIDERS: [(&str, &str, &str); 11] = [
    ("cpu", "CPU", "cpu"),
    ("cuda", "CUDA", "gpu"),
    ("tensorrt", "Tensorrt", "gpu"),
    ("openvino", "OpenVINO", "cpu"),
    ("directml", "Dml", "gpu"),
    ("openvino-gpu", "OpenVINO", "gpu"),
    ("openvino-npu", "OpenVINO", "npu"),
    ("tensorrt-rtx", "NvTensorRTRTX", "gpu"),
    ("qnn", "QNN", "npu"),
    ("webgpu", "WebGpu", "gpu"),
    ("migraphx", "MIGraphX", "gpu"),
];

pub fn target_named(name: &str) -> Result<Target> {
    let found = PROVIDERS.iter().find(|(short, ..)| short.eq_ignore_ascii_case(name));
    let (_, provider, device) =
        found.ok_or_else(|| Error::new("unknown-provider", format!("There is no provider `{name}`.")))?;
    Ok(Target { provider: format!("{provider}ExecutionProvider"), device: (*device).to_owned() })
}
