//! Alone in its binary, because it loads a stand-in for NVML into this process and steers it through variables.
#![cfg(target_os = "linux")]

use std::{
    ffi::CString,
    process::{Command, Stdio},
};

use press_runtime::hardware::{GpuMemory, Sampler};

fn set(name: &str, value: impl ToString) {
    // SAFETY: this binary has one test, and nothing else runs in it.
    unsafe { std::env::set_var(name, value.to_string()) };
}

#[test]
fn vram_is_the_processes_own_where_the_driver_tells_it_and_else_the_change_in_the_devices() {
    let folder = tempfile::tempdir().unwrap();
    let library = folder.path().join("libnvidia-ml.so.1");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/end_to_end/rig/nvml_stand_in.c");
    let flags = ["-shared", "-fPIC", "-Wl,-soname,libnvidia-ml.so.1", source, "-o"];
    assert!(Command::new("cc").args(flags).arg(&library).status().unwrap().success());
    let path = CString::new(library.to_str().unwrap()).unwrap();
    // SAFETY: the library has no initialisers. Once it is loaded, NVML's name resolves to it.
    assert!(!unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW) }.is_null());

    let mut sampler = Sampler::open();
    let before = sampler.all_gpu_memory();
    let mut worker = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    set("STAND_IN_USED_BYTES", 1_700_000_000);
    set("STAND_IN_PROCESS", worker.id());
    let of_device = Some(GpuMemory { bytes: 700_000_000, is_own: false });
    assert_eq!(sampler.gpu_memory_since(&[worker.id()], before), of_device);

    set("STAND_IN_PROCESS_BYTES", 500_000_000);
    assert_eq!(sampler.gpu_memory_since(&[worker.id()], before), Some(GpuMemory { bytes: 500_000_000, is_own: true }));
    // Someone else's process.
    set("STAND_IN_PROCESS", 1);
    assert_eq!(sampler.gpu_memory_since(&[worker.id()], before), of_device);
    worker.wait().unwrap();
}
