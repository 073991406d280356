//! One job, from its recipe to its result.

use std::{fs, path::Path};

use serde_json::{Value, json};

use crate::rig::Sandbox;

pub fn stage_names(job: &Value) -> Vec<&str> {
    job["stages"].as_array().unwrap().iter().map(|stage| stage["name"].as_str().unwrap()).collect()
}

pub fn note<'a>(job: &'a Value, code: &str) -> &'a str {
    let found = job["notes"].as_array().unwrap().iter().find(|note| note["code"] == code);
    found.unwrap_or_else(|| panic!("no {code} in {}", job["notes"]))["message"].as_str().unwrap()
}

#[test]
fn a_recipe_becomes_a_verified_and_measured_model_and_the_users_folder_is_left_alone() {
    let sandbox = Sandbox::new();
    // Python would import this in place of the real one if the recipe's folder were on its path.
    sandbox.write("numpy.py", "raise SystemExit('the folder was imported from')");
    let before = Sandbox::files_in(&sandbox.path(""));
    let job = &sandbox.json(&["run", "own-folders.json"], 0)[0];
    assert_eq!(Sandbox::files_in(&sandbox.path("")), before);

    assert_eq!(
        (&job["name"], &job["status"], &job["attempts"]),
        (&json!("own-folders"), &json!("completed"), &json!(1))
    );
    assert_eq!(job["recipe"]["output_dir"], "my-output");
    assert_eq!(
        stage_names(job),
        ["environment", "load Olive", "quantize", "verify", "prepare inputs", "compare outputs", "time", "memory"]
    );
    let output = Path::new(job["output"].as_str().unwrap());
    assert!(output.starts_with(sandbox.home().canonicalize().unwrap()) || cfg!(windows));
    assert_eq!(job["metrics"]["size_bytes"], output.metadata().unwrap().len());
    assert_eq!(job["baseline"]["size_bytes"], sandbox.path("tiny.onnx").metadata().unwrap().len());

    let figure = |name: &str| job["metrics"][name].as_f64().unwrap_or_else(|| panic!("no {name}"));
    assert!(figure("speedup_low") < figure("speedup") && figure("speedup") < figure("speedup_high"));
    assert!(figure("latency_ms") <= figure("latency_p90_ms") && figure("throughput") > 0.0);
    assert!((0.99..1.0).contains(&figure("agreement")) && figure("peak_memory_bytes") > 1e6);
    assert_eq!(job["metrics"].get("accuracy"), None);
    assert_eq!(job["verdict"]["quality"], "kept");
    assert_eq!(job["conditions"]["inputs"]["origin"], "synthesised");
    assert_eq!(job["conditions"]["baseline"]["origin"], "input");

    // The figures can be worked out again from the stored samples.
    let stored = &sandbox.json(&["show", "1", "--samples"], 0)["measurements"][0];
    let times = stored["candidates"][0]["samples"]["latency_ns"].as_array().unwrap();
    let mean = times.iter().map(|ns| ns.as_f64().unwrap() / 1e6).sum::<f64>() / times.len() as f64;
    assert!((mean / figure("latency_mean_ms") - 1.0).abs() < 1e-9);
    assert_eq!(stored["baseline"]["samples"]["latency_ns"].as_array().unwrap().len(), times.len());
    assert_eq!(&sandbox.json(&["jobs"], 0)[0], job);
    assert!(sandbox.run(&["show", "1"]).stdout.contains(job["summary"].as_str().unwrap()));
}

#[test]
fn a_pass_that_olive_drops_in_silence_fails_the_job_and_says_why() {
    let sandbox = Sandbox::new();
    let refused = sandbox.run(&["run", "no-model-exit-zero.json"]);
    let said = refused.stdout + &refused.stderr;
    assert!(refused.status == 1 && said.contains("optimize") && said.contains("float16"), "{said}");

    // One that no check can foresee, with Olive's log turned down so that the reason cannot come from there.
    let passes =
        json!({ "reshape": { "type": "DynamicToFixedShape", "input_name": ["x"], "input_shape": [[1, 2, 3]] } });
    sandbox.recipe("wrong.json", json!({ "passes": passes, "log_severity_level": 4 }));
    let job = &sandbox.json(&["run", "wrong.json"], 1)[0];
    assert_eq!(
        (&job["status"], &job["error"]["code"], &job["output"]),
        (&json!("failed"), &json!("pass-failed"), &Value::Null)
    );
    assert!(job["error"]["message"].as_str().unwrap().contains("`reshape`"), "{}", job["error"]);
    assert_eq!(job["stages"][2]["status"], "failed");
}

