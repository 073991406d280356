//! Running batches.

use std::fs;

use serde_json::{Value, json};

use crate::{
    comparing::column,
    rig::{Sandbox, ids, statuses},
};

const SWEEP: &str = "sweep:
  inputs: [tiny.onnx]
  configs:
    - passes:
        tidy: { type: OnnxPeepholeOptimizer }
        quantize: { type: OnnxBlockWiseRtnQuantization, block_size: '${matrix.block}' }
  matrix:
    block: [32, 64, 128]
  local: { concurrency: 3, timeout: 1h }
";

fn stage<'a>(time: &'a Value, name: &str) -> &'a Value {
    time["stages"].as_array().unwrap().iter().find(|stage| stage["name"] == name).unwrap()
}

#[test]
fn a_shared_pass_is_built_once_the_variants_are_timed_together_and_only_what_changed_runs_again() {
    let sandbox = Sandbox::new();
    sandbox.write("batches.yaml", SWEEP);
    assert_eq!(sandbox.json(&["batch", "sw*", "--dry-run"], 0)[2]["recipe"]["passes"]["quantize"]["block_size"], 128);
    assert!(sandbox.json(&["batch", "sweep", "--list-inputs"], 0)[0].as_str().unwrap().ends_with("tiny.onnx"));
    assert_eq!(sandbox.json(&["jobs"], 0), json!([]));

    let jobs = sandbox.json(&["batch", "sweep"], 0);
    assert_eq!(
        (&jobs[1]["name"], &jobs[1]["batch"], &jobs[1]["time_limit_seconds"]),
        (&json!("sweep: block=64"), &json!("sweep"), &json!(3600))
    );
    assert!(jobs[1]["metrics"]["speedup"].is_f64() && jobs[0]["baseline"] == jobs[2]["baseline"], "{}", jobs[1]);
    assert_eq!(jobs[0]["conditions"]["baseline"]["origin"], "input");
    assert_eq!(sandbox.json(&["jobs"], 0), jobs);
    let tidy = stage(&sandbox.json(&["batches", "sweep"], 0)["time"], "tidy").clone();
    assert_eq!((&tidy["done"], &tidy["reused"]), (&json!(3), &json!(2)));
    assert_eq!(column(&sandbox.json(&["compare", "--batch", "sweep"], 0), "/pairing"), ["together"; 4]);

    // The same bytes as from plain Olive in a process of its own.
    sandbox.write("plain.json", jobs[2]["recipe"].to_string());
    sandbox.python(
        "from olive.cli.launcher import main; main(['run', '--config', 'plain.json', '--output_path', 'plain'])",
    );
    assert_eq!(
        fs::read(sandbox.path("plain/model.onnx")).unwrap(),
        fs::read(jobs[2]["output"].as_str().unwrap()).unwrap()
    );

    assert_eq!(sandbox.json(&["batch", "sweep"], 0), jobs);
    let again = |flags: &[&str]| ids(&sandbox.json(&[&["batch", "sweep", "--no-measure"], flags].concat(), 0));
    fs::remove_file(jobs[0]["output"].as_str().unwrap()).unwrap();
    sandbox.write("batches.yaml", SWEEP.replace("128]", "128, 16]"));
    assert_eq!(again(&[]), [5, 2, 3, 6]);
    assert_eq!(again(&["--force", "--serial", "--time-limit", "2h"]), [7, 8, 9, 10]);
    let serial = sandbox.json(&["batches", "sweep"], 0)["time"].take();
    assert!(
        stage(&serial, "verify")["concurrency"].as_f64() < Some(1.001) && sandbox.job(7)["time_limit_seconds"] == 7200
    );
    let mut model = fs::read(sandbox.path("tiny.onnx")).unwrap();
    model[100_000] ^= 1;
    sandbox.write("tiny.onnx", model);
    assert_eq!(again(&[]), [11, 12, 13, 14]);

    sandbox.json(&["delete", "1", "2", "3"], 0);
    assert!(!sandbox.home().join("jobs/4").exists(), "their measurement goes with them");
}

