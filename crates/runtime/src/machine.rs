use press_records::Machine;
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

pub fn machine_name() -> String {
    System::host_name().unwrap_or_else(|_| "this machine".to_owned())
}

pub fn machine() -> Machine {
    let facts = RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()).with_memory(MemoryRefreshKind::everything());
    let system = System::new_with_specifics(facts).ok();
    let cpus = system.as_ref().map(System::cpus).unwrap_or_default();
    Machine {
        name: machine_name(),
        os: System::long_os_version().unwrap_or_else(|_| std::env::consts::OS.to_owned()),
        cpu: cpus.first().map(|cpu| cpu.brand().trim().to_owned()),
        cores: (!cpus.is_empty()).then_some(cpus.len() as u32),
        memory_bytes: system.as_ref().map(System::total_memory),
    }
}
