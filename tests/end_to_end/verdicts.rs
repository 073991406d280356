//! The judge of quality, on models whose damage is known.

use std::fs;

use serde_json::{Value, json};

use crate::rig::{Desktop, Sandbox, known_damage::Tally, repository, shared};

/// With the models of `tests/cases/verdicts.py`, each beside a recipe and its data.
fn with_cases() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.python(&fs::read_to_string(repository().join("tests/cases/verdicts.py")).unwrap());
    sandbox
}

fn run(sandbox: &Sandbox, case: &str, flags: &[&str]) -> Value {
    let (recipe, data) = (format!("{case}/recipe.json"), format!("{case}/data.npz"));
    sandbox.json(&[&["run", &recipe, "--data", &data], flags].concat(), 0)[0].take()
}

#[track_caller]
fn assert_judged(job: &Value, quality: &str, words: &[&str]) {
    let said = format!("{} {}", job["summary"], job["notes"]);
    assert!(job["verdict"]["quality"] == quality && words.iter().all(|it| said.contains(it)), "{said}");
}

#[test]
fn no_model_with_known_damage_is_kept_and_few_sound_ones_are_not() {
    let tally = Tally::of(0, 400);
    assert!(tally.ruined.kept == 0 && tally.sound.degraded <= 4 && tally.sound.unknown <= 20, "{tally}");
}

#[test]
fn dead_scores_beside_boxes_fail_every_gate_and_are_repaired() {
    let sandbox = with_cases();
    let dead = "output `boxes`, channels 4 to 9: every value is now 0";
    assert_judged(&run(&sandbox, "detector", &[]), "degraded", &[dead]);
    let gated = sandbox.json(&["compare", "1", "--max-quality-drop", "100"], 1);
    assert_eq!(gated["rows"][1]["misses"], json!([format!("its quality is degraded: {dead}")]));
    assert_judged(&sandbox.json(&["repair", "1"], 0), "kept", &[]);

    let desktop = Desktop::open(&sandbox);
    desktop.act("(//*[@role='treeitem'][contains(., 'Quality degraded')])[1]", "click", &json!({}));
    desktop.until_text("Output boxes, channels 4 to 9: every value is now 0.");
    desktop.screenshot("damaged-output");
}

#[test]
#[ignore = "slow suite"]
fn a_search_chooses_no_damaged_model_under_any_budget_and_says_first_when_it_cannot_tell() {
    let (sandbox, Some(case)) = (Sandbox::new(), shared("cases/verdicts/yolo-scores")) else { return };
    let script = format!(
        "import numpy\nnumpy.savez('few.npz', images=numpy.load({})['images'][:100])",
        json!(format!("{case}/data.npz"))
    );
    sandbox.python(&script);
    let search = |data: &str, budget: &str| {
        let flags = ["--data", data, "--goal", "size", "--max-quality-drop", budget];
        let jobs = sandbox.json(&[&["optimize", &format!("{case}/model.onnx")], &flags[..]].concat(), 0);
        let findings = jobs.as_array().unwrap().iter().find_map(|job| job.get("findings")).unwrap().clone();
        eprintln!("{}", findings["sentence"]);
        let dead = |it: &&Value| it["reason"].as_str().unwrap().contains("every value is now 0");
        assert_eq!(findings["candidates"].as_array().unwrap().iter().find(dead).unwrap()["standing"], "missed");
        assert_ne!(jobs[0]["verdict"]["quality"], "degraded");
        findings["sentence"].as_str().unwrap().to_owned()
    };
    search(&format!("{case}/data.npz"), "1");
    let sentence = search("few.npz", "100");
    assert!(sentence.starts_with("The quality of the choice is unknown: ") && sentence.contains("not enough evidence"));
}

#[test]
fn what_cannot_be_told_is_unknown_with_its_reason_and_passes_no_quality_gate() {
    let sandbox = with_cases();
    let job = sandbox.json(&["run", "sound/recipe.json", "--data", "sound/few.npz"], 0)[0].take();
    assert_judged(&job, "unknown", &["Quality unknown: 12 inputs are too few to rule out damage"]);
    assert!(job["reasons"][0]["hint"].as_str().unwrap().contains("60 or more") && job["can"]["measure_again"] == true);
    assert_eq!(sandbox.json(&["compare", "1"], 0)["rows"][1]["flags"][0]["code"], "too-few-rows");
    sandbox.json(&["compare", "1", "--max-quality-drop", "5"], 1);
    sandbox.json(&["compare", "1", "--max-quality-drop", "5", "--data", "sound/data.npz", "--time", "1s"], 0);

    let desktop = Desktop::open(&sandbox);
    desktop.act("(//*[@role='treeitem'][contains(., 'Quality unknown')])[last()]", "click", &json!({}));
    desktop.click("Measure again");
    desktop.until_text("Its quality is unknown: 12 inputs are too few");
}

const METRIC: &str = "NAME = 'Largest error'\nHIGHER_IS_BETTER = False\nLIMIT = 25\n\n\
                      def metric(predictions, labels):\n    return abs(predictions[:, 0] - labels).max()\n";

