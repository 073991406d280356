//! Faults that meet a job at work.

use std::{process::Stdio, thread::sleep, time::Duration};

use serde_json::Value;

use super::Storm;
use crate::rig::{
    ids,
    processes::{signal, until_gone},
    until,
};

#[derive(Debug, Clone, Copy)]
pub enum Kind {
    Build,
    Batch,
    Measurement,
    LoadTest,
    Search,
    Repair,
}

#[derive(Debug, Clone, Copy)]
pub enum Fault {
    RunnerKilled,
    LauncherKilled,
    FullDisk,
}

impl Kind {
    fn command(self) -> &'static str {
        match self {
            Self::Build => "run r.json --no-cache",
            Self::Batch => "batch * --no-cache",
            Self::Measurement => "compare 1 --time 1s",
            Self::LoadTest => "capacity 1 --slo-ms 0.001",
            Self::Search => "optimize tiny.onnx --provider cpu --max-size 1kB",
            Self::Repair => "repair 1",
        }
    }
}

impl Fault {
    /// The codes that a job may end with.
    fn codes(self) -> &'static [&'static str] {
        match self {
            Self::RunnerKilled => &["interrupted", "cancelled"],
            Self::LauncherKilled => &["killed", "candidate-failed"],
            Self::FullDisk => &["disk-full", "candidate-failed", "interrupted", "cancelled"],
        }
    }
}

impl Storm {
    /// At a random moment of a random stage, since time alone would nearly always hit the import of Olive. False if
    /// nothing was hit.
    pub(super) fn hit_a_job(&mut self, kind: Kind, fault: Fault) -> bool {
        let (sandbox, earlier) = (&self.disk.sandbox, ids(&self.jobs().into()));
        let mut command = sandbox.command("olive-press");
        command.args(kind.command().split(' ')).stdout(Stdio::null()).stderr(Stdio::null());
        let mut client = command.spawn().unwrap();
        let at_work = || sandbox.json(&["jobs", "--status", "setting_up,running,measuring"], 0)[0].clone();
        let share = self.random.f64();
        until("a job reaches the stage", || {
            let stages = at_work()["stages"].as_array().cloned().unwrap_or_default();
            let stage = stages.get((share * stages.len() as f64) as usize);
            (stage.is_some_and(|it| it["status"] != "pending") || client.try_wait().unwrap().is_some()).then_some(())
        });
        sleep(Duration::from_millis(self.random.u64(0..150)));

        let launchers = sandbox.launchers();
        let is_hit = client.try_wait().unwrap().is_none()
            && match fault {
                Fault::RunnerKilled => sandbox.runners().first().is_some_and(|runner| signal("-KILL", runner)),
                Fault::LauncherKilled => self.random.choice(&launchers).is_some_and(|it| signal("-KILL", it)),
                Fault::FullDisk => {
                    self.disk.fill(self.random.u64(0..100_000));
                    sleep(Duration::from_millis(self.random.u64(200..1500)));
                    self.disk.free();
                    true
                }
            };
        if is_hit && matches!(fault, Fault::RunnerKilled) {
            until_gone(&launchers);
        }
        client.wait().unwrap();
        sandbox.run(&["wait"]);
        let stopped = self.retry_the_stopped(fault.codes());
        self.assert_sound(true);
        assert!(ids(&self.jobs().into()).iter().any(|id| !earlier.contains(id)), "{kind:?} has left no job");
        if is_hit {
            self.count(format!("{fault:?} in a {kind:?}, {}", if stopped { "retried" } else { "survived" }));
        }
        self.delete_all_but(2);
        is_hit
    }

    /// Checks first that each one is in a true state. Returns whether there were any.
    fn retry_the_stopped(&mut self, codes: &[&str]) -> bool {
        let is_stopped = |job: &&Value| job["status"] != "completed";
        let jobs = self.jobs();
        if !jobs.iter().any(|job| is_stopped(&job)) {
            return false;
        }
        self.assert_sound(false);
        for job in jobs.iter().filter(is_stopped) {
            let code = job["error"]["code"].as_str().unwrap_or("cancelled");
            assert!(codes.contains(&code), "{} is {}: {}", job["name"], job["status"], job["error"]);
            // A search that is retried takes its candidates along.
            let (sandbox, id) = (&self.disk.sandbox, job["id"].to_string());
            if is_stopped(&&sandbox.json(&["show", &id], 0)) {
                sandbox.json(&["retry", &id], 0);
            }
        }
        true
    }
}
