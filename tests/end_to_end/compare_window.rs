//! The Compare screen in the real window.

use serde_json::json;

use crate::{
    comparing::with_two_jobs,
    rig::{Desktop, Sandbox, until},
};

fn until_rows(window: &Desktop, selector: &str, names: &[&str]) {
    let script =
        format!("return [...document.querySelectorAll('.figures {selector} strong')].map(it => it.textContent)");
    until(&format!("{selector} are {names:?}"), || (window.script(&script) == json!(names)).then_some(()));
}

/// In any order, since they are ranked by their speed.
fn until_listed(window: &Desktop, names: &[&str]) {
    let (script, mut names) =
        ("return [...document.querySelectorAll('.figures strong')].map(it => it.textContent).sort()", names.to_vec());
    names.sort_unstable();
    until(&format!("{names:?} are listed"), || (window.script(script) == json!(names)).then_some(()));
}

#[test]
fn jobs_are_compared_measured_together_and_exported_and_a_colleague_drops_the_export() {
    let (sandbox, odd, original) = (with_two_jobs(&[]), "<img src=x onerror=alert(1)>", "tiny.onnx (original)");
    sandbox.json(&["rename", "2", odd], 0);
    let window = Desktop::open(&sandbox);
    window.resize(1024, 700);
    window.act("//nav/button[.='Compare']", "click", &json!({}));
    window.screenshot("compare-empty");
    window.click("Choose jobs…");
    window.click("Tick all 2");
    window.screenshot("compare-jobs");
    window.click("Compare 2 jobs");
    until_listed(&window, &[original, "int8", odd]);
    window.click("Size");
    until_rows(&window, "tbody", &[odd, "int8", original]);
    window.fill("Size ≤", "0.06\n");
    until_rows(&window, ".out", &["int8", original]);
    until_rows(&window, ".winner", &[odd]);
    window.choose("Up", "Size");
    window.until_text("Size (lower is better)");
    assert!(window.script("return document.querySelector('main img')").is_null());
    window.screenshot("compare");
    window.click("Show all figures");
    window.click("Compression");
    until_rows(&window, "tbody", &[odd, "int8", original]);
    window.choose("Baseline", "int8");
    window.until_text("baseline, fails");
    window.click("Differences");
    window.until_text("OnnxBlockWiseRtnQuantization");

    window.click("Measure together…");
    window.fill("Batch size", "4");
    window.fill("For at most", "1");
    window.screenshot("compare-measure");
    window.click("Measure");
    window.click("Method");
    window.until_text("at batch size 4");
    until_rows(&window, "tbody", &[odd, "int8"]);
    window.click("Export");
    window.click("JSON, with every sample");
    window.save_as("Export the comparison", &sandbox.scratch("ours.json"));
    window.until_text("Saved as ours.json");
    window.click("Save int8 with its recipe and results");
    window.save_as("Name a new folder for the model", &sandbox.scratch("chosen"));
    window.until_text("The model is saved");
    window.click("Close");
    assert!(sandbox.scratch("chosen/model/model.onnx").exists());

    window.click("Queue");
    window.click("int8");
    window.click("More actions");
    window.click("Where the gain came from");
    window.until_text("Time in one call");
    window.until_text("int8 after tidy");
    window.screenshot("compare-explained");
    drop(window);

    let mut colleague = Sandbox::new();
    colleague.set("GTK_THEME", "Adwaita:dark");
    let window = Desktop::open(&colleague);
    window.drop_files(&[sandbox.scratch("ours.json")]);
    until_listed(&window, &["int8", odd]);
    window.click("Latencies");
    window.until_text("The line is the median");
    window.screenshot("compare-dark");
}
