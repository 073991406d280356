//! Speech, translation, summaries, language, pictures and detection, each against the same model in plain PyTorch.

use std::fs;

use serde_json::{Value, json};

use crate::{
    rig::{Sandbox, repository},
    saving::stands_alone,
    tasks::{assert_scores, built_with},
};

/// Of all these tasks together, so that their tests share one environment.
const PACKAGES: [&str; 10] = [
    "optimum-onnx",
    "jiwer",
    "pillow",
    "py3langid",
    "pycocotools",
    "sacrebleu",
    "sentencepiece",
    "soundfile",
    "soxr",
    "timm",
];

pub fn with_packages() -> Vec<&'static str> {
    PACKAGES.iter().flat_map(|package| ["--with", package]).collect()
}

pub fn python_with_packages(sandbox: &Sandbox) -> String {
    sandbox.run(&[&["env", "prepare"], &*with_packages()].concat()).stdout.trim().to_owned()
}

/// Runs a function of `exported_tasks.py`, with its arguments.
pub fn in_pytorch(sandbox: &Sandbox, case: &[&str]) -> String {
    let script = fs::read_to_string(repository().join("tests/end_to_end/exported_tasks.py")).unwrap();
    sandbox.python_of(&python_with_packages(sandbox), &format!("import sys\nsys.argv[1:] = {}\n{script}", json!(case)))
}

fn agrees_with_pytorch(case: &str, model: &str, task: &str) -> (Sandbox, Value) {
    let sandbox = Sandbox::new();
    let expected = in_pytorch(&sandbox, &[case]);
    let job = built_with(&sandbox, model, "data", &with_packages());
    assert_eq!(job["task"], task, "{}", job["notes"]);
    assert_scores(&job, &expected);
    (sandbox, job)
}

fn is_measured(job: &Value, figure: &str) -> bool {
    ["metrics", "baseline"].iter().all(|side| job[side][figure].as_f64() > Some(0.0))
}

#[test]
fn whisper_is_exported_whole_and_timed_against_real_time() {
    let (sandbox, job) = agrees_with_pytorch("whisper", "model", "automatic-speech-recognition");
    assert!(is_measured(&job, "times_real_time") && is_measured(&job, "tokens_per_second"), "{job}");
    let (seconds, speed) = (&job["metrics"]["latency_mean_ms"], &job["metrics"]["times_real_time"]);
    let clip_ms = seconds.as_f64().unwrap() * speed.as_f64().unwrap();
    assert!((790.0..850.0).contains(&clip_ms), "{clip_ms}");
    let files = fs::read_dir(job["output"].as_str().unwrap()).unwrap().flatten();
    assert_eq!(files.filter(|file| file.path().extension().is_some_and(|it| it == "onnx")).count(), 3);
    assert_eq!(job["can"]["repair"], false);

    sandbox.write("texts.csv", "text,label\na funny film,1\n");
    let refused = sandbox.run(&["run", "recipe.json", "--data", "texts.csv"]);
    assert!(refused.status != 0 && refused.stderr.contains("metadata.csv"), "{}", refused.stderr);
    stands_alone(sandbox, "speech");
}

#[test]
#[ignore = "slow suite"]
fn a_ctc_model_is_scored_by_its_letters() {
    stands_alone(agrees_with_pytorch("letters", "model", "automatic-speech-recognition").0, "speech");
}

#[test]
fn a_translator_gets_the_direction_and_the_prefix_that_its_config_has() {
    let (sandbox, job) = agrees_with_pytorch("translation", "model", "translation");
    assert!(is_measured(&job, "tokens_per_second"), "{job}");
    stands_alone(sandbox, "translation");
}

#[test]
#[ignore = "slow suite"]
fn an_export_writes_the_summaries_that_pytorch_does() {
    let sandbox = Sandbox::new();
    let expected = in_pytorch(&sandbox, &["summaries"]);
    let mut recipe = sandbox.json(&["new", "model", "--preset", "int8"], 0);
    recipe["passes"].as_object_mut().unwrap().shift_remove("quantize");
    sandbox.write("recipe.json", recipe.to_string());
    let job = sandbox.json(&[&["run", "recipe.json", "--data", "data"], &*with_packages()].concat(), 0)[0].take();
    assert_eq!(
        (&job["task"], &job["conditions"]["baseline"]["origin"]),
        (&json!("summarization"), &json!("framework"))
    );
    assert_scores(&job, &expected);
    assert_eq!(job["scores"]["agreement"]["value"], 1.0);
    stands_alone(sandbox, "summaries");
}

