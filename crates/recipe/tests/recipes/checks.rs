use press_recipe::{Severity, edit, read, read_with};
use serde_json::{Value, json};

use crate::{Folder, with};

const ERROR: Severity = Severity::Error;
const WARNING: Severity = Severity::Warning;

fn pass(pass: Value) -> Value {
    with(json!({ "passes": { "p": pass } }))
}

fn quantize(key: &str, value: Value) -> Value {
    pass(json!({ "type": "OnnxDynamicQuantization", key: value }))
}

fn hub(passes: Value) -> Value {
    json!({ "input_model": { "type": "HfModel", "model_path": "org/name" }, "passes": passes })
}

fn target(accelerator: Value) -> Value {
    with(json!({ "target": { "type": "LocalSystem", "accelerators": [accelerator] } }))
}

fn model(model: Value) -> Value {
    with(json!({ "input_model": model }))
}

/// Each recipe has this one problem. Where a fix is expected, it leaves none.
#[test]
fn each_mistake_is_named_and_its_fix_mends_it() {
    let folder = Folder::new();
    let data = |passes: Value| with(json!({ "data_configs": [{ "name": "rows" }], "passes": passes }));
    let metric = json!({ "metrics": [{ "name": "l", "type": "latncy" }] });
    for (recipe, severity, code, has_fix) in [
        (pass(json!({ "type": "OnnxDynamicQuantisation" })), ERROR, "unknown-pass", true),
        (pass(json!({ "type": "QuarkQuantizationVitisAI" })), ERROR, "unknown-pass", false),
        (pass(json!({})), ERROR, "missing-parameter", false),
        (pass(json!({ "type": "GraphSurgeries" })), ERROR, "missing-parameter", false),
        (
            pass(json!({ "type": "GraphSurgeries", "surgeries": [{ "surgeon": "InferShape" }] })),
            ERROR,
            "wrong-value",
            true,
        ),
        (pass(json!({ "type": "OrtTransformersOptimization", "float16": true })), ERROR, "wrong-target", true),
        (pass(json!({ "type": "EPContextBinaryGenerator" })), ERROR, "wrong-target", true),
        (pass(json!({ "type": "OnnxConversion" })), ERROR, "wrong-input", false),
        (pass(json!({ "type": "OnnxFloatToFloat16" })), WARNING, "slow-on-target", false),
        (quantize("per_chanel", json!(true)), WARNING, "unknown-parameter", true),
        (quantize("per_channel", json!("perhaps")), ERROR, "wrong-type", true),
        (quantize("per_channel", json!([true, false])), ERROR, "wrong-value", true),
        (quantize("precision", json!("INT8")), ERROR, "wrong-value", true),
        (quantize("op_types_to_quantize", json!("MatMul")), ERROR, "wrong-type", true),
        (quantize("host", json!("nowhere")), ERROR, "dangling-reference", false),
        (data(json!({ "p": { "type": "OnnxStaticQuantization" } })), ERROR, "missing-parameter", true),
        (
            data(json!({ "p": { "type": "OnnxStaticQuantization", "data_config": "row" } })),
            ERROR,
            "dangling-reference",
            true,
        ),
        (
            data(json!({ "p": { "type": "OnnxStaticQuantization", "data_config": "rows", "reduce_range": true } })),
            WARNING,
            "quality-risk",
            true,
        ),
        (hub(json!({ "q": { "type": "OnnxDynamicQuantization" } })), ERROR, "wrong-input", true),
        (hub(json!({ "q": { "type": "AutoAWQQuantizer" } })), WARNING, "needs-gpu", false),
        (hub(json!({ "b": { "type": "ModelBuilder", "precision": "fp16" } })), ERROR, "wrong-target", false),
        (target(json!({ "device": "gpu" })), WARNING, "slow-on-target", false),
        (target(json!({ "execution_providers": ["OpenVINOExecutionProvidr"] })), ERROR, "unknown-provider", true),
        (
            target(json!({ "device": "cpu", "execution_providers": ["DmlExecutionProvider"] })),
            WARNING,
            "provider-device",
            true,
        ),
        (
            target(json!({ "execution_providers": ["CPUExecutionProvider", "JsExecutionProvider"] })),
            ERROR,
            "wrong-value",
            true,
        ),
        (model(json!("m.onnx")), ERROR, "wrong-type", false),
        (model(json!({ "type": "onnx", "model_path": "m.onnx" })), ERROR, "wrong-value", true),
        (model(json!({ "type": "ONNXModel", "modelpath": "m.onnx" })), ERROR, "unknown-key", true),
        (model(json!({ "type": "ONNXModel", "model_path": "m.onx" })), ERROR, "missing-file", true),
        (model(json!({ "type": "ONNXModel", "model_path": "gone.onnx" })), ERROR, "missing-file", false),
        (model(json!({ "type": "ONNXModel", "model_path": "C:\\path\\to\\m.onnx" })), ERROR, "placeholder", false),
        (model(json!({ "type": "ONNXModel", "model_path": "<your model>" })), ERROR, "placeholder", false),
        (with(json!({ "output_dir": "/path/to/out" })), WARNING, "placeholder", true),
        (with(json!({ "evaluate_input_modle": false })), ERROR, "unknown-key", true),
        (with(json!({ "evaluator": "e" })), ERROR, "dangling-reference", false),
        (with(json!({ "evaluators": { "e": metric } })), ERROR, "wrong-value", true),
        (with(json!({ "search_strategy": true })), ERROR, "missing-parameter", true),
        (with(json!({ "passes": {} })), ERROR, "nothing-to-run", false),
        (with(json!({ "passes": [] })), ERROR, "wrong-type", false),
        (with(json!({ "pass_flows": [["q"], ["q"]] })), ERROR, "legacy-key", true),
    ] {
        let checked = folder.check(&recipe);
        let [problem] = checked.report.problems.as_slice() else { panic!("{recipe}: {:#?}", checked.report.problems) };
        assert_eq!(
            (problem.severity, problem.code.as_str(), problem.fix.is_some()),
            (severity, code, has_fix),
            "{recipe}"
        );
        assert!(!problem.hint.is_empty(), "{recipe}");
        if let Some(fix) = &problem.fix {
            let mut mended = checked.recipe.unwrap().value;
            fix.edits.iter().for_each(|change| edit(&mut mended, change, &folder.root()).unwrap());
            let left = folder.check(&mended).report.problems;
            assert!(
                left.iter().all(|problem| problem.code == "legacy-key" && !problem.is_error()),
                "{mended}: {left:#?}"
            );
        }
    }
}

