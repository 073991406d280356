//! Holds the launcher's library folders, and our choice of an environment for each GPU, to the wheels of every lock.

use std::process::{Command, Stdio};

use press_runtime::{environment::Base, hardware::has_kernels};
use serde_json::Value;

use crate::rig::{Sandbox, repository};

/// Imports that no folder of the launcher's meets, as parts of a wheel's, a library's and the import's name.
const MET_OTHERWISE: [(&str, &str, &str); 12] = [
    // The package imports the one that holds the library first, or the launcher does.
    ("torchvision", "", "libc10"),
    ("torchvision", "", "libtorch"),
    ("onnxruntime-genai", "", "onnxruntime.dll"),
    ("onnxruntime-openvino", "onnxruntime_providers_openvino", "openvino.dll"),
    // With the driver of an Intel GPU.
    ("openvino", "intel_gpu_plugin", "opencl"),
    // Plug-ins for networks between GPUs, which only a job on several of them would open.
    ("nvidia-cufile", "_rdma", ""),
    ("nvidia-nvshmem", "nvshmem_bootstrap_", ""),
    ("nvidia-nvshmem", "nvshmem_transport_", ""),
    ("torch", "_nccl_ep", ""),
    // No other library of that wheel imports it.
    ("torch", "libgfortran", "libquadmath"),
    // TensorRT comes from NVIDIA's own index. Its major version is checked apart.
    ("onnxruntime-gpu", "onnxruntime_providers_tensorrt", "nvinfer"),
    ("onnxruntime-gpu", "onnxruntime_providers_tensorrt", "nvonnxparser"),
];

/// Of every GPU that NVIDIA has made for an x86-64 machine, as far as driver 525 serves it.
const CAPABILITIES: [(u32, u32); 13] =
    [(5, 0), (5, 2), (6, 0), (6, 1), (7, 0), (7, 5), (8, 0), (8, 6), (8, 9), (9, 0), (10, 0), (10, 3), (12, 0)];

fn runs_on(code: &Value, gpu: (u32, u32)) -> bool {
    let built: (u32, u32) = serde_json::from_value(code["capability"].clone()).unwrap();
    match (code["is_for_one_gpu"] == true, code["is_ptx"] == true) {
        (true, _) => gpu == built,
        (_, true) => gpu >= built,
        _ => gpu >= built && gpu.0 == built.0,
    }
}

fn faults_in(base: Base, found: &Value, windows: bool) -> Vec<String> {
    let tensorrt = base.tensorrt();
    let major = tensorrt.split_once("==").unwrap().1.split('.').next().unwrap();
    let is_met = |line: &&str| {
        let [wheel, library, import] = Vec::from_iter(line.split(' ')).try_into().unwrap();
        let is_listed =
            |it: &(&str, &str, &str)| wheel.contains(it.0) && library.contains(it.1) && import.contains(it.2);
        MET_OTHERWISE.iter().any(is_listed) && (!library.contains("tensorrt") || import.contains(major))
    };
    let imports = found["unmet"].as_array().unwrap().iter().map(|line| line.as_str().unwrap());
    let mut faults = Vec::from_iter(imports.filter(|line| !is_met(line)).map(|line| format!("unmet: {line}")));

    let (cuda, libraries) = (if base == Base::Cuda12 { 12 } else { 13 }, found["kernels"].as_object().unwrap());
    assert_eq!(libraries.keys().any(|name| name.contains("providers_cuda")), base.is_cuda());
    for (library, kernels) in libraries {
        for gpu in CAPABILITIES {
            let is_covered = kernels.as_array().unwrap().iter().any(|code| runs_on(code, gpu));
            let is_sent = has_kernels(cuda, gpu, windows);
            let is_right = match library.as_str() {
                name if name.contains("providers_cuda") => is_covered == is_sent || (!is_sent && gpu < (6, 0)),
                // A GPU before Volta gets another torch.
                name => is_covered || !is_sent || (name.contains("torch") && gpu < (7, 0)),
            };
            faults.extend((!is_right).then(|| format!("{library}, {gpu:?}: covered {is_covered}, sent {is_sent}")));
        }
    }
    faults
}

#[test]
#[ignore = "slow suite"]
fn every_import_of_every_lock_is_met_and_every_gpu_gets_kernels() {
    let mut faults = Vec::new();
    for base in [Base::Cpu, Base::Cuda12, Base::Cuda13, Base::Openvino, Base::Directml] {
        for platform in ["linux", "win32"].into_iter().filter(|it| base != Base::Directml || *it == "win32") {
            let sandbox = Sandbox::new();
            let mut script = Command::new(sandbox.interpreter());
            script.arg("-B").arg(repository().join("tests/end_to_end/real_wheels.py")).args([base.name(), platform]);
            let ran = script.arg(sandbox.scratch("site")).stderr(Stdio::inherit()).output().unwrap();
            assert!(ran.status.success());
            let found = faults_in(base, &serde_json::from_slice(&ran.stdout).unwrap(), platform == "win32");
            faults.extend(found.iter().map(|fault| format!("{} on {platform}: {fault}", base.name())));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
