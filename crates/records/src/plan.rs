use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specta::Type;

/// Where a model is meant to run.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, Type, JsonSchema)]
pub struct Target {
    pub provider: String,
    /// `cpu`, `gpu` or `npu`.
    pub device: String,
}

/// The environment that a recipe would get, before anything is installed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct Plan {
    /// The environment's id, or the path of the user's own interpreter.
    pub environment: String,
    /// It exists already, so nothing will be downloaded.
    pub ready: bool,
    /// Every version comes from a committed lock. Otherwise they are resolved when it is built.
    pub locked: bool,
    pub needs: Vec<Need>,
    /// An upper estimate for the locked packages that no other environment holds.
    pub download_bytes: u64,
    /// Whether there are further packages, whose size is not known beforehand.
    pub download_is_partial: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct Need {
    pub package: String,
    /// What in the recipe asks for it.
    pub reason: String,
}
