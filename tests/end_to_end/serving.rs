//! The real endpoint, with NVIDIA's own client. The callers are in `serving.py`.

use std::fs;

use serde_json::json;

use crate::{
    rig::{Sandbox, program, repository},
    tasks::in_pytorch,
};

fn call(sandbox: &Sandbox, cases: &[&str]) {
    let script = fs::read_to_string(repository().join("tests/end_to_end/serving.py")).unwrap();
    let tools = repository().join(".tools/python");
    assert!(tools.join("tritonclient").exists(), "run scripts/test");
    let arguments = json!([&[program("olive-press").to_str().unwrap()], cases].concat());
    sandbox.python(&format!("import sys\nsys.path.append({})\nsys.argv[1:] = {arguments}\n{script}", json!(tools)));
}

#[test]
fn each_caller_gets_a_direct_sessions_answers_whatever_the_others_send() {
    let sandbox = Sandbox::new();
    in_pytorch(&sandbox, "entities");
    let mut recipe = sandbox.json(&["new", "model", "--preset", "int8"], 0);
    sandbox.write("recipe.json", recipe.to_string());
    recipe["passes"].as_object_mut().unwrap().shift_remove("quantize");
    sandbox.write("float.json", recipe.to_string());
    sandbox.json(&["run", "float.json", "recipe.json", "--no-measure"], 0);
    call(&sandbox, &["in_batches", "quantised_dynamically"]);
}

#[test]
fn a_server_keeps_its_limits_outlives_its_worker_and_answers_before_it_stops() {
    let sandbox = Sandbox::new();
    sandbox.json(&["run", "good.json", "--no-measure"], 0);
    call(&sandbox, &["limits_and_faults", "on_any_address"]);
    assert_eq!(sandbox.launchers().into_iter().filter(|it| !sandbox.processes("--fork").contains(it)).count(), 0);

    let found = sandbox.json(&["capacity", "1", "--slo-ms", "500000", "--time", "1s", "--rate", "50", "--http"], 0);
    assert!(found["sentence"].as_str().unwrap().starts_with("Over HTTP") && found["at"]["requests"] == 50, "{found}");
}