#[test]
fn a_model_that_olive_calls_a_success_and_that_does_not_load_fails_the_job() {
    let sandbox = Sandbox::new();
    let quantize = json!({ "type": "OnnxDynamicQuantization", "quant_preprocess": false });
    sandbox.recipe("odd.json", json!({ "passes": { "half": { "type": "OnnxFloatToFloat16" }, "quantize": quantize } }));
    let job = &sandbox.json(&["run", "odd.json", "--no-measure"], 1)[0];
    assert_eq!(job["error"]["code"], "output-does-not-load", "{}", job["error"]);
    assert!(!sandbox.home().join("jobs/1/output").exists());
}

#[test]
fn bad_input_is_refused_by_name_and_nothing_is_queued() {
    let mut sandbox = Sandbox::new();
    sandbox.set("CUDA_VISIBLE_DEVICES", "-1");
    sandbox.write("cut.json", "{\n  \"input_model\": {\n");
    sandbox.write("rows.csv", "text,label\nfine,1\npoor,\n");
    for (arguments, code, expected) in [
        (vec!["run", "good.json", "gone.json"], "missing-file", "gone.json"),
        (vec!["add", "cut.json"], "syntax", "line 2"),
        (vec!["run", "tiny.onnx"], "not-a-recipe", "is a model"),
        (vec!["run", "good.json", "--data", "rows.csv"], "invalid-data", "line 3"),
        (vec!["run", "miscased-provider.json"], "provider-absent", "TensorrtExecutionProvider"),
        (vec!["show", "7"], "unknown-job", "7"),
        (vec!["cancel", "7"], "unknown-job", "7"),
        (vec!["settings", "--min-agreement", "90"], "invalid-setting", "90"),
    ] {
        let error = &sandbox.json(&arguments, 1)["error"];
        assert_eq!(error["code"], code, "{error}");
        assert!(error["message"].as_str().unwrap().contains(expected), "{error}");
    }
    assert_eq!(sandbox.json(&["jobs"], 0), json!([]));
    assert_eq!((sandbox.run(&["run"]).status, sandbox.run(&["show", "one"]).status), (2, 2));
}

#[test]
fn a_model_for_an_absent_provider_is_built_on_request_and_never_reported_as_run() {
    let mut sandbox = Sandbox::new();
    sandbox.set("CUDA_VISIBLE_DEVICES", "-1");
    let job = &sandbox.json(&["run", "miscased-provider.json", "--build-only"], 0)[0];
    assert!(job["summary"].as_str().unwrap().starts_with("Built, not run here"), "{}", job["summary"]);
    assert_eq!((&job["verified"], &job["conditions"]), (&json!(false), &Value::Null));
    assert_eq!(job["verdict"], json!({ "speed": "unknown", "quality": "unknown" }));
    assert!(note(job, "not-run-here").contains("TensorrtExecutionProvider"));
}

#[test]
#[ignore = "slow suite"]
fn the_recipes_evaluator_is_kept_and_cannot_cost_a_good_model() {
    run_a_working_evaluator_and_a_failing_one(&Sandbox::new(), &[]);
}

pub fn run_a_working_evaluator_and_a_failing_one(sandbox: &Sandbox, flags: &[&str]) {
    let data = |width: u32| {
        let shapes = json!({ "input_names": ["x"], "input_shapes": [[1, width]] });
        json!([{ "name": "d", "type": "DummyDataContainer", "load_dataset_config": shapes }])
    };
    let metric = json!({ "name": "speed", "type": "latency", "data_config": "d", "sub_types": [{ "name": "avg" }] });
    let with = |data| json!({ "data_configs": data, "evaluators": { "e": { "metrics": [metric] } }, "evaluator": "e" });
    sandbox.recipe("fits.json", with(data(256)));
    sandbox.recipe("misfits.json", with(data(3)));
    let jobs = sandbox.json(&[&["run", "fits.json", "misfits.json"], flags].concat(), 0);

    let kept = &jobs[0]["evaluator"][0];
    assert!(kept["name"] == "speed-avg" && kept["input"].is_f64() && kept["output"].is_f64(), "{kept}");
    assert_eq!(stage_names(&jobs[0])[2..5], ["evaluate input", "quantize", "evaluate output"]);
    assert!(note(&jobs[1], "evaluation-failed").contains("INVALID_ARGUMENT"));
    assert!(jobs[1]["metrics"]["speedup"].is_f64());
}

