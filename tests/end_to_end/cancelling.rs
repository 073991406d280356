//! A cancel ends every process of a job, whatever the job is doing.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    process::Stdio,
    sync::mpsc,
};

use serde_json::{Value, json};

use crate::rig::{
    Sandbox,
    processes::{is_alive, parent_of, signal},
    statuses, until,
};

/// Ignores SIGTERM, as do its child and a grandchild in a session of its own. It logs the three ids.
pub const STUBBORN: &str = r#"
import os, signal, subprocess, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
code = "import subprocess as s; p = s.Popen(['sleep', '900'], start_new_session=True); print(p.pid, flush=True); p.wait()"
child = subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True)
print("holding", os.getpid(), child.pid, child.stdout.readline().strip())
for _ in range(6000):
    os.path.exists("released") or time.sleep(0.05)
"#;

/// A server on loopback that answers only the requests that lack `word`. It tells of each one that it holds.
fn stalling_server(word: &'static str) -> (String, mpsc::Receiver<()>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, (stalled, told)) = (format!("http://{}", listener.local_addr().unwrap()), mpsc::channel());
    std::thread::spawn(move || {
        let mut held = Vec::new();
        for mut client in listener.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map_while(|line| line.ok().filter(|it| !it.is_empty()));
            if lines.collect::<String>().contains(word) {
                held.push(client);
                let _ = stalled.send(());
            } else {
                let _ = write!(client, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n");
            }
        }
    });
    (address, told)
}

fn cancel_once_stalled(sandbox: &Sandbox, recipe: &str, stalled: &mpsc::Receiver<()>, stage: &str) {
    sandbox.json(&["add", recipe], 0);
    sandbox.json(&["queue", "start"], 0);
    until("the server is asked", || stalled.try_recv().ok());
    let job = sandbox.json(&["cancel", "1"], 0);
    let stopped = job["stages"].as_array().unwrap().iter().find(|stage| stage["status"] == "stopped");
    assert_eq!((&job["status"], &stopped.unwrap()["name"]), (&json!("cancelled"), &json!(stage)));
    // Only the runner is left, and the warm parents that it has started for the next job.
    let runners = sandbox.runners();
    let is_parent =
        |id: &String| sandbox.processes("--fork").contains(id) && parent_of(id).is_none_or(|it| runners.contains(&it));
    assert!(sandbox.processes("").iter().all(|id| runners.contains(id) || is_parent(id)));
}

#[test]
fn ctrl_c_cancels_and_ends_a_whole_tree_that_ignores_being_asked() {
    let sandbox = Sandbox::new();
    sandbox.recipe_with_script("stubborn", STUBBORN);
    let mut command = sandbox.command("olive-press");
    command.args(["run", "stubborn.json", "good.json", "--trust", "--json"]);
    let run = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    until("the jobs are queued", || sandbox.json(&["jobs"], 0).get(0).map(drop));
    let processes = &sandbox.until_logged(1, "holding")[1..];
    assert_eq!(processes.iter().filter(|id| is_alive(id)).count(), 3);

    signal("-INT", &run.id().to_string());
    let ended = run.wait_with_output().unwrap();
    let jobs: Value = serde_json::from_slice(&ended.stdout).unwrap();
    assert_eq!((ended.status.code(), statuses(&jobs)), (Some(1), vec!["cancelled", "cancelled"]));
    assert_eq!((&jobs[0]["attempts"], &jobs[1]["attempts"]), (&json!(1), &json!(0)));
    assert!(!processes.iter().any(|id| is_alive(id)));
}

#[test]
fn an_install_that_hangs_is_cancelled_and_leaves_no_environment_ready() {
    let (index, stalled) = stalling_server("/simple/");
    let mut sandbox = Sandbox::new();
    sandbox.set("OLIVE_PRESS_ENVIRONMENTS", "");
    sandbox.set("OLIVE_PRESS_TORCH_INDEX", "off");
    sandbox.set("UV_CACHE_DIR", sandbox.scratch("uv").display());
    sandbox.set("UV_DEFAULT_INDEX", format!("{index}/simple/"));
    cancel_once_stalled(&sandbox, "good.json", &stalled, "environment");
    assert!(sandbox.json(&["env"], 0).as_array().unwrap().iter().all(|it| it["ready"] == false));
}

#[test]
fn a_download_that_hangs_is_cancelled() {
    let (hub, stalled) = stalling_server("/tree/");
    let mut sandbox = Sandbox::new();
    sandbox.set("HF_ENDPOINT", hub);
    sandbox.set("HF_HOME", sandbox.scratch("hf").display());
    sandbox.set("HF_TOKEN", "");
    let model = json!({ "type": "HfModel", "model_path": "org/slow" });
    sandbox.recipe("r.json", json!({ "input_model": model, "passes": { "c": { "type": "OnnxConversion" } } }));
    cancel_once_stalled(&sandbox, "r.json", &stalled, "download");
}
