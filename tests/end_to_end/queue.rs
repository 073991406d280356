//! Steering the queue and its jobs.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::rig::{Sandbox, ids, statuses};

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
    let following = sandbox.command("olive-press").args(["logs", "1", "--follow"]).stdout(Stdio::piped()).spawn();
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

#[test]
fn jobs_are_moved_renamed_searched_pinned_and_deleted_all_or_none() {
    let sandbox = Sandbox::new();
    sandbox.bare_python();
    sandbox
        .json(&["add", "good.json", "old-format.json", "hand-edited.JSON", "own-folders.json", "--python", "bare"], 0);
    sandbox.json(&["move", "4", "3", "--first"], 0);
    sandbox.json(&["move", "2", "--before", "3"], 0);
    assert_eq!(sandbox.json(&["move", "1", "9", "--first"], 1)["error"]["code"], "unknown-job");
    sandbox.json(&["rename", "1", "Été 100%_'"], 0);
    sandbox.json(&["queue", "start"], 0);

    // One failure does not stop the rest.
    let mut jobs = sandbox.json(&["wait"], 1);
    assert_eq!(statuses(&jobs), ["failed"; 4]);
    jobs.as_array_mut().unwrap().sort_by_key(|job| job["started_at"].as_i64());
    assert_eq!(ids(&jobs), [4, 2, 3, 1]);
    for (filter, found) in [
        (vec!["éTÉ", "%_'"], vec![1]),
        (vec!["my-output"], vec![4]),
        (vec!["--status", "completed,queued"], vec![]),
        (vec!["has no olive", "--status", "failed", "--last", "2"], vec![3, 4]),
    ] {
        assert_eq!(ids(&sandbox.json(&[&["jobs"], filter.as_slice()].concat(), 0)), found, "{filter:?}");
    }

    sandbox.json(&["pin", "2"], 0);
    assert_eq!(sandbox.json(&["delete", "1", "2"], 1)["error"]["code"], "pinned");
    assert!(sandbox.home().join("jobs/1").exists());
    sandbox.json(&["delete", "1", "4"], 0);
    assert_eq!(ids(&sandbox.json(&["jobs"], 0)), [2, 3]);
    assert!(!sandbox.home().join("jobs/1").exists());
    assert_eq!(ids(&sandbox.json(&["add", "good.json"], 0)), [5], "an id is never given twice");
}

#[test]
fn a_stopped_job_waits_at_the_head_and_a_time_limit_reaches_a_running_one() {
    let sandbox = Sandbox::new();
    sandbox.held_recipe("held");
    sandbox.json(&["add", "held.json", "good.json", "--trust", "--no-measure"], 0);
    sandbox.json(&["queue", "start"], 0);
    crate::rig::until("it starts", || (sandbox.job(1)["status"] == "running").then_some(()));
    assert_eq!(sandbox.json(&["delete", "1"], 1)["error"]["code"], "wrong-status");
    assert_eq!(sandbox.json(&["queue", "stop"], 0), json!({ "state": "halted", "queued": 2, "active": 0, "due": 0 }));
    assert!(sandbox.job(1)["position"].as_i64() < sandbox.job(2)["position"].as_i64());

    sandbox.json(&["cancel", "2"], 0);
    sandbox.json(&["queue", "start"], 0);
    sandbox.until_logged(1, "holding");
    sandbox.json(&["limit", "1", "1s"], 0);
    let job = &sandbox.json(&["wait", "1"], 1)[0];
    assert_eq!(
        (&job["error"]["code"], &job["remedy"]["action"]),
        (&json!("time-limit"), &json!("retry_without_time_limit"))
    );

    sandbox.release();
    assert_eq!(sandbox.json(&["retry", "1", "--time-limit", "none"], 0)["attempts"], 3);
    let again = sandbox.json(&["rerun", "1", "--set", "passes.quantize.per_channel=true", "--add"], 0);
    assert_eq!((&again["id"], &again["recipe"]["passes"]["quantize"]["per_channel"]), (&json!(3), &json!(true)));
    assert_eq!(sandbox.job(1)["recipe"]["passes"]["quantize"].get("per_channel"), None);
}

#[test]
fn eight_clients_add_at_once_to_a_new_data_folder_and_each_job_runs_once() {
    let sandbox = Sandbox::new();
    sandbox.bare_python();
    std::fs::remove_dir_all(sandbox.home()).unwrap();
    let start = |number: u32| {
        let mut command = sandbox.command("olive-press");
        command.args([
            "run",
            "good.json",
            "old-format.json",
            "--python",
            "bare",
            "--json",
            "--name",
            &number.to_string(),
        ]);
        command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
    };
    let mut acknowledged = Vec::new();
    for (client, number) in Vec::from_iter((0..8).map(start)).into_iter().zip(0..) {
        let jobs: Value = serde_json::from_slice(&client.wait_with_output().unwrap().stdout).unwrap();
        assert!(jobs[0]["name"] == format!("{number}") && jobs[1]["error"]["code"] == "missing-package", "{jobs}");
        acknowledged.extend(ids(&jobs));
    }
    acknowledged.sort_unstable();
    assert_eq!(acknowledged, Vec::from_iter(1..=16));
    for id in acknowledged {
        assert_eq!(sandbox.run(&["logs", &id.to_string(), "--search", ", attempt "]).stdout.lines().count(), 1);
    }
    sandbox.assert_database_is_sound();
}

#[cfg(target_os = "linux")]
#[test]
fn the_desktop_is_told_when_the_queue_ends() {
    use std::{fs, process::Command};

    use crate::rig::{processes::Process, until};

    let mut sandbox = Sandbox::new();
    sandbox.bare_python();
    let (_bus, address) = Process::announcing(Command::new("dbus-daemon").args(["--session", "--print-address"]));
    sandbox.set("DBUS_SESSION_BUS_ADDRESS", &address);
    let heard = sandbox.scratch("heard");
    let mut monitor = Command::new("dbus-monitor");
    let _monitor =
        Process(monitor.args(["--address", &address]).stdout(fs::File::create(&heard).unwrap()).spawn().unwrap());
    let until_heard = |text: &str| until(text, || fs::read_to_string(&heard).unwrap().contains(text).then_some(()));
    until_heard("NameLost");

    sandbox.json(&["add", "good.json", "old-format.json", "--python", "bare"], 0);
    sandbox.json(&["queue", "start"], 0);
    until_heard("string \"The queue has ended\"\n   string \"2 failed\"");
}
