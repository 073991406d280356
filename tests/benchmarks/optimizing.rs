//! How long a search on DistilBERT takes, and whether the latencies that we report are those of a default session.

use std::process::Command;

use serde_json::Value;

use crate::{
    rig::{Sandbox, shared},
    score::{Score, medians, seconds},
};

pub const DISTILBERT: &str = "distilbert/distilbert-base-uncased-finetuned-sst-2-english";

/// The median over an eighth of the rows, of every length, in ms. It is given `FILE`, `DATA` and `MODEL`.
const DEFAULT_SESSION: &str = r#"
import csv, statistics, time, huggingface_hub, numpy as np, onnxruntime, tokenizers
tokenizer = tokenizers.BertWordPieceTokenizer(huggingface_hub.hf_hub_download(MODEL, "vocab.txt"))
rows = csv.DictReader(open(DATA, encoding="utf-8"), delimiter="\t", quoting=csv.QUOTE_NONE)
texts = sorted((tokenizer.encode(row["sentence"]).ids for row in rows), key=len)[4::8]
session, taken = onnxruntime.InferenceSession(FILE), []
for at in np.random.default_rng(0).permutation(len(texts)):
    ids = np.array([texts[at]])
    feed, began = {"input_ids": ids, "attention_mask": np.ones_like(ids)}, time.perf_counter()
    session.run(None, feed)
    taken.append(time.perf_counter() - began)
print(1000 * statistics.median(taken))
"#;

pub fn run(score: &mut Score) {
    let (Some(data), Some(recipe)) = (shared("data/sst2/validation.tsv"), shared("cases/recipes/distilbert-int8.json"))
    else {
        return;
    };
    // Both sides then find the model in the hub's cache.
    Sandbox::new().json(&["run", &recipe, "--no-measure"], 0);
    let plain = || {
        let sandbox = Sandbox::new();
        let mut olive = Command::new(sandbox.interpreter());
        sandbox.prepare(olive.args(["-B", "-m", "olive", "run", "--config", &recipe]).env("CI", "true"));
        let taken = seconds(|| olive.output().unwrap());
        assert!(sandbox.path("model.onnx").exists());
        taken
    };
    let (sandbox, mut jobs, before) = (Sandbox::new(), Value::Null, plain());
    let ours = seconds(|| jobs = sandbox.json(&["optimize", &format!("hf:{DISTILBERT}"), "--data", &data], 0));
    println!("{}", sandbox.run(&["show", "1"]).stdout);
    score.ratio(4.0, [ours, before.min(plain())], "s", "the search, to the quicker of two plain runs of Olive");
    latency(score, &sandbox, &jobs[0], &data);
}

fn latency(score: &mut Score, sandbox: &Sandbox, choice: &Value, data: &str) {
    let alone = |job: &Value| {
        let given = format!("FILE, DATA, MODEL = {}, {data:?}, {DISTILBERT:?}", job["output"]);
        sandbox.python(&(given + DEFAULT_SESSION)).trim().parse::<f64>().unwrap()
    };
    let (original, id) = (sandbox.job(2), choice["id"].to_string());
    // Each is set against the session of the same minute, since a shared machine drifts.
    let ratios = medians(7, || {
        let before = alone(&original);
        let rows = sandbox.json(&["compare", &id, "--data", data, "--time", "4s"], 0)["rows"].take();
        let ours = |row: usize| rows[row]["metrics"]["latency_ms"].as_f64().unwrap();
        [ours(1) / alone(choice), ours(0) / (before * alone(&original)).sqrt()]
    });
    for (name, ratio) in ["the choice", "FP32"].into_iter().zip(ratios) {
        let what = format!("off, since our latency of {name} is {ratio:.3} of a default session's");
        score.at_most(0.07, (ratio - 1.0).abs(), &what);
    }
}
