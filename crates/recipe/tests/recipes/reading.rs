use press_recipe::{
    check_file,
    document::{Document, Syntax},
    passes,
};
use serde_json::json;

use crate::{Folder, case, with};

fn yaml(text: &str) -> String {
    Document::parse(text, Syntax::Yaml).unwrap().value.to_string()
}

#[test]
fn a_file_from_notepad_is_read() {
    let recipe = case("hand-edited.JSON");
    assert_eq!(recipe.value["input_model"]["model_path"], "./tiny.onnx");
    assert_eq!((passes(&recipe.value)[0].name.as_str(), recipe.notes), ("quantize", vec![]));
}

#[test]
fn yaml_and_json_give_the_same_recipe_in_the_same_order() {
    let folder = Folder::new();
    let yaml = "input_model: {type: ONNXModel, model_path: m.onnx}\npasses:\n  z: &z {type: OnnxFloatToFloat16, \
                max_finite_val: 0.5}\n  a:\n    <<: *z\n";
    let pass = r#"{"type":"OnnxFloatToFloat16","max_finite_val":0.5}"#;
    let json =
        format!(r#"{{"input_model":{{"type":"ONNXModel","model_path":"m.onnx"}},"passes":{{"z":{pass},"a":{pass}}}}}"#);
    let fenced = format!("```json\n{json}\n```\n");
    for (name, text) in [("r.YML", yaml), ("r.json", &json), ("r.json.txt", &json), ("r.txt", &fenced)] {
        assert_eq!(folder.read(name, text).unwrap().value.to_string(), json);
    }
}

#[test]
fn yaml_words_mean_what_they_do_to_olive() {
    assert_eq!(
        yaml("a: [yes, Off, n, ~, '1', 1e-5, 1_000, 0123456, 0x10, 1.2.3, !!str 4, -2]\n0: batch\non: x\n---\n"),
        r#"{"a":[true,false,"n",null,"1",0.00001,1000,"0123456",16,"1.2.3","4",-2],"0":"batch","on":"x"}"#
    );
    let merged = yaml("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {x: 3, <<: [*a, *b]}");
    assert!(merged.ends_with(r#""c":{"y":1,"z":2,"x":3}}"#), "{merged}");
}

#[test]
fn a_windows_path_is_read_however_its_backslashes_are_written() {
    let folder = Folder::new();
    folder.model("new/tiny é.onnx");
    for (name, path) in [
        ("r.json", r#""new\tiny é.onnx""#),
        ("r.json", r#""new\\tiny \u00e9.onnx""#),
        ("r.yaml", r#""new\tiny é.onnx""#),
        ("r.yaml", r#""new/tiny \xE9.onnx""#),
        ("r.yaml", r"new\tiny é.onnx"),
    ] {
        let text = with(json!({})).to_string().replace("\":", "\": ").replace("\"m.onnx\"", path);
        assert_eq!(folder.read(name, &text).unwrap().value["input_model"]["model_path"], "new/tiny é.onnx", "{path}");
    }
    let template = Document::parse(r#"{"text_template": "Q:\n{q}\n", "x": "A:\n"}"#, Syntax::Json).unwrap();
    assert_eq!(template.value, json!({ "text_template": "Q:\n{q}\n", "x": "A:\n" }));
}

#[test]
fn places_count_characters_in_both_syntaxes() {
    let folder = Folder::new();
    for (name, text, place) in [
        (
            "r.json",
            "{\"input_model\": {\"type\": \"HfModel\", \"model_path\": \"a/b\"},\r\n\"passes\": {\"é😀\": {\"type\": \"Nope\"}}}",
            (2, 27, 33),
        ),
        ("r.yaml", "# é\ninput_model: {type: HfModel, model_path: a/b}\npasses:\n  é😀: {type: Nope}\n", (4, 14, 18)),
    ] {
        let problem = check_file(&folder.write(name, text), None).report.problems.remove(0);
        assert_eq!((problem.line, problem.column, problem.end_column), place);
    }
}

#[test]
fn old_keys_are_upgraded_and_each_change_is_told() {
    let recipe = case("old-format.json");
    assert_eq!(recipe.value["engine"], json!({}));
    assert_eq!(recipe.value["target"]["accelerators"][0]["execution_providers"], json!(["CPUExecutionProvider"]));
    assert_eq!(recipe.notes.iter().filter(|note| note.code == "legacy-key").count(), 3);

    let old = json!({
        "input_model": { "type": "PyTorchModel", "config": { "hf_config": { "model_name": "a/b", "task": "fill-mask" } } },
        "passes": {
            "q": { "type": "OnnxDynamicQuantization", "disable_search": true, "config": { "weight_type": "QUInt8" } },
            "unused": { "type": "OnnxFloatToFloat16" },
            "o": { "type": "OnnxModelOptimizer" },
            "c": { "type": "OnnxConversion" },
        },
        "pass_flows": [["c", "o", "q"]],
    });
    let new = json!({
        "input_model": { "type": "HfModel", "config": { "model_path": "a/b", "task": "fill-mask" } },
        "passes": {
            "c": { "type": "OnnxConversion" },
            "o": { "type": "OnnxPeepholeOptimizer" },
            "q": { "type": "OnnxDynamicQuantization", "config": { "precision": "uint8" } },
        },
    });
    let upgraded = Folder::new().read("r.json", &old.to_string()).unwrap();
    assert_eq!((upgraded.value.to_string(), upgraded.notes.len()), (new.to_string(), 5));
}

#[test]
fn a_miscased_provider_is_not_taken_for_the_cpu() {
    let recipe = case("miscased-provider.json");
    assert_eq!(
        (recipe.provider.as_str(), recipe.notes[0].code.as_str()),
        ("TensorrtExecutionProvider", "provider-case")
    );
    assert_eq!(case("good.json").provider, "CPUExecutionProvider");
}

#[test]
fn scripts_may_resolve_from_a_folder_above() {
    let folder = Folder::new();
    folder.write("user.py", "");
    let recipe = with(json!({ "data_configs": [{ "name": "d", "user_script": "user.py" }] }));
    assert_eq!(folder.read("cpu/int8/r.json", &recipe.to_string()).unwrap().working_folder, folder.root());
}

#[test]
fn what_cannot_be_read_is_refused_by_its_cause() {
    let folder = Folder::new();
    let bomb: String = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
    let long = format!("a: &a {}\nb: [{}]", "x".repeat(1_000_000), "*a, ".repeat(1000));
    for (name, text, code, expected) in [
        ("r.json", String::new(), "syntax", "empty"),
        ("r.yaml", "# nothing\n".to_owned(), "syntax", "empty"),
        ("r.json", "{\n  \"a\": 1\n  \"b\": 2\n}".to_owned(), "syntax", "line 2"),
        ("r.json", r#"{"pattern": "\d+"}"#.to_owned(), "syntax", "escape"),
        ("r.json", r#"{"a": NaN}"#.to_owned(), "syntax", "finite"),
        ("r.yaml", "a: 1\n---\nb: 2\n".to_owned(), "syntax", "second document"),
        ("r.yaml", "a: &a [*a]".to_owned(), "syntax", "alias"),
        ("r.json", "[1]".to_owned(), "not-a-recipe", "input_model"),
        ("r.json", format!("{}{}", "[".repeat(100), "]".repeat(100)), "too-large", "64 levels"),
        ("r.json", "[".repeat(500_000), "too-large", "64 levels"),
        ("r.yaml", "[".repeat(500_000), "too-large", "64 levels"),
        ("r.yaml", format!("a0: &a0 x\n{bomb}"), "too-large", "values"),
        ("r.yaml", long, "too-large", "values"),
        ("r.json", " ".repeat(4_000_001), "too-large", "4 MB"),
    ] {
        let error = folder.read(name, &text).unwrap_err();
        assert_eq!(error.code, code, "{error}");
        assert!(error.message.contains(name) && error.message.contains(expected), "{error}");
    }
}
