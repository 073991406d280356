//! A saved model gives what was measured, with nothing but its folder. `try` gives the same answers.

use std::{fs, path::Path};

use serde_json::{Value, json};

use crate::{
    exported_tasks::python_with_packages,
    rig::{Sandbox, repository},
    tasks::agrees_with_pytorch,
};

/// Saves and tries job 1, removes all else, and has a function of `saving.py` score the saved script in a new environment.
pub fn stands_alone(sandbox: Sandbox, case: &str) {
    let (job, python) = (sandbox.job(1), python_with_packages(&sandbox));
    let saved = sandbox.json(&["save", "1", "saved"], 0);
    let notes = saved["notes"].as_array().unwrap();
    assert!(notes.iter().all(|it| it["code"] == "quality-not-kept"), "{notes:?}\n{}", model_log(&sandbox));
    assert_holds_no_path(&sandbox, &sandbox.path("saved"));
    let disagreements = sandbox.json(&["try", "1", "--disagreements"], 0);
    assert!(disagreements["rows"].as_u64() > Some(0), "{disagreements}");

    for own in [sandbox.home().join("jobs"), sandbox.home().join("passes"), sandbox.path("model")] {
        assert!(!own.exists() || fs::remove_dir_all(own).is_ok());
    }
    let script = fs::read_to_string(repository().join("tests/end_to_end/saving.py")).unwrap();
    let arguments =
        json!([case, repository().join(".tools/saved-models"), job["scores"].to_string(), disagreements.to_string()]);
    sandbox.write("arguments.json", arguments.to_string());
    sandbox.python_of(&python, &script);
}

fn model_log(sandbox: &Sandbox) -> String {
    fs::read_to_string(sandbox.home().join("model.log")).unwrap_or_default()
}

fn assert_holds_no_path(sandbox: &Sandbox, folder: &Path) {
    let scratch = sandbox.home().with_file_name("").display().to_string();
    for (file, content) in Sandbox::files_in(folder) {
        let text = String::from_utf8_lossy(&content);
        for path in [&scratch, &sandbox.variables["OLIVE_PRESS_ENVIRONMENTS"], "site-packages"] {
            assert!(
                !text.contains(path) && !text.contains(&path.replace('\\', r"\\")),
                "{} names {path}",
                file.display()
            );
        }
    }
}

#[test]
fn a_classifier_is_tried_and_saved_with_its_card() {
    let sandbox = agrees_with_pytorch("classes", "text-classification");
    let saved = sandbox.json(&["save", "1", "first"], 0);
    let read = |name: &str| fs::read_to_string(sandbox.path("first").join(name)).unwrap();
    let (card, requirements) = (read("README.md"), read("requirements.txt"));
    let names = Vec::from_iter(requirements.lines().skip(1).map(|line| line.split_once("==").unwrap().0));
    assert_eq!(names, ["numpy", "onnxruntime", "tokenizers"]);
    assert!(read("predict.py").lines().count() < 140, "{}", read("predict.py"));
    assert!(
        card.starts_with("---\nlicense: other\nlicense_name: \"ours: 1\"\n") && card.contains("on the first 4 rows"),
        "{card}"
    );
    assert!(saved["files"].as_array().unwrap().iter().all(|it| card.contains(it["sha256"].as_str().unwrap())));

    let texts = ["bibo du", "[\"ke lo\", \"mi\"]", "=1+1"];
    let tried = sandbox.json(&[&["try", "1"], &texts[..]].concat(), 0);
    let run = format!(
        "import runpy, sys\nsys.argv[1:] = {}\nrunpy.run_path('first/predict.py', run_name='__main__')",
        json!(texts)
    );
    let printed = Vec::from_iter(sandbox.python(&run).lines().map(|line| line.parse::<Value>().unwrap()));
    for ((tried, printed), text) in tried.as_array().unwrap().iter().zip(&printed).zip(texts) {
        assert_eq!((&tried["input"], &tried["result"]), (&json!(text), printed));
        assert!(tried["baseline"]["score"].is_f64() && tried["baseline"] != *printed, "{tried}");
    }
    assert_eq!(
        (printed.len(), &sandbox.json(&["try", "1", r#"["a", "b", "c"]"#], 1)["error"]["code"]),
        (3, &json!("invalid-input"))
    );
    stands_alone(sandbox, "classes");
}

#[test]
fn a_save_overwrites_nothing_holds_no_secret_and_leaves_no_half_folder() {
    let mut sandbox = Sandbox::new();
    sandbox.set("HF_TOKEN", "a-secret-of-ours");
    let model = json!({ "type": "ONNXModel", "model_path": sandbox.path("tiny.onnx"), "model_attributes": { "note": "a-secret-of-ours" } });
    sandbox.recipe("whole.json", json!({ "input_model": model }));
    sandbox.json(&["run", "whole.json", "--no-measure"], 0);
    sandbox.write("taken/mine.txt", "mine");
    for taken in ["taken", "tiny.onnx"] {
        assert_eq!(sandbox.json(&["save", "1", taken], 1)["error"]["code"], "not-empty");
    }
    sandbox.json(&["save", "1", "saved"], 0);
    assert_holds_no_path(&sandbox, &sandbox.path("saved"));
    assert!(
        Sandbox::files_in(&sandbox.path("saved"))
            .values()
            .all(|it| !String::from_utf8_lossy(it).contains("a-secret-of-ours"))
    );
    assert_eq!(sandbox.json(&["try", "1", "--disagreements"], 1)["error"]["code"], "needs-data");
    assert_eq!(sandbox.json(&["try", "1", "absent.npy"], 1)["error"]["code"], "missing-file");

    // The launcher now fails, once the model has been copied.
    let lineage = sandbox.home().join("jobs/1/lineage.json");
    fs::write(&lineage, fs::read_to_string(&lineage).unwrap().replace("model.onnx", "other.onnx")).unwrap();
    let before = Sandbox::files_in(&sandbox.path(""));
    assert_eq!(sandbox.run(&["save", "1", "again"]).status, 1);
    assert!(before == Sandbox::files_in(&sandbox.path("")));
    let as_released = sandbox.run(&["compare", "1", "--choose", "1", "--save", "again"]);
    assert!(as_released.status == 0 && as_released.stderr.contains("without its tokenizer"), "{}", as_released.stderr);
}
