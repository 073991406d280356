//! A job in Markdown, for a bug report, with nothing in it that is secret or names the user.

use std::fmt::Write;

use press_home::logs;
use press_records::{Hardware, JobId, Result, StageStatus};
use press_runtime::{Log, variables};

use crate::{Engine, units};

pub(crate) const LOG_BYTES: u64 = 8000;
const PACKAGES: [&str; 7] = ["olive-ai", "onnx", "torch", "transformers", "datasets", "openvino", "tensorrt"];

impl Engine {
    pub async fn report(&self, id: JobId) -> Result<String> {
        let job = self.job(id).await?;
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
        if let Some(environment) = &job.environment {
            let known = environment.packages.iter().filter(|(name, _)| PACKAGES.iter().any(|it| name.starts_with(it)));
            let pins: Vec<String> = known.map(|(name, version)| format!("{name}=={version}")).collect();
            fact("Environment", &format!("{}, Python {}, {}", environment.id, environment.python, pins.join(" ")));
        }

        Ok(self.without_secrets(format!(
            "### Olive Press {}: job report\n\n{}\nRecipe:\n\n{}\nThe end of the log:\n\n{}",
            env!("CARGO_PKG_VERSION"),
            fenced("", &(facts + &self.machine_facts())),
            fenced("json", &format!("{:#}", job.recipe)),
            fenced("", &logs::tail(&self.log_path(id), LOG_BYTES)),
        )))
    }

    pub(crate) fn machine_facts(&self) -> String {
        let Hardware { machine, driver, gpus, .. } = self.hardware();
        let parts = [Some(machine.os.clone()), machine.cpu.clone(), machine.memory_bytes.map(units::bytes)];
        let mut facts = format!("Machine: {}\n", Vec::from_iter(parts.into_iter().flatten()).join(", "));
        facts.extend(driver.iter().map(|driver| format!("NVIDIA driver: {}\n", driver.version)));
        facts.extend(gpus.iter().map(|gpu| {
            let capability =
                gpu.compute_capability.map(|(major, minor)| format!(", compute capability {major}.{minor}"));
            format!("GPU: {}{}\n", gpu.name, capability.unwrap_or_default())
        }));
        facts
    }

    pub(crate) fn without_secrets(&self, mut text: String) -> String {
        let folders = [(Some(self.home.root().to_owned()), "<data folder>"), (dirs::home_dir(), "~")];
        for (folder, name) in folders.iter().filter_map(|(folder, name)| Some((folder.as_ref()?, name))) {
            // A home that is the root would turn every path into nonsense.
            let Some(folder) = folder.parent().and(folder.to_str()) else { continue };
            for written in [folder.to_owned(), folder.replace('\\', "/"), folder.replace('\\', "\\\\")] {
                text = text.replace(&written, name);
            }
        }
        Log::redacting(&variables::secret_values(&variables::current())).redact(&text)
    }
}

/// In a fence that nothing in the text can close.
pub(crate) fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest + 1));
    format!("{fence}{language}\n{}\n{fence}\n", text.trim_end())
}
