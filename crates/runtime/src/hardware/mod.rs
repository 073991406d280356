//! What this machine has, and what a job uses of it.

mod kernels;
mod nvidia;
mod presence;
mod sampler;

use std::path::Path;

pub use kernels::{cuda_for, has_kernels, without_kernels};
pub use nvidia::Nvidia;
pub use presence::{NO_RUNTIME, absence, usable_gpus};
use press_records::{Hardware, Machine};
pub use sampler::{GpuMemory, Sampler};
use sysinfo::{CpuRefreshKind, DiskRefreshKind, Disks, MemoryRefreshKind, RefreshKind, System};

/// `folder` says which disk's free space to report.
pub fn probe(folder: &Path) -> Hardware {
    let facts = RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()).with_memory(MemoryRefreshKind::everything());
    let system = System::new_with_specifics(facts).ok();
    let cpus = system.as_ref().map(System::cpus).unwrap_or_default();
    let nvidia = Nvidia::open();
    Hardware {
        machine: Machine {
            name: System::host_name().unwrap_or_else(|_| "this machine".to_owned()),
            os: System::long_os_version().unwrap_or_else(|_| std::env::consts::OS.to_owned()),
            cpu: cpus.first().map(|cpu| cpu.brand().trim().to_owned()),
            cores: (!cpus.is_empty()).then_some(cpus.len() as u32),
            memory_bytes: system.as_ref().map(System::total_memory),
        },
        cpu_features: cpu_features(),
        available_memory_bytes: system.as_ref().map(System::available_memory),
        free_disk_bytes: free_space(folder),
        driver: nvidia.driver(),
        gpus: nvidia.gpus(),
        driver_problem: nvidia.problem,
    }
}

/// Physical cores, as ONNX Runtime would choose, within those that this process may use.
pub fn threads() -> u32 {
    let allowed = std::thread::available_parallelism().map_or(1, usize::from);
    System::physical_core_count().map_or(allowed, |physical| physical.clamp(1, allowed)) as u32
}

/// Without VNNI, x86 adds the products of 8-bit numbers in 16 bits, which can overflow.
pub fn int8_can_saturate() -> bool {
    #[cfg(target_arch = "x86_64")]
    return !is_x86_feature_detected!("avxvnni") && !is_x86_feature_detected!("avx512vnni");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

pub fn has_bfloat16() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx512bf16");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

pub fn available_memory() -> Option<u64> {
    let facts = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    System::new_with_specifics(facts).ok().as_ref().map(System::available_memory)
}

pub fn free_space(folder: &Path) -> Option<u64> {
    let disks = Disks::new_with_refreshed_list_specifics(DiskRefreshKind::nothing().with_storage()).ok()?;
    let holding = disks.iter().filter(|disk| folder.starts_with(disk.mount_point()));
    holding.max_by_key(|disk| disk.mount_point().as_os_str().len()).map(sysinfo::Disk::available_space)
}

#[cfg(target_arch = "x86_64")]
fn cpu_features() -> Vec<String> {
    macro_rules! detected {
        ($($name:tt),*) => { [$(($name, std::arch::is_x86_feature_detected!($name))),*] };
    }
    let all = detected!("avx", "avx2", "fma", "f16c", "avxvnni", "avx512f", "avx512vnni", "avx512bf16", "avx512fp16");
    all.into_iter().filter(|(_, present)| *present).map(|(name, _)| name.to_owned()).collect()
}

#[cfg(not(target_arch = "x86_64"))]
fn cpu_features() -> Vec<String> {
    Vec::new()
}
