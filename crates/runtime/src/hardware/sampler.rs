use press_records::Usage;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use super::Nvidia;

/// Samples a job's processes with their descendants, and the GPUs.
pub struct Sampler {
    system: Option<System>,
    nvidia: Nvidia,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct GpuMemory {
    pub bytes: u64,
    /// False where it is the change in the devices' memory, because the driver tells none per process.
    pub is_own: bool,
}

impl Sampler {
    pub fn open() -> Self {
        Self { system: System::new().ok(), nvidia: Nvidia::open() }
    }

    /// CPU use is the mean since the last sample. The time is left to the caller.
    pub fn sample(&mut self, processes: &[u32]) -> Option<Usage> {
        let descendants = self.descendants(processes);
        let system = self.system.as_ref()?;
        let processes = || descendants.iter().filter_map(|&id| system.process(id));
        Some(Usage {
            at: 0,
            cpu_cores: processes().fold(0.0, |sum, process| sum + f64::from(process.cpu_usage())).round() / 100.0,
            memory_bytes: processes().map(sysinfo::Process::memory).sum(),
            gpus: self.nvidia.usage(),
        })
    }

    /// What the processes hold. `before` is `all_gpu_memory` from before they started.
    pub fn gpu_memory_since(&mut self, processes: &[u32], before: Option<u64>) -> Option<GpuMemory> {
        let ids: Vec<u32> = self.descendants(processes).into_iter().map(Pid::as_u32).collect();
        let own = self.nvidia.memory_of(&ids).map(|bytes| GpuMemory { bytes, is_own: true });
        own.or_else(|| Some(GpuMemory { bytes: self.all_gpu_memory()?.checked_sub(before?)?, is_own: false }))
    }

    /// The memory in use on all GPUs, by anyone.
    pub fn all_gpu_memory(&self) -> Option<u64> {
        self.nvidia.usage().iter().filter_map(|gpu| gpu.memory_bytes).reduce(|sum, bytes| sum + bytes)
    }

    fn descendants(&mut self, processes: &[u32]) -> Vec<Pid> {
        let Some(system) = &mut self.system else { return Vec::new() };
        let facts = ProcessRefreshKind::nothing().without_tasks().with_cpu().with_memory();
        let _ = system.refresh_processes_specifics(ProcessesToUpdate::All, true, facts);
        let mut found = Vec::from_iter(processes.iter().copied().map(Pid::from_u32));
        let mut next = 0;
        while let Some(&parent) = found.get(next) {
            let children = system.processes().values().filter(|process| process.parent() == Some(parent));
            // Windows keeps a dead parent's id, and may give it to a descendant.
            let new: Vec<Pid> = children.map(sysinfo::Process::pid).filter(|id| !found.contains(id)).collect();
            found.extend(new);
            next += 1;
        }
        found
    }
}
