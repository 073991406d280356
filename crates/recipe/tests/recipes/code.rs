use std::path::Path;

use press_recipe::{confine, take_token};
use press_records::CodeKind;
use serde_json::{Value, json};

use crate::{Folder, with};

fn warns(folder: &Folder, recipe: &Value) -> bool {
    folder.check(recipe).report.problems.iter().any(|problem| problem.code == "runs-code")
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
        assert!(warns(&folder, &with(extra.clone())), "{extra}");
    }
    assert_eq!(folder.code(&with(hub(json!({ "trust_remote_code": false })))), None);
    assert!(!warns(&folder, &with(hub(json!({ "trust_remote_code": false })))));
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
