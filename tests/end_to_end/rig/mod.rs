//! What the tests share: a scratch data folder with the command line, and the real window.

#[cfg(target_os = "linux")]
pub mod cluster;
#[cfg(target_os = "linux")]
mod desktop;
#[cfg(target_os = "linux")]
pub mod known_damage;
#[cfg(target_os = "linux")]
pub mod processes;
mod sandbox;
#[cfg(target_os = "linux")]
mod small_disk;

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

#[cfg(target_os = "linux")]
pub use desktop::{Desktop, EDITOR};
pub use sandbox::Sandbox;
#[cfg(target_os = "linux")]
pub use small_disk::SmallDisk;

/// Only a bound on a hang: no test passes or fails by how long it took.
const PATIENCE: Duration = Duration::from_secs(if cfg!(windows) { 600 } else { 240 });

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// One of the workspace's programs, which Cargo puts one folder above the tests.
pub fn program(name: &str) -> PathBuf {
    let built = || std::env::current_exe().unwrap().parent().unwrap().with_file_name("");
    let path = installed().unwrap_or_else(built).join(format!("{name}{}", std::env::consts::EXE_SUFFIX));
    assert!(path.exists(), "{} is not built: run scripts/test", path.display());
    path
}

/// The folder of a package's programs, which are then run with nothing set for them.
pub fn installed() -> Option<PathBuf> {
    std::env::var_os("INSTALLED").map(PathBuf::from)
}

/// A path in `../shared`, or a word that the test is skipped.
pub fn shared(path: &str) -> Option<String> {
    let path = repository().join("../shared").join(path);
    if !path.exists() {
        eprintln!("SKIPPED: {} is absent", path.display());
    }
    path.exists().then(|| path.display().to_string())
}

pub fn statuses(jobs: &serde_json::Value) -> Vec<&str> {
    jobs.as_array().unwrap().iter().map(|job| job["status"].as_str().unwrap()).collect()
}

pub fn ids(jobs: &serde_json::Value) -> Vec<i64> {
    jobs.as_array().unwrap().iter().map(|job| job["id"].as_i64().unwrap()).collect()
}

pub fn until<T>(what: &str, mut condition: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = condition() {
            return value;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}