/// Each of two runs stays in its second pass until the other has reached it, and then for a while longer.
const SLOW_ROWS: &str = "import glob, os, random, time, numpy as np\nfrom olive.data.registry import Registry\n\
    @Registry.register_dataset()\ndef rows(scale, **_):\n    print('drew', np.random.rand(), os.getpid())\n    \
    open(f'here-{scale}', 'w').close()\n    while len(glob.glob('here-*')) < 2:\n        time.sleep(0.05)\n    \
    while not os.path.exists('released'):\n        time.sleep(0.05)\n    \
    return [({'x': np.full(256, 1 / scale, np.float32)}, 0)]\n";

#[test]
#[ignore = "slow suite"]
fn builds_overlap_in_processes_of_their_own_a_failure_costs_the_rest_nothing_and_a_slow_stage_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("data/script.py", SLOW_ROWS);
    let data = json!([{ "name": "d", "user_script": "data/script.py", "load_dataset_config": { "type": "rows", "scale": "${matrix.scale}" } }]);
    let config =
        json!({ "data_configs": data, "passes": { "slow": { "type": "OnnxStaticQuantization", "data_config": "d" } } });
    sandbox.write(
        "b.json",
        json!({ "b": { "inputs": ["tiny.onnx"], "configs": [config], "matrix": { "scale": [0, 1, 2] } } }).to_string(),
    );
    assert_eq!(sandbox.json(&["batch", "b", "-f", "b.json"], 1)["error"]["code"], "runs-code");
    sandbox.json(&["batch", "b", "-f", "b.json", "--trust", "--no-measure", "--concurrency", "2", "--add"], 0);
    sandbox.json(&["queue", "start"], 0);
    let drawn = [1, 2].map(|id| sandbox.until_logged(id, "drew"));
    assert!(drawn[0][1] != drawn[1][1] && drawn[0][2] != drawn[1][2] && sandbox.job(3)["status"] == "queued");

    // Held until it has taken twice as long as all else, however slow this machine is.
    crate::rig::until("the pass dominates", || {
        (stage(&sandbox.json(&["batches", "b"], 0)["time"], "slow")["busy"].as_f64() > Some(0.66)).then_some(())
    });
    sandbox.release();
    assert_eq!(statuses(&sandbox.json(&["wait"], 1)), ["failed", "completed", "completed"]);
    let time = sandbox.json(&["batches", "b"], 0)["time"].take();
    assert!(time["sentence"].as_str().unwrap().starts_with("The bottleneck is `slow`"), "{time}");
    assert!(stage(&time, "slow")["concurrency"].as_f64() > Some(1.0) && stage(&time, "slow")["failed"] == 1);
    assert_eq!(sandbox.json(&["stages", "2"], 0)["bottleneck"], "slow");
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "slow suite"]
fn where_there_is_no_fork_a_worker_is_started_ahead_and_a_variant_that_cannot_join_spoils_nothing() {
    let mut sandbox = Sandbox::new();
    sandbox.stand_in_for_nvml();
    let fixed = |size: u32| json!({ "passes": { "fix": { "type": "DynamicToFixedShape", "input_name": ["x"], "input_shape": [[size, 256]] } } });
    sandbox.write(
        "b.json",
        json!({ "b": { "inputs": ["tiny.onnx"], "matrix": { "configs": [fixed(1), fixed(2)] } } }).to_string(),
    );
    sandbox.json(&["batch", "b", "-f", "b.json", "--serial", "--add"], 0);
    sandbox.json(&["queue", "start"], 0);
    // Two reapers with their workers: the first job's, and the spare.
    crate::rig::until("a spare has started", || (sandbox.processes("--preload\0olive\0").len() == 4).then_some(()));
    assert!(sandbox.processes("--fork").is_empty());
    let jobs = sandbox.json(&["wait"], 0);
    assert_eq!([0, 1].map(|at| &jobs[at]["conditions"]["inputs"]["batch_size"]), [1, 2]);
}
