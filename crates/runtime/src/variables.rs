//! Which of the submitter's environment variables a job carries, and which of those are secret.

use std::{collections::BTreeMap, sync::LazyLock};

use regex::Regex;
use tokio::process::Command;

pub type Variables = BTreeMap<String, String>;

static CARRIED: LazyLock<Regex> = LazyLock::new(|| {
    let prefixes = "HF|HUGGING_?FACE|TRANSFORMERS|CUDA|ORT|OMP|MKL|OPENBLAS|TORCH|PYTORCH|UV|PIP|SSL|XDG_CACHE|CUDNN|TENSORRT|TRT|DASK";
    let names = "PATH|LD_LIBRARY_PATH|(HTTPS?|ALL|NO)_PROXY|(REQUESTS|CURL)_CA_BUNDLE|OLIVE_PRESS_(TORCH|NVIDIA)_INDEX";
    Regex::new(&format!("(?i)^(({prefixes})_.*|{names})$")).expect("a valid pattern")
});
static SECRET_NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("(?i)(^|_)(TOKEN|SECRET|PASS(WORD|WD|PHRASE)?|CREDENTIALS?|(API)?KEY|PAT|CONNECTION_STRING)$|SECRET_")
        .expect("a valid pattern")
});
/// The `user:password@` of an address.
pub(crate) static CREDENTIALS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(://)[^/\s@]+@").expect("a valid pattern"));

/// They would make our Python load, or uv install into, something other than our environment.
const WITHHELD: [&str; 5] = ["VIRTUAL_ENV", "CONDA_PREFIX", "UV_PYTHON", "UV_SYSTEM_PYTHON", "UV_NO_VERIFY_HASHES"];

/// This process's variables that bear on a job.
pub fn current() -> Variables {
    let mut all: Variables = own().filter(|(name, _)| CARRIED.is_match(name)).collect();
    if let Some(image) = std::env::var_os("APPIMAGE").and(std::env::var("APPDIR").ok()) {
        leave_image(&mut all, &image);
    }
    all
}

/// An AppImage puts its own folders on the paths, and their libraries are not for Python.
fn leave_image(all: &mut Variables, image: &str) {
    for (_, list) in all.iter_mut().filter(|(name, _)| ["PATH", "LD_LIBRARY_PATH"].contains(&name.as_str())) {
        *list = Vec::from_iter(list.split(':').filter(|it| !it.is_empty() && !it.starts_with(image))).join(":");
    }
}

pub fn is_carried(name: &str) -> bool {
    CARRIED.is_match(name)
}

pub fn is_secret(name: &str, value: &str) -> bool {
    // A proxy may be given as user:password@host, with no scheme.
    let is_proxy_login = name.to_uppercase().ends_with("_PROXY") && value.contains('@');
    SECRET_NAME.is_match(name) || CREDENTIALS.is_match(value) || is_proxy_login
}

/// The secrets that a job's processes can see, and so could print.
pub fn secret_values(carried: &Variables) -> Vec<String> {
    let all = carried.clone().into_iter().chain(own());
    all.filter(|(name, value)| is_secret(name, value)).map(|(_, value)| value).collect()
}

/// The runner inherited its variables from whoever started it, which need not be who submitted the job.
pub(crate) fn apply(carried: &Variables, command: &mut Command) {
    for (name, _) in own().filter(|(name, _)| CARRIED.is_match(name) || name.starts_with("PYTHON")) {
        command.env_remove(name);
    }
    command.envs(carried).env("PYTHONUTF8", "1").env("PYTHONUNBUFFERED", "1");
    for name in WITHHELD {
        command.env_remove(name);
    }
}

fn own() -> impl Iterator<Item = (String, String)> {
    std::env::vars_os().filter_map(|(name, value)| {
        let name = name.into_string().ok()?;
        // Windows ignores the case of names, and usually spells this one `Path`.
        Some((if cfg!(windows) { name.to_uppercase() } else { name }, value.into_string().ok()?))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_appimages_folders_are_kept_from_jobs() {
        let mut all = Variables::from([("LD_LIBRARY_PATH".into(), "/tmp/.m/usr/lib/:/opt/cuda/lib64:".into())]);
        leave_image(&mut all, "/tmp/.m");
        assert_eq!(all["LD_LIBRARY_PATH"], "/opt/cuda/lib64");
    }

    #[test]
    fn secrets_are_told_from_settings() {
        for (name, value) in [
            ("HF_TOKEN", "x"),
            ("UV_INDEX_WORK_PASSWORD", "x"),
            ("https_proxy", "me:pw@proxy:8080"),
            ("PIP_INDEX_URL", "https://me:pw@mirror.example/simple"),
        ] {
            assert!(CARRIED.is_match(name) && is_secret(name, value), "{name}");
        }
        for (name, value) in [("HF_HOME", "/data"), ("HF_TOKEN_PATH", "/t"), ("https_proxy", "http://proxy:8080")] {
            assert!(CARRIED.is_match(name) && !is_secret(name, value), "{name}");
        }
        assert!(!CARRIED.is_match("AWS_SECRET_ACCESS_KEY"));
    }
}