#[test]
fn the_users_metric_needs_consent_and_then_is_the_main_score_everywhere() {
    let sandbox = with_cases();
    sandbox.write("own.py", format!("\u{feff}{}", METRIC.replace('\n', "\r\n")));
    let refused = sandbox.json(&["run", "sound/recipe.json", "--metric", "own.py"], 1);
    assert_eq!(refused["error"]["code"], "runs-code");
    let job = run(&sandbox, "sound", &["--metric", "own.py", "--trust"]);
    assert_judged(&job, "kept", &["Largest error"]);
    let own = &job["scores"]["largest_error"];
    assert!(job["main_score"] == "largest_error" && own["drop_low"].as_f64() < own["drop_high"].as_f64(), "{own}");
    let script = "import numpy, onnxruntime\ndata = numpy.load('sound/data.npz')\n\
                  given = onnxruntime.InferenceSession('sound/model.onnx').run(None, {'x': data['x']})[0]\n\
                  print(abs(given[:, 0] - data['labels']).max())";
    assert!((sandbox.python(script).trim().parse::<f64>().unwrap() - own["baseline"].as_f64().unwrap()).abs() < 1e-4);
    assert!(sandbox.run(&["compare", "1", "--format", "csv"]).stdout.contains("largest_error_drop_high"));
    sandbox.json(&["settings", "--limit", "largest_error=0"], 0);
    let is_worse = own["drop"].as_f64() > Some(0.0);
    assert_eq!(sandbox.job(1)["verdict"]["quality"] == "degraded", is_worse);

    sandbox.write("own.py", METRIC.replace("abs(", "undefined("));
    assert_eq!(sandbox.json(&["compare", "1", "--metric", "own.py"], 1)["error"]["code"], "runs-code");
    let job = run(&sandbox, "sound", &["--metric", "own.py", "--trust"]);
    assert_judged(&job, "unknown", &["own.py, line 6: NameError"]);
    assert!(job["status"] == "completed" && fs::exists(job["output"].as_str().unwrap()).unwrap());

    let desktop = Desktop::open(&sandbox);
    let file = sandbox.write("other.py", METRIC.replace("Largest", "Worst"));
    desktop.click("Own metric");
    desktop.fill("A Python file", file.to_str().unwrap());
    desktop.until_text("It would run with your rights");
    desktop.screenshot("own-metric");
    desktop.click("Trust and use it");
    desktop.drop_files(&[sandbox.path("sound/recipe.json"), sandbox.path("sound/data.npz")]);
    desktop.until_text("Worst error");
    desktop.click("Settings");
    desktop.until_text("Largest accepted loss in RMSE (empty: 10)");
}

#[test]
#[ignore = "slow suite"]
fn a_batch_a_comparison_and_a_search_go_by_the_users_metric() {
    let sandbox = with_cases();
    sandbox.write("own.py", METRIC);
    sandbox.write("b.json", json!({ "one": { "inputs": ["sound/recipe.json"], "configs": [{}] } }).to_string());
    let with = |command: &[&str]| {
        sandbox.json(&[command, &["--data", "sound/data.npz", "--metric", "own.py", "--trust"]].concat(), 0)
    };
    let batch = with(&["batch", "one", "--file", "b.json"]);
    let compared = with(&["compare", "sound/model.onnx", batch[0]["output"].as_str().unwrap()]);
    let search = with(&["optimize", "sound/model.onnx", "--goal", "size", "--max-quality-drop", "25"]);
    for judged in [&batch[0], &compared["rows"][1], &search[0]] {
        assert_eq!(judged["main_score"], "largest_error", "{judged}");
        assert_eq!(judged["metrics"]["quality_drop"], judged["scores"]["largest_error"]["drop"]);
    }
}

#[test]
#[ignore = "slow suite"]
fn every_shared_case_gets_its_right_verdict() {
    let (sandbox, Some(cases)) = (Sandbox::new(), shared("cases/verdicts")) else { return };
    let run = |case: &str, flags: &[&str]| run(&sandbox, &format!("{cases}/{case}"), flags);
    assert_judged(&run("yolo-scores", &[]), "degraded", &["`output0`, channels 4 to 11: every value is now 0"]);
    let job = run("single-score", &[]);
    assert_judged(&job, "degraded", &["RMSE"]);
    assert!((job["scores"]["r2"]["value"].as_f64().unwrap() + 0.089).abs() < 0.001);
    assert_judged(&run("single-score", &["--label-column", "none"]), "degraded", &["every value is now"]);
    assert_judged(&run("binary-sigmoid", &[]), "degraded", &["accuracy 97.0% → 55.6%"]);
    assert_judged(&run("fp16-overflow", &[]), "degraded", &["infinite, on 20 of 300 inputs (rows "]);
    assert_judged(&run("all-nan", &[]), "unknown", &["The original gives NaN"]);
    assert_judged(&run("nms", &[]), "kept", &[]);
    assert_judged(&run("random-op", &[]), "unknown", &["The original is random"]);
}
