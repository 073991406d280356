//! Tasks and their scores, of which only the launcher knows the names.

use std::fs;

use calamine::{Reader, Xlsx};
use serde_json::{Value, json};

use crate::rig::Sandbox;

/// Writes a model that gives one number, and rows with noisy labels.
const PRICES: &str = r#"
import numpy as np, onnx
from onnx import TensorProto, helper, numpy_helper
random = np.random.default_rng(0)
hidden, last = (random.standard_normal(shape).astype(np.float32) / 8 for shape in [(64, 256), (256, 1)])
nodes = [helper.make_node("MatMul", ["x", "hidden"], ["h"], "first"), helper.make_node("MatMul", ["h", "last"], ["price"], "second")]
ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", size])] for name, size in [("x", 64), ("price", 1)]]
graph = helper.make_graph(nodes, "g", *ends, [numpy_helper.from_array(hidden, "hidden"), numpy_helper.from_array(last, "last")])
model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
onnx.save(model, "prices.onnx")
model.graph.initializer[1].CopyFrom(numpy_helper.from_array(last / 2, "last"))
onnx.save(model, "halved.onnx")
x = random.standard_normal((300, 64)).astype(np.float32)
labels = (x @ hidden @ last)[:, 0] + random.standard_normal(300)
np.savez("prices.npz", x=x, labels=labels)
print(np.sqrt(np.mean(((x @ hidden @ last)[:, 0] - labels) ** 2)))
"#;

fn recipe(sandbox: &Sandbox) -> f64 {
    let passes =
        json!({ "quantize": { "type": "OnnxDynamicQuantization", "per_channel": true, "reduce_range": true } });
    let model = json!({ "type": "ONNXModel", "model_path": "prices.onnx" });
    sandbox.write("prices.json", json!({ "input_model": model, "passes": passes }).to_string());
    sandbox.python(PRICES).trim().parse().unwrap()
}

fn keys(scores: &Value) -> Vec<&str> {
    scores.as_object().unwrap().keys().map(String::as_str).collect()
}

#[test]
fn a_tasks_scores_reach_show_compare_the_gate_and_every_export() {
    let sandbox = Sandbox::new();
    let rmse = recipe(&sandbox);
    let job = &sandbox.json(&["run", "prices.json", "--data", "prices.npz"], 0)[0];
    let own = &job["scores"]["rmse"];
    assert_eq!((&job["task"], &job["main_score"]), (&json!("regression"), &json!("rmse")));
    assert_eq!((keys(&job["scores"]), &own["unit"]), (vec!["rmse", "r2", "agreement"], &json!("percent")));
    let [value, baseline, drop, low, high] =
        ["value", "baseline", "drop", "drop_low", "drop_high"].map(|field| own[field].as_f64().unwrap());
    assert!((baseline - rmse).abs() < 1e-5 && (drop - (value / baseline - 1.0) * 100.0).abs() < 1e-9, "{own}");
    assert!(low < drop && drop < high && job["metrics"]["quality_drop"] == drop && job["verdict"]["quality"] == "kept");
    let r2 = format!("{:.4}", job["scores"]["r2"]["value"].as_f64().unwrap());
    for arguments in [["show", "1"], ["compare", "1"]] {
        let text = sandbox.run(&arguments).stdout;
        assert!(["RMSE", "R²", &r2].iter().all(|word| text.contains(word)), "{text}");
    }

    for file in ["out.json", "out.csv", "out.md", "out.html", "out.xlsx", "out.svg"] {
        sandbox.json(&["compare", "1", "--output", file], 0);
    }
    let read = |file: &str| fs::read_to_string(sandbox.path(file)).unwrap();
    assert!(["out.md", "out.html"].iter().all(|file| read(file).contains("RMSE") && read(file).contains(&r2)));
    assert!(read("out.svg").contains("RMSE (lower is better)"));
    let cell = "import csv; print(list(csv.DictReader(open('out.csv', encoding='utf-8')))[1]['rmse_drop'])";
    assert_eq!(sandbox.python(cell).trim().parse(), Ok(drop));
    let mut book: Xlsx<_> = calamine::open_workbook(sandbox.path("out.xlsx")).unwrap();
    let sheet = book.worksheet_range("Comparison").unwrap();
    let column = sheet.headers().unwrap().iter().position(|name| name == "rmse").unwrap();
    assert_eq!(sheet[(2, column)], value);
    assert_eq!(sandbox.json(&["compare", "out.json"], 0)["rows"][1]["scores"], job["scores"]);

    let both = sandbox.json(&["compare", "1", "halved.onnx", "--time", "1s", "--max-quality-drop", "5"], 1);
    let halved = &both["rows"][2];
    assert_eq!((&halved["task"], &halved["verdict"]["quality"]), (&job["task"], &json!("degraded")));
    assert!(both["drop_unit"] == "percent" && halved["misses"][0].as_str().unwrap().ends_with("% is over 5.00%"));
    let mut worse = both;
    let models = worse["sessions"][0]["models"].as_array_mut().unwrap();
    models.remove(1);
    sandbox.write("worse.json", worse.to_string());
    let gate = &sandbox.json(&["compare", "worse.json", "--against", "out.json", "--tolerance", "1000"], 1)["gate"];
    assert_eq!(gate["regressions"], json!(["The quality of halved.onnx is now degraded."]));
}

#[test]
#[ignore = "slow suite"]
fn the_users_task_is_stored_and_followed_by_what_comes_of_the_job() {
    let sandbox = Sandbox::new();
    assert!(sandbox.run(&["run", "good.json", "--task", "poetry"]).stderr.contains("text-classification"));
    let job = &sandbox.json(&["run", "good.json", "--task", "Feature-Extraction"], 0)[0];
    assert_eq!((&job["task"], &job["main_score"]), (&json!("feature-extraction"), &json!("agreement")));
    assert_eq!(job["conditions"]["agreement_kind"], "cosine");
    assert_eq!(sandbox.json(&["rerun", "1", "--add"], 0)["task"], job["task"]);
    let measured_as = |flags: &[&str]| {
        let row = &sandbox.json(&[&["compare", "1", "--time", "1s"], flags].concat(), 0)["rows"][1];
        json!([row["task"], row["scores"]["agreement"]["label"]])
    };
    assert_eq!(measured_as(&[]), json!(["feature-extraction", "Cosine similarity"]));
    assert_eq!(measured_as(&["--task", "image-classification"]), json!(["image-classification", "Same top class"]));
    assert_eq!(sandbox.job(1)["task"], job["task"]);
}

#[test]
#[cfg(target_os = "linux")]
fn the_window_takes_a_task_and_shows_its_scores() {
    let sandbox = Sandbox::new();
    recipe(&sandbox);
    let window = crate::rig::Desktop::open(&sandbox);
    window.resize(1024, 700);
    window.choose("Task", "regression");
    window.drop_files(&[sandbox.path("prices.json"), sandbox.path("prices.npz")]);
    window.until_text("R²");
    let job = sandbox.job(1);
    assert_eq!(job["options"]["task"], "regression");
    let r2 = format!("{:.4}", job["scores"]["r2"]["value"].as_f64().unwrap());
    assert!(window.text().contains("RMSE") && window.text().contains(&r2));
    window.screenshot("scores");
    window.act("//nav/button[.='Compare']", "click", &json!({}));
    window.click("Choose jobs…");
    window.click("Tick all 1");
    window.click("Compare 1 job");
    window.until_text("RMSE (lower is better)");
    assert!(window.text().contains(&r2));
    window.screenshot("scores-compared");
}
