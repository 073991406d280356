//! Whether a reported capacity holds in a fresh run and breaks at one and a half times the rate, and what batching gains.

use serde_json::json;

use crate::{
    optimizing::DISTILBERT,
    rig::{Sandbox, repository},
    score::Score,
};

pub fn run(score: &mut Score) {
    let sandbox = Sandbox::new();
    let model = json!({ "type": "HfModel", "model_path": DISTILBERT, "task": "text-classification" });
    let passes = json!({ "convert": { "type": "OnnxConversion" }, "quantize": { "type": "OnnxDynamicQuantization" } });
    sandbox.recipe("distilbert.json", json!({ "input_model": model, "passes": passes }));
    let sentences = repository().join("examples/distilbert/sentences.tsv").display().to_string();
    sandbox.json(&["run", "good.json", "--no-measure"], 0);
    sandbox.json(&["run", "distilbert.json", "--no-measure", "--data", &sentences], 0);

    for (id, name, slo_ms) in [("1", "the tiny network", 20.0), ("2", "DistilBERT INT8", 100.0)] {
        let asked = ["capacity", id, "--slo-ms", &slo_ms.to_string()];
        let found = sandbox.json(&asked, 0);
        println!("  {name}: {}\n    {}", found["sentence"], found["remarks"]);
        let p99_at = |share: f64| {
            let rate = (found["requests_per_second"].as_f64().unwrap() * share).to_string();
            let ran = sandbox.run(&[&asked[..], &["--rate", &rate, "--seed", "7", "--json"]].concat());
            serde_json::from_str::<serde_json::Value>(&ran.stdout).unwrap()["at"]["p99_ms"].as_f64().unwrap()
        };
        score.ratio(1.0, [p99_at(1.0), slo_ms], "ms", "p99 with another seed, to the objective");
        score.ratio(1.0, [slo_ms, p99_at(1.5)], "ms", "the objective, to p99 at 1.5 times the rate");
        if id == "1" {
            score.at_most(
                1.0 / 3.0,
                1.0 / found["batching_gain"].as_f64().unwrap(),
                "the rate without batching, to that with",
            );
        }
    }
}