#[test]
fn a_language_model_is_scored_in_windows_of_its_own_length() {
    let (sandbox, job) = agrees_with_pytorch("language", "model", "text-generation");
    let last = format!(
        "import onnx\nprint([it.op_type for it in onnx.load({}).graph.node if 'logits' in it.output])",
        job["output"]
    );
    assert_eq!(sandbox.python(&last).trim(), "['MatMul']");
    assert_eq!(job["conditions"]["inputs"]["shape"], "1×160");
    assert!(is_measured(&job, "tokens_per_second") && job["scores"]["kl_divergence"]["value"].is_f64(), "{job}");
    stands_alone(sandbox, "language");
}

#[test]
fn convolutions_are_calibrated_on_pictures_that_are_then_not_scored() {
    let (sandbox, job) = agrees_with_pytorch("pictures", "model", "image-classification");
    assert_eq!(job["conditions"]["inputs"]["count"], 84);
    let operators = sandbox
        .python(&format!("import onnx\nprint({{it.op_type for it in onnx.load({}).graph.node}})", job["output"]));
    assert!(operators.contains("'QuantizeLinear'") && !operators.contains("ConvInteger"), "{operators}");
    let largest = "max(abs(onnx.numpy_helper.to_array(it).astype(int)).max() for it in weights if len(it.dims) == 4)";
    let weights = format!("import onnx\nweights = onnx.load({}).graph.initializer\nprint({largest})", job["output"]);
    assert_eq!(sandbox.python(&weights).trim(), "64", "the weights have 7 bits");

    let without_data = sandbox.json(&[&["add", "recipe.json"], &*with_packages()].concat(), 0);
    assert_eq!(without_data[0]["notes"][0]["code"], "not-calibrated");
    stands_alone(sandbox, "pictures");
}

#[test]
fn a_part_of_imagenets_folders_is_known_by_its_wordnet_ids() {
    let (sandbox, launcher) = (Sandbox::new(), json!(repository().join("python/launcher")));
    let script = format!(
        "import sys\nsys.path.insert(0, {launcher})\nfrom press_launcher.inputs.labels import Label, class_numbers\n\
         print(class_numbers([Label('n15075141', 0), Label('n01443537', 0)], dict.fromkeys(range(1000), 'name')))"
    );
    assert_eq!(sandbox.python_of(&python_with_packages(&sandbox), &script).trim(), "[999, 1]");
}

#[test]
fn a_detector_of_transformers_has_cocos_map() {
    stands_alone(agrees_with_pytorch("detector", "model", "object-detection").0, "boxes");
}

#[test]
fn a_yolo_file_has_cocos_map_and_fails_with_weak_scores() {
    let sandbox = Sandbox::new();
    let expected = in_pytorch(&sandbox, &["yolo"]);
    sandbox.python(
        "import numpy, onnx\nmodel = onnx.load('model.onnx')\n\
         last = model.graph.node[-1]\nscores, last.input[2] = last.input[2], 'weak'\n\
         model.graph.node.insert(len(model.graph.node) - 1, onnx.helper.make_node('Mul', [scores, 'by'], ['weak']))\n\
         model.graph.initializer.append(onnx.numpy_helper.from_array(numpy.float32(0.3), 'by'))\n\
         onnx.save(model, 'weak.onnx')",
    );
    sandbox.recipe("recipe.json", json!({ "input_model": { "type": "ONNXModel", "model_path": "model.onnx" } }));
    let job = sandbox.json(&[&["run", "recipe.json", "--data", "data"], &*with_packages()].concat(), 0)[0].take();
    assert_scores(&job, &expected);
    let weak = sandbox.json(&["compare", "1", "weak.onnx", "--time", "1s"], 0)["rows"][2].take();
    assert!(weak["scores"]["map"]["drop"].as_f64() < Some(2.0) && weak["verdict"]["quality"] == "degraded", "{weak}");
    stands_alone(sandbox, "boxes");
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "slow suite"]
fn clips_boxes_and_translations_are_dropped_on_the_window_with_their_recipe() {
    for (case, label) in [("whisper", "WER"), ("detector", "mAP"), ("translation", "chrF")] {
        let sandbox = Sandbox::new();
        let expected = in_pytorch(&sandbox, &[case]);
        sandbox.json(&["new", "model", "--preset", "int8", "-o", "recipe.json"], 0);
        let window = crate::rig::Desktop::open(&sandbox);
        window.drop_files(&[sandbox.path("recipe.json"), sandbox.path("data")]);
        crate::rig::until("the dropped job is queued", || {
            // It asks first where an environment must be built.
            if window.text().contains("Before this is queued") {
                window.script("[...document.querySelectorAll('[role=dialog] button')].at(-1)?.click()");
            }
            sandbox.json(&["jobs"], 0).get(0).map(drop)
        });
        assert_scores(&sandbox.json(&["wait", "1"], 0)[0], &expected);
        window.until_text(label);
        window.screenshot(case);
    }
}
