//! A runner, a launcher or a client that is killed loses nothing.

use std::{collections::BTreeSet, fs, process::Stdio, thread::sleep, time::Duration};

use serde_json::{Value, json};

use crate::{
    cancelling::STUBBORN,
    rig::{
        Sandbox, ids,
        processes::{signal, until_gone},
        statuses, until,
    },
};

/// A data set for the second pass, which holds that pass until the sandbox is released.
const HOLDING_ROWS: &str = "import numpy as np\nfrom olive.data.registry import Registry\n\
    @Registry.register_dataset()\ndef rows(**_):\n    exec(STUBBORN, {})\n    \
    return [({'x': np.ones(256, np.float32)}, 0)]\n";

#[test]
fn a_killed_runner_leaves_no_process_and_a_retry_resumes_from_the_last_finished_pass() {
    let sandbox = Sandbox::new();
    sandbox.write("data/script.py", format!("STUBBORN = {}\n{HOLDING_ROWS}", json!(STUBBORN)));
    let data = json!([{ "name": "d", "user_script": "data/script.py", "load_dataset_config": { "type": "rows" } }]);
    let passes = json!({
        "first": { "type": "OnnxPeepholeOptimizer" },
        "second": { "type": "OnnxStaticQuantization", "data_config": "d" },
    });
    sandbox.recipe("r.json", json!({ "data_configs": data, "passes": passes }));
    // With no reuse asked for, what the job itself has built is still its own to resume from.
    sandbox.json(&["add", "r.json", "--trust", "--no-measure", "--no-cache"], 0);
    sandbox.json(&["queue", "start"], 0);
    let processes = sandbox.until_logged(1, "holding");

    assert!(signal("-KILL", &sandbox.runners()[0]));
    until_gone(&processes[1..]);
    until("nothing is left", || sandbox.processes("").is_empty().then_some(()));
    assert_eq!(sandbox.job(1)["status"], "interrupted");

    sandbox.release();
    let job = sandbox.json(&["retry", "1"], 0);
    assert_eq!((&job["stages"][2]["cached"], &job["stages"][3]["cached"]), (&json!(true), &json!(false)));
    until_gone(&sandbox.until_logged(1, "holding")[1..]);
}

#[test]
fn a_launcher_that_dies_fails_its_job_and_the_queue_goes_on() {
    let sandbox = Sandbox::new();
    sandbox.recipe_with_script("killed", "import os\nos.kill(os.getpid(), 9)\n");
    sandbox.recipe_with_script("exits", "import os\nos._exit(0)\n");
    let jobs = sandbox.json(&["run", "killed.json", "exits.json", "--trust"], 1);
    assert_eq!((&jobs[0]["error"]["code"], &jobs[1]["error"]["code"]), (&json!("killed"), &json!("crashed")));
}

#[test]
fn six_kills_at_random_moments_lose_nothing() {
    survive_kills(6);
}

#[test]
#[ignore = "slow suite"]
fn a_hundred_kills_at_random_moments_lose_nothing() {
    survive_kills(100);
}

const ADD: [&str; 3] = ["add", "r.json", "--no-cache"];
const BATCH: [&str; 4] = ["batch", "*", "--no-cache", "--add"];

struct Storm {
    sandbox: Sandbox,
    random: fastrand::Rng,
    acknowledged: BTreeSet<i64>,
}

