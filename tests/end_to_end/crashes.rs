//! A runner or a launcher that is killed loses nothing.

use serde_json::json;

use crate::{
    cancelling::STUBBORN,
    rig::{
        Sandbox,
        processes::{signal, until_gone},
        until,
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
