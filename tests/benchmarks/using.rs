//! What HTTP costs a served DistilBERT, how it takes an overload, and what a second try costs.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    process::Stdio,
};

use serde_json::{Value, json};

use crate::{
    optimizing::DISTILBERT,
    rig::{Sandbox, processes::Process, repository},
    score::{Score, medians, seconds},
};

fn with_distilbert() -> Sandbox {
    let (sandbox, sentences) = (Sandbox::new(), repository().join("examples/distilbert/sentences.tsv"));
    sandbox.json(&["new", &format!("hf:{DISTILBERT}"), "--preset", "int8", "-o", "recipe.json"], 0);
    sandbox.json(&["run", "recipe.json", "--no-measure", "--data", sentences.to_str().unwrap()], 0);
    sandbox
}

pub fn serve(score: &mut Score) {
    let sandbox = with_distilbert();
    let rates = [&[][..], &["--http"]].map(|more| {
        let found = sandbox.json(&[&["capacity", "1", "--slo-ms", "100"], more].concat(), 0);
        println!("  {}\n    {}", found["sentence"], found["remarks"]);
        found["requests_per_second"].as_f64().unwrap()
    });
    score.ratio(1.0 / 0.8, rates, "a second", "the rate in process, to that over HTTP");

    let (server, line) = Process::announcing(sandbox.command("olive-press").args(["serve", "1", "--port", "0"]));
    let script = fs::read_to_string(repository().join("tests/benchmarks/overload.py")).unwrap();
    let given = json!([line.rsplit(':').next(), server.0.id().to_string(), (10.0 * rates[1]).to_string()]);
    let found: Value = sandbox.python(&format!("import sys\nsys.argv[1:] = {given}\n{script}")).parse().unwrap();
    println!("  At ten times that rate: {found}");
    let figure = |key: &str| found[key].as_f64().unwrap();
    score.ratio(1.05, [figure("last_mb"), figure("early_mb")], "MB", "its memory at the end, to that after 5 s");
    score.ratio(15.0, [figure("recovered_ms"), 100.0], "ms", "the time until it keeps the objective again, to that");
}

pub fn try_again(score: &mut Score) {
    let sandbox = with_distilbert();
    let mut command = sandbox.command("olive-press");
    let mut trying = Process(command.args(["try", "1"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
    let (mut input, mut output) =
        (trying.0.stdin.take().unwrap(), BufReader::new(trying.0.stdout.take().unwrap()).lines());
    let mut once = || {
        let mut lines = Vec::new();
        let whole = seconds(|| {
            writeln!(input, "A funny and moving film.").unwrap();
            lines.extend(output.by_ref().take(3).flatten());
        });
        let models = lines[1..].iter().map(|line| line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap());
        [whole * 1000.0, models.sum()]
    };
    println!("  The first answer, with the loading: {:.0} ms", once()[0]);
    let [whole, models] = medians(21, once);
    score.ratio(1.0, [whole, models + 100.0], "ms", "a later answer, to the two models' time and 100 ms");
}
