use std::{collections::BTreeSet, fs};

use press_recipe::{
    Edit, Kind, Pointer,
    batch::{Batch, BatchFile, Expansion, Overrides, SCHEMA, expand, sweep},
};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use crate::cases;

fn expanded(texts: &[&str], names: &[&str], edits: &[Edit]) -> press_records::Result<Expansion> {
    let mut files = Vec::from_iter(texts.iter().map(|text| BatchFile::parse(text, &cases().join("batches/own.yaml"))));
    expand(
        &mut files,
        &Vec::from_iter(names.iter().map(ToString::to_string)),
        Overrides { edits, ..Overrides::default() },
    )
}

fn batches(text: &str, names: &[&str]) -> Vec<Batch> {
    expanded(&[text], names, &[]).unwrap().into_batches().unwrap()
}

fn shared() -> String {
    fs::read_to_string(cases().join("batches/batches.yaml")).unwrap()
}

fn quantizers(batch: &Batch) -> Vec<&Value> {
    batch.runs.iter().map(|run| &run.recipe.value["passes"]["quantize"]).collect()
}

fn mistakes(text: &str) -> Vec<(usize, String)> {
    let found = expanded(&[text], &[], &[]).unwrap().problems.remove(0).1;
    found.into_iter().filter(|it| it.is_error()).map(|it| (it.line, it.code)).collect()
}

#[test]
fn the_example_batches_give_their_runs_named_by_what_varies() {
    let counts = |names: &[&str]| Vec::from_iter(batches(&shared(), names).iter().map(|batch| batch.runs.len()));
    assert_eq!((counts(&[]), counts(&["nightly", "sweep-b*"])), (vec![4, 6, 2, 4, 1], vec![4, 6, 2]));
    let all = batches(&shared(), &[]);
    let names = |at: usize| Vec::from_iter(all[at].runs.iter().map(|run| run.name.as_str()));
    assert_eq!(
        names(0),
        ["precisions: int8 cpu", "precisions: int8 cuda", "precisions: int4 cpu", "precisions: int4 cuda"]
    );
    assert_eq!(
        (names(1)[1], names(3)[2], names(4)[0]),
        ("sweep-blocks: block=32 symmetric=false", "per-input: int8 reduce_range=true", "merged")
    );
    assert_eq!(all[0].runs[1].recipe.provider, "CUDAExecutionProvider");
    assert_eq!(
        quantizers(&all[1])[1],
        &json!({ "type": "OnnxBlockWiseRtnQuantization", "bits": 4, "block_size": 32, "is_symmetric": false })
    );
    assert_eq!((all[1].runners.local.concurrency, all[1].runners.local.time_limit_seconds), (Some(2), Some(600)));
    assert_eq!(batches(&shared().replace('\n', "\r\n"), &[]), all);
    assert_eq!(expanded(&[&shared()], &["nigthly"], &[]).unwrap_err().hint, "Did you mean `nightly`?");
}

#[test]
fn every_mistake_is_reported_once_with_its_line() {
    let file = cases().join("batches/mistakes.yaml");
    let expected =
        [(5, "alias-cycle"), (11, "empty-input"), (12, "no-match"), (13, "unknown-matrix-key"), (16, "unknown-key")];
    assert_eq!(mistakes(&fs::read_to_string(&file).unwrap()), expected.map(|(line, code)| (line, code.to_owned())));
    let report = press_recipe::check_file(&file, None).report;
    assert_eq!((report.kind, report.problems.len()), (Kind::Batch, 5));

    for (text, line, code) in [
        (
            "a:\n  inputs: [../good.json]\n  configs:\n    - passes:\n        quantize:\n          type: OnnxDynamicQuantisation",
            6,
            "unknown-pass",
        ),
        ("a:\n  inputs: [../good.json]\n  configs: [int9]", 3, "unknown-config"),
        ("a:\n  inputs: [../good.json]\n  platform: cdua", 3, "unknown-provider"),
        ("a:\n  inputs: [../good.json]\n  matrix: {x: [1]}\n  exclude: [{y: 1}]", 4, "unknown-key"),
        ("a:\n  inputs: [../good.json]\n  local: {concurrency: 0}", 3, "wrong-type"),
        ("a:\n  inputs: [../good.json]\n  data: gone.csv", 3, "missing-file"),
        ("database: {windows: 'C:\\models', linux: gone}\na:\n  inputs: [x.onnx]", 1, "missing-file"),
        ("a:\n  configs: [int8]", 1, "no-inputs"),
    ] {
        assert_eq!(mistakes(text), [(line, code.to_owned())], "{text}");
    }
    let twice = expanded(&[&shared(), "merged: {inputs: [../good.json]}"], &["merged"], &[]).unwrap();
    assert_eq!(twice.problems[1].1[0].code, "duplicate-name");
}

