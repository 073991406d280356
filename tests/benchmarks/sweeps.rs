//! Sweeps over DistilBERT, beside a shell loop of `olive run` that shares one cache.

use std::{fs, process::Command};

use serde_json::{Value, json};

use crate::{
    rig::{Sandbox, repository, shared},
    score::{Score, medians, seconds},
};

pub fn run(score: &mut Score) {
    dry_runs(score);
    let file = repository().join("tests/benchmarks/sweep/batches.yaml").display().to_string();
    // Both sides then find the model in the hub's cache.
    Sandbox::new().json(&["run", &file.replace("batches.yaml", "distilbert.json"), "--no-measure"], 0);
    let only = std::env::var("ONLY").ok();
    let sweeps = [("six", 3.0), ("twenty-four", 6.0)];
    for (name, times_faster) in sweeps.into_iter().filter(|it| only.as_ref().is_none_or(|only| only.contains(it.0))) {
        let (sandbox, mut jobs) = (Sandbox::new(), Value::Null);
        let build = ["batch", name, "--file", &file, "--no-measure"];
        let ours = seconds(|| jobs = sandbox.json(&build, 0));
        let time = sandbox.json(&["batches", name], 0)["time"].take();
        let unchanged = seconds(|| assert_eq!(sandbox.json(&build, 0), jobs));

        let jobs = jobs.as_array().unwrap();
        for (job, number) in jobs.iter().zip(100..) {
            let mut recipe = job["recipe"].clone();
            (recipe["cache_dir"], recipe["output_dir"]) = (json!("cache"), json!(format!("loop/{number}")));
            sandbox.write(format!("run-{number}.json"), recipe.to_string());
        }
        let mut shell = Command::new("sh");
        shell.args([
            "-c",
            "for recipe in run-*.json; do \"$0\" -B -m olive run --config $recipe; done",
            &sandbox.interpreter(),
        ]);
        sandbox.prepare(shell.env("CI", "true"));
        let looped = seconds(|| shell.output().unwrap());
        for (job, number) in jobs.iter().zip(100..) {
            let theirs = fs::read(sandbox.path(format!("loop/{number}/model.onnx"))).unwrap();
            assert!(fs::read(job["output"].as_str().unwrap()).unwrap() == theirs, "{} differs", job["name"]);
        }

        score.ratio(
            1.0 / times_faster,
            [ours, looped],
            "s",
            &format!("`{name}`, {:.1}× faster than the loop, with the same bytes", looped / ours),
        );
        score.ratio(0.02, [unchanged, looped], "s", &format!("`{name}` again, unchanged"));
        println!("    No pass was at work for {:.1} s of it.", ours - in_passes(&time));
        for stage in time["stages"].as_array().unwrap() {
            println!(
                "    {:<14} mean {:.2} s, busy {:.2}",
                stage["name"].as_str().unwrap(),
                stage["mean_seconds"].as_f64().unwrap_or(0.0),
                stage["busy"].as_f64().unwrap()
            );
        }
        if let Some(data) = shared("data/sst2/validation.tsv").filter(|_| name == "twenty-four") {
            measured(score, &["batch", name, "--file", &file, "--data", &data], looped);
        }
    }
}

fn measured(score: &mut Score, batch: &[&str], looped: f64) {
    let (sandbox, mut jobs) = (Sandbox::new(), Value::Null);
    let ours = seconds(|| jobs = sandbox.json(batch, 0));
    let builds = Vec::from_iter(jobs.as_array().unwrap().iter().filter(|job| job["output"].is_string()));
    assert!(builds.iter().all(|job| job["conditions"]["inputs"]["count"] == 872 && job["metrics"]["speedup"].is_f64()));
    let unknown = builds.iter().filter(|job| job["verdict"]["speed"] == "unknown").count();
    score.ratio(1.0 / 1.5, [ours, looped], "s", &format!("measured on SST-2, {:.2}× the loop's speed", looped / ours));
    println!("    The speed of {unknown} of {} was too noisy to call.", builds.len());
    for stage in sandbox.job(builds.len() as i64 + 1)["stages"].as_array().unwrap() {
        println!("    {:<16} {:.1} s", stage["name"].as_str().unwrap(), stage["seconds"].as_f64().unwrap());
    }
}

/// The seconds in which any pass was at work.
fn in_passes(time: &Value) -> f64 {
    let spans = time["timeline"].as_array().unwrap().iter().flat_map(|lane| lane["spans"].as_array().unwrap());
    let passes = spans.filter(|span| time["stages"][span["stage"].as_u64().unwrap() as usize]["kind"] == "pass");
    let mut spans = Vec::from_iter(passes.map(|span| ["from", "to"].map(|end| span[end].as_f64().unwrap())));
    spans.sort_by(|a, b| a[0].total_cmp(&b[0]));
    spans.iter().fold((0.0, 0.0_f64), |(sum, end), [from, to]| (sum + (to - from.max(end)).max(0.0), end.max(*to))).0
}

fn dry_runs(score: &mut Score) {
    let sandbox = Sandbox::new();
    let config = json!({ "passes": { "quantize": { "size_threshold": "${matrix.a}", "external_data_name": "${matrix.b}.bin" } } });
    let batch = |count: u32| json!({ "inputs": ["good.json"], "configs": [config], "matrix": { "a": Vec::from_iter(0..100), "b": Vec::from_iter(0..count / 100) } });
    sandbox.write("b.json", json!({ "1000": batch(1000), "10000": batch(10_000) }).to_string());
    let time = |count: &str| {
        seconds(|| {
            assert!(
                sandbox
                    .run(&["batch", count, "--file", "b.json", "--dry-run"])
                    .stdout
                    .ends_with(&format!("\n{count} runs\n"))
            )
        })
    };
    score.ratio(12.0, medians(5, || [time("10000"), time("1000")]), "s", "a dry run of 10,000 runs, to one of 1,000");
}