fn survive_kills(kills: u32) {
    let seed = std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut storm = Storm { sandbox: Sandbox::new(), random: fastrand::Rng::with_seed(seed), acknowledged: [].into() };
    let passes = json!({ "tidy": { "type": "OnnxPeepholeOptimizer" }, "int8": { "type": "OnnxDynamicQuantization" } });
    storm.sandbox.recipe("r.json", json!({ "passes": passes }));
    storm.sandbox.write("batches.yaml", "a: { inputs: [r.json] }\nb: { inputs: [r.json] }");
    for number in 0..kills {
        while !match number % 3 {
            0 => storm.kill_at_work(Sandbox::runners),
            1 => storm.kill_at_work(Sandbox::launchers),
            _ => storm.kill_client(),
        } {}
    }

    let Storm { sandbox, acknowledged, .. } = &storm;
    sandbox.run(&["wait"]);
    storm.retry_the_stopped();
    sandbox.json(&["queue", "start"], 0);
    sandbox.run(&["wait"]);
    let jobs = sandbox.json(&["jobs"], 0);
    assert!(acknowledged.is_subset(&ids(&jobs).into_iter().collect()));
    assert!(statuses(&jobs).iter().all(|status| *status == "completed"), "{:?}", statuses(&jobs));
    let models = jobs.as_array().unwrap().iter().map(|job| fs::read(job["output"].as_str().unwrap()).unwrap());
    assert_eq!(models.collect::<BTreeSet<_>>().len(), 1, "every job gives the same model");
    until("no process is left", || sandbox.processes("").is_empty().then_some(()));
    sandbox.assert_database_is_sound();
    let attempts: u64 = jobs.as_array().unwrap().iter().filter_map(|job| job["attempts"].as_u64()).sum();
    eprintln!("{kills} kills with seed {seed}: {} jobs completed in {attempts} attempts", ids(&jobs).len());
}

impl Storm {
    /// At a random moment of a random stage, since time alone would nearly always hit the import of Olive. False if
    /// nothing was hit.
    fn kill_at_work(&mut self, victims: fn(&Sandbox) -> Vec<String>) -> bool {
        self.retry_the_stopped();
        if self.sandbox.json(&["queue"], 0)["queued"] == 0 {
            // The runs of a batch overlap, so a kill can then hit several jobs at once.
            let request = if self.random.u8(0..4) == 0 { &BATCH[..] } else { &ADD };
            self.acknowledged.extend(ids(&self.sandbox.json(request, 0)));
        }
        let stage = self.random.usize(0..9);
        let is_there = |job: &Value| job["stages"][stage]["status"] != "pending";
        self.sandbox.json(&["queue", "start"], 0);
        until("a job reaches the stage", || {
            let jobs = self.sandbox.json(&["jobs", "--status", "setting_up,running,measuring"], 0);
            jobs.get(0).map_or_else(|| self.sandbox.json(&["queue"], 0)["due"] == 0, is_there).then_some(())
        });
        sleep(Duration::from_millis(self.random.u64(0..150)));
        self.random.choice(victims(&self.sandbox)).is_some_and(|victim| signal("-KILL", &victim))
    }

    fn kill_client(&mut self) -> bool {
        let last = self.acknowledged.last().unwrap().to_string();
        let commands = [
            &ADD[..],
            &BATCH,
            &["retry", &last, "--add"],
            &["move", &last, "--first"],
            &["rename", &last, "r"],
            &["queue", "start"],
        ];
        let arguments = self.random.choice(commands).unwrap();
        let mut command = self.sandbox.command("olive-press");
        let mut client =
            command.args(arguments).arg("--json").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        sleep(Duration::from_micros(self.random.u64(0..40_000)));
        client.kill().unwrap();
        let ended = client.wait_with_output().unwrap();
        if let Ok(jobs @ Value::Array(_)) = serde_json::from_slice(&ended.stdout) {
            self.acknowledged.extend(ids(&jobs));
        }
        ended.status.code().is_none()
    }

    /// Checks first that each one is in a true state.
    fn retry_the_stopped(&self) {
        for job in self.sandbox.json(&["jobs", "--status", "failed,cancelled,interrupted"], 0).as_array().unwrap() {
            let state = (job["status"].as_str().unwrap(), job["error"]["code"].as_str().unwrap_or_default());
            assert!(matches!(state, ("interrupted", "interrupted") | ("failed", "killed")), "{}", job["error"]);
            assert!(
                job["output"].is_null() && !self.sandbox.home().join(format!("jobs/{}/output", job["id"])).exists()
            );
            self.sandbox.json(&["retry", &job["id"].to_string(), "--add"], 0);
        }
    }
}
