//! A job in Markdown, for a bug report, with nothing in it that is secret or names the user.

use std::fmt::Write;

use press_home::logs;
use press_records::{JobId, Result, StageStatus};
use press_runtime::{Log, variables};

use crate::{Engine, units};

const LOG_BYTES: u64 = 8000;
const PACKAGES: [&str; 7] = ["olive-ai", "onnx", "torch", "transformers", "datasets", "openvino", "tensorrt"];

impl Engine {
    pub async fn report(&self, id: JobId) -> Result<String> {
        let (job, hardware) = (self.job(id).await?, self.hardware());
        let mut facts = format!("Status: {}, at attempt {}\n", job.status.label(), job.attempts);
        let mut fact = |name: &str, value: &str| _ = writeln!(facts, "{name}: {value}");
        job.summary.iter().for_each(|summary| fact("Result", summary));
        job.error.iter().for_each(|error| fact("Error", &format!("[{}] {}", error.code, error.message)));
        job.notes.iter().for_each(|note| fact("Note", &format!("[{}] {}", note.code, note.message)));
        for stage in job.stages.iter().filter(|stage| stage.status != StageStatus::Pending) {
            let state = if stage.cached { "reused".to_owned() } else { format!("{:?}", stage.status).to_lowercase() };
            fact("Stage", &format!("{} {} ({state}, {})", stage.name, stage.detail, units::seconds(stage.seconds)));
        }
        job.peak_usage.iter().for_each(|peak| fact("Peak memory", &units::bytes(peak.memory_bytes)));
        fact("Target", &job.options.target.provider);
        let machine = &hardware.machine;
        let parts = [Some(machine.os.clone()), machine.cpu.clone(), machine.memory_bytes.map(units::bytes)];
        fact("Machine", &parts.into_iter().flatten().collect::<Vec<_>>().join(", "));
        hardware.driver.iter().for_each(|driver| fact("NVIDIA driver", &driver.version));
        hardware.gpus.iter().for_each(|gpu| fact("GPU", &gpu.name));
        if let Some(environment) = &job.environment {
            let known = environment.packages.iter().filter(|(name, _)| PACKAGES.iter().any(|it| name.starts_with(it)));
            let pins: Vec<String> = known.map(|(name, version)| format!("{name}=={version}")).collect();
            fact("Environment", &format!("{}, Python {}, {}", environment.id, environment.python, pins.join(" ")));
        }

        let mut text = format!(
            "### Olive Press {}: job report\n\n{}\nRecipe:\n\n{}\nThe end of the log:\n\n{}",
            env!("CARGO_PKG_VERSION"),
            fenced("", &facts),
            fenced("json", &format!("{:#}", job.recipe)),
            fenced("", &logs::tail(&self.log_path(id), LOG_BYTES)),
        );
        let folders = [(Some(self.home.root().to_owned()), "<data folder>"), (dirs::home_dir(), "~")];
        for (folder, name) in folders.iter().filter_map(|(folder, name)| Some((folder.as_ref()?, name))) {
            // A home that is the root would turn every path into nonsense.
            let Some(folder) = folder.parent().and(folder.to_str()) else { continue };
            for written in [folder.to_owned(), folder.replace('\\', "/"), folder.replace('\\', "\\\\")] {
                text = text.replace(&written, name);
            }
        }
        Ok(Log::redacting(&variables::secret_values(&variables::current())).redact(&text))
    }
}

/// In a fence that nothing in the text can close.
fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest + 1));
    format!("{fence}{language}\n{}\n{fence}\n", text.trim_end())
}
