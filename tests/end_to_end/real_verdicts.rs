//! The slow suite: the judge, with no labels, against what real quantised models score on public labels.

use std::fs;

use serde_json::{Value, json};

use crate::rig::{Sandbox, repository, shared};

#[test]
#[ignore = "slow suite"]
fn no_real_model_that_has_lost_5_is_kept_and_few_that_have_lost_under_1_are_degraded() {
    let Some(data) = shared("data") else { return };
    let script = fs::read_to_string(repository().join("tests/end_to_end/real_verdicts.py")).unwrap();
    let mut false_alarms = Vec::new();
    for kind in ["embeddings", "entities", "answers", "reranking", "language"] {
        let sandbox = Sandbox::new();
        let printed = sandbox.python(&format!("import sys\nsys.argv = {}\n{script}", json!(["", kind, data])));
        let scores: Value = serde_json::from_str(printed.lines().last().unwrap()).unwrap();
        let stems = ["original", "per-channel", "per-tensor", "static"];
        let (files, inputs) = (stems.map(|stem| format!("{kind}/{stem}.onnx")), format!("{kind}/data.npz"));
        let flags = ["compare", "--data", &inputs, "--time", "1s"];
        let compared = sandbox.json(&Vec::from_iter(flags.into_iter().chain(files.iter().map(String::as_str))), 0);
        for (at, stem) in stems.into_iter().enumerate().skip(1) {
            let [before, after] = ["original", stem].map(|it| scores[it].as_f64().unwrap());
            let lost = 100.0 * if kind == "language" { after / before - 1.0 } else { before - after };
            let (row, quality) = (&compared["rows"][at], &compared["rows"][at]["verdict"]["quality"]);
            let line =
                format!("{kind}, {stem}: {before:.4} to {after:.4} is {quality}, by {}", row["metrics"]["agreement"]);
            eprintln!("{line} {} {}", row["misses"], row["flags"]);
            assert!(lost <= 5.0 || quality != "kept", "{line}");
            false_alarms.extend((lost < 1.0 && quality == "degraded").then_some(line));
        }
    }
    // Question answering per tensor is one: its logits move by a third of their spread, and as many answers stay right.
    assert!(false_alarms.len() <= 1, "{false_alarms:#?}");
}
