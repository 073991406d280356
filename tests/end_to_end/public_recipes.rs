//! The slow suite: plans and resolves, without installing, the environments of the public recipes in `../shared`.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::rig::{Sandbox, shared};

fn tally<'a>(title: &str, reasons: impl Iterator<Item = &'a str>) {
    let mut counts = BTreeMap::new();
    reasons.for_each(|reason| *counts.entry(reason).or_insert(0) += 1);
    println!("{title}: {counts:?}");
}

fn review(sandbox: &Sandbox, arguments: &[&str]) -> Vec<Value> {
    serde_json::from_str(&sandbox.run(&[&["env", "plan", "--json"], arguments].concat()).stdout).unwrap()
}

#[test]
#[ignore = "slow suite"]
fn every_public_recipe_gets_a_plan_or_a_reason_and_every_resolved_plan_has_one_runtime() {
    let (Some(root), Some(table)) = (shared("data/olive-recipes"), shared("data/olive-recipes.tsv")) else { return };
    let table = std::fs::read_to_string(table).unwrap();
    let paths: Vec<String> =
        table.lines().skip(1).map(|row| format!("{root}/{}", row.split('\t').next().unwrap())).collect();
    let paths: Vec<&str> = paths.iter().map(String::as_str).collect();

    let mut sandbox = Sandbox::new();
    sandbox.set("CUDA_VISIBLE_DEVICES", "-1");
    let outcome = |review: &Value| review["error"]["code"].as_str().unwrap_or("planned").to_owned();
    tally("With no GPU", review(&sandbox, &paths).iter().map(outcome).collect::<Vec<_>>().iter().map(String::as_str));

    sandbox.stand_in_for_nvml();
    sandbox.set("CUDA_VISIBLE_DEVICES", "0");
    let reviews = review(&sandbox, &paths);
    assert!(reviews.len() == paths.len() && reviews.iter().all(|it| it["plan"].is_object() != it["error"].is_object()));
    tally("With an NVIDIA GPU", reviews.iter().map(outcome).collect::<Vec<_>>().iter().map(String::as_str));

    let mut plans: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for review in reviews.iter().filter(|review| review["plan"].is_object()) {
        plans
            .entry(review["plan"]["environment"].as_str().unwrap())
            .or_default()
            .push(review["path"].as_str().unwrap());
    }
    let mut outcomes = Vec::new();
    for (plan, recipes) in &plans {
        let resolved = review(&sandbox, &[recipes[0], "--resolve", "--trust"]).remove(0);
        let Some(packages) = resolved["packages"].as_array() else {
            println!(
                "{plan} ({} recipes, as {}): {}",
                recipes.len(),
                &recipes[0][root.len()..],
                resolved["error"]["message"]
            );
            outcomes.push(outcome(&resolved));
            continue;
        };
        let names = packages.iter().map(|pin| pin.as_str().unwrap().split(['=', ' ']).next().unwrap());
        let beside = ["genai", "extensions", "qnn"];
        let runtimes =
            names.filter(|name| name.starts_with("onnxruntime") && !beside.iter().any(|it| name.contains(it)));
        assert_eq!(runtimes.count(), 1, "{}: {packages:?}", recipes[0]);
        outcomes.push("resolved".to_owned());
    }
    tally("Distinct plans", outcomes.iter().map(String::as_str));
    let weighted =
        plans.values().zip(&outcomes).flat_map(|(recipes, outcome)| recipes.iter().map(|_| outcome.as_str()));
    tally("Their recipes", weighted);
}

#[test]
#[ignore = "slow suite"]
fn a_public_recipe_that_is_said_to_run_here_is_measured_and_saved() {
    let (Some(root), Some(clips)) = (shared("data/olive-recipes"), shared("data/speech")) else { return };
    let (sandbox, name) = (Sandbox::new(), "openai-whisper-tiny/cpu/whisper-tiny_cpu_int8.json");
    sandbox.json(&["catalogue", "update", "--from", &root], 0);
    assert_eq!(sandbox.json(&["catalogue", "show", name], 0)["runs"], "yes");
    sandbox.json(&["catalogue", "copy", name], 0);
    let job = sandbox.json(&["library", "run", "1", "--trust", "--data", &clips], 0)[0].take();
    // As Transformers' own generation scores on these clips.
    let wer = job["scores"]["wer"]["baseline"].as_f64().unwrap();
    assert!((wer - 0.0633).abs() < 0.001 && job["verdict"]["quality"] == "kept", "{job}");
    let saved = sandbox.json(&["save", "1", "saved"], 0);
    assert!(sandbox.path("saved/predict.py").exists() && saved["notes"] == serde_json::json!([]), "{saved}");
}
