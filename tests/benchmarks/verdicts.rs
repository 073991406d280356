//! How often a verdict is wrong: that of quality on known damage, and that of speed beside a busy process.

use std::process::Command;

use crate::{
    rig::{Sandbox, known_damage::Tally, processes::Process},
    score::Score,
};

const TRIALS: usize = 40;

/// Twenty equal layers, a copy of them, and twenty-two.
const MODELS: &str = r#"
import numpy as np, onnx
from onnx import helper, numpy_helper
for name, layers in [("plain", 20), ("copy", 20), ("more", 22)]:
    random = np.random.default_rng(0)
    weights = [numpy_helper.from_array(random.standard_normal((384, 384), np.float32) / 20, f"w{at}") for at in range(layers)]
    nodes = [helper.make_node("MatMul", [f"x{at}", f"w{at}"], [f"x{at + 1}"]) for at in range(layers)]
    ends = [[helper.make_tensor_value_info(f"x{at}", 1, [32, 384])] for at in (0, layers)]
    graph = helper.make_graph(nodes, name, *ends, weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), f"{name}.onnx")
"#;

const OLIVES_OWN: &str = r#"
import json, glob, olive.workflows
shapes = {"input_names": ["x0"], "input_shapes": [[32, 384]]}
for number in range(40):
    olive.workflows.run({
        "input_model": {"type": "ONNXModel", "model_path": "plain.onnx"},
        "data_configs": [{"name": "d", "type": "DummyDataContainer", "load_dataset_config": shapes, "dataloader_config": {"type": "no_auto_batch_dataloader"}}],
        "evaluator": {"metrics": [{"name": "time", "type": "latency", "data_config": "d", "sub_types": [{"name": "avg"}]}]},
        "cache_dir": f"cache/{number}", "output_dir": f"olive/{number}", "log_severity_level": 4,
    })
print(*sorted(json.load(open(file))["time-avg"]["value"] for file in glob.glob("olive/*/input_model_metrics.json")))
"#;

pub fn run(score: &mut Score) {
    quality(score);
    speed(score);
}

/// On other seeds than the tests take.
fn quality(score: &mut Score) {
    let tally = Tally::of(100_000, 10_000);
    println!("{tally}");
    score.at_most(0.0, tally.ruined.kept as f64, "of 5,000 ruined models are kept");
    score.at_most(100.0, tally.sound.degraded as f64, "of 5,000 sound models are degraded");
    score.at_most(500.0, tally.sound.unknown as f64, "of 5,000 sound models are unknown");
}

/// Each trial gets a third of the usual time.
fn speed(score: &mut Score) {
    let sandbox = Sandbox::new();
    sandbox.python(MODELS);
    let _busy = Process(Command::new("sh").args(["-c", "while :; do :; done"]).spawn().unwrap());
    let trials = Vec::from_iter(
        (0..TRIALS).map(|_| sandbox.json(&["compare", "plain.onnx", "copy.onnx", "more.onnx", "--time", "5s"], 0)),
    );
    let count = |row: usize, verdicts: &[&str]| {
        trials.iter().filter(|it| verdicts.iter().any(|word| it["rows"][row]["verdict"]["speed"] == *word)).count()
    };
    score.at_most(2.0, count(1, &["faster", "slower"]) as f64, "of 40 trials call a model's copy faster or slower");
    score.at_most(4.0, (TRIALS - count(2, &["slower"])) as f64, "of 40 fail to call a model with 10% more work slower");
    let flagged = trials.iter().filter(|it| it["notes"][0]["code"] == "disturbed").count();
    println!("  The other load was flagged in {flagged} of them.");

    let spread = |what: &str, mut values: Vec<f64>| {
        values.sort_by(f64::total_cmp);
        let (low, high) = (values[0], values[TRIALS - 1]);
        println!("  {what}: {low:.3} to {high:.3}, a spread of {:.1}%", 100.0 * (high / low - 1.0));
    };
    for (row, what) in [(1, "Our speed-up of the copy"), (2, "Our speed-up of the model with more work")] {
        spread(what, trials.iter().map(|it| it["rows"][row]["metrics"]["speedup"].as_f64().unwrap()).collect());
    }
    let own = sandbox.python(OLIVES_OWN);
    spread(
        "Olive's own mean latency of the one model, in ms",
        own.lines().last().unwrap().split(' ').map(|it| it.parse().unwrap()).collect(),
    );
}
