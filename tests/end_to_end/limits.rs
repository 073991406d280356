//! Each limit that the manual states, under caps on memory and processor time. The refusal comes before the work.

use std::fs;

use crate::{
    exported_tasks::{python_with_packages, with_packages},
    rig::{Sandbox, repository},
};

/// A command, and words of its refusal.
const REFUSED_AT_ONCE: [(&str, &str); 21] = [
    ("add long.json", "4 MB"),
    ("add deep.json", "64"),
    ("add aliases.yaml", "200"),
    ("add many", "200000"),
    ("add good.json --trust --requirements long.txt", "1 MB"),
    ("add good.json --trust --requirements chain/0.txt", "32"),
    ("batch --file runs.json a --add", "50000"),
    ("batch --file bytes.json a --add", "200 MB"),
    ("compare export.json", "256 MB"),
    ("add good.json --data long.csv", "64 MB"),
    ("add good.json --data packed.csv.gz", "64 MB"),
    ("add good.json --data packed.xlsx", "512 MB"),
    ("add good.json --data rows.csv", "100000 rows"),
    ("add good.json --data rows.jsonl", "100000 rows"),
    ("add good.json --data rows.conll", "100000 rows"),
    ("add good.json --data rows.npz", "100000 rows"),
    ("add good.json --data many", "100000 rows"),
    ("add good.json --data columns.csv", "1000 columns"),
    ("add good.json --data long.npy", "2 GB"),
    ("add good.json --data pairs --task reranking", "limit is 100000"),
    ("compare tiny.onnx --batch-size 65537", "65536"),
];

#[test]
#[ignore = "slow suite"]
fn every_stated_limit_is_refused_before_the_work() {
    let mut sandbox = Sandbox::new();
    let script = fs::read_to_string(repository().join("tests/end_to_end/limits.py")).unwrap();
    sandbox.python_of(&python_with_packages(&sandbox), &script);

    sandbox.through = ["prlimit", "--data=400000000", "--cpu=15"].map(String::from).into();
    let many = [("tiny.onnx ", 65, "to 64"), ("1 ", 1001, "1000")];
    let many = many.map(|(model, count, words)| (format!("compare {}", model.repeat(count)), words));
    let mut wrong = Vec::new();
    for (line, words) in REFUSED_AT_ONCE.map(|(line, words)| (line.to_owned(), words)).into_iter().chain(many) {
        let ended = sandbox.command("olive-press").args(line.split_whitespace()).output().unwrap();
        let said = String::from_utf8_lossy(&ended.stderr).replace(',', "");
        if ended.status.code() != Some(1) || !said.contains(words) {
            wrong.push(format!("{line:.50}: {}: {said:.300}", ended.status));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert_eq!(sandbox.run(&["jobs", "--json"]).stdout.trim(), "[]");

    // Only the job's own libraries can open these. Python and its imports need more room.
    sandbox.through = ["prlimit", "--data=2000000000", "--cpu=60"].map(String::from).into();
    for (data, words) in [("pictures", "80 million"), ("clips", "the limit for a clip is 10")] {
        let job = sandbox.json(&[&["run", "good.json", "--data", data], &*with_packages()].concat(), 1)[0].take();
        let began = Vec::from_iter(job["stages"].as_array().unwrap().iter().filter(|it| !it["started_at"].is_null()));
        assert!(job["error"]["message"].as_str().unwrap().contains(words), "{}", job["error"]);
        assert_eq!(Vec::from_iter(began.iter().map(|it| it["name"].as_str().unwrap())), ["environment", "check data"]);
    }
    let ran = sandbox.run(&[&["batch", "--file", "pictures.json", "a"], &*with_packages()].concat());
    let (job, began) =
        (sandbox.job(3), |stage: &serde_json::Value| stage["kind"] == "pass" && stage["status"] != "pending");
    assert!(job["error"]["message"].as_str().unwrap().contains("80 million"), "{}", ran.stderr);
    assert!(!job["stages"].as_array().unwrap().iter().any(began));
}
