use std::{
    fs,
    path::{Path, PathBuf},
};

use press_recipe::{Recipe, code_of, confine, passes, read, take_token};
use press_records::{Code, CodeKind, Result};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};
use tempfile::TempDir;

fn case(name: &str) -> Recipe {
    read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/cases").join(name)).unwrap()
}

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("m.onnx", "model");
        folder
    }

    fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    fn read(&self, name: &str, text: &str) -> Result<Recipe> {
        read(&self.write(name, text))
    }

    fn code(&self, recipe: &Value) -> Option<Code> {
        code_of(recipe, &dunce::canonicalize(self.0.path()).unwrap(), None).unwrap()
    }
}

fn with(extra: Value) -> Value {
    let mut recipe =
        json!({ "input_model": { "type": "ONNXModel", "model_path": "m.onnx" }, "passes": { "q": { "type": "Q" } } });
    recipe.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    recipe
}

#[test]
fn a_file_from_notepad_is_read() {
    let recipe = case("hand-edited.JSON");
    assert_eq!(recipe.value["input_model"]["model_path"], "./tiny.onnx");
    assert_eq!(passes(&recipe.value)[0].name, "quantize");
}

#[test]
fn yaml_and_json_give_the_same_recipe_in_the_same_order() {
    let folder = Folder::new();
    let yaml =
        "input_model: {type: ONNXModel, model_path: m.onnx}\npasses:\n  z: &z {type: A, rate: 0.5}\n  a:\n    <<: *z\n";
    let json = r#"{"input_model":{"type":"ONNXModel","model_path":"m.onnx"},"passes":{"z":{"type":"A","rate":0.5},"a":{"type":"A","rate":0.5}}}"#;
    for (name, text) in [("r.YML", yaml), ("r.json", json), ("r.json.txt", json)] {
        assert_eq!(folder.read(name, text).unwrap().value.to_string(), json);
    }
}

#[test]
fn old_keys_are_upgraded_and_each_change_is_told() {
    let recipe = case("old-format.json");
    assert_eq!(recipe.value["engine"], json!({}));
    assert_eq!(recipe.value["target"]["accelerators"][0]["execution_providers"], json!(["CPUExecutionProvider"]));
    assert_eq!(recipe.notes.iter().filter(|note| note.code == "legacy-key").count(), 3);

    let flow = with(
        json!({ "passes": { "a": { "type": "A" }, "b": { "type": "B" }, "c": { "type": "C" } }, "pass_flows": [["c", "a"]] }),
    );
    let upgraded = Folder::new().read("r.json", &flow.to_string()).unwrap();
    assert_eq!(passes(&upgraded.value).into_iter().map(|pass| pass.kind).collect::<Vec<_>>(), ["C", "A"]);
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
    let found = folder.read("cpu/int8/r.json", &recipe.to_string()).unwrap();
    assert_eq!(found.working_folder, dunce::canonicalize(folder.0.path()).unwrap());
}

