//! The queue: starting, halting, cancelling, and a runner that dies.

use serde_json::{Value, json};

use crate::rig::Sandbox;

fn statuses(jobs: &Value) -> Vec<&str> {
    jobs.as_array().unwrap().iter().map(|job| job["status"].as_str().unwrap()).collect()
}

#[test]
fn add_starts_nothing_run_ignores_a_halt_and_a_halt_lets_the_current_job_end() {
    let sandbox = Sandbox::new();
    sandbox.held_recipe("held");
    let added = sandbox.json(&["add", "held.json", "old-format.json", "--trust", "--no-measure"], 0);
    assert_eq!(statuses(&added), ["queued", "queued"]);
    assert_eq!(sandbox.json(&["wait"], 0), json!([]));
    assert_eq!(statuses(&sandbox.json(&["wait", "2"], 1)), ["queued"]);

    sandbox.json(&["queue", "start"], 0);
    sandbox.until_logged(1, "holding");
    let following =
        sandbox.command("olive-press").args(["logs", "1", "--follow"]).stdout(std::process::Stdio::piped()).spawn();
    assert_eq!(sandbox.json(&["queue", "halt"], 0), json!({ "state": "halted", "queued": 1, "active": 1, "due": 0 }));
    sandbox.release();
    let followed = String::from_utf8(following.unwrap().wait_with_output().unwrap().stdout).unwrap();
    assert!(followed.contains("going on") && followed == sandbox.run(&["logs", "1"]).stdout);

    let job = &sandbox.json(&["run", "hand-edited.JSON", "--no-measure"], 0)[0];
    assert!(job["summary"].as_str().unwrap().starts_with("Verified, not measured"));
    assert_eq!(job["metrics"].get("speedup"), None);
    assert_eq!(statuses(&sandbox.json(&["jobs"], 0)), ["completed", "queued", "completed"]);

    sandbox.json(&["queue", "start"], 0);
    assert_eq!(statuses(&sandbox.json(&["wait"], 0)), ["completed"]);
    assert_eq!(sandbox.json(&["queue"], 0)["state"], "idle");
}

#[cfg(target_os = "linux")]
mod processes {
    use std::process::{Command, Stdio};

    use super::*;
    use crate::rig::{is_alive, until};

    const STUBBORN: &str = "import os, signal, subprocess, sys, time\n\
        signal.signal(signal.SIGTERM, signal.SIG_IGN)\n\
        child = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(900)'])\n\
        print('holding', os.getpid(), child.pid, os.getppid())\n\
        for _ in range(6000):\n    os.path.exists('released') or time.sleep(0.05)\n";

    fn signal(name: &str, process: &str) {
        assert!(Command::new("kill").args([name, process]).status().unwrap().success());
    }

    fn until_gone(processes: &[String]) {
        until("the job's processes have gone", || (!processes.iter().any(|id| is_alive(id))).then_some(()));
    }

    #[test]
    fn ctrl_c_cancels_and_ends_a_whole_tree_that_ignores_being_asked() {
        let sandbox = Sandbox::new();
        sandbox.recipe_with_script("stubborn", STUBBORN);
        let mut command = sandbox.command("olive-press");
        command.args(["run", "stubborn.json", "good.json", "--trust", "--json"]);
        let run = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        until("the jobs are queued", || sandbox.json(&["jobs"], 0).get(0).map(drop));
        let processes = sandbox.until_logged(1, "holding");

        signal("-INT", &run.id().to_string());
        let ended = run.wait_with_output().unwrap();
        let jobs: Value = serde_json::from_slice(&ended.stdout).unwrap();
        assert_eq!((ended.status.code(), statuses(&jobs)), (Some(1), vec!["cancelled", "cancelled"]));
        assert_eq!((&jobs[0]["attempts"], &jobs[1]["attempts"]), (&json!(1), &json!(0)));
        until_gone(&processes[1..3]);
    }

    #[test]
    fn a_killed_runner_leaves_no_process_and_an_interrupted_job_that_can_be_retried() {
        let sandbox = Sandbox::new();
        sandbox.recipe_with_script("stubborn", STUBBORN);
        sandbox.json(&["add", "stubborn.json", "--trust", "--no-measure"], 0);
        sandbox.json(&["queue", "start"], 0);
        let processes = sandbox.until_logged(1, "holding");

        signal("-KILL", &processes[3]);
        until_gone(&processes[1..]);
        assert_eq!(sandbox.job(1)["status"], "interrupted");

        sandbox.release();
        assert_eq!(sandbox.json(&["retry", "1"], 0)["status"], "completed");
        until_gone(&sandbox.until_logged(1, "holding")[1..3]);
    }

    #[test]
    fn a_launcher_that_dies_fails_its_job_and_the_queue_goes_on() {
        let sandbox = Sandbox::new();
        sandbox.recipe_with_script("killed", "import os\nos.kill(os.getpid(), 9)\n");
        sandbox.recipe_with_script("exits", "import os\nos._exit(0)\n");
        let jobs = sandbox.json(&["run", "killed.json", "exits.json", "--trust"], 1);
        assert_eq!((&jobs[0]["error"]["code"], &jobs[1]["error"]["code"]), (&json!("killed"), &json!("crashed")));
    }
}
