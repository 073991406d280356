//! The processes that a test has started, or that the product has started for it.

use std::{
    fs,
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use super::{Sandbox, until};

/// Ended when it is dropped.
pub struct Process(pub Child);

impl Process {
    /// Returns once it has printed a line, which is empty if it ended first.
    pub fn announcing(command: &mut Command) -> (Self, String) {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("run scripts/test");
        let mut line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        (Self(child), line.trim().to_owned())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Asked, not killed, so that a server removes its socket.
        if self.0.try_wait().is_ok_and(|ended| ended.is_none()) {
            signal("-TERM", &self.0.id().to_string());
        }
        let _ = self.0.wait();
    }
}

/// False if the process had gone.
pub fn signal(name: &str, process: &str) -> bool {
    Command::new("kill").args([name, process]).stderr(Stdio::null()).status().unwrap().success()
}

/// Whether a process exists, and is not just waiting to be reaped.
pub fn is_alive(process: &str) -> bool {
    fs::read_to_string(format!("/proc/{process}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

pub fn parent_of(process: &str) -> Option<String> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    stat.rsplit_once(") ")?.1.split(' ').nth(1).map(str::to_owned)
}

pub fn until_gone(processes: &[String]) {
    until("the job's processes have gone", || (!processes.iter().any(|id| is_alive(id))).then_some(()));
}

impl Sandbox {
    /// The ids of those that were given this data folder, and have `word` in their command line.
    pub fn processes(&self, word: &str) -> Vec<String> {
        let ours = format!("OLIVE_PRESS_HOME={}\0", self.home().display());
        let holds = |id: &str, file: &str, text: &str| {
            fs::read(format!("/proc/{id}/{file}")).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(text))
        };
        let all = fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| entry.file_name().into_string().ok());
        all.filter(|id| id.parse::<u32>().is_ok() && holds(id, "environ", &ours) && holds(id, "cmdline", word))
            .collect()
    }

    pub fn runners(&self) -> Vec<String> {
        self.processes("\0runner\0")
    }

    pub fn launchers(&self) -> Vec<String> {
        self.processes("\0faulthandler\0")
    }
}
