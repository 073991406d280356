//! What Dask adds to each job. The jobs are real, and as short as jobs get: their one pass is stored already.

use serde_json::json;

use crate::{
    rig::{
        Sandbox,
        cluster::{Scheduler, Worker},
    },
    score::{Score, seconds},
};

pub fn run(score: &mut Score) {
    let scheduler = Scheduler::start("0");
    let _workers = ["a", "b"].map(|name| Worker::named(name, &scheduler.address));
    let dask = ["--runner", "dask", "--address", &scheduler.address];
    let (local, hundred, thousand) =
        (overhead(100, &["--concurrency", "2"]), overhead(100, &dask), overhead(1000, &dask));
    println!("    Beyond its own stages, a job holds its slot for {local:.0} ms with the local runner.");
    score.ratio(1.5, [thousand, hundred], "ms", "the same with Dask at 1,000 jobs, to that at 100");
}

/// In milliseconds a job, with two slots. The first jobs pay for connecting and importing, and are left out.
fn overhead(count: usize, flags: &[&str]) -> f64 {
    const FIRST: usize = 4;
    let (sandbox, mut jobs) = (Sandbox::new(), json!(null));
    let matrix = json!({ "n": Vec::from_iter(0..count + FIRST) });
    let batch = json!({ "inputs": ["good.json"], "configs": [{ "workflow_id": "w${matrix.n}" }], "matrix": matrix });
    sandbox.write("b.json", json!({ "b": batch }).to_string());
    let taken =
        seconds(|| jobs = sandbox.json(&[&["batch", "b", "--file", "b.json", "--no-measure"], flags].concat(), 0));
    let jobs = &jobs.as_array().unwrap()[FIRST..];
    let times = |key: &'static str| jobs.iter().map(move |job| job[key].as_f64().unwrap());
    let span = times("finished_at").fold(0.0, f64::max) - times("started_at").fold(f64::MAX, f64::min);
    let stages = jobs.iter().flat_map(|job| job["stages"].as_array().unwrap());
    let own = stages.filter(|stage| stage["kind"] != "dispatch" && stage["kind"] != "transfer");
    let own = own.map(|stage| 1000.0 * stage["seconds"].as_f64().unwrap()).sum::<f64>();
    println!(
        "    {count} jobs with {}: {taken:.0} s in all, and {:.0} ms of stages each",
        flags[..2].join(" "),
        own / count as f64
    );
    (2.0 * span - own) / count as f64
}
