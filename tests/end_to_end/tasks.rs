//! Each task from its model to its field's score, with no flag but the data, against the same model in plain PyTorch.

use std::fs;

use serde_json::{Value, json};

use crate::{
    exported_tasks,
    rig::{Sandbox, repository},
    saving::stands_alone,
};

/// The job of the two commands that a new user gives.
pub fn built(sandbox: &Sandbox, model: &str, data: &str) -> Value {
    built_with(sandbox, model, data, &[])
}

pub fn built_with(sandbox: &Sandbox, model: &str, data: &str, flags: &[&str]) -> Value {
    sandbox.json(&["new", model, "--preset", "int8", "-o", "recipe.json"], 0);
    sandbox.json(&[&["run", "recipe.json", "--data", data], flags].concat(), 0)[0].take()
}

/// The last line that was printed has the original's scores, the main one first.
pub fn assert_scores(job: &Value, printed: &str) {
    let expected: serde_json::Map<String, Value> = serde_json::from_str(printed.lines().last().unwrap()).unwrap();
    assert_eq!(job["main_score"], json!(expected.keys().next()), "{}", job["notes"]);
    for (key, figure) in expected {
        let [baseline, low, high] =
            ["baseline", "drop_low", "drop_high"].map(|it| job["scores"][&key][it].as_f64().unwrap());
        assert!((baseline / figure.as_f64().unwrap() - 1.0).abs() < 1e-3 && low <= high, "{figure}: {}", job["scores"]);
    }
}

/// Writes the model and the data of a function of `tasks.py`.
pub fn in_pytorch(sandbox: &Sandbox, case: &str) -> String {
    let script = fs::read_to_string(repository().join("tests/end_to_end/tasks.py")).unwrap();
    sandbox.python(&format!("import sys\nsys.argv = {}\n{script}", json!(["", case])))
}

pub fn agrees_with_pytorch(case: &str, task: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let expected = in_pytorch(&sandbox, case);
    let job = built(&sandbox, "model", "data");
    assert_eq!(job["task"], task, "{}", job["notes"]);
    assert_scores(&job, &expected);
    sandbox
}

/// Gives every token of the job's model the vector of another.
fn assert_that_a_ruined_copy_is_degraded(sandbox: &Sandbox, more: &[&str]) {
    let output = sandbox.job(1)["output"].take();
    sandbox.python(&format!(
        "import numpy, onnx\nmodel = onnx.load({output})\n\
         table = next(it for it in model.graph.initializer if 'word_embeddings' in it.name and len(it.dims) == 2)\n\
         table.CopyFrom(onnx.numpy_helper.from_array(numpy.roll(onnx.numpy_helper.to_array(table), 7, 0), table.name))\n\
         onnx.save(model, 'ruined.onnx')"
    ));
    let compared = sandbox.json(&[&["compare", "1", "ruined.onnx", "--time", "1s"], more].concat(), 0);
    assert_eq!(compared["rows"][2]["verdict"]["quality"], "degraded", "{}", compared["rows"][2]);
}

#[test]
fn entities_are_scored_by_their_f1_with_labels_and_without() {
    let sandbox = agrees_with_pytorch("entities", "token-classification");
    assert_that_a_ruined_copy_is_degraded(&sandbox, &["--data", "data", "--label-column", "none"]);

    sandbox.write("pairs.csv", "premise,hypothesis,label\na dog runs,it moves,1\n");
    let refused = sandbox.run(&["run", "recipe.json", "--data", "pairs.csv"]);
    assert!(refused.status != 0 && refused.stderr.contains("`Paris B-LOC`"), "{}", refused.stderr);
    stands_alone(sandbox, "entities");
}

#[test]
fn answers_are_scored_as_squad_scores_them() {
    let sandbox = agrees_with_pytorch("answers", "question-answering");
    assert_that_a_ruined_copy_is_degraded(&sandbox, &["--data", "data", "--label-column", "none"]);
    sandbox.write(
        "alike.csv",
        "sentence1,sentence2,score\na dog runs,a dog is running,4.8\nit rains,the cat sleeps,0.2\n",
    );
    let refused = &sandbox.json(&["optimize", "model", "--data", "alike.csv"], 1)["error"]["message"];
    assert!(refused.as_str().unwrap().contains("its labels are not answers"), "{refused}");

    #[cfg(target_os = "linux")]
    {
        let window = crate::rig::Desktop::open(&sandbox);
        window.drop_files(&[sandbox.path("recipe.json"), sandbox.path("data/dev.json")]);
        let job = || sandbox.json(&["jobs"], 0).as_array()?.iter().find(|it| it["id"] == 3).cloned();
        let dropped = crate::rig::until("the dropped job is scored", || job().filter(|it| it["main_score"] == "f1"));
        assert_eq!(dropped["scores"]["f1"]["value"], sandbox.job(1)["scores"]["f1"]["value"]);
        assert_eq!(dropped["options"]["data"]["rows"], 100);
        window.until_text("Exact match");
        window.screenshot("answers");
    }
    stands_alone(sandbox, "answers");
}

#[test]
fn embeddings_are_made_as_the_models_own_modules_say() {
    let sandbox = agrees_with_pytorch("similarity", "feature-extraction");
    assert_that_a_ruined_copy_is_degraded(&sandbox, &[]);
    stands_alone(sandbox, "similarity");
}

#[test]
#[ignore = "slow suite"]
fn an_embedder_searches_the_whole_corpus() {
    agrees_with_pytorch("retrieval", "feature-extraction");
}

#[test]
fn a_reranker_orders_the_passages_that_were_judged() {
    let sandbox = agrees_with_pytorch("reranking", "reranking");
    assert_that_a_ruined_copy_is_degraded(&sandbox, &[]);
    stands_alone(sandbox, "reranking");
}

#[test]
#[ignore = "slow suite"]
fn a_search_judges_its_candidates_by_the_tasks_own_score() {
    for (case, score) in [("entities", "f1"), ("answers", "f1"), ("reranking", "ndcg_at_10"), ("translation", "chrf")] {
        let sandbox = Sandbox::new();
        let write = if case == "translation" { |it, case| exported_tasks::in_pytorch(it, &[case]) } else { in_pytorch };
        write(&sandbox, case);
        let asked =
            ["optimize", "model", "--data", "data", "--provider", "cpu", "--goal", "size", "--max-quality-drop", "50"];
        let jobs = sandbox.json(&asked, 0);
        let findings = &jobs.as_array().unwrap().last().unwrap()["findings"];
        eprintln!("{case}: {}", findings["sentence"]);
        for candidate in findings["candidates"].as_array().unwrap() {
            eprintln!("  {}: {} {}", candidate["name"], candidate["fate"], candidate["reason"]);
            assert!(candidate["scores"][score]["drop"].is_f64(), "{case}: {candidate}");
        }
    }
}
