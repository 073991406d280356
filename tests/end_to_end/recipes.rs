//! Checking, making and keeping recipes on the command line.

use serde_json::{Value, json};

use crate::rig::{Sandbox, shared};

fn column(rows: &Value, key: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

#[test]
fn check_places_each_problem_and_creates_nothing() {
    let sandbox = Sandbox::new();
    let before = Sandbox::files_in(&sandbox.path(""));
    for (file, status, expected) in [
        ("good.json", 0, json!([])),
        ("hand-edited.JSON", 0, json!([])),
        ("misspelt-parameter.json", 0, json!([["warning", "unknown-parameter", 9, 7]])),
        ("misspelt-pass.json", 1, json!([["error", "unknown-pass", 8, 15]])),
        ("miscased-provider.json", 0, json!([["warning", "provider-case", 13, 13]])),
        ("no-model-exit-zero.json", 1, json!([["error", "wrong-target", 10, 18]])),
        ("runs-code.json", 0, json!([["warning", "runs-code", 9, 22]])),
        ("absent.json", 1, json!([["error", "missing-file", 1, 1]])),
    ] {
        let reports = sandbox.json(&["check", file], status);
        let problems = reports[0]["problems"].as_array().unwrap().iter();
        let found: Value = problems.map(|it| json!([it["severity"], it["code"], it["line"], it["column"]])).collect();
        assert_eq!(found, expected, "{file}");
    }
    let text = sandbox.run(&["check", "."]).stdout;
    assert!(
        text.contains("Did you mean `per_channel`?") && text.contains("Did you mean `OnnxDynamicQuantization`?"),
        "{text}"
    );
    assert_eq!(Sandbox::files_in(&sandbox.path("")), before);
    assert!(!sandbox.home().exists());
    assert_eq!(sandbox.json(&["add", "misspelt-pass.json"], 1)["error"]["code"], "unknown-pass");
}

#[test]
fn export_upgrades_fixes_and_changes_a_copy() {
    let sandbox = Sandbox::new();
    let fixed =
        sandbox.json(&["export", "misspelt-parameter.json", "--fix", "--set", "passes.quantize.precision=uint8"], 0);
    let expected = json!({ "type": "OnnxDynamicQuantization", "per_channel": true, "precision": "uint8" });
    assert_eq!(fixed["passes"]["quantize"], expected);
    sandbox.json(&["export", "old-format.json", "--output", "new.json"], 0);
    assert_eq!(sandbox.json(&["check", "new.json"], 0)[0]["problems"], json!([]));
    assert_eq!(sandbox.json(&["new", "tiny.onnx", "--preset", "int8"], 0), sandbox.json(&["export", "good.json"], 0));
    assert_eq!(sandbox.json(&["new", "tiny.onnx", "--preset", "lora"], 1)["error"]["code"], "wrong-input");
    assert_eq!(sandbox.json(&["passes"], 0).as_array().unwrap().len(), 81);
}

#[test]
fn the_library_keeps_finds_and_queues_recipes() {
    let sandbox = Sandbox::new();
    let model = json!({ "type": "HfModel", "model_path": "org/Été", "load_kwargs": { "token": "hf_secret" } });
    sandbox
        .recipe("more/private.json", json!({ "input_model": model, "passes": { "c": { "type": "OnnxConversion" } } }));
    sandbox.recipe("more/deep/small.json", json!({}));
    for _ in 0..2 {
        assert_eq!(column(&sandbox.json(&["library", "import", "more"], 0), "id"), json!([1, 2]));
    }
    assert_eq!(column(&sandbox.json(&["library", "list", "été", "conversion"], 0), "name"), json!(["private"]));
    assert_eq!(sandbox.json(&["library", "list", "%"], 0), json!([]));
    let holds_token = |bytes: &Vec<u8>| bytes.windows(9).any(|window| window == b"hf_secret");
    assert!(!Sandbox::files_in(&sandbox.home()).values().any(holds_token));

    // An edited entry outlives the next import of its file.
    sandbox.json(&["library", "export", "small", "--preset", "int4", "--save", "small"], 0);
    assert_eq!(sandbox.json(&["library", "duplicate", "small"], 0)["name"], "small copy");
    sandbox.json(&["library", "import", "more/deep/small.json"], 0);
    assert_eq!(sandbox.json(&["library", "add", "small"], 1)["error"]["code"], "ambiguous-recipe");
    std::fs::remove_file(sandbox.path("more/deep/small.json")).unwrap();
    let job = &sandbox.json(&["library", "add", "small copy"], 0)[0];
    assert_eq!((&job["name"], &job["recipe"]["passes"]["quantize"]["bits"]), (&json!("small copy"), &json!(4)));
    sandbox.json(&["library", "remove", "1", "2"], 0);
    assert_eq!(column(&sandbox.json(&["library", "list"], 0), "name"), json!(["small", "small copy"]));
}

#[test]
#[ignore = "downloads real models"]
fn every_preset_builds_a_real_model() {
    let (Some(texts), Some(data)) = (shared("data/sst2/calibration.tsv"), shared("data/sst2/validation.tsv")) else {
        return;
    };
    let sandbox = Sandbox::new();
    let encoder = ["distilbert/distilbert-base-uncased-finetuned-sst-2-english", "--task", "text-classification"];
    for preset in sandbox.json(&["presets"], 0).as_array().unwrap() {
        let name = preset["name"].as_str().unwrap();
        let (model, measuring): (&[&str], &[&str]) = match name {
            "llm-int4" => (&["HuggingFaceTB/SmolLM2-135M-Instruct"], &["--no-measure"]),
            "prune" | "lora" => (&["distilbert/distilgpt2"], &["--no-measure"]),
            _ => (&encoder, &["--data", &data]),
        };
        let given: &[&str] = if preset["needs_texts"] == true { &["--texts", &texts] } else { &[] };
        sandbox.json(&[&["new"], model, given, &["--preset", name, "--save", name]].concat(), 0);
        let job = &sandbox.json(&[&["library", "run", name], measuring].concat(), 0)[0];
        println!("{name}: {}", job["summary"]);
        assert!(job["output"].is_string() && job["verdict"]["quality"] != "degraded", "{job}");
    }
}
