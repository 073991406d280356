//! What a search chooses, beside what other tools give by hand, and for a language model.

use std::{fs, process::Command};

use serde_json::Value;

use crate::{
    optimizing::DISTILBERT,
    rig::{Sandbox, repository, shared},
    score::Score,
};

/// Two that are timed this close are level.
const NOISE: f64 = 1.03;
const TOOLS: [&str; 8] = ["optimum-onnx", "openvino", "nncf", "jiwer", "soundfile", "soxr", "pillow", "timm"];

pub fn beside_other_tools(score: &mut Score) {
    let clips = Sandbox::new();
    let pictures = std::env::var("IMAGENET_FOLDER").ok();
    if pictures.is_none() {
        eprintln!("SKIPPED: the picture model needs IMAGENET_FOLDER, with a folder of pictures for each WordNet id");
    }
    let all = [
        ("classifier", DISTILBERT, shared("data/sst2/validation.tsv")),
        ("embedder", "sentence-transformers/all-MiniLM-L6-v2", shared("data/sts/stsb-en-test.csv")),
        ("pictures", "microsoft/resnet-50", pictures),
        ("speech", "facebook/wav2vec2-base-960h", shared("data/speech").map(|all| a_third_of(&all, &clips))),
    ];
    let only = std::env::var("ONLY").ok();
    let mut leads = Vec::new();
    for (kind, model, data) in all.into_iter().filter(|it| only.as_ref().is_none_or(|only| only.contains(it.0))) {
        let Some(data) = data else { continue };
        let sandbox = Sandbox::new();
        let jobs = sandbox.json(&["optimize", &format!("hf:{model}"), "--data", &data], 0);
        println!("{}", sandbox.run(&["show", "1"]).stdout);
        let found = by_hand(&sandbox, [kind, model, &data, jobs[0]["output"].as_str().unwrap()]);
        let (models, rival) = (&found["models"], found["fastest_within_budget"].as_str().unwrap());
        for (name, own) in models.as_object().unwrap() {
            let drop = own["drop"].as_f64().map(|it| format!(", loses {it:.2}")).unwrap_or_default();
            println!("    {name}: {:.2} ms{drop}", own["latency_ms"].as_f64().unwrap());
        }
        let latencies = ["choice", rival].map(|name| models[name]["latency_ms"].as_f64().unwrap());
        score.ratio(NOISE, latencies, "ms", &format!("{kind}: the choice's time, to that of {rival}"));
        score.at_most(1.0 + 1e-9, models["choice"]["drop"].as_f64().unwrap(), "points that it loses on all rows");
        leads.push(latencies[1] / latencies[0]);
    }
    let lead = leads.iter().product::<f64>().powf(1.0 / leads.len() as f64);
    score.at_most(
        1.0 / 1.1,
        1.0 / lead,
        &format!("on average over {} models, which is {lead:.2}× as fast", leads.len()),
    );
}

fn by_hand(sandbox: &Sandbox, arguments: [&str; 4]) -> Value {
    let prepare = Vec::from_iter(["env", "prepare"].into_iter().chain(TOOLS.into_iter().flat_map(|it| ["--with", it])));
    let mut python = Command::new(sandbox.run(&prepare).stdout.trim());
    sandbox.prepare(python.arg("-B").arg(repository().join("tests/benchmarks/by_hand.py")).args(arguments));
    let output = python.env("CI", "true").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_str(String::from_utf8_lossy(&output.stdout).lines().last().unwrap()).unwrap()
}

/// Of the chapters, since every model takes every clip.
fn a_third_of(speech: &str, into: &Sandbox) -> String {
    let files = Sandbox::files_in(speech.as_ref());
    let chapters = files.keys().filter(|it| it.to_string_lossy().ends_with(".trans.txt")).filter_map(|it| it.parent());
    for chapter in chapters.step_by(3) {
        for (file, content) in files.iter().filter(|(file, _)| file.starts_with(chapter) && file.is_file()) {
            let copy = into.path("clips").join(file.strip_prefix(speech).unwrap_or(file));
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            fs::write(copy, content).unwrap();
        }
    }
    into.path("clips").display().to_string()
}

pub fn of_a_language_model(score: &mut Score) {
    let Some(data) = shared("data/lm/wiki.test.raw") else { return };
    let (sandbox, model) = (Sandbox::new(), "hf:HuggingFaceTB/SmolLM2-135M-Instruct");
    let choice = sandbox.json(&["optimize", model, "--data", &data, "--max-quality-drop", "2"], 0)[0].take();
    println!("{}", sandbox.run(&["show", "1"]).stdout);
    let rates = ["baseline", "metrics"].map(|whose| choice[whose]["tokens_per_second"].as_f64().unwrap());
    score.ratio(1.0 / 1.5, rates, "tokens/s", "FP32's rate, to the choice's");
    score.at_most(2.0, choice["metrics"]["quality_drop_high"].as_f64().unwrap(), "% of perplexity, at the worst");
}
