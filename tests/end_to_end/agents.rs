//! The server for agents, with the protocol's official Python client. The agents are in `agents.py`.

use std::fs;

use serde_json::json;

use crate::{
    rig::{Desktop, Sandbox, program, repository},
    tasks::in_pytorch,
};

fn act(sandbox: &Sandbox, case: &str) {
    let script = fs::read_to_string(repository().join("tests/end_to_end/agents.py")).unwrap();
    let tools = repository().join(".tools/python");
    assert!(tools.join("mcp").exists(), "run scripts/test");
    let arguments = json!([program("olive-press"), case]);
    sandbox.python(&format!("import sys\nsys.path.insert(0, {})\nsys.argv[1:] = {arguments}\n{script}", json!(tools)));
}

#[test]
fn an_agent_goes_from_a_model_to_a_saved_one() {
    let sandbox = Sandbox::new();
    in_pytorch(&sandbox, "classes");
    act(&sandbox, "from_a_model_to_a_saved_one");
}

#[test]
fn an_agent_keeps_its_limits_and_its_jobs_show_in_the_window() {
    let mut sandbox = Sandbox::new();
    sandbox.set("HF_TOKEN", "a-secret-of-ours");
    let window = Desktop::open(&sandbox);
    act(&sandbox, "within_its_limits");
    window.until_text("optimize tiny");
    window.act("//strong[.='optimize tiny']", "click", &json!({}));
    window.until_text("Added by the agent <b>Helper</b>");
    window.screenshot("agent");
    assert_eq!(window.barriers(), [""; 0]);
    let jobs = sandbox.json(&["jobs"], 0);
    assert!(jobs.as_array().unwrap().iter().all(|job| job["options"]["agent"] == "<b>Helper</b>"), "{jobs}");
}
