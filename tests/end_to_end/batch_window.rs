//! The Batches screen in the real window.

use serde_json::json;

use crate::rig::{Desktop, Sandbox};

#[test]
#[ignore = "slow suite"]
fn a_batch_file_is_mended_as_it_is_typed_and_a_sweep_from_the_form_runs_and_is_compared() {
    let sandbox = Sandbox::new();
    let file =
        sandbox.write("b.yaml", "mine:\n  inputs: [tiny.onnx]\n  matrix:\n    configs:\n      - int8\n      - int");
    let window = Desktop::open(&sandbox);
    window.resize(1024, 700);
    window.drop_files(std::slice::from_ref(&file));
    window.until_text("Line 6 · unknown-config");
    window.until_text("Has mistakes");
    window.screenshot("batch-mistake");
    window.click_in_editor(400, 300);
    window.xdotool(&["key", "ctrl+End", "key", "4"]);
    window.until_text("2 runs");
    window.until_text("int4 OnnxBlockWiseRtnQuantization");
    window.click("Save");
    crate::rig::until("it is saved", || std::fs::read_to_string(&file).unwrap().ends_with("int4").then_some(()));

    window.click("Recipe");
    window.drop_files(&[sandbox.path("good.json")]);
    window.until_text("No problems");
    window.click("Sweep…");
    window.choose("Parameter to vary", "quantize: per_channel");
    window.choose("Parameter to vary", "quantize: precision");
    window.fill("quantize: precision", "int8, uint8");
    window.screenshot("sweep");
    window.click("Make the batch");
    window.until_text("4 runs");
    window.screenshot("batch");
    window.click("Run good-sweep");
    window.until_text("0 of 4 completed");
    window.until_text("4 of 4 completed");
    sandbox.json(&["wait"], 0);
    window.until_text("None of 4 is degraded.");
    window.click("Where the time went");
    window.until_text("compare outputs");
    window.until_text("The bottleneck is");
    window.screenshot("batch-time");
    window.click("Compare good-sweep");
    window.until_text("5 models");
    assert_eq!(
        sandbox.job(4)["recipe"]["passes"]["quantize"],
        json!({ "type": "OnnxDynamicQuantization", "per_channel": false, "precision": "uint8" })
    );
}
