//! What is installed, and what a first job will download.

use press_home::{DataFolder, Program, data_folder};
use press_records::{Plan, Result};
use press_runtime::environment::{Base, Blueprint, Needs, UV_LOCK};
use serde::Serialize;
use specta::Type;

use crate::Engine;

#[derive(Debug, Clone, Serialize, Type)]
pub struct About {
    pub version: &'static str,
    /// These are of the CPU environment. A job's own are stored with it.
    pub olive: &'static str,
    pub onnxruntime: &'static str,
    pub torch: &'static str,
    pub uv: &'static str,
    pub system: String,
    pub command_line: String,
    pub data_folder: DataFolder,
}

/// Needs no data folder, so it answers when that cannot be opened.
pub fn about() -> Result<About> {
    let entries = Base::Cpu.entries();
    let locked =
        |name: &str| entries.iter().find(|it| it.name == name && it.bytes.is_some()).map_or("", |it| it.version);
    Ok(About {
        version: env!("CARGO_PKG_VERSION"),
        olive: locked("olive-ai"),
        onnxruntime: locked("onnxruntime"),
        torch: locked("torch"),
        uv: UV_LOCK.split([' ', '=']).nth(2).unwrap_or_default(),
        system: format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
        command_line: Program::own()?.path().display().to_string(),
        data_folder: data_folder()?,
    })
}

impl Engine {
    /// The plan of the CPU environment, until any environment has been built.
    pub fn first_download(&self) -> Option<Plan> {
        let (blueprint, needs) = Blueprint::new(&Needs::default(), None, None, self.hardware(), &[]);
        let is_first = !self.environments().iter().any(|environment| environment.ready);
        is_first.then(|| self.home.environments().plan(&blueprint, needs))
    }
}
