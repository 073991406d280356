use press_recipe::{Edit, Pointer, document::Syntax, edit, edit_text, export, names_a_model, presets::PRESETS};
use serde_json::{Value, json};

use crate::{Folder, with};

#[test]
fn edits_keep_what_they_do_not_name() {
    let folder = Folder::new();
    let text = r#"{"input_model": {"type": "ONNXModel", "model_path": "m.onnx", "model_attributes": {"2": 1.0, "1": 9007199254740993}},
        "passes": {"a": {"type": "Foreign", "odd": [1]}, "b": {"type": "OnnxPeepholeOptimizer"}}, "no_artifacts": true}"#;
    let at = |steps: &[&str]| Pointer::to(steps);
    let edits = [
        Edit::AddPass { kind: "onnxdynamicquantization".into(), place: Some(1) },
        Edit::Move { at: at(&["passes", "b"]), place: 0 },
        Edit::Rename { at: at(&["passes", "a"]), to: "1".into() },
        Edit::SetJson { at: at(&["passes", "quantize", "extra_options"]), json: r#"{"9": 2.0, "3": 1}"#.into() },
        Edit::SetProvider { provider: "openvino".into() },
    ];
    let path = folder.root().join("r.json");
    let edited = edit_text(text, Syntax::Json, &path, &edits).unwrap();
    let expected = r#"{"input_model":{"type":"ONNXModel","model_path":"m.onnx","model_attributes":{"2":1.0,"1":9007199254740993}},
        "passes":{"b":{"type":"OnnxPeepholeOptimizer"},"1":{"type":"Foreign","odd":[1]},
        "quantize":{"type":"OnnxDynamicQuantization","extra_options":{"9":2.0,"3":1}}},"no_artifacts":true,
        "target":{"type":"LocalSystem","accelerators":[{"device":"cpu","execution_providers":["OpenVINOExecutionProvider"]}]}}"#;
    assert_eq!(edited.replace([' ', '\n'], ""), expected.replace([' ', '\n'], ""));
    let taken = Edit::Rename { at: at(&["passes", "a"]), to: "b".into() };
    assert_eq!(edit_text(text, Syntax::Json, &path, &[taken]).unwrap_err().code, "duplicate-key");
}

#[test]
fn a_model_is_typed_by_what_it_is() {
    let folder = Folder::new();
    folder.write("local/config.json", r#"{"architectures": ["BertForSequenceClassification"]}"#);
    let mut recipe = with(json!({}));
    for (given, expected) in [
        ("local", json!({ "type": "HfModel", "model_path": "local", "task": "text-classification" })),
        ("\"m.onnx\"", json!({ "type": "ONNXModel", "model_path": "m.onnx" })),
        ("https://huggingface.co/org/name/tree/main", json!({ "type": "HfModel", "model_path": "org/name" })),
        ("hf:gpt2", json!({ "type": "HfModel", "model_path": "gpt2" })),
    ] {
        edit(&mut recipe, &Edit::SetModel { model: given.into() }, &folder.root()).unwrap();
        assert_eq!(recipe["input_model"], expected);
    }
    assert!(names_a_model("org/name-1.5B") && !names_a_model("cpu/recipe.json") && !names_a_model("{}"));
}

#[test]
fn every_preset_passes_the_checks_once_it_has_its_texts() {
    let folder = Folder::new();
    let file = folder.write("texts.jsonl", "").display().to_string();
    let mut recipe = json!({ "input_model": { "type": "HfModel", "model_path": "org/name" } });
    for preset in PRESETS.iter().rev() {
        edit(&mut recipe, &Edit::ApplyPreset { name: preset.name.into() }, &folder.root()).unwrap();
        let mut bare = json!({ "input_model": recipe["input_model"] });
        edit(&mut bare, &Edit::ApplyPreset { name: preset.name.into() }, &folder.root()).unwrap();
        assert_eq!(folder.check(&bare).report.has_errors(), preset.needs_texts, "{bare}");
        let given = edit(&mut recipe, &Edit::SetTexts { file: file.clone() }, &folder.root());
        assert_eq!(given.is_ok(), preset.needs_texts, "{recipe}");
        let problems = folder.check(&recipe).report.problems;
        assert!(problems.iter().all(|problem| problem.code == "slow-on-target"), "{problems:#?}");
    }
}

#[test]
fn an_export_finds_its_files_from_where_it_is_written() {
    let folder = Folder::new();
    folder.model("modèls/m.onnx");
    let recipe = folder.read("modèls/r.json", &with(json!({})).to_string()).unwrap();
    let model = |text: &str| serde_json::from_str::<Value>(text).unwrap()["input_model"]["model_path"].take();
    assert_eq!(model(&export(&recipe, &recipe.working_folder)), "m.onnx");
    let above = export(&recipe, &folder.root());
    assert!(above.is_ascii());
    assert_eq!(model(&above), "./modèls/m.onnx");
    let elsewhere = model(&export(&recipe, &Folder::new().root()));
    assert_eq!(std::path::Path::new(elsewhere.as_str().unwrap()), folder.root().join("modèls/m.onnx"));
}
