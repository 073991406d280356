//! Prints what Olive Press reads through NVML, as JSON, for the GPU check on a machine without Rust.
//!
//! Given a process id and the `memory_in_use` from before that process started, it also prints that process's VRAM.

use press_runtime::hardware::{Nvidia, Sampler, cuda_for, probe, without_kernels};
use serde_json::json;

fn main() {
    let numbers = Vec::from_iter(std::env::args().skip(1).map(|it| it.parse::<u64>().expect("a number")));
    let (hardware, mut sampler) = (probe(".".as_ref()), Sampler::open());
    let gpus = Vec::from_iter(&hardware.gpus);
    let cuda = cuda_for(hardware.driver.as_ref(), &gpus, cfg!(windows));
    let vram = numbers.first().and_then(|&id| sampler.gpu_memory_since(&[id as u32], numbers.get(1).copied()));
    let found = json!({
        "driver": hardware.driver,
        "driver_problem": hardware.driver_problem,
        "gpus": gpus,
        "cuda": cuda,
        "without_kernels": without_kernels(cuda, &gpus, cfg!(windows)),
        "usage": Nvidia::open().usage(),
        "memory_in_use": sampler.all_gpu_memory(),
        "vram": vram.map(|it| json!({ "bytes": it.bytes, "is_own": it.is_own })),
    });
    println!("{found:#}");
}
