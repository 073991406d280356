//! The slow suite: searches and a repair on real models. The benchmarks judge their speed.

use serde_json::Value;

use crate::{
    real_comparisons::{pictures, sentences},
    rig::{Sandbox, shared},
};

/// The choice, if it has one, and the search.
fn optimized(sandbox: &Sandbox, model: &str, data: &str, more: &[&str]) -> (Value, Value) {
    let jobs = sandbox.json(&[&["optimize", model, "--data", data], more].concat(), 0);
    eprintln!("{}", sandbox.run(&["show", "1"]).stdout);
    (jobs[0].clone(), sandbox.job(1))
}

#[test]
#[ignore = "slow suite"]
fn minilm_is_optimized_by_its_cosine() {
    let (choice, search) = optimized(&Sandbox::new(), "hf:sentence-transformers/all-MiniLM-L6-v2", &sentences(), &[]);
    assert_eq!(
        (&search["findings"]["choice"], choice["conditions"]["agreement_kind"].as_str()),
        (&choice["id"], Some("cosine"))
    );
    assert!(choice["metrics"]["agreement"].as_f64() > Some(0.985));
}

#[test]
#[ignore = "slow suite"]
fn resnet_50_is_optimized_with_calibrated_candidates() {
    let sandbox = Sandbox::new();
    let (_, search) = optimized(
        &sandbox,
        "hf:microsoft/resnet-50",
        &pictures(&sandbox),
        &["--max-quality-drop", "5", "--runtime", "onnxruntime"],
    );
    let candidates = search["findings"]["candidates"].as_array().unwrap();
    assert!(candidates.iter().all(|it| it["name"].as_str().unwrap().starts_with("static INT8") && it["rows"] != 0));
}

#[test]
#[ignore = "slow suite"]
fn a_search_for_openvino_gives_its_format_which_can_be_measured_again() {
    let sandbox = Sandbox::new();
    let more = ["--runtime", "openvino", "--goal", "size", "--max-quality-drop", "100"];
    let (_, search) = optimized(&sandbox, "hf:timm/resnet18.a1_in1k", &pictures(&sandbox), &more);
    let candidates = search["findings"]["candidates"].as_array().unwrap();
    assert!(candidates.iter().all(|it| it["name"].as_str().unwrap().starts_with("OpenVINO") && it["rows"] != 0));
    let again = sandbox.json(&["compare", "1", "--measure"], 0);
    assert!(again["sessions"].to_string().contains("OpenVINO 20"), "{again}");
}

#[test]
#[ignore = "slow suite"]
fn the_damaged_distilbert_is_repaired() {
    let (Some(damaged), Some(data)) =
        (shared("cases/recipes/distilbert-static-int8-damaged.json"), shared("data/sst2/validation.tsv"))
    else {
        return;
    };
    let sandbox = Sandbox::new();
    assert!(sandbox.json(&["run", &damaged, "--data", &data], 0)[0]["metrics"]["accuracy"].as_f64() < Some(0.55));
    let job = sandbox.json(&["repair", "1"], 0);
    eprintln!("{}", sandbox.run(&["show", "2"]).stdout);
    assert!(
        job["metrics"]["accuracy"].as_f64() >= Some(0.9) && job["verdict"]["speed"] == "faster",
        "{}",
        job["summary"]
    );
}
