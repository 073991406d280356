//! Installs a lock, taking torch and TensorRT from their makers' own indexes where PyPI lacks the right build.

use std::{fs, path::Path};

use press_recipe::Requirements;
use press_records::{Context, Error, Result};

use super::{
    base::serves_cuda_torch,
    blueprint::Blueprint,
    progress::Installing,
    uv::{Uv, reason_in, require},
};
use crate::{protocol::Observer, variables::Variables};

const TORCH_FAMILY: [&str; 3] = ["torch", "torchvision", "torchaudio"];

/// Packages that are pinned by version alone, because their index has no part in our locks.
#[derive(Debug, PartialEq, Eq)]
struct FromMaker {
    index: String,
    pins: Vec<String>,
}

pub struct Installer<'a> {
    pub blueprint: &'a Blueprint,
    pub uv: &'a Uv<'a>,
    pub folder: &'a Path,
    pub python: &'a Path,
    pub variables: &'a Variables,
    pub observer: &'a dyn Observer,
}

impl Installer<'_> {
    pub async fn install(&self, lock: &str) -> Result<()> {
        let mut entries = entries(lock);
        let mut from_makers = Vec::new();
        if let Some(torch) = torch_build(self.blueprint, &entries, self.variables, cfg!(windows)) {
            if self.is_served(&torch).await?.is_ok() {
                let cpu_only = !self.blueprint.cuda_torch;
                entries.retain(|entry| {
                    let name = Requirements::package_of(entry).unwrap_or_default();
                    !(TORCH_FAMILY.contains(&name.as_str()) || (cpu_only && serves_cuda_torch(&name)))
                });
                from_makers.push(torch);
            } else if self.blueprint.cuda_torch {
                let message = "PyTorch's index did not answer, so this environment's torch cannot use the GPU.";
                let hint = "Repair the environment when the index can be reached. ONNX Runtime is not affected.";
                self.observer.note(Error::new("cpu-only-torch", message).hint(hint));
            }
        }
        if self.blueprint.tensorrt {
            let index = index(self.variables, "OLIVE_PRESS_NVIDIA_INDEX", "https://pypi.nvidia.com");
            let tensorrt = FromMaker { index, pins: vec![self.blueprint.base.tensorrt()] };
            if let Err(reason) = self.is_served(&tensorrt).await? {
                return Err(Error::new(
                    "environment-failed",
                    format!("TensorRT could not be downloaded from NVIDIA. {reason}"),
                )
                .hint("Check the connection, or set OLIVE_PRESS_NVIDIA_INDEX to a mirror."));
            }
            from_makers.push(tensorrt);
        }

        let file = self.folder.join("lock.txt");
        fs::write(&file, entries.join("\n") + "\n").doing("write", &file)?;
        let mut command = self.pip_install();
        command.arg("--requirement").arg(&file);
        match &self.blueprint.requirements {
            // Hashes are still checked wherever there are some; a repository or a folder has none.
            Some(own) => command.arg("--index-strategy=unsafe-best-match").current_dir(&own.folder),
            None => command.arg("--require-hashes"),
        };
        self.fetch(command).await?;
        for packages in &from_makers {
            self.fetch(self.pip_install_from(packages)).await?;
        }
        Ok(())
    }

    /// Asks once and briefly, so that an index which cannot be reached costs no time.
    async fn is_served(&self, packages: &FromMaker) -> Result<std::result::Result<(), String>> {
        let mut command = self.pip_install_from(packages);
        // Offline, uv refuses to refresh, and its cache may hold them.
        let is_on = |value: &String| ["1", "true", "t", "yes", "y", "on"].contains(&value.to_lowercase().as_str());
        command.args((!self.variables.get("UV_OFFLINE").is_some_and(is_on)).then_some("--refresh"));
        command.arg("--dry-run").envs([("UV_HTTP_RETRIES", "0"), ("UV_HTTP_CONNECT_TIMEOUT", "3")]);
        let finished = self.uv.run_quietly(command).await?;
        Ok(if finished.succeeded { Ok(()) } else { Err(reason_in(&finished)) })
    }

    async fn fetch(&self, command: tokio::process::Command) -> Result<()> {
        self.observer.progress(None, "Fetching packages");
        let mut installing = Installing::default();
        let report = |line: &str| {
            if let Some((fraction, activity)) = installing.read(line) {
                self.observer.progress(fraction, &activity);
            }
        };
        let hint = "Check the connection, HTTPS_PROXY and the free disk space, then retry.";
        require(&self.uv.run(command, report).await?, "The Python packages could not be installed", hint)
    }

    fn pip_install(&self) -> tokio::process::Command {
        let mut command = self.uv.command();
        command.args(["pip", "install", "--no-deps", "--python"]).arg(self.python);
        command
    }

    fn pip_install_from(&self, packages: &FromMaker) -> tokio::process::Command {
        let mut command = self.pip_install();
        command.args(["--only-binary", ":all:", "--default-index", &packages.index]).args(&packages.pins);
        command
    }
}

/// A requirement continues on the indented lines after it.
fn entries(lock: &str) -> Vec<String> {
    let mut entries: Vec<String> = Vec::new();
    for line in lock.lines().filter(|line| !line.trim().is_empty()) {
        match entries.last_mut().filter(|_| line.starts_with(' ')) {
            Some(entry) => *entry = format!("{entry}\n{line}"),
            None => entries.push(line.to_owned()),
        }
    }
    entries
}

/// PyPI's torch is built for CUDA on Linux and for the CPU on Windows. Any other build is on PyTorch's index.
fn torch_build(blueprint: &Blueprint, entries: &[String], variables: &Variables, windows: bool) -> Option<FromMaker> {
    let named = |entry: &String| Requirements::package_of(entry).unwrap_or_default();
    // Another GPU package may need the CUDA libraries that torch brings.
    let wants_cuda =
        entries.iter().any(|entry| ["onnxruntime-gpu", "nvidia-modelopt"].contains(&named(entry).as_str()));
    let build = match (blueprint.cuda_torch, windows) {
        _ if blueprint.before_volta => "cu126",
        (true, true) => blueprint.base.cuda_torch_build(),
        (false, false) if !wants_cuda => "cpu",
        _ => return None,
    };
    let family = entries.iter().filter(|entry| TORCH_FAMILY.contains(&named(entry).as_str()));
    let pins: Vec<&str> = family.filter_map(|entry| entry.split_whitespace().next()).collect();
    // A build that the user's requirements chose is left alone.
    let is_plain = !pins.is_empty() && pins.iter().all(|pin| pin.contains("==") && !pin.contains('+'));
    let root = index(variables, "OLIVE_PRESS_TORCH_INDEX", "https://download.pytorch.org/whl");
    (is_plain && root != "off").then(|| FromMaker {
        index: format!("{root}/{build}"),
        pins: pins.iter().map(|pin| format!("{pin}+{build}")).collect(),
    })
}

fn index(variables: &Variables, name: &str, usual: &str) -> String {
    variables.get(name).map_or(usual, |given| given.trim_end_matches('/')).to_owned()
}

#[cfg(test)]
mod tests;
