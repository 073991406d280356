//! The slow suite: real models from the hub, and the public data in `../shared`.

use serde_json::Value;

use crate::rig::{Sandbox, shared};

pub fn run(sandbox: &Sandbox, arguments: &[&str]) -> Value {
    let job = sandbox.json(arguments, 0)[0].take();
    eprintln!("{}: {}\n  {}\n  baseline {}", job["name"], job["summary"], job["metrics"], job["baseline"]);
    job
}

fn figure(figures: &Value, name: &str) -> f64 {
    figures[name].as_f64().unwrap_or_else(|| panic!("no {name} in {figures}"))
}

#[test]
#[ignore = "slow suite"]
fn distilbert_keeps_its_accuracy_in_dynamic_int8_and_loses_it_in_default_static_int8() {
    let (Some(cases), Some(data)) = (shared("cases/recipes"), shared("data/sst2/validation.tsv")) else { return };
    let sandbox = Sandbox::new();
    let job = run(&sandbox, &["run", &format!("{cases}/distilbert-int8.json"), "--data", &data]);
    assert_eq!(figure(&job["baseline"], "accuracy"), 794.0 / 872.0);
    assert_eq!(figure(&job["scores"]["accuracy"], "baseline"), 794.0 / 872.0);
    assert!(job["task"] == "text-classification" && job["main_score"] == "accuracy");
    assert!((3.8..4.1).contains(&figure(&job["metrics"], "compression")));
    assert_eq!(job["verdict"]["quality"], "kept");

    let damaged = format!("{cases}/distilbert-static-int8-damaged.json");
    let labelled = run(&sandbox, &["run", &damaged, "--data", &data]);
    let unlabelled = run(&sandbox, &["run", &damaged]);
    assert!(figure(&labelled["metrics"], "accuracy") < 0.6);
    assert_eq!(unlabelled["metrics"].get("accuracy"), None);
    for job in [labelled, unlabelled] {
        assert!(job["summary"].as_str().unwrap().starts_with("Quality degraded"));
    }

    // With no data at all, a sound model must not be taken for a damaged one.
    assert_eq!(run(&sandbox, &["run", &format!("{cases}/distilbert-int8.json")])["verdict"]["quality"], "kept");
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "slow suite"]
fn the_distilbert_example_runs_with_one_click() {
    let sandbox = Sandbox::new();
    sandbox.json(&["example", "tiny"], 0);
    let window = crate::rig::Desktop::open(&sandbox);
    window.click("Examples");
    window.click("DistilBERT SST-2 to INT8");
    window.until_text("4× smaller, accuracy");
    window.screenshot("window");
    let job = sandbox.job(2);
    assert!(figure(&job["metrics"], "accuracy") > 0.8 && job["verdict"]["quality"] == "kept");

    let Some(data) = shared("data/sst2/validation.tsv") else { return };
    window.drop_files(&[job["source"].as_str().unwrap().into(), data.into()]);
    window.until_text("91.06%");
    assert_eq!(figure(&sandbox.job(3)["scores"]["accuracy"], "baseline"), 794.0 / 872.0);
}
