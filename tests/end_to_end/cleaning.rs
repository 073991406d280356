//! What the data folder holds, and cleaning it.

use std::{fs, path::Path};

use serde_json::{Value, json};

use crate::rig::Sandbox;

fn removed(sandbox: &Sandbox, flags: &[&str]) -> Vec<String> {
    let cleaned = sandbox.json(&[&["clean"], flags].concat(), 0);
    let name = |item: &Value| match item["kind"].as_str().unwrap() {
        "cache" => "cache".to_owned(),
        kind => format!("{kind} {}", item["name"].as_str().unwrap()),
    };
    let mut names = Vec::from_iter(cleaned["removed"].as_array().unwrap().iter().map(name));
    names.sort();
    names
}

#[test]
fn the_next_command_removes_what_a_killed_delete_or_save_has_left_and_nothing_else() {
    let sandbox = Sandbox::new();
    sandbox.json(&["add", "good.json", "good.json"], 0);
    sandbox.json(&["delete", "1"], 0);
    for left in ["jobs/1/output/model.onnx", "jobs/7/output/model.onnx", "removals/1", "removals/2"] {
        sandbox.write(sandbox.home().join(left), "");
    }
    let part = sandbox.write(".olive-press-a.part/model/model.onnx", "").ancestors().nth(2).unwrap().to_owned();
    sandbox.write(sandbox.home().join("removals/.olive-press-a.part"), part.to_str().unwrap());
    sandbox.write(sandbox.home().join("removals/.olive-press-b.part"), sandbox.path("").to_str().unwrap());
    sandbox.json(&["jobs"], 0);
    assert!(!part.exists() && sandbox.path("good.json").exists());
    let are_there = ["jobs/1", "jobs/2", "jobs/7", "removals/1"].map(|it| sandbox.home().join(it).exists());
    assert_eq!(are_there, [false, true, true, false]);
}

#[test]
fn a_clean_up_takes_the_oldest_and_nothing_that_is_pinned_needed_or_not_ours() {
    let mut sandbox = Sandbox::new();
    sandbox.own_environments();
    let jobs = sandbox.json(&["run", "good.json", "good.json", "good.json", "--no-measure"], 0);
    let output = |index: usize| Path::new(jobs[index]["output"].as_str().unwrap());
    let of_outputs = sandbox.json(&["clean"], 0)["kinds"][2].take();
    let files = (0..3).flat_map(|index| Sandbox::files_in(output(index).parent().unwrap()).into_values());
    assert_eq!((&of_outputs["items"], &of_outputs["bytes"]), (&json!(3), &json!(files.flatten().count())));
    assert!(removed(&sandbox, &["--older-than", "1d", "--only", "cache,outputs,logs"]).is_empty());
    let keep = format!("{}B", of_outputs["bytes"].as_u64().unwrap() - 1);
    assert_eq!(removed(&sandbox, &["--keep", &keep, "--only", "outputs", "--dry-run"]), ["outputs 1"]);
    assert!(output(0).exists());

    sandbox.json(&["pin", "1"], 0);
    sandbox.recipe("next.json", json!({ "input_model": { "type": "ONNXModel", "model_path": output(1) } }));
    sandbox.json(&["add", "next.json"], 0);
    #[cfg(unix)]
    std::os::unix::fs::symlink(sandbox.path(""), output(2).with_file_name("link")).unwrap();
    let theirs = Sandbox::files_in(&sandbox.path(""));
    assert_eq!(
        removed(&sandbox, &["--all", "--only", "environments,cache,outputs,logs"]),
        ["cache", "cache", "logs 3", "outputs 3"]
    );
    assert_eq!([0, 1, 2].map(|index| output(index).exists()), [true, true, false]);
    assert_eq!(Sandbox::files_in(&sandbox.path("")), theirs);
    assert_eq!((&sandbox.job(3)["output_removed"], &sandbox.job(3)["metrics"]), (&json!(true), &jobs[2]["metrics"]));
    assert_eq!(sandbox.json(&["delete", "2"], 1)["error"]["code"], "in-use");
}

#[test]
fn a_pass_that_a_launcher_is_building_is_left_alone() {
    let sandbox = Sandbox::new();
    let entry = sandbox.home().join("passes").join("a".repeat(24));
    fs::create_dir_all(&entry).unwrap();
    let clean = json!([crate::rig::program("olive-press"), "clean", "--all", "--only", "cache"]);
    let lock = json!(entry.with_extension("lock"));
    sandbox.python(&format!(
        "import filelock, subprocess\nwith filelock.FileLock({lock}):\n    subprocess.run({clean}, check=True)"
    ));
    assert!(entry.exists());
    assert_eq!(removed(&sandbox, &["--all", "--only", "cache"]), ["cache"]);
}

#[cfg(unix)]
#[test]
fn a_job_that_will_not_fit_is_warned_of() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.json(&["add", "good.json"], 0)[0]["notes"], json!([]));
    let free = sandbox.json(&["clean"], 0)["free_bytes"].as_u64().unwrap();
    // Sparse, so it takes no room itself.
    fs::File::create(sandbox.path("tiny.onnx.data")).unwrap().set_len(free / 2).unwrap();
    assert!(sandbox.run(&["add", "good.json"]).stderr.contains("may not fit"));
    assert!(crate::running::note(&sandbox.job(2), "low-disk").contains("an estimated"));
}
