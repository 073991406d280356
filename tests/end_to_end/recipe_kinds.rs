//! Recipes whose result is not one model: an evaluation, a search, and several components.

use std::path::Path;

use serde_json::{Value, json};

use crate::rig::Sandbox;

fn with_evaluator(metric: &Value, mut rest: Value) -> Value {
    let shapes = json!({ "input_names": ["x"], "input_shapes": [[1, 256]] });
    rest["data_configs"] = json!([{ "name": "d", "type": "DummyDataContainer", "load_dataset_config": shapes }]);
    rest["evaluators"] = json!({ "e": { "metrics": [metric] } });
    rest["evaluator"] = json!("e");
    rest
}

fn latency() -> Value {
    json!({ "name": "speed", "type": "latency", "data_config": "d", "sub_types": [{ "name": "avg", "priority": 1 }] })
}

#[test]
fn an_evaluation_completes_with_metrics_and_no_model() {
    let sandbox = Sandbox::new();
    sandbox.recipe("r.json", with_evaluator(&latency(), json!({ "passes": {} })));
    let job = &sandbox.json(&["run", "r.json"], 0)[0];
    assert_eq!((&job["output"], &job["evaluator"][0]["name"]), (&Value::Null, &json!("speed-avg")));
    assert!(job["evaluator"][0]["input"].is_f64() && job["summary"].as_str().unwrap().starts_with("Evaluated"));
}

#[test]
fn a_search_shows_its_trials_and_keeps_each_model_that_olive_returns() {
    let sandbox = Sandbox::new();
    // Two goals that pull apart, so that no trial beats another.
    sandbox.write("metric/script.py", "import os\ndef size(model, *_, **__):\n    n = os.path.getsize(model.model_path)\n    return {'less': n, 'more': n}\n");
    let goals = json!([{ "name": "less", "priority": 1, "higher_is_better": false }, { "name": "more", "priority": 2, "higher_is_better": true }]);
    let metric = json!({ "name": "size", "type": "custom", "sub_types": goals, "user_config": { "user_script": "metric/script.py", "evaluate_func": "size" } });
    let choices = [4, 8].map(|bits| json!({ "type": "OnnxBlockWiseRtnQuantization", "bits": bits }));
    let search = json!({ "execution_order": "joint", "sampler": "sequential", "include_pass_params": false });
    sandbox
        .recipe("r.json", with_evaluator(&metric, json!({ "search_strategy": search, "passes": { "rtn": choices } })));
    let job = &sandbox.json(&["run", "r.json", "--trust"], 0)[0];

    let trials = job["trials"].as_array().unwrap();
    assert_eq!(
        trials.iter().map(|trial| &trial["settings"]).collect::<Vec<_>>(),
        [&json!({ "rtn.bits": 4 }), &json!({ "rtn.bits": 8 })]
    );
    for trial in trials {
        let size = Path::new(trial["output"].as_str().unwrap()).metadata().unwrap().len();
        assert_eq!(trial["metrics"]["size-less"], size as f64);
    }
    assert_eq!(job["outputs"], json!([trials[0]["output"], trials[1]["output"]]));
    assert!(job["metrics"]["speedup"].is_f64());
}

#[test]
fn components_are_listed_verified_and_sized_as_a_whole() {
    let sandbox = Sandbox::new();
    let part = json!({ "type": "ONNXModel", "model_path": "tiny.onnx" });
    let model = json!({ "type": "CompositeModel", "model_components": [part, part], "model_component_names": ["front", "back"] });
    sandbox.recipe("r.json", json!({ "input_model": model }));
    let before = Sandbox::files_in(&sandbox.path(""));
    let job = &sandbox.json(&["run", "r.json"], 0)[0];
    let outputs: Vec<&Path> =
        job["outputs"].as_array().unwrap().iter().map(|it| Path::new(it.as_str().unwrap())).collect();
    assert!(
        outputs[0].ends_with("front.onnx") && outputs[1].ends_with("back.onnx") && job["verified"] == true,
        "{job}"
    );
    assert_eq!(job["metrics"]["size_bytes"], outputs.iter().map(|path| path.metadata().unwrap().len()).sum::<u64>());
    assert!(crate::running::note(job, "not-measured").contains("2 components"));
    assert_eq!((&job["can"]["save"], &job["can"]["try_and_serve"]), (&json!(true), &json!(false)));
    assert_eq!(Sandbox::files_in(&sandbox.path("")), before);
}
