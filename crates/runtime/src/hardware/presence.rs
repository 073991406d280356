//! Whether the hardware behind a provider is here. Only a real inference shows that the provider works.

use std::{fs, path::Path};

use press_records::{Gpu, Hardware, Target};

use super::kernels::{cuda_for, without_kernels};
use crate::variables::Variables;

pub const NO_RUNTIME: &str = "Olive Press has no runtime for that provider";

/// The oldest driver that CUDA 12 runs on.
const OLDEST_DRIVER: u32 = 525;
const INTEL: &str = "0x8086";

/// The GPUs that a job can use: the one it was given, else those that `CUDA_VISIBLE_DEVICES` leaves.
pub fn usable_gpus<'a>(hardware: &'a Hardware, chosen: Option<u32>, variables: &Variables) -> Vec<&'a Gpu> {
    let named = |name: &str| {
        let matches = |gpu: &&Gpu| {
            let has_uuid = name.starts_with("GPU-") && gpu.uuid.as_ref().is_some_and(|uuid| uuid.starts_with(name));
            has_uuid || name.starts_with("MIG-") || name.parse() == Ok(gpu.index)
        };
        hardware.gpus.iter().find(matches)
    };
    match (chosen, variables.get("CUDA_VISIBLE_DEVICES")) {
        (Some(index), _) => Vec::from_iter(named(&index.to_string())),
        // CUDA stops at the first name that it does not know.
        (None, Some(names)) => names.split(',').map_while(|name| named(name.trim())).collect(),
        (None, None) => hardware.gpus.iter().collect(),
    }
}

/// Why a target cannot run here; nothing if it may.
pub fn absence(target: &Target, hardware: &Hardware, gpus: &[&Gpu]) -> Option<String> {
    let unless = |present: bool, reason: &str| (!present).then(|| reason.to_owned());
    // Windows does not list its devices this cheaply, so there the proof decides.
    let has = |class: &str, vendor: Option<&str>| cfg!(windows) || has_device(class, vendor);
    match (target.provider.trim_end_matches("ExecutionProvider"), target.device.as_str()) {
        ("CPU", _) => None,
        ("CUDA" | "Tensorrt", _) => nvidia_absence(hardware, gpus),
        ("NvTensorRTRTX", _) => nvidia_absence(hardware, gpus).or_else(|| {
            let is_rtx = gpus.iter().all(|gpu| gpu.compute_capability.is_none_or(|it| it >= (8, 6)));
            // Its build of ONNX Runtime is published for Windows alone.
            unless(is_rtx, "its GPU is older than the RTX 30 series").or_else(|| unless(cfg!(windows), NO_RUNTIME))
        }),
        ("OpenVINO", "gpu") => unless(has("drm", Some(INTEL)), "it has no Intel GPU"),
        ("OpenVINO", "npu") => unless(has("accel", Some(INTEL)), "it has no Intel NPU"),
        ("OpenVINO", _) => unless(cfg!(target_arch = "x86_64"), "its CPU is not x86-64"),
        ("Dml", _) => unless(cfg!(windows), "DirectML needs Windows"),
        ("QNN", _) => unless(cfg!(target_arch = "aarch64"), "it has no Qualcomm NPU"),
        ("WebGpu", _) => unless(has("drm", None), "it has no GPU"),
        ("ROCM" | "MIGraphX", _) => unless(Path::new("/dev/kfd").exists(), "it has no AMD GPU with ROCm"),
        _ => Some(NO_RUNTIME.to_owned()),
    }
}

fn nvidia_absence(hardware: &Hardware, gpus: &[&Gpu]) -> Option<String> {
    let reason = match &hardware.driver {
        None if hardware.driver_problem.is_some() => "its NVIDIA driver does not answer".to_owned(),
        None => "it has no NVIDIA driver".to_owned(),
        Some(_) if hardware.gpus.is_empty() => "it has no NVIDIA GPU".to_owned(),
        Some(_) if gpus.is_empty() => "CUDA_VISIBLE_DEVICES hides its GPUs".to_owned(),
        Some(driver) if driver.major() < OLDEST_DRIVER => {
            format!("its NVIDIA driver is {}, and {OLDEST_DRIVER} or newer is needed", driver.version)
        }
        driver => return without_kernels(cuda_for(driver.as_ref(), gpus, cfg!(windows)), gpus, cfg!(windows)),
    };
    Some(reason)
}

fn has_device(class: &str, vendor: Option<&str>) -> bool {
    let devices = fs::read_dir(Path::new("/sys/class").join(class)).into_iter().flatten().flatten();
    // A display adapter that cannot compute has no render node.
    let mut computing =
        devices.filter(|device| class != "drm" || device.file_name().to_string_lossy().starts_with("render"));
    computing.any(|device| {
        vendor.is_none_or(|vendor| {
            fs::read_to_string(device.path().join("device/vendor")).is_ok_and(|id| id.trim() == vendor)
        })
    })
}