#[test]
fn what_olive_takes_is_not_flagged() {
    let folder = Folder::new();
    let mut search = quantize("per_channel", json!([true, false]));
    search["search_strategy"] = json!({ "sampler": "sequential" });
    search["evaluator"] = json!({ "metrics": [] });
    for recipe in [
        quantize("per_channel", json!("true")),
        quantize("size_threshold", json!("1024")),
        quantize("precision", json!("DEFAULT_VALUE")),
        quantize("nodes_to_exclude", Value::Null),
        quantize("extra_options", json!({ "pad_token": "<pad>", "template": "{{ a }} / <b>" })),
        search,
        hub(
            json!({ "c": { "type": "onnxconversion" }, "s": { "type": "SplitModel" }, "m": { "type": "MatMulNBitsToQDQ" },
                    "l": { "type": "StaticLLM" }, "o": { "type": "ComposeOnnxModels" } }),
        ),
    ] {
        assert_eq!(folder.check(&recipe).report.problems, [], "{recipe}");
    }
}

#[test]
fn every_error_is_told_at_once_with_its_line() {
    let folder = Folder::new();
    let text = "input_model: {type: ONNXModel, model_path: gone.onnx}\npasses:\n  a: {type: Rtn}\n  a: {type: Nope}\ntarget: t\n";
    let error = folder.read("r.yaml", text).unwrap_err();
    let lines: Vec<&str> =
        error.message.lines().filter_map(|line| line.split_once("r.yaml, line ")).map(|it| &it.1[..1]).collect();
    assert_eq!((error.code.as_str(), lines), ("missing-file", vec!["1", "4", "5"]));
    let problems = press_recipe::check_file(&folder.root().join("r.yaml"), None).report.problems;
    assert_eq!((problems[1].code.as_str(), problems[1].line, problems[1].column), ("duplicate-key", 4, 3));
}

#[test]
fn an_unknown_pass_is_no_bar_with_another_olive() {
    let folder = Folder::new();
    let path = folder.write("r.json", &pass(json!({ "type": "OrtPerfTuning2" })).to_string());
    folder.write("requirements.txt", "numpy\n");
    assert_eq!(read(&path).unwrap_err().code, "unknown-pass");
    assert!(read_with(&path, Some(true)).is_ok());
    folder.write("requirements.txt", "olive-ai==0.9.1\n");
    let codes: Vec<String> = read(&path).unwrap().notes.into_iter().map(|note| note.code).collect();
    assert_eq!(codes, ["unknown-pass"]);
    assert!(read_with(&path, Some(false)).is_err());
    assert_eq!(press_recipe::check_file(&path, None).report.problems[0].code, "runs-code");
}
