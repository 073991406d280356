//! Models on which quantisation goes wrong. Each failure and each disappointment has its cause named, and each fix works.

use std::fs;

use serde_json::{Value, json};

use crate::rig::{Sandbox, repository, shared};

/// A recipe, the job's status, the code of its error or else of a note, words of that, and whether it offers a fix.
type Case = (&'static str, &'static str, &'static str, &'static str, bool);

const REPORTED: [Case; 18] = [
    ("cast-weights", "failed", "weights-computed", "other nodes compute", true),
    ("gemm-4-bits", "completed", "weights-in-gemm", "Gemm nodes hold them", true),
    ("future-opset", "failed", "input-does-not-load", "Opset 99", false),
    ("even-lengths", "completed", "not-measured", "fails on the inputs that were made up", false),
    ("scripted-lstm", "completed", "weights-computed", "through Unsqueeze", true),
    ("old-opset", "failed", "opset-too-old", "the model has 11", true),
    ("renamed-nodes", "completed", "weights-left", "`nodes_to_quantize` does not name them", false),
    ("misspelt-operator", "completed", "weights-left", "such as `MatMul`", false),
    ("calibration-shape", "failed", "calibration-data", "invalid dimensions", false),
    ("gru", "completed", "weights-left", "GRU nodes hold them", false),
    ("doubles", "completed", "weights-left", "they are float64", false),
    ("stacked-weights", "failed", "weights-with-three-axes", "a scale for each channel", true),
    ("fused-operators", "failed", "types-unknown", "the type of `p`", true),
    ("upsampling", "completed", "weights-left", "OnnxStaticQuantization reaches them", false),
    ("nothing-to-calibrate", "failed", "nothing-to-calibrate", "op_types_to_quantize", false),
    ("not-finite", "failed", "calibration-not-finite", "NaN or infinity in `", false),
    ("infinite-histogram", "failed", "calibration-not-finite", "NaN or infinity in `", false),
    ("uneven-samples", "failed", "calibration-data", "cannot be reshaped", false),
];

const SHARED: [Case; 10] = [
    ("if-subgraph/recipe", "completed", "weights-in-subgraphs", "EnableSubgraph", true),
    ("duplicate-opset/recipe", "failed", "duplicate-opset", "imports the default opset twice", true),
    ("histogram-lengths/recipe", "failed", "calibration-lengths", "inputs of one length", true),
    ("histogram-lengths/recipe-entropy", "failed", "calibration-lengths", "MinMax", true),
    ("already-fp16/recipe", "completed", "already-reduced", "already float16", false),
    ("already-fp16/recipe-fp16", "completed", "already-reduced", "already float16", false),
    ("already-fp16/recipe-unprepared", "failed", "already-reduced", "already float16", false),
    ("sklearn-zipmap/recipe", "failed", "not-a-tensor", "without ZipMap", false),
    ("custom-op/recipe", "failed", "custom-operators", "needs a library of custom operators", false),
    ("string-input/recipe", "completed", "not-measured", "--data", false),
];

fn is_explained(sandbox: &Sandbox, recipe: &str, (name, status, code, words, has_fix): Case) {
    let job = sandbox.json(&["run", recipe], i32::from(status == "failed"))[0].take();
    let problems = if status == "failed" { json!([job["error"]]) } else { job["notes"].clone() };
    let names_it = |it: &Value| it["code"] == code && it.to_string().contains(words);
    assert!(problems.as_array().unwrap().iter().any(names_it), "{name}: {problems}");
    assert!(!job["notes"].to_string().contains("halves the size"), "{name}: {}", job["notes"]);
    assert_eq!(job["fix"].is_string(), has_fix, "{name}");
    if has_fix {
        let fixed = sandbox.json(&["rerun", &job["id"].to_string(), "--fix"], 0);
        assert!(fixed["metrics"]["compression"].as_f64() > Some(1.5) && fixed["fix"].is_null(), "{name}: {fixed}");
    }
}

fn with_reported_faults() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.python(&fs::read_to_string(repository().join("tests/end_to_end/reported_faults.py")).unwrap());
    sandbox
}

#[test]
fn a_failure_is_traced_to_the_input_or_the_pass_and_the_fix_works() {
    let sandbox = with_reported_faults();
    for case in [REPORTED[0], REPORTED[2], REPORTED[17]] {
        is_explained(&sandbox, &format!("{}/recipe.json", case.0), case);
    }
    assert!(sandbox.job(4)["notes"].to_string().contains("itself fails on the inputs that were made up"));
    let on_data = sandbox.json(&["run", "uneven-samples/recipe.json", "--data", "uneven-samples/data.npz"], 1);
    assert!(on_data[0]["error"]["message"].as_str().unwrap().starts_with("The input model itself fails on your data"));

    #[cfg(target_os = "linux")]
    {
        sandbox.json(&["delete", "2", "3", "4", "5"], 0);
        let window = crate::rig::Desktop::open(&sandbox);
        window.until_text("other nodes compute");
        window.screenshot("fix");
        window.click("Preprocess the model first…");
        let edited = format!("return {}?.querySelector('.cm-content')?.textContent ?? ''", crate::rig::EDITOR);
        crate::rig::until("the editor has the fix", || {
            window.script(&edited).as_str()?.contains("\"quant_preprocess\": true").then_some(())
        });
    }
}

#[test]
#[ignore = "slow suite"]
fn every_reported_fault_has_its_cause_named() {
    let sandbox = with_reported_faults();
    for case in REPORTED {
        is_explained(&sandbox, &format!("{}/recipe.json", case.0), case);
    }
}

#[test]
#[ignore = "slow suite"]
fn every_shared_case_has_its_cause_named() {
    let (sandbox, Some(folder)) = (Sandbox::new(), shared("cases/diagnosis")) else { return };
    for case in SHARED {
        is_explained(&sandbox, &format!("{folder}/{}.json", case.0), case);
    }
    for (name, words) in
        [("ort-format", "ORT format"), ("lfs-pointer", "Git LFS pointer"), ("empty-model", "empty file")]
    {
        let checked = sandbox.run(&["check", &format!("{folder}/{name}/recipe.json")]);
        assert!(checked.status == 1 && checked.stdout.contains(words), "{}", checked.stdout);
    }
    let on_its_data = |name: &str, recipe: &str| {
        let (recipe, data) = (format!("{folder}/{name}/{recipe}.json"), format!("{folder}/{name}/data.npz"));
        sandbox.json(&["run", &recipe, "--data", &data], 0)[0].take()
    };
    assert_eq!(on_its_data("string-input", "recipe")["verdict"]["quality"], "kept");
    assert_eq!(on_its_data("sklearn-zipmap", "recipe-fp16")["metrics"]["accuracy"], 0.9);
}
