//! Passes are reused by content, and never when something that they depend on has changed.

use serde_json::{Value, json};

use crate::rig::Sandbox;

fn build(sandbox: &Sandbox, flags: &[&str]) -> (bool, Vec<u8>, Value) {
    let job = sandbox.json(&[&["run", "r.json", "--no-measure", "--trust"], flags].concat(), 0)[0].take();
    let pass = job["stages"].as_array().unwrap().iter().find(|stage| stage["kind"] == "pass").unwrap();
    (pass["cached"] == true, std::fs::read(job["output"].as_str().unwrap()).unwrap(), job)
}

#[test]
fn external_weights_count_for_reuse_and_for_size() {
    let sandbox = Sandbox::new();
    sandbox.python(
        "import onnx\nonnx.save(onnx.load('tiny.onnx'), 'm.onnx', save_as_external_data=True, location='w.bin')",
    );
    sandbox.recipe("r.json", json!({ "input_model": { "type": "ONNXModel", "model_path": "m.onnx" } }));
    let (reused, first, job) = build(&sandbox, &[]);
    let size = |name| sandbox.path(name).metadata().unwrap().len();
    assert_eq!((reused, &job["baseline"]["size_bytes"]), (false, &json!(size("m.onnx") + size("w.bin"))));

    // A result is the user's to change, and shares nothing with the store.
    std::fs::write(job["output"].as_str().unwrap(), "edited").unwrap();
    let (reused, again, _) = build(&sandbox, &[]);
    assert!(reused && again == first);

    let mut weights = std::fs::read(sandbox.path("w.bin")).unwrap();
    weights[..4096].fill(0);
    sandbox.write("w.bin", weights);
    let (reused, changed, _) = build(&sandbox, &[]);
    assert!(!reused && changed != first);
    assert!(!build(&sandbox, &["--no-cache"]).0);
}

#[test]
fn a_file_that_a_script_opens_counts_for_reuse() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "data/script.py",
        "import numpy as np\nfrom olive.data.registry import Registry\n\n@Registry.register_dataset()\n\
         def rows(**_):\n    return [({'x': np.full(256, float(open('scale.txt').read()), np.float32)}, 0)]\n",
    );
    let data = json!([{ "name": "d", "user_script": "data/script.py", "load_dataset_config": { "type": "rows" } }]);
    let passes = json!({ "quantize": { "type": "OnnxStaticQuantization", "data_config": "d" } });
    sandbox.recipe("r.json", json!({ "data_configs": data, "passes": passes }));
    sandbox.write("scale.txt", "1");
    let (_, first, _) = build(&sandbox, &[]);
    assert!(build(&sandbox, &[]).0);
    sandbox.write("scale.txt", "9");
    let (reused, changed, _) = build(&sandbox, &[]);
    assert!(!reused && changed != first);
}

#[test]
fn nothing_beside_the_users_model_is_linked_or_copied_into_a_result() {
    let sandbox = Sandbox::new();
    sandbox.recipe("r.json", json!({ "passes": { "tag": { "type": "AddOliveMetadata", "graph_name": "tagged" } } }));
    build(&sandbox, &[]);
    assert!(!Sandbox::files_in(&sandbox.home()).keys().any(|path| path.ends_with("good.json")));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::nlink(&sandbox.path("tiny.onnx").metadata().unwrap()), 1);
}

#[test]
fn an_edited_script_ends_reuse_and_a_recipe_cannot_clean_the_store() {
    let sandbox = Sandbox::new();
    let script = |scale: u32| {
        format!(
            "import numpy as np\nfrom olive.data.registry import Registry\n\n@Registry.register_dataset()\n\
             def rows(**_):\n    return [({{'x': np.full(256, {scale}, np.float32)}}, 0)]\n"
        )
    };
    let data = json!([{ "name": "d", "user_script": "data/script.py", "load_dataset_config": { "type": "rows" } }]);
    let passes = json!({ "quantize": { "type": "OnnxStaticQuantization", "data_config": "d" } });
    sandbox.recipe("r.json", json!({ "data_configs": data, "passes": passes, "clean_cache": true }));
    sandbox.write("data/script.py", script(1));
    let (_, first, _) = build(&sandbox, &[]);
    sandbox.write("data/script.py", script(9));
    let (reused, changed, _) = build(&sandbox, &[]);
    assert!(!reused && changed != first);
    sandbox.write("data/script.py", script(1));
    let (reused, again, _) = build(&sandbox, &[]);
    assert!(reused && again == first);
}
