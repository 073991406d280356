//! Everything that decides an environment's content, and so its id.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use press_recipe::Requirements;
use press_records::{Gpu, Hardware, Need, Target};
use serde::{Deserialize, Serialize};

use super::{
    base::{Base, Entry},
    needs::{GENAI, Needs},
};
use crate::{hardware::absence, variables::CREDENTIALS};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blueprint {
    pub base: Base,
    /// The one distribution of ONNX Runtime, unless the user's requirements name another.
    pub runtime: String,
    /// Beside Olive and the runtime.
    pub packages: BTreeSet<String>,
    pub tensorrt: bool,
    /// Passes use the GPU, so torch must be built for CUDA.
    pub cuda_torch: bool,
    /// A GPU is older than the kernels of the usual torch.
    #[serde(default)]
    pub before_volta: bool,
    pub requirements: Option<OwnRequirements>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct OwnRequirements {
    /// What relative paths among the lines start from.
    pub folder: PathBuf,
    pub lines: Vec<String>,
    pub constraints: Vec<String>,
    pub own_olive: bool,
}

impl Blueprint {
    /// `target` is none for a model that is built here and not run. Returns the reason for each package too.
    pub fn new(
        needs: &Needs,
        target: Option<&Target>,
        requirements: Option<&Requirements>,
        hardware: &Hardware,
        gpus: &[&Gpu],
    ) -> (Self, Vec<Need>) {
        let cuda = if needs.is_for_cuda_12() {
            Base::Cuda12
        } else {
            Base::for_cuda(hardware.driver.as_ref(), gpus, cfg!(windows))
        };
        let cuda_target = Target { provider: "CUDAExecutionProvider".to_owned(), device: "gpu".to_owned() };
        let uses_gpu =
            (needs.gpu_pass.is_some() || needs.prefers_gpu) && absence(&cuda_target, hardware, gpus).is_none();
        let provider = target.map_or("CPU", |target| target.provider.trim_end_matches("ExecutionProvider"));
        let has = |package: &str| needs.packages.iter().any(|need| need.package == package);
        // A model for OpenVINO's own runtime on the CPU is measured against the ONNX Runtime that other jobs have.
        let is_beside_onnx_runtime =
            target.is_some() && provider == "CPU" && requirements.is_none() && !uses_gpu && !has("optimum-intel");
        let (base, runtime) = match provider {
            "CUDA" | "Tensorrt" => (cuda, None),
            "OpenVINO" => (Base::Openvino, None),
            "Dml" => (Base::Directml, None),
            "NvTensorRTRTX" => (Base::Cpu, Some("onnxruntime-trt-rtx")),
            "WebGpu" => (Base::Cpu, Some("onnxruntime-webgpu")),
            "MIGraphX" | "ROCM" => (Base::Cpu, Some("onnxruntime-migraphx")),
            _ if has("openvino") && !is_beside_onnx_runtime => (Base::Openvino, None),
            _ if uses_gpu => (cuda, None),
            _ => (Base::Cpu, None),
        };
        let runtime = runtime.unwrap_or(base.runtime());

        let mut needs = needs.clone();
        let for_target = format!("the provider {provider}ExecutionProvider");
        match provider {
            // On Linux the provider carries its own OpenVINO.
            "OpenVINO" if cfg!(windows) => needs.add(&["openvino"], &for_target),
            "QNN" => needs.add(&["onnxruntime-qnn"], &for_target),
            _ => {}
        }
        for need in needs.packages.iter_mut().filter(|need| need.package == GENAI) {
            base.genai().clone_into(&mut need.package);
        }
        let blueprint = Self {
            base,
            runtime: runtime.to_owned(),
            packages: needs.packages.iter().map(|need| need.package.clone()).collect(),
            tensorrt: provider == "Tensorrt",
            cuda_torch: uses_gpu || base.is_cuda(),
            before_volta: base.is_cuda() && gpus.iter().any(|gpu| gpu.compute_capability.is_some_and(|it| it < (7, 0))),
            requirements: requirements.map(OwnRequirements::from),
        };

        let need = |package: &str, reason: &str| Need { package: package.to_owned(), reason: reason.to_owned() };
        let mut reasons = vec![need("olive-ai", "every recipe"), need(runtime, &for_target)];
        reasons.extend(blueprint.tensorrt.then(|| need(&base.tensorrt(), &for_target)));
        reasons.extend(needs.packages);
        for requirements in requirements.iter() {
            let file = requirements.files[0].file_name().unwrap_or_default().to_string_lossy();
            let packages = requirements.lines.iter().filter(|line| !line.starts_with("--"));
            reasons.extend(packages.map(|line| {
                // A plan is stored with its job, and an address may hold a login.
                need(&CREDENTIALS.replace_all(line.split(" --hash").next().unwrap_or(line).trim(), "$1"), &file)
            }));
        }
        (blueprint, reasons)
    }

    pub fn id(&self) -> String {
        let mut digest = blake3::Hasher::new();
        self.locked_entries().iter().for_each(|entry| _ = digest.update(entry.text.as_bytes()));
        let resolved = (!self.is_locked()).then_some((&self.runtime, &self.packages));
        let own = self.requirements.as_ref().map(|own| (&own.lines, &own.constraints, own.folder_if_named()));
        let tensorrt = self.tensorrt.then(|| self.base.tensorrt());
        digest.update(serde_json::json!([resolved, own, tensorrt, self.cuda_torch]).to_string().as_bytes());
        digest.update(if self.before_volta { b"before Volta" } else { b"" });
        format!("{}-{}", self.base.name(), &digest.finalize().to_hex()[..8])
    }

    /// Whether it can run every provider that another can.
    pub fn has_runtime_of(&self, other: &Self) -> bool {
        let same_runtime = (self.base, &self.runtime) == (other.base, &other.runtime);
        (same_runtime || other.runtime == "onnxruntime")
            && self.tensorrt >= other.tensorrt
            && self.before_volta >= other.before_volta
            && self.packages.is_superset(&other.packages)
    }

    /// Whether the committed lock holds all of it.
    pub fn is_locked(&self) -> bool {
        let entries = self.base.entries_for(&self.packages);
        self.requirements.is_none() && self.roots().iter().all(|root| entries.iter().any(|entry| entry.name == root))
    }

    /// What it needs of the committed lock. Where it is resolved, these versions are preferred.
    pub fn locked_entries(&self) -> Vec<Entry> {
        self.base.closure(&self.roots())
    }

    fn roots(&self) -> BTreeSet<String> {
        let always = ["olive-ai", "requests", "filelock", &self.runtime].map(str::to_owned);
        self.packages.iter().cloned().chain(always).collect()
    }
}

impl OwnRequirements {
    /// The same lines mean the same packages in any folder, unless one is a path.
    fn folder_if_named(&self) -> Option<&Path> {
        let names_a_path =
            |line: &String| !line.contains("://") && (line.contains(['/', '\\']) || line.starts_with(['.', '-']));
        self.lines.iter().any(|line| line != "--pre" && names_a_path(line)).then_some(&self.folder)
    }
}

impl From<&Requirements> for OwnRequirements {
    fn from(read: &Requirements) -> Self {
        Self {
            folder: read.files[0].with_file_name(""),
            lines: read.lines.clone(),
            constraints: read.constraints.clone(),
            own_olive: read.brings_own_olive(),
        }
    }
}
