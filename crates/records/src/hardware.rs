use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Error, Machine, Timestamp};

/// What this machine has. A fact that it does not report is absent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type)]
pub struct Hardware {
    pub machine: Machine,
    /// The instruction sets that matter to ONNX Runtime.
    pub cpu_features: Vec<String>,
    pub available_memory_bytes: Option<u64>,
    /// On the disk of the data folder.
    pub free_disk_bytes: Option<u64>,
    /// Absent where no NVIDIA driver is installed, which is a normal state.
    pub driver: Option<Driver>,
    /// Set where a driver is installed and does not answer.
    pub driver_problem: Option<Error>,
    pub gpus: Vec<Gpu>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct Driver {
    pub version: String,
    /// The newest CUDA that it supports.
    pub cuda: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct Gpu {
    /// As nvidia-smi counts.
    pub index: u32,
    pub uuid: Option<String>,
    pub name: String,
    pub memory_bytes: Option<u64>,
    /// Major and minor.
    pub compute_capability: Option<(u32, u32)>,
}

/// What a job's processes, and the GPUs, were doing at one moment.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type)]
pub struct Usage {
    pub at: Timestamp,
    /// 1 is one core, fully busy.
    pub cpu_cores: f64,
    pub memory_bytes: u64,
    pub gpus: Vec<GpuUsage>,
}

/// Of the whole device, whoever uses it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type)]
pub struct GpuUsage {
    pub index: u32,
    pub load_percent: Option<u32>,
    pub memory_bytes: Option<u64>,
    pub celsius: Option<u32>,
    pub watts: Option<f64>,
}

impl Usage {
    /// The higher of each figure.
    #[must_use]
    pub fn peak(mut self, other: &Self) -> Self {
        self.cpu_cores = self.cpu_cores.max(other.cpu_cores);
        self.memory_bytes = self.memory_bytes.max(other.memory_bytes);
        for theirs in &other.gpus {
            match self.gpus.iter_mut().find(|own| own.index == theirs.index) {
                Some(own) => {
                    own.load_percent = own.load_percent.max(theirs.load_percent);
                    own.memory_bytes = own.memory_bytes.max(theirs.memory_bytes);
                    own.celsius = own.celsius.max(theirs.celsius);
                    own.watts = own.watts.into_iter().chain(theirs.watts).reduce(f64::max);
                }
                None => self.gpus.push(theirs.clone()),
            }
        }
        self
    }
}

impl Driver {
    pub fn major(&self) -> u32 {
        self.version.split('.').next().and_then(|major| major.parse().ok()).unwrap_or(0)
    }
}
