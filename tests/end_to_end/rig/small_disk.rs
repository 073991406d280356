//! A data folder on a disk that a test can fill.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use super::{Sandbox, processes::Process};

/// A sandbox whose programs run in a mount namespace of their own, which needs no privilege.
pub struct SmallDisk {
    pub sandbox: Sandbox,
    /// The data folder, as the test reaches it from outside.
    pub home: PathBuf,
    _namespace: Process,
}

impl SmallDisk {
    /// It hides what the data folder held. Nothing, with a word that the test is skipped, where it cannot be made.
    pub fn under(mut sandbox: Sandbox, megabytes: u32) -> Option<Self> {
        fs::create_dir_all(sandbox.home()).unwrap();
        let mut mount = Command::new("unshare");
        let script = format!("mount -t tmpfs -o size={megabytes}m tmpfs \"$0\" && echo mounted && exec cat");
        let (namespace, said) =
            Process::announcing(mount.args(["-Urm", "sh", "-c", &script]).arg(sandbox.home()).stdin(Stdio::piped()));
        if said.is_empty() {
            eprintln!("SKIPPED: this system allows no user namespace, so no disk can be filled");
            return None;
        }
        let (target, folder) =
            (format!("--target={}", namespace.0.id()), format!("--wd={}", sandbox.path("").display()));
        sandbox.through = ["nsenter", "--preserve-credentials", "-U", "-m", &target, &folder].map(String::from).into();
        let home = format!("/proc/{}/root{}", namespace.0.id(), sandbox.home().display()).into();
        Some(Self { sandbox, home, _namespace: namespace })
    }

    /// A path in the data folder, as the programs have it.
    pub fn reach(&self, path: &str) -> PathBuf {
        self.home.join(Path::new(path).strip_prefix(self.sandbox.home()).unwrap())
    }

    pub fn fill(&self, leaving_bytes: u64) {
        let mut ballast = File::create(self.home.join("ballast")).unwrap();
        let fault = io::copy(&mut io::repeat(0).take(u64::MAX), &mut ballast).unwrap_err();
        assert_eq!(fault.kind(), io::ErrorKind::StorageFull);
        ballast.set_len(ballast.metadata().unwrap().len().saturating_sub(leaving_bytes)).unwrap();
    }

    pub fn free(&self) {
        fs::remove_file(self.home.join("ballast")).unwrap();
    }
}