#[test]
fn each_fault_names_its_cause() {
    let folder = Folder::new();
    let model = |path: &str| with(json!({ "input_model": { "type": "ONNXModel", "model_path": path } })).to_string();
    for (text, code, expected) in [
        (String::new(), "syntax", "empty"),
        ("{\n  \"a\": 1\n  \"b\": 2\n}".to_owned(), "syntax", "line 2"),
        ("[1]".to_owned(), "not-a-recipe", "input_model"),
        (r#"{"input_model": "m.onnx"}"#.to_owned(), "invalid-recipe", "no type"),
        (with(json!({ "passes": [] })).to_string(), "invalid-recipe", "passes is not an object"),
        (with(json!({ "passes": {} })).to_string(), "invalid-recipe", "nothing to run"),
        (with(json!({ "passes": { "q": {} } })).to_string(), "invalid-recipe", "`q` has no type"),
        (with(json!({ "target": "gpu" })).to_string(), "invalid-recipe", "`gpu`"),
        (with(json!({ "pass_flows": [["q"], ["q"]] })).to_string(), "legacy-key", "one flow"),
        (model("gone.onnx"), "missing-file", "gone.onnx"),
        (format!("{}{}", "[".repeat(100), "]".repeat(100)), "too-large", "64 levels"),
    ] {
        let error = folder.read("r.json", &text).unwrap_err();
        assert_eq!(error.code, code, "{error}");
        assert!(error.message.contains("r.json") && error.message.contains(expected), "{error}");
    }
}

#[test]
fn endless_nesting_and_aliases_are_refused() {
    let folder = Folder::new();
    let bomb: String = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
    for (name, text) in
        [("r.json", "[".repeat(500_000)), ("r.yaml", "[".repeat(500_000)), ("r.yaml", format!("a0: &a0 x\n{bomb}"))]
    {
        assert_eq!(folder.read(name, &text).unwrap_err().code, "syntax");
    }
}

#[test]
fn a_job_runs_in_its_own_folders_wherever_the_recipe_names_others() {
    let recipe = with(
        json!({ "clean_cache": true, "workflow_id": "../x", "engine": { "output_dir": "o", "cache_config": {} } }),
    );
    let confined = confine(&recipe, Path::new("out"), Path::new("cache"));
    assert_eq!(confined, with(json!({ "engine": {}, "output_dir": "out", "cache_dir": "cache" })));
}

#[test]
fn a_token_leaves_the_recipe() {
    let mut recipe = json!({ "load_kwargs": { "token": "hf_abc" }, "pad_token": "<pad>" });
    assert_eq!(take_token(&mut recipe).as_deref(), Some("hf_abc"));
    assert_eq!(recipe, json!({ "load_kwargs": { "token": true }, "pad_token": "<pad>" }));
}

#[test]
fn every_kind_of_code_is_found() {
    let folder = Folder::new();
    folder.write("s.py", "");
    folder.write("m.pt", "pickle");
    let hub = |kwargs: Value| json!({ "input_model": { "type": "HfModel", "model_path": "org/name", "load_kwargs": kwargs } });
    for (extra, kind, pinned) in [
        (json!({ "passes": { "q": { "type": "Q", "config": { "user_script": "s.py" } } } }), CodeKind::Script, true),
        (
            json!({ "evaluators": { "e": { "metrics": [{ "user_config": { "user_script": "s.py" } }] } } }),
            CodeKind::Script,
            true,
        ),
        (hub(json!({ "trust_remote_code": "true" })), CodeKind::RemoteCode, false),
        (hub(json!({ "trust_remote_code": true, "revision": "a".repeat(40) })), CodeKind::RemoteCode, true),
        (hub(json!({ "weights_only": false })), CodeKind::Pickle, false),
        (json!({ "input_model": { "type": "pytorchmodel", "model_path": "m.pt" } }), CodeKind::Pickle, true),
        (
            json!({ "host": { "type": "PythonEnvironment", "python_environment_path": "bin" } }),
            CodeKind::Interpreter,
            false,
        ),
        (
            json!({ "target": { "accelerators": [{ "execution_providers": [["QNN", "q.dll"]] }] } }),
            CodeKind::Library,
            false,
        ),
    ] {
        let code = folder.code(&with(extra.clone())).unwrap_or_else(|| panic!("{extra}"));
        assert_eq!((code.items[0].kind, code.pinned), (kind, pinned), "{extra}");
    }
    assert_eq!(folder.code(&with(hub(json!({ "trust_remote_code": false })))), None);
}

#[test]
fn the_digest_follows_the_code_and_nothing_else() {
    let recipe = with(json!({ "data_configs": [{ "user_script": "s.py" }] }));
    let digest = |files: &[(&str, &str)]| {
        let folder = Folder::new();
        files.iter().for_each(|(name, text)| drop(folder.write(name, text)));
        folder.code(&recipe).unwrap().digest
    };
    let code = [("s.py", "import lib.a"), ("lib/a.py", "x = 1")];
    let noise = [("notes.md", "x"), ("__pycache__/s.pyc", "x"), ("venv/pyvenv.cfg", ""), ("venv/a.py", "")];
    assert_eq!(digest(&code), digest(&[code.as_slice(), &noise].concat()));
    assert_ne!(digest(&code), digest(&[code[0], ("lib/a.py", "x = 2")]));
    assert_ne!(digest(&code), digest(&[code[0], code[1], ("b.py", "")]));
}

fn any_json() -> impl Strategy<Value = Value> {
    let key = "type|config|target|systems|engine|accelerators|execution_providers|pass_flows|passes|model_path|q";
    let leaf = prop_oneof![Just(Value::Null), any::<i8>().prop_map(Value::from), key.prop_map(Value::from)];
    leaf.prop_recursive(4, 24, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((key, inner), 0..4).prop_map(|fields| Value::Object(fields.into_iter().collect())),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn what_is_read_reads_back_the_same(extra in any_json().prop_filter("an object", Value::is_object)) {
        let folder = Folder::new();
        match folder.read("r.json", &with(extra).to_string()) {
            Ok(first) => {
                let second = folder.read("r.json", &first.value.to_string()).unwrap();
                prop_assert_eq!(first.value.to_string(), second.value.to_string());
            }
            Err(error) => prop_assert!(error.message.contains("r.json")),
        }
    }
}
