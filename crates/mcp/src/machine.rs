//! The tool that looks at this machine.

use press_engine::ProviderState;
use press_records::Error;
use rmcp::{Json, tool, tool_router};
use schemars::JsonSchema;
use serde::Serialize;

use crate::tools::{Failure, Tools};

#[derive(Serialize, JsonSchema)]
struct Machine {
    os: String,
    cpu: Option<String>,
    cpu_features: Vec<String>,
    cores: Option<u32>,
    memory_bytes: Option<u64>,
    free_disk_bytes: Option<u64>,
    gpus: Vec<Gpu>,
    providers: Vec<Provider>,
    problems: Vec<Error>,
}

#[derive(Serialize, JsonSchema)]
struct Gpu {
    name: String,
    memory_bytes: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
struct Provider {
    name: &'static str,
    /// It works, or its hardware is here and the first job sets it up.
    usable: bool,
    detail: String,
}

#[tool_router(router = machine, vis = "pub")]
impl Tools {
    /// Describes this machine: its processor, memory and GPUs, which execution providers can be used, and any problem
    /// with its fix. It installs nothing.
    #[tool(annotations(read_only_hint = true))]
    async fn describe_machine(&self) -> Result<Json<Machine>, Failure> {
        self.answer(async |engine, operation| {
            let found = engine.diagnose(operation).await?;
            let (hardware, machine) = (&found.hardware, found.hardware.machine.clone());
            let providers = found.providers.into_iter().map(|it| Provider {
                name: it.name,
                usable: matches!(it.state, ProviderState::Working | ProviderState::NotSetUp),
                detail: it.detail,
            });
            Ok(Machine {
                os: machine.os,
                cpu: machine.cpu,
                cpu_features: hardware.cpu_features.clone(),
                cores: machine.cores,
                memory_bytes: machine.memory_bytes,
                free_disk_bytes: hardware.free_disk_bytes,
                gpus: hardware
                    .gpus
                    .iter()
                    .map(|it| Gpu { name: it.name.clone(), memory_bytes: it.memory_bytes })
                    .collect(),
                providers: providers.collect(),
                problems: found.problems.into_iter().map(|it| it.problem).collect(),
            })
        })
        .await
    }
}
