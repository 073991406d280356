//! A search on DistilBERT, whose choice is then timed beside the usual INT8 variants on every row.

use serde_json::{Value, json};

use crate::{
    rig::{Sandbox, shared},
    score::{Score, seconds},
};

pub const DISTILBERT: &str = "distilbert/distilbert-base-uncased-finetuned-sst-2-english";

pub fn run(score: &mut Score) {
    let Some(data) = shared("data/sst2/validation.tsv") else { return };
    let (sandbox, mut jobs) = (Sandbox::new(), Value::Null);
    let taken = seconds(|| jobs = sandbox.json(&["optimize", &format!("hf:{DISTILBERT}"), "--data", &data], 0));
    println!("{}", sandbox.run(&["show", "1"]).stdout);
    score.at_most(15.0, taken / 60.0, "minutes for the search");

    let is_usual =
        |job: &&Value| [": INT8", ": INT8 per channel"].iter().any(|it| job["name"].as_str().unwrap().ends_with(it));
    let ids =
        [&jobs[0]].into_iter().chain(jobs.as_array().unwrap().iter().filter(is_usual)).map(|job| job["id"].to_string());
    let ids = Vec::from_iter(ids);
    let compare = [vec!["compare", "--data", &data], ids.iter().map(String::as_str).collect()].concat();
    let rows = sandbox.json(&compare, 0)["rows"].take();
    let (choice, rows) = (&rows[1]["metrics"], rows.as_array().unwrap());
    assert_eq!((&rows[1]["job"], json!(rows.len() >= 3)), (&jobs[0]["id"], json!(true)));
    let speedup = |metrics: &Value| metrics["speedup"].as_f64().unwrap();
    let best_usual = rows[1..].iter().filter(is_usual).map(|row| speedup(&row["metrics"])).fold(0.0, f64::max);
    score.ratio(1.03, [best_usual, speedup(choice)], "×", "the speed-up of the best usual INT8, to the choice's");
    score.at_most(1.15, choice["quality_drop"].as_f64().unwrap(), "points that the choice loses on all rows");
}
