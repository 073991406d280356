//! How often a search chooses well on a sample of the rows. It builds and times the candidates once, and replays the rules.

use std::{collections::BTreeMap, process::Command};

use press_analysis::search::{choose, for_choosing, over_budget_overall};
use press_records::{Metrics, ScoreSamples, Scores, Search};
use serde_json::{Value, from_value};

use crate::{
    optimizing::DISTILBERT,
    rig::{Sandbox, repository, shared},
    score::Score,
};

const NEAR_BEST: f64 = 1.05;

pub fn run(score: &mut Score) {
    let Some(data) = shared("data/sst2/validation.tsv") else { return };
    let (sandbox, model) = (Sandbox::new(), format!("hf:{DISTILBERT}"));
    let jobs = sandbox.json(&["optimize", &model, "--data", &data, "--provider", "cpu", "--all-candidates"], 0);
    let (search, built) = jobs.as_array().unwrap().split_last().unwrap();
    let asked: Search = from_value(search["options"]["inquiry"].clone()).unwrap();
    let ids = Vec::from_iter(built.iter().map(|job| job["id"].to_string()));
    let compare = Vec::from_iter(["compare", "--data", &data].into_iter().chain(ids.iter().map(String::as_str)));
    let rows = sandbox.json(&compare, 0)["rows"].take();
    let truth = Vec::from_iter(built.iter().map(|job| {
        let row = rows.as_array().unwrap().iter().find(|row| row["job"] == job["id"]).unwrap();
        let own: Metrics = from_value(row["metrics"].clone()).unwrap();
        let name = job["name"].as_str().unwrap().rsplit(": ").next().unwrap();
        println!("    {name}: {:.2}×, loses {:.2}", own.speedup.unwrap(), own.quality_drop.unwrap());
        own
    }));
    let is_within = |it: &Metrics| it.quality_drop.unwrap() <= asked.max_quality_drop;
    let best = truth.iter().filter(|it| is_within(it)).filter_map(|it| it.speedup).fold(0.0, f64::max);

    let mut python = Command::new(sandbox.interpreter());
    python.arg("-B").arg(repository().join("tests/benchmarks/few_rows.py")).args([DISTILBERT, &data]);
    sandbox.prepare(python.args([&sandbox.job(2)].into_iter().chain(built).map(|it| it["output"].as_str().unwrap())));
    let output = python.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    // For each size and rule, the choices within the budget, and those that are near the best too.
    let mut counts: BTreeMap<(u64, bool), [u32; 2]> = BTreeMap::new();
    for line in String::from_utf8(output.stdout).unwrap().lines() {
        let sample: Value = serde_json::from_str(line).unwrap();
        let rounds = ["selection", "check"].map(|part| figures(&sample[part], &truth));
        let by_answers = choose(&Vec::from_iter(rounds[0].iter().map(|it| &it.0)), &asked);
        for (is_ours, choice) in [(false, by_answers), (true, ours(&rounds, &asked))] {
            let good = choice.map(|at| &truth[at]).filter(|it| is_within(it));
            let count = counts.entry((sample["size"].as_u64().unwrap(), is_ours)).or_default();
            count[0] += u32::from(good.is_some());
            count[1] += u32::from(good.is_some_and(|it| it.speedup.unwrap() * NEAR_BEST >= best));
        }
    }
    for size in [120, 872] {
        let [by_answers, ours] = [false, true].map(|is_ours| counts[&(size, is_ours)]);
        println!(
            "  {size} rows, 20 seeds: within the budget and near the best {ours:?}, by answers alone {by_answers:?}"
        );
        score.at_most(f64::from(20 - by_answers[1]), f64::from(20 - ours[1]), "choices that are not both");
    }
}

type Round = Vec<(Metrics, Scores, u32)>;

fn figures(samples: &Value, truth: &[Metrics]) -> Round {
    let of = |(own, timed): (&Value, &Metrics)| {
        let [own, baseline] =
            ["scores", "baseline"].map(|key| from_value::<Vec<ScoreSamples>>(own[key].clone()).unwrap());
        let scores = press_analysis::scores(&own, &baseline);
        (timed.clone().with_scores(&scores), scores, own[0].values.len() as u32)
    };
    samples.as_array().unwrap().iter().zip(truth).map(of).collect()
}

/// By the selection, unless the check overturns that.
fn ours([selection, check]: &[Round; 2], asked: &Search) -> Option<usize> {
    let holds = |at: &usize| {
        let rounds = [&selection[*at], &check[*at]].map(|it| (&it.0, it.2));
        over_budget_overall(rounds, &check[*at].1, asked.max_quality_drop).is_none()
    };
    let among = |round: &Round, places: Vec<usize>| {
        let figures = Vec::from_iter(places.iter().map(|&at| for_choosing(&round[at].0, &round[at].1)));
        choose(&Vec::from_iter(&figures), asked).map(|at| places[at])
    };
    let first = among(selection, (0..selection.len()).collect())?;
    Some(first).filter(holds).or_else(|| among(check, (0..check.len()).filter(holds).collect()))
}
