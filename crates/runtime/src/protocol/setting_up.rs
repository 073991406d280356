//! The requests that come before a job's own work.

use std::{collections::BTreeMap, path::Path};

use press_records::Target;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::hub::HubModel;

#[derive(Serialize, JsonSchema)]
pub struct Probe {
    /// Whether to import Olive as well as list the packages.
    pub import: bool,
}

#[derive(Deserialize, JsonSchema)]
pub struct Probed {
    pub python: String,
    pub packages: BTreeMap<String, String>,
    /// Whether a package is installed from a folder that can change under the same version.
    pub editable: bool,
}

/// Runs a convolution on a provider, and checks the result.
#[derive(Serialize, JsonSchema)]
pub struct Prove<'a> {
    pub target: &'a Target,
    /// Torch must be able to use the GPU too.
    pub torch_cuda: bool,
}

/// Runs one ONNX file on a provider and another on the CPU. Both take floats of a fixed shape, and give one output.
#[derive(Serialize, JsonSchema)]
pub struct CompareWithCpu<'a> {
    pub original: &'a Path,
    pub result: &'a Path,
    pub target: &'a Target,
}

#[derive(Serialize, JsonSchema)]
pub struct Download<'a> {
    pub model: &'a HubModel,
}

#[derive(Deserialize, JsonSchema)]
pub struct Downloaded {
    /// The hub did not answer, and the cached model is used.
    pub offline: bool,
}