#[test]
fn later_wins_null_removes_and_passes_keep_their_order() {
    let text = "database: ..
configs: [int4]
a:
  configs: [{passes: {quantize: {per_channel: true, reduce_range: true, quant_preprocess: true, op_types_to_exclude: [batch]}, tidy: {type: OnnxPeepholeOptimizer}}}]
  matrix: {configs: [{passes: {quantize: {reduce_range: false, quant_preprocess: false, op_types_to_exclude: [matrix]}}}]}
  inputs: [{good.json: {passes: {quantize: {per_channel: null, op_types_to_exclude: [input], quant_preprocess: true}}}}]
b:
  inputs: [tiny.onnx, '*.ONNX', 'hf:org/name']";
    let set = Edit::Set { at: Pointer::to(&["passes", "quantize", "op_types_to_exclude"]), value: json!(["set"]) };
    let first = expanded(&[text], &["a"], &[set]).unwrap().into_batches().unwrap().remove(0);
    assert_eq!(
        first.runs[0].recipe.value["passes"].to_string(),
        r#"{"quantize":{"type":"OnnxDynamicQuantization","reduce_range":false,"quant_preprocess":true,"op_types_to_exclude":["set"]},"tidy":{"type":"OnnxPeepholeOptimizer"}}"#
    );
    let text = text.replace("configs: [int4]", "configs: [fp16]");
    let second = batches(&text, &["b"]).remove(0);
    assert_eq!(
        Vec::from_iter(second.runs.iter().map(|run| &run.name)),
        ["b: tiny", "b: name"],
        "equal runs are queued once"
    );
    assert_eq!(second.runs[1].recipe.value["passes"]["convert"]["type"], "OnnxConversion");
}

#[test]
fn an_expansion_past_the_limit_is_refused_before_it_is_built() {
    let axes = String::from_iter((0..40).map(|key| format!("    k{key}: [1, 2, 3, 4, 5, 6, 7, 8, 9]\n")));
    assert_eq!(mistakes(&format!("a:\n  inputs: [../good.json]\n  matrix:\n{axes}")), [(1, "too-large".to_owned())]);
    let doubling = String::from_iter((0..60).map(|at| format!("  a{at}: [a{0}, a{0}]\n", at + 1)));
    assert_eq!(batches(&format!("aliases:\n{doubling}a60: {{inputs: [../good.json]}}"), &["a0"]).len(), 1);
}

#[test]
fn a_sweep_of_a_recipe_is_a_batch_and_the_schema_knows_every_key() {
    let at = |key: &str| Pointer::to(&["passes", "quantize", key]);
    let recipe = press_recipe::read(&cases().join("good.json")).unwrap();
    let text =
        sweep("a: b", &recipe, &[(at("per_channel"), "true, false".into()), (at("precision"), "int8,uint8".into())])
            .unwrap();
    let batch = batches(&text, &[]).remove(0);
    assert_eq!(
        (batch.runs.len(), quantizers(&batch)[1]),
        (4, &json!({ "type": "OnnxDynamicQuantization", "per_channel": true, "precision": "uint8" }))
    );

    let hint = expanded(&["a: {inputs: [../good.json], zzzzzz: 1}"], &[], &[]).unwrap().problems[0].1[0].hint.clone();
    let schema: Value = serde_json::from_str(SCHEMA).unwrap();
    let known = BTreeSet::from_iter(
        schema["additionalProperties"]["properties"].as_object().unwrap().keys().map(String::as_str),
    );
    assert_eq!(BTreeSet::from_iter(hint.trim_start_matches("There are: ").trim_end_matches('.').split(", ")), known);
}

fn any_yaml() -> impl Strategy<Value = Value> {
    let words = [
        "inputs",
        "matrix",
        "configs",
        "exclude",
        "aliases",
        "platform",
        "local",
        "a",
        "*",
        "../good.json",
        "int8",
        "${matrix.a}",
        "${matrix.",
        "passes",
    ];
    let word = prop::sample::select(words.to_vec());
    let leaf = prop_oneof![Just(Value::Null), any::<i8>().prop_map(Value::from), word.clone().prop_map(Value::from)];
    leaf.prop_recursive(5, 40, 4, move |inner| {
        let fields = prop::collection::vec((word.clone(), inner.clone()), 0..4);
        prop_oneof![
            prop::collection::vec(inner, 0..3).prop_map(Value::from),
            fields.prop_map(|all| all.into_iter().collect())
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn runs_are_the_union_of_the_matrices_in_order_without_the_excluded_or_repeats(
        matrices in prop::collection::vec((prop::collection::vec(1..5_u32, 1..4), prop::collection::vec(1..4_u32, 1..3)), 1..4),
        excluded in (1..5_u32, 1..4_u32),
    ) {
        let config = json!({ "passes": { "quantize": { "size_threshold": "${matrix.a}", "external_data_name": "n${matrix.b}.bin" } } });
        let matrix = Vec::from_iter(matrices.iter().map(|(a, b)| json!({ "a": a, "b": b })));
        let text = json!({ "x": { "inputs": ["../good.json"], "configs": [config], "matrix": matrix, "exclude": [{ "a": excluded.0, "b": excluded.1 }] } });
        let mut seen = BTreeSet::from([excluded]);
        let pairs = matrices.iter().flat_map(|(a, b)| a.iter().flat_map(move |a| b.iter().map(move |b| (*a, *b))));
        let expected = Vec::from_iter(pairs.filter(|pair| seen.insert(*pair)).map(|(a, b)| (json!(a), json!(format!("n{b}.bin")))));
        let batch = expanded(&[&text.to_string()], &[], &[]).unwrap().batches.remove(0);
        let found = Vec::from_iter(quantizers(&batch).iter().map(|it| (it["size_threshold"].clone(), it["external_data_name"].clone())));
        prop_assert_eq!(BTreeSet::from_iter(batch.runs.iter().map(|run| &run.name)).len(), found.len());
        prop_assert_eq!(found, expected);
    }

    #[test]
    fn any_file_gives_runs_or_mistakes(batch in any_yaml(), rest in any_yaml()) {
        let text = json!({ "a": batch, "b": { "inputs": ["../good.json"], "matrix": rest, "configs": batch }, "aliases": rest }).to_string();
        let found = expanded(&[&text], &[], &[]).unwrap();
        prop_assert!(found.has_errors() || found.batches.iter().all(|batch| !batch.runs.is_empty()));
    }
}