/// Writes a small sentiment model that decides by the words "good" and "bad", with its tokenizer.
const CLASSIFIER: &str = r#"
import torch
from transformers import BertConfig, BertForSequenceClassification, BertTokenizer
words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "good", "bad", "a", "film"]
tokenizer = BertTokenizer(vocab={word: number for number, word in enumerate(words)}, model_max_length=64)
torch.manual_seed(0)
model = BertForSequenceClassification(BertConfig(vocab_size=9, hidden_size=32, num_hidden_layers=1,
    num_attention_heads=2, intermediate_size=32, max_position_embeddings=64, id2label={0: "NEGATIVE", 1: "POSITIVE"}))
batch = tokenizer(["a good film", "a bad film"], return_tensors="pt")
optimiser = torch.optim.Adam(model.parameters(), 0.01)
for _ in range(60):
    optimiser.zero_grad()
    model(**batch, labels=torch.tensor([1, 0])).loss.backward()
    optimiser.step()
model.save_pretrained("classifier")
tokenizer.save_pretrained("classifier")
"#;

#[test]
fn labelled_text_gives_accuracy_against_the_right_baseline() {
    let sandbox = Sandbox::new();
    sandbox.python(CLASSIFIER);
    let model = json!({ "type": "HfModel", "model_path": "./classifier", "task": "text-classification" });
    let (convert, quantize) = (json!({ "type": "OnnxConversion" }), json!({ "type": "OnnxDynamicQuantization" }));
    sandbox
        .recipe("int8.json", json!({ "input_model": model, "passes": { "convert": convert, "quantize": quantize } }));
    sandbox.recipe("fp32.json", json!({ "input_model": model, "passes": { "convert": convert } }));
    // The last label is wrong on purpose.
    let rows =
        "Review;Label\r\na good film;positive\r\na bad film;Negative\r\na good film;1\r\na bad film;positive\r\n";
    sandbox.write("rows.csv", rows);
    sandbox.json(&["add", "int8.json", "fp32.json", "--data", "rows.csv"], 0);
    fs::remove_file(sandbox.path("rows.csv")).unwrap();
    sandbox.json(&["queue", "start"], 0);
    let jobs = sandbox.json(&["wait"], 0);

    for job in jobs.as_array().unwrap() {
        assert_eq!((&job["baseline"]["accuracy"], &job["metrics"]["accuracy"]), (&json!(0.75), &json!(0.75)), "{job}");
        assert!(job["summary"].as_str().unwrap().contains("too few to rule out damage (accuracy 75.0% → 75.0%)"));
        assert_eq!(job["conditions"]["agreement_kind"], "top_class");
    }
    assert_eq!(jobs[0]["conditions"]["baseline"], json!({ "origin": "pass", "pass": "convert" }));
    assert_eq!(jobs[1]["conditions"]["baseline"], json!({ "origin": "framework" }));
    assert_eq!(jobs[1]["stages"][2]["cached"], true);
}

#[test]
fn a_damaged_model_completes_and_is_called_degraded_first() {
    let sandbox = Sandbox::new();
    // Calibrating on values a thousand times too large leaves no resolution for real ones.
    sandbox.write(
        "data/script.py",
        "import numpy as np\nfrom olive.data.registry import Registry\n\n@Registry.register_dataset()\n\
         def rows(scale, **_):\n    random = np.random.default_rng(0)\n    \
         return [({'x': scale * random.standard_normal(256, np.float32)}, 0) for _ in range(8)]\n",
    );
    let data = |name: &str, scale: u32| json!({ "name": name, "user_script": "data/script.py", "load_dataset_config": { "type": "rows", "scale": scale } });
    let passes = json!({ "quantize": { "type": "OnnxStaticQuantization", "data_config": "loud" } });
    sandbox.recipe("r.json", json!({ "data_configs": [data("real", 1), data("loud", 1000)], "passes": passes }));
    let job = &sandbox.json(&["run", "r.json", "--trust"], 0)[0];
    assert_eq!(job["verdict"]["quality"], "degraded", "{job}");
    assert!(job["summary"].as_str().unwrap().starts_with("Quality degraded"));
    let inputs = ["origin", "name", "count", "shape"].map(|key| job["conditions"]["inputs"][key].clone());
    assert_eq!(inputs, [json!("recipe"), json!("real"), json!(8), json!("1×256")]);
}
