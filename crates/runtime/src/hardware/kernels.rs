//! The GPUs that the locked builds of ONNX Runtime have kernels for. The slow suite holds this to the wheels.

use press_records::{Driver, Gpu};

/// For a major version of CUDA. Code runs on later GPUs of its generation, and CUDA 12's PTX on all from 9.0.
/// Only the provider for Windows has any for a GPU before Pascal, so those are left out.
pub fn has_kernels(cuda: u32, capability: (u32, u32), windows: bool) -> bool {
    match (cuda, windows) {
        (12, false) => capability >= (6, 0),
        (12, true) => matches!(capability, (6, 1..) | (7, 5..) | (8, 6..) | (9.., _)),
        _ => matches!(capability, (7, 5) | (8, _) | (12, 0)) || (capability == (9, 0) && !windows),
    }
}

/// CUDA 13 needs driver 580.
pub fn cuda_for(driver: Option<&Driver>, gpus: &[&Gpu], windows: bool) -> u32 {
    let is_covered = |gpu: &&Gpu| gpu.compute_capability.is_some_and(|it| has_kernels(13, it, windows));
    if driver.is_some_and(|it| it.major() >= 580) && gpus.iter().all(is_covered) { 13 } else { 12 }
}

/// Why a job cannot run on these GPUs, of which it uses the first.
pub fn without_kernels(cuda: u32, gpus: &[&Gpu], windows: bool) -> Option<String> {
    let (major, minor) = gpus.first()?.compute_capability.filter(|it| !has_kernels(cuda, *it, windows))?;
    let other = if has_kernels(13, (major, minor), windows) {
        ", and that for CUDA 13 needs driver 580 and cannot run onnxruntime-genai"
    } else {
        ""
    };
    Some(format!(
        "ONNX Runtime for CUDA {cuda} has no kernels for its GPU's compute capability, {major}.{minor}{other}"
    ))
}
