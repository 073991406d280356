//! A search, a repair and a capacity test in the real window.

use crate::{
    optimizing::with_a_damaged_job,
    rig::{Desktop, Sandbox, until},
};

fn until_ended(sandbox: &Sandbox, id: &str) {
    until("it is queued", || (sandbox.run(&["show", id]).status == 0).then_some(()));
    sandbox.json(&["wait", id], 0);
}

#[test]
#[ignore = "slow suite"]
fn a_damaged_job_is_repaired_its_capacity_is_measured_and_a_dropped_model_is_optimized() {
    let sandbox = with_a_damaged_job();
    let window = Desktop::open(&sandbox);
    window.resize(1024, 700);
    window.click("Repair…");
    window.click("Repair");
    until_ended(&sandbox, "2");
    window.see("repair", "leaves 1 of 6 quantised nodes in float");

    window.act("//table//button[.='damaged, repaired']", "click", &serde_json::json!({}));
    window.click("Capacity");
    window.fill("For each rate", "1");
    window.fill("p99 under", "500000");
    window.click("Measure the capacity");
    until_ended(&sandbox, "4");
    window.see("capacity", "The bottleneck is");
    window.click("For Triton…");
    window.save_as("Export the settings", &sandbox.scratch("config.pbtxt"));
    window.until_text("Saved as config.pbtxt");

    window.drop_files(&[sandbox.path("tiny.onnx")]);
    window.act("//summary", "click", &serde_json::json!({}));
    window.choose("Goal", "The smallest");
    window.fill("Quality that it may lose", "0");
    window.fill("Size ≤", "0.1");
    window.see("optimize", "Make a model faster");
    window.click("Start");
    until_ended(&sandbox, "5");
    window.see("nothing-found", "The nearest was");
    window.act("//button[starts-with(., 'Search again with a budget of')]", "click", &serde_json::json!({}));
    window.until_text(" left");
    sandbox.json(&["wait"], 0);
    window.see("optimized", "The choice is");
}
