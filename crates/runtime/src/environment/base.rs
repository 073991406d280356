//! The committed locks: one for each build of ONNX Runtime.

use std::collections::BTreeSet;

use press_records::{Driver, Gpu};
use serde::{Deserialize, Serialize};

use crate::hardware::cuda_for;

macro_rules! lock_file {
    ($name:literal) => {
        include_str!(concat!("../../../../python/locks/", $name))
    };
}

pub const IN_EVERY_ENVIRONMENT: &str = lock_file!("olive.in");
pub const OVERRIDES: &str = lock_file!("overrides.in");
pub const UV_LOCK: &str = lock_file!("uv.txt");
pub const OPTIMUM: &str = "optimum-onnx";
pub const GENAI_DIRECTML: &str = "onnxruntime-genai-directml";

/// ONNX Runtime cannot load TensorRT 11.
const TENSORRT: &str = "10.16.1.11";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Base {
    Cpu,
    Cuda12,
    Cuda13,
    Openvino,
    Directml,
}

/// One pinned version of one package.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    pub name: &'static str,
    pub version: &'static str,
    /// The requirement with its hashes.
    pub text: &'static str,
    /// Of its download for this system; none if this system does not install it.
    pub bytes: Option<u64>,
    needed_by: &'static str,
}

impl Base {
    pub fn for_cuda(driver: Option<&Driver>, gpus: &[&Gpu], windows: bool) -> Self {
        if cuda_for(driver, gpus, windows) == 13 { Self::Cuda13 } else { Self::Cuda12 }
    }

    pub fn name(self) -> &'static str {
        self.facts().0
    }

    /// The requirements that the lock was made from.
    pub fn inputs(self) -> &'static str {
        self.facts().1
    }

    pub fn lock(self) -> &'static str {
        self.facts().2
    }

    /// Its one distribution of ONNX Runtime.
    pub fn runtime(self) -> &'static str {
        match self {
            Self::Cpu => "onnxruntime",
            Self::Cuda12 | Self::Cuda13 => "onnxruntime-gpu",
            Self::Openvino => "onnxruntime-openvino",
            Self::Directml => "onnxruntime-directml",
        }
    }

    pub fn genai(self) -> &'static str {
        match self {
            Self::Cuda12 | Self::Cuda13 => "onnxruntime-genai-cuda",
            Self::Directml => GENAI_DIRECTML,
            Self::Cpu | Self::Openvino => "onnxruntime-genai",
        }
    }

    pub fn is_cuda(self) -> bool {
        matches!(self, Self::Cuda12 | Self::Cuda13)
    }

    /// The build of torch on PyTorch's index that matches this CUDA.
    pub fn cuda_torch_build(self) -> &'static str {
        if self == Self::Cuda12 { "cu128" } else { "cu132" }
    }

    pub fn tensorrt(self) -> String {
        format!("tensorrt-{}-libs=={TENSORRT}", if self == Self::Cuda12 { "cu12" } else { "cu13" })
    }

    pub fn entries(self) -> Vec<Entry> {
        entries_in(self.lock())
    }

    /// Where Optimum is among the packages, its lock is laid over this one.
    pub fn entries_for(self, packages: &BTreeSet<String>) -> Vec<Entry> {
        let mut entries = self.entries();
        if packages.contains(OPTIMUM) {
            let changes = entries_in(lock_file!("optimum.txt"));
            entries.retain(|entry| changes.iter().all(|changed| changed.name != entry.name));
            entries.extend(changes);
        }
        entries
    }

    /// The entries for these packages, and for whatever they need.
    pub fn closure(self, packages: &BTreeSet<String>) -> Vec<Entry> {
        let mut entries = self.entries_for(packages);
        let mut names: BTreeSet<&str> = packages.iter().map(String::as_str).collect();
        loop {
            let before = names.len();
            for entry in &entries {
                if entry.needed_by.split(',').any(|parent| names.contains(parent)) {
                    names.insert(entry.name);
                }
            }
            if names.len() == before {
                entries.retain(|entry| names.contains(entry.name));
                return entries;
            }
        }
    }

    fn facts(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Cpu => ("cpu", lock_file!("cpu.in"), lock_file!("cpu.txt")),
            Self::Cuda12 => ("cuda12", lock_file!("cuda12.in"), lock_file!("cuda12.txt")),
            Self::Cuda13 => ("cuda13", lock_file!("cuda13.in"), lock_file!("cuda13.txt")),
            Self::Openvino => ("openvino", lock_file!("openvino.in"), lock_file!("openvino.txt")),
            Self::Directml => ("directml", lock_file!("directml.in"), lock_file!("directml.txt")),
        }
    }
}

fn entries_in(mut rest: &'static str) -> Vec<Entry> {
    let mut entries = Vec::new();
    while let Some((text, after)) = rest.split_once("\n    # ") {
        let (facts, next) = after.split_once('\n').unwrap_or((after, ""));
        let fact = |key: &str| facts.split(' ').find_map(|fact| fact.strip_prefix(key)?.strip_prefix('='));
        let (name, version) = text.split(' ').next().and_then(|pin| pin.split_once("==")).unwrap_or_default();
        let bytes = fact(std::env::consts::OS).and_then(|bytes| bytes.parse().ok());
        entries.push(Entry { name, version, text, bytes, needed_by: fact("via").unwrap_or_default() });
        rest = next;
    }
    entries
}

/// Whether a package is there only because PyPI's Linux torch is built for CUDA.
pub fn serves_cuda_torch(package: &str) -> bool {
    package == "triton"
        || (package.starts_with("nvidia-") && package != "nvidia-modelopt")
        || package.starts_with("cuda-")
}
