//! Real Dask schedulers and workers, each with a data folder of its own.

use std::{
    fs,
    process::{Command, Stdio},
};

use serde_json::Value;

use super::{Sandbox, processes::Process, repository, until};

pub struct Scheduler {
    pub address: String,
    pub process: Process,
    _home: Sandbox,
}

pub struct Worker {
    pub process: Process,
    pub sandbox: Sandbox,
}

impl Scheduler {
    /// With port 0, on any that is free.
    pub fn start(port: &str) -> Self {
        let home = Sandbox::new();
        let mut command = home.command("olive-press");
        let (process, address) =
            Process::announcing(command.args(["cluster", "start", "--workers", "0", "--port", port]));
        assert!(address.starts_with("tcp://127.0.0.1:"), "{address}");
        Self { address, process, _home: home }
    }
}

impl Worker {
    /// Returns once it has joined. It has none of the user's files.
    pub fn join(sandbox: Sandbox, address: &str, flags: &[&str]) -> Self {
        fs::remove_file(sandbox.path("tiny.onnx")).unwrap();
        let mut command = sandbox.command("olive-press");
        command.args(["worker", address]).args(flags).stdout(Stdio::null());
        let process = Process(command.stderr(fs::File::create(sandbox.scratch("said")).unwrap()).spawn().unwrap());
        let mut worker = Self { process, sandbox };
        worker.until_joined(1);
        worker
    }

    pub fn named(name: &str, address: &str) -> Self {
        Self::join(Sandbox::new(), address, &["--name", name, "--slots", "1"])
    }

    pub fn until_joined(&mut self, times: usize) {
        until("the worker has joined", || {
            let said = fs::read_to_string(self.sandbox.scratch("said")).unwrap();
            assert!(self.process.0.try_wait().unwrap().is_none(), "{said}");
            (said.matches("Joined ").count() >= times).then_some(())
        });
    }
}

impl Sandbox {
    /// A program of the locked Dask environment, which any `cluster` command builds.
    pub fn dask(&self, program: &str) -> Command {
        let lock = fs::read(repository().join("python/locks/dask.txt")).unwrap();
        let all = fs::read_dir(format!("{}/dask", self.variables["OLIVE_PRESS_ENVIRONMENTS"])).unwrap().flatten();
        let locked =
            all.map(|it| it.path()).find(|it| fs::read(it.join("requirements.txt")).is_ok_and(|it| it == lock));
        Command::new(locked.unwrap().join("bin").join(program))
    }

    /// The name of the worker that took each of its attempts.
    pub fn workers_of(&self, job: &Value) -> Vec<String> {
        let log = self.run(&["logs", &job["id"].to_string()]).stdout;
        let takers = log.lines().filter(|line| line.ends_with("has taken it."));
        takers.map(|line| line.split("The worker ").nth(1).unwrap().split(' ').next().unwrap().to_owned()).collect()
    }

    /// Writes `b.yaml`, whose batch `held` says "holding" in its log until the test makes the file `released`.
    pub fn held_batch(&self, more: &str) {
        let released = serde_json::json!(self.path("released"));
        let script = format!(
            "import os, time\nprint('holding in process', os.getpid(), os.environ.get('HF_TOKEN', 'no token')[:8])\n\
             for _ in range(12000):\n    os.path.exists({released}) or time.sleep(0.05)\n"
        );
        self.recipe_with_script("held", &script);
        self.write("b.yaml", format!("held:\n  inputs: [held.json]\n{more}"));
    }
}
