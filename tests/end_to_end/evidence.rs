//! Nothing succeeds on evidence that is missing, and what is stored outlasts damage and a move.

use std::fs;

use serde_json::{Value, json};

use crate::rig::{Sandbox, statuses, until};

fn code(sandbox: &Sandbox, arguments: &[&str]) -> Value {
    sandbox.json(arguments, 1)["error"]["code"].take()
}

#[test]
fn data_that_was_named_is_used_or_the_job_does_not_complete() {
    let sandbox = Sandbox::new();
    sandbox.write("texts.tsv", "text\tlabel\na funny film\t1\na dull one\t0\n");
    assert_eq!(code(&sandbox, &["run", "good.json", "--data", "texts.tsv"]), "invalid-data");
    assert_eq!(sandbox.json(&["jobs"], 0), json!([]));

    sandbox.python("import numpy\nnumpy.savez('narrow.npz', x=numpy.ones((20, 3), 'float32'))");
    let job = sandbox.json(&["run", "good.json", "--data", "narrow.npz"], 1)[0].take();
    assert_eq!((&job["error"]["code"], &job["output"]), (&json!("invalid-data"), &Value::Null), "{job}");
}

#[test]
fn a_moved_data_folder_works_and_no_other_model_stands_in_for_a_result_or_its_baseline() {
    let mut sandbox = Sandbox::new();
    sandbox.json(&["run", "good.json"], 0);
    let moved = sandbox.scratch("moved à côté");
    fs::rename(sandbox.home(), &moved).unwrap();
    sandbox.set("OLIVE_PRESS_HOME", moved.display());
    let output = until("the runner has left the former folder", || {
        Some(sandbox.job(1)["output"].as_str()?.to_owned()).filter(|path| path.contains("à côté"))
    });
    let verified = fs::read(&output).unwrap();
    sandbox.json(&["compare", "1", "--measure", "--time", "1s", "--save", "saved", "--choose", "1"], 0);
    assert!(!fs::read_to_string(sandbox.path("saved/model/model_config.json")).unwrap().contains("v1.0"));

    let uses: [&[&str]; 5] = [
        &["compare", "1", "--save", "again", "--choose", "1"],
        &["compare", "1", "--measure"],
        &["compare", "2", "--measure"],
        &["explain", "1"],
        &["capacity", "1", "--slo-ms", "5"],
    ];
    fs::remove_file(&output).unwrap();
    assert_eq!(uses.map(|asked| code(&sandbox, asked)), ["missing-file"; 5]);
    fs::copy(sandbox.path("tiny.onnx"), &output).unwrap();
    assert_eq!(uses.map(|asked| code(&sandbox, asked)), ["output-changed"; 5]);
    assert!(!sandbox.path("again").exists());
    fs::write(&output, &verified).unwrap();

    let gate = ["compare", "1", "--max-quality-drop", "50", "--measure", "--time", "1s"];
    let baseline = sandbox.json(&["show", "1", "--samples"], 0)["measurements"][0]["baseline"]["model"]["path"].take();
    fs::write(baseline.as_str().unwrap(), &verified).unwrap();
    assert_eq!(code(&sandbox, &gate), "baseline-changed");
    sandbox.json(&["clean", "--all", "--only", "cache"], 0);
    assert_eq!(code(&sandbox, &gate), "baseline-missing");
}

#[test]
fn a_row_that_cannot_be_read_fails_alone_and_is_kept() {
    let sandbox = Sandbox::new();
    sandbox.json(&["add", "good.json", "good.json", "good.json", "--no-measure"], 0);
    let open = format!("import sqlite3\nstore = sqlite3.connect({})\n", json!(sandbox.home().join("olive-press.db")));
    sandbox.python(&format!(
        "{open}store.executescript(\"UPDATE jobs SET options = '7' WHERE id = 1; UPDATE jobs SET stages = '[' WHERE id = 2\")"
    ));
    sandbox.json(&["queue", "start"], 0);
    let jobs = sandbox.json(&["wait", "1", "2", "3"], 1);
    assert_eq!(statuses(&jobs), ["failed", "failed", "completed"]);
    assert!(jobs[0]["error"]["message"].as_str().unwrap().contains("`options`"), "{}", jobs[0]["error"]);
    assert_eq!(statuses(&sandbox.json(&["jobs"], 0)).len(), 3);
    assert_eq!([code(&sandbox, &["retry", "1"]), code(&sandbox, &["rerun", "2"])], ["unreadable-job"; 2]);
    let kept = sandbox.python(&format!(
        "{open}print(*store.execute('SELECT iif(id = 1, options, stages) FROM jobs WHERE id < 3 ORDER BY id'))"
    ));
    assert_eq!(kept.trim(), "('7',) ('[',)");
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_is_lost_is_a_failure_but_a_reader_that_has_gone_is_not() {
    let sandbox = Sandbox::new();
    sandbox.json(&["add", "good.json"], 0);
    fs::write(sandbox.home().join("jobs/1/log.txt"), "a line\n").unwrap();
    for arguments in [&["jobs", "--json"][..], &["jobs"], &["logs", "1"], &["--help"]] {
        let full = fs::File::create("/dev/full").unwrap();
        let ended = sandbox.command("olive-press").args(arguments).stdout(full).output().unwrap();
        let said = String::from_utf8_lossy(&ended.stderr);
        assert!(ended.status.code() == Some(1) && said.contains("standard output"), "{arguments:?}: {said}");

        let closed = std::io::pipe().unwrap().1;
        let ended = sandbox.command("olive-press").args(arguments).stdout(closed).output().unwrap();
        assert!(ended.status.success() && ended.stderr.is_empty(), "{arguments:?}");
    }
}
