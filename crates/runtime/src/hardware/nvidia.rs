//! NVIDIA's GPUs, through NVML. Any one fact may be unsupported, and is then absent.

use nvml_wrapper::{
    Device, Nvml, enum_wrappers::device::TemperatureSensor, enums::device::UsedGpuMemory, error::NvmlError,
};
use press_records::{Driver, Error, Gpu, GpuUsage};

pub struct Nvidia {
    library: Option<Nvml>,
    pub(super) problem: Option<Error>,
}

impl Nvidia {
    pub fn open() -> Self {
        let (library, problem) = match Nvml::init() {
            Ok(library) => (Some(library), None),
            Err(NvmlError::LibloadingError(_) | NvmlError::LibraryNotFound) => (None, None),
            Err(cause) => {
                let problem = Error::new("driver-broken", format!("The NVIDIA driver does not answer: {cause}."))
                    .hint("After a driver upgrade, restart the machine. Otherwise install the driver again.");
                (None, Some(problem))
            }
        };
        Self { library, problem }
    }

    pub fn driver(&self) -> Option<Driver> {
        let library = self.library.as_ref()?;
        let cuda = library.sys_cuda_driver_version().ok().map(|it| format!("{}.{}", it / 1000, it % 1000 / 10));
        Some(Driver { version: library.sys_driver_version().ok()?, cuda })
    }

    pub fn gpus(&self) -> Vec<Gpu> {
        let describe = |(index, device): (u32, Device)| Gpu {
            index,
            uuid: device.uuid().ok(),
            name: device.name().unwrap_or_else(|_| format!("GPU {index}")),
            memory_bytes: device.memory_info().ok().map(|memory| memory.total),
            compute_capability: device.cuda_compute_capability().ok().map(|it| (it.major as u32, it.minor as u32)),
        };
        self.devices().map(describe).collect()
    }

    pub fn usage(&self) -> Vec<GpuUsage> {
        let read = |(index, device): (u32, Device)| GpuUsage {
            index,
            load_percent: device.utilization_rates().ok().map(|rates| rates.gpu),
            memory_bytes: device.memory_info().ok().map(|memory| memory.used),
            celsius: device.temperature(TemperatureSensor::Gpu).ok(),
            watts: device.power_usage().ok().map(|milliwatts| f64::from(milliwatts) / 1000.0),
        };
        self.devices().map(read).collect()
    }

    /// Nothing where the driver does not say: under Windows WDDM and WSL2, and inside most containers.
    pub(super) fn memory_of(&self, processes: &[u32]) -> Option<u64> {
        let all = self.devices().flat_map(|(_, device)| device.running_compute_processes().unwrap_or_default());
        let own = all.filter(|process| processes.contains(&process.pid));
        let sizes = own.filter_map(|process| match process.used_gpu_memory {
            UsedGpuMemory::Used(bytes) => Some(bytes),
            UsedGpuMemory::Unavailable => None,
        });
        sizes.reduce(|sum, bytes| sum + bytes)
    }

    fn devices(&self) -> impl Iterator<Item = (u32, Device<'_>)> {
        self.library.iter().flat_map(|library| {
            let indices = 0..library.device_count().unwrap_or(0);
            indices.filter_map(move |index| Some((index, library.device_by_index(index).ok()?)))
        })
    }
}
