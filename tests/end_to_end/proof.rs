//! `doctor --prove`, and its button.

use serde_json::{Value, json};

use crate::rig::{Desktop, Sandbox};

const STEPS: [&str; 7] = ["environment", "libraries", "Olive pass", "load", "answers", "timing", "memory"];

fn steps(proof: &Value, provider: &str) -> Vec<(String, Value)> {
    let own = proof["steps"].as_array().unwrap().iter().filter(|step| step["provider"] == provider);
    own.map(|step| (step["name"].as_str().unwrap().to_owned(), step["problem"]["code"].clone())).collect()
}

#[test]
fn the_cpu_is_proved_beside_a_broken_driver_and_the_report_keeps_no_secret() {
    let mut sandbox = Sandbox::new();
    sandbox.own_environments();
    sandbox.stand_in_for_nvml();
    sandbox.set("STAND_IN_DRIVER", "mismatch");
    sandbox.set("HF_TOKEN", "hf_notForAnyReport0123456789");
    sandbox.write(sandbox.home().join("environment.log"), "It was sent hf_notForAnyReport0123456789\n");

    let proof = sandbox.json(&["doctor", "--prove"], 1);
    assert_eq!(steps(&proof, "cpu"), STEPS.map(|name| (name.to_owned(), Value::Null)));
    for provider in ["cuda", "tensorrt"] {
        assert_eq!(steps(&proof, provider), [("environment".to_owned(), json!("driver-broken"))]);
    }
    let report = std::fs::read_to_string(proof["report_file"].as_str().unwrap()).unwrap();
    assert!(report.contains("cuda, environment: FAILED [driver-broken]") && report.contains("It was sent"), "{report}");
    assert!(!report.contains("hf_notFor") && !report.contains(sandbox.home().to_str().unwrap()), "{report}");
    assert_eq!(sandbox.json(&["jobs"], 0), json!([]));
}

#[test]
#[ignore = "slow suite"]
fn a_machine_with_only_a_cpu_passes_in_the_window_and_on_the_command_line() {
    let mut sandbox = Sandbox::new();
    sandbox.own_environments();
    sandbox.set("CUDA_VISIBLE_DEVICES", "-1");
    let window = Desktop::open(&sandbox);
    window.click("Machine");
    window.click("Prove");
    window.until_text("cpu: memory");
    assert!(!window.text().contains("Failed"), "{}", window.text());
    window.screenshot("proof");
    window.click("Copy report");
    assert!(window.clipboard().contains("cpu, answers: Within"));
    assert_eq!(sandbox.json(&["doctor", "--prove"], 0)["passed"], true);
}
