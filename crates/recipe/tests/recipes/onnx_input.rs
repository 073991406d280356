use std::fs;

use press_recipe::Finding;
use serde_json::{Value, json};

use crate::{Folder, cases};

/// A field of a protobuf message, with fewer than 16,384 bytes.
fn field(number: u8, parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [&[number << 3 | 2, body.len() as u8 | 0x80, (body.len() >> 7) as u8], &*body].concat()
}

fn opset(domain: &str, version: u8) -> Vec<u8> {
    field(8, &[&field(1, &[domain.as_bytes()]), &[0x10, version]])
}

/// An initializer of 8×8.
fn weights(data_type: u8, more: &[u8]) -> Vec<u8> {
    field(5, &[&[8, 8, 8, 8, 0x10, data_type], more])
}

fn node(operator: &str, domain: &str, attribute: &[u8]) -> Vec<u8> {
    field(1, &[&field(4, &[operator.as_bytes()]), &field(7, &[domain.as_bytes()]), &field(5, &[attribute])])
}

/// With an output `y`, whose type has this field.
fn model(graph: &[u8], output: u8, opsets: &[u8]) -> Vec<u8> {
    let output = field(12, &[&field(1, &[b"y"]), &field(2, &[&field(output, &[])])]);
    [&field(7, &[graph, &output]), opsets].concat()
}

fn problems(content: &[u8], pass: Value) -> Vec<Finding> {
    let folder = Folder::new();
    fs::write(folder.root().join("m.onnx"), content).unwrap();
    let recipe = json!({ "input_model": { "type": "ONNXModel", "model_path": "m.onnx" }, "passes": { "p": pass } });
    folder.check(&recipe).report.problems
}

fn dynamic() -> Value {
    json!({ "type": "OnnxDynamicQuantization" })
}

#[test]
fn a_file_that_is_no_model_is_named_for_what_it_is() {
    let tiny = fs::read(cases().join("tiny.onnx")).unwrap();
    assert_eq!(problems(&tiny, dynamic()), []);
    for (content, words) in [
        (&b""[..], "an empty file"),
        (b"version https://git-lfs.github.com/spec/v1\n", "a Git LFS pointer"),
        (b"\x14\0\0\0ORTM\0\0", "the ORT format"),
        (b"\n<!DOCTYPE html>", "a web page"),
        (b"PK\x03\x04data.pkl", "a PyTorch checkpoint"),
        (&tiny[..tiny.len() / 2], "cut short"),
        (&[0; 4096], "not ONNX"),
    ] {
        let found = problems(content, dynamic());
        assert!(found.len() == 1 && found[0].is_error() && found[0].message.contains(words), "{words}: {found:?}");
    }
}

#[test]
fn what_a_pass_would_fail_on_or_pass_over_is_foreseen() {
    let (usual, external) = (opset("", 17), field(13, &[&field(1, &[b"location"]), &field(2, &[b"m.data"])]));
    let branch = node("If", "", &field(6, &[&weights(1, &[])]));
    for (content, code, has_fix) in [
        (model(&weights(1, &external), 1, &usual), "missing-file", false),
        (model(&weights(1, &[]), 1, &[usual.clone(), opset("ai.onnx", 17)].concat()), "duplicate-opset", true),
        (model(&weights(10, &[]), 1, &usual), "already-reduced", false),
        (model(&[weights(3, &[]), node("MatMulInteger", "", &[])].concat(), 1, &usual), "already-reduced", false),
        (model(&branch, 1, &usual), "weights-in-subgraphs", true),
        (model(&node("Warp", "my.ops", &[]), 1, &usual), "custom-operators", false),
        (model(&node("BertTokenizer", "ai.onnx.contrib", &[]), 1, &usual), "custom-operators", true),
        (model(&node("ZipMap", "ai.onnx.ml", &[]), 4, &usual), "not-a-tensor", false),
    ] {
        let found = problems(&content, dynamic());
        assert_eq!(Vec::from_iter(found.iter().map(|it| (it.code.as_str(), it.fix.is_some()))), [(code, has_fix)]);
    }
    let told = json!({ "type": "OnnxDynamicQuantization", "extra_options": { "EnableSubgraph": true } });
    assert_eq!(problems(&model(&branch, 1, &usual), told), []);
    let halved = problems(&model(&weights(10, &[]), 1, &usual), json!({ "type": "OnnxFloatToFloat16" }));
    assert_eq!(Vec::from_iter(halved.iter().map(|it| &it.code)), ["already-reduced"]);
}

#[test]
fn the_old_ways_of_naming_data_are_told_what_replaces_them() {
    let config = json!({ "dataloader_func": "make", "batch_size": 1, "io_bind": true });
    let metric = json!({ "name": "m", "type": "latency", "sub_types": [{ "name": "avg" }], "user_config": config });
    let passes = json!({ "p": { "type": "OnnxDynamicQuantization", "data_dir": "." } });
    let recipe = crate::with(json!({ "evaluator": { "metrics": [metric] }, "passes": passes }));
    let found = Folder::new().check(&recipe).report.problems;
    assert!(
        found.len() == 3 && found.iter().all(|it| it.code == "legacy-key" && it.hint.contains("data_configs")),
        "{found:?}"
    );
}
