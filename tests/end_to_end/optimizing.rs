//! Searches, repairs and capacity tests, on small models.

use std::fs;

use serde_json::{Value, json};

use crate::rig::{Sandbox, statuses, until};

/// Six layers, of which the third has one huge weight that no input reaches, with 400 rows that the model itself labels.
const FRAGILE: &str = r#"
import numpy as np, onnx
from onnx import helper, numpy_helper
random = np.random.default_rng(0)
weights = [np.eye(384, dtype=np.float32) + random.standard_normal((384, 384), np.float32) / 200 for _ in range(5)] + [np.eye(384, 4, dtype=np.float32)]
weights[1][:, 9], weights[2][9] = 0, 1e4
nodes = [helper.make_node("MatMul", [f"x{at}", f"w{at}"], [f"x{at + 1}"], f"layer{at}") for at in range(6)]
ends = [[helper.make_tensor_value_info(f"x{at}", 1, ["batch", size])] for at, size in ((0, 384), (6, 4))]
graph = helper.make_graph(nodes, "g", *ends, [numpy_helper.from_array(it, f"w{at}") for at, it in enumerate(weights)])
onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), "fragile.onnx")
labels = random.integers(4, size=400)
rows = random.standard_normal((400, 384), np.float32) / 4 + 3 * np.eye(384, dtype=np.float32)[labels]
np.savez("rows.npz", x0=rows, labels=labels)
"#;

/// Job 1 has quantised the fragile model, and ruined it.
pub fn with_a_damaged_job() -> Sandbox {
    let sandbox = Sandbox::new();
    run_a_damaged_job(&sandbox);
    sandbox
}

pub fn run_a_damaged_job(sandbox: &Sandbox) {
    sandbox.python(FRAGILE);
    let passes = json!({ "quantize": { "type": "OnnxDynamicQuantization", "reduce_range": true } });
    sandbox.recipe(
        "damaged.json",
        json!({ "input_model": { "type": "ONNXModel", "model_path": "fragile.onnx" }, "passes": passes }),
    );
    assert_eq!(sandbox.json(&["run", "damaged.json", "--data", "rows.npz"], 0)[0]["verdict"]["quality"], "degraded");
}

fn code(sandbox: &Sandbox, arguments: &[&str]) -> Value {
    sandbox.json(arguments, 1)["error"]["code"].take()
}

#[test]
#[ignore = "slow suite"]
fn a_repair_excludes_the_one_damaged_node_and_queues_a_plain_recipe() {
    let sandbox = with_a_damaged_job();
    assert!(sandbox.run(&["show", "1"]).stdout.contains("Next: olive-press repair 1"));
    let job = sandbox.json(&["repair", "1"], 0);
    assert_eq!(job["recipe"]["passes"]["quantize"]["nodes_to_exclude"], json!(["layer2"]), "{job}");
    assert_eq!(
        (&job["id"], &job["metrics"]["accuracy"], &job["verdict"]["quality"]),
        (&json!(3), &json!(1.0), &json!("kept"))
    );
    let nodes = job["findings"]["repair"]["nodes"].as_array().unwrap();
    assert_eq!(
        (&nodes[0]["name"], nodes.iter().filter(|node| node["excluded"] == true).count()),
        (&json!("layer2"), 1)
    );
    assert_eq!(code(&sandbox, &["repair", "3"]), "within-budget");
    assert_eq!(code(&sandbox, &["repair", "1", "--max-quality-drop", "NaN"]), "invalid-setting");
}

#[test]
#[ignore = "slow suite"]
fn a_search_notes_nothing_of_discarded_models_and_its_doubt_reaches_the_model_card() {
    let sandbox = Sandbox::new();
    let jobs = sandbox.json(&["example", "network"], 0);
    let search = jobs.as_array().unwrap().last().unwrap();
    assert!(search["findings"]["repair"]["trials"][0].is_object(), "{search}");
    let notes = search["notes"].as_array().unwrap();
    assert!(notes.iter().all(|it| it["code"] != "weights-left" && it["code"] != "output-renamed"), "{notes:?}");
    sandbox.json(&["save", "1", "saved"], 0);
    let card = fs::read_to_string(sandbox.path("saved/README.md")).unwrap();
    assert!(card.contains("Job 1 chose it") && card.contains("would settle it"), "{card}");
}

#[test]
#[ignore = "slow suite"]
fn a_search_chooses_on_some_rows_checks_on_others_and_repairs_what_is_worth_it() {
    let sandbox = Sandbox::new();
    sandbox.python(FRAGILE);
    let asked = [
        "optimize",
        "fragile.onnx",
        "--data",
        "rows.npz",
        "--goal",
        "size",
        "--provider",
        "cpu",
        "--max-quality-drop",
        "2",
        "--all-candidates",
    ];
    let jobs = sandbox.json(&asked, 0);
    let (choice, search) = (&jobs[0], jobs.as_array().unwrap().last().unwrap());
    let candidates = search["findings"]["candidates"].as_array().unwrap();
    assert_eq!((&search["findings"]["choice"], &candidates[0]["standing"]), (&choice["id"], &json!("met")), "{search}");
    assert!(
        choice["name"].as_str().unwrap().ends_with(", repaired")
            && choice["metrics"]["compression"].as_f64() > Some(2.4)
    );
    assert_eq!(
        (&choice["conditions"]["inputs"]["name"], &choice["conditions"]["inputs"]["count"]),
        (&json!("rows.npz (check)"), &json!(175))
    );
    let plain = candidates.iter().find(|it| it["name"] == "INT8").unwrap();
    assert_eq!(
        (&plain["fate"], &plain["standing"], &plain["rows"]),
        (&json!("out_in_screening"), &json!("missed"), &json!(96))
    );
    assert!(statuses(&jobs).iter().all(|status| *status == "completed"));
    assert_eq!(sandbox.json(&["compare", "1"], 0)["sessions"].as_array().unwrap().len(), 1);

    // Its calibration data needs no script, so plain Olive builds the same bytes.
    let fixed = jobs.as_array().unwrap().iter().find(|job| job["recipe"]["data_configs"].is_array()).unwrap();
    sandbox.python(&format!(
        "import json, olive.workflows\nolive.workflows.run(json.loads({:?}) | {{'output_dir': 'plain'}})",
        fixed["recipe"].to_string()
    ));
    assert!(
        fs::read(sandbox.path("plain/model.onnx")).unwrap() == fs::read(fixed["output"].as_str().unwrap()).unwrap()
    );
    assert_eq!(code(&sandbox, &["optimize", "gone.onnx"]), "invalid-model");
    assert_eq!(
        sandbox.json(&["optimize", fixed["output"].as_str().unwrap()], 1)[0]["error"]["code"],
        "already-reduced"
    );
}

#[test]
fn candidates_end_with_their_search_and_its_retry_goes_on_with_them() {
    let sandbox = Sandbox::new();
    sandbox.json(&["settings", "--concurrency", "1"], 0);
    let mut command = sandbox.command("olive-press");
    command
        .args(["optimize", "tiny.onnx", "--provider", "cpu", "--max-size", "1kB"])
        .stdout(std::process::Stdio::null());
    let mut client = command.stderr(std::process::Stdio::null()).spawn().unwrap();
    until("the candidates are queued", || sandbox.json(&["jobs"], 0).get(1).map(drop));
    sandbox.json(&["cancel", "1"], 0);
    assert_eq!(client.wait().unwrap().code(), Some(1));
    let jobs = sandbox.json(&["jobs"], 0);
    assert!(
        statuses(&jobs).iter().all(|it| ["cancelled", "completed"].contains(it)) && jobs[0]["status"] == "cancelled"
    );

    #[cfg(target_os = "linux")]
    {
        sandbox.json(&["retry", "1", "--add"], 0);
        sandbox.json(&["queue", "start"], 0);
        until("a candidate is built", || (sandbox.job(2)["status"] == "completed").then_some(()));
        assert!(crate::rig::processes::signal("-KILL", &sandbox.runners()[0]));
        until("the search has ended", || (sandbox.job(1)["status"] == "interrupted").then_some(()));
        assert_eq!(sandbox.json(&["queue"], 0)["queued"], 0);
    }

    sandbox.json(&["retry", "1"], 0);
    let jobs = sandbox.json(&["jobs"], 0);
    assert!(statuses(&jobs).iter().all(|it| *it == "completed"), "{:?}", statuses(&jobs));
    assert_eq!(jobs.as_array().unwrap().iter().filter(|job| job["name"] == jobs[1]["name"]).count(), 1);
    let search = &sandbox.json(&["wait", "1"], 0)[0];
    let said = search["summary"].as_str().unwrap();
    assert!(
        said.starts_with("Nothing beat the original within the limits: ") && said.contains("The nearest was"),
        "{said}"
    );
    assert_eq!(search["findings"]["choice"], Value::Null);
}

#[test]
#[ignore = "slow suite"]
fn a_capacity_is_found_exported_and_compared_and_an_impossible_objective_is_named() {
    let sandbox = Sandbox::new();
    sandbox.json(&["run", "good.json"], 0);
    assert_eq!(code(&sandbox, &["capacity", "1"]), "no-capacity");
    let none = sandbox.json(&["capacity", "1", "--slo-ms", "0.001"], 0);
    assert!(none["requests_per_second"] == 0.0 && none["sentence"].as_str().unwrap().contains("even with no queue"));
    assert_eq!(code(&sandbox, &["capacity", "1", "--triton", "config.pbtxt"]), "no-capacity");

    // No trial lasts as long as this objective, so some rate holds, however busy the machine is.
    let found = sandbox.json(
        &[
            "capacity",
            "1",
            "--slo-ms",
            "500000",
            "--time",
            "1s",
            "--triton",
            "config.pbtxt",
            "--session-options",
            "o.json",
        ],
        0,
    );
    let (at, serving) = (&found["at"], &found["at"]["serving"]);
    assert!(
        found["batching_gain"].is_f64() && at["misses"] == 0 && at["rate"] == found["requests_per_second"],
        "{found}"
    );
    assert!(
        fs::read_to_string(sandbox.path("config.pbtxt"))
            .unwrap()
            .contains(&format!("\nmax_batch_size: {}\n", serving["max_batch"]))
    );
    let applied = sandbox.python(
        "import json, onnxruntime as o\nfound, options = json.load(open('o.json')), o.SessionOptions()\n\
         [setattr(options, *it) for it in found['session_options'].items()]\n\
         [options.add_session_config_entry(*it) for it in found['config_entries'].items()]\n\
         print(o.InferenceSession('tiny.onnx', options, found['providers']).get_session_options().intra_op_num_threads)",
    );
    assert_eq!(applied.trim(), serving["threads"].to_string());

    let few = sandbox
        .json(&["capacity", "1", "--slo-ms", "500000", "--rate", "20", "--time", "1s", "--arrivals", "bursty"], 0);
    assert!(few["is_proven"] == false && few["remarks"][0].as_str().unwrap().starts_with("This rests on 20 requests"));
    assert_eq!(sandbox.json(&["capacity", "1", "--slo-ms", "0.001", "--rate", "500"], 1)["keeps_objective"], false);
    assert_eq!(sandbox.json(&["compare", "1"], 0)["rows"][1]["metrics"]["capacity"], found["requests_per_second"]);
}

/// A BERT of two layers that reads its first token, with a tokenizer for the numbers under 50, and 400 texts.
const CLASSIFIER: &str = r#"
import numpy as np, torch, transformers
torch.manual_seed(0)
words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *map(str, range(50))]
config = transformers.BertConfig(vocab_size=len(words), hidden_size=256, num_hidden_layers=2, num_attention_heads=4, intermediate_size=1024, initializer_range=0.05)
transformers.BertForSequenceClassification(config).save_pretrained("bert")
transformers.BertTokenizer(vocab={word: at for at, word in enumerate(words)}).save_pretrained("bert")
random = np.random.default_rng(0)
open("texts.csv", "w").write("text\n" + "".join(" ".join(map(str, random.integers(50, size=random.integers(5, 40)))) + "\n" for _ in range(400)))
"#;

#[test]
fn a_classifier_is_rewritten_by_a_plain_recipe_and_only_the_likeliest_candidates_are_built() {
    let sandbox = Sandbox::new();
    sandbox.python(CLASSIFIER);
    let asked = ["optimize", "bert", "--data", "texts.csv", "--runtime", "onnxruntime", "--goal", "size"];
    assert_eq!(code(&sandbox, &[&asked[..], &["--recipe", "good.json"]].concat()), "wrong-input");
    sandbox.write("own/script.py", "");
    let script = r#"data_configs=[{"name": "data", "user_script": "script.py"}]"#;
    sandbox.json(&["new", "bert", "--preset", "int4", "-o", "own/mine.json", "--set", script], 0);
    let asked = [&asked[..], &["--max-quality-drop", "100", "--max-time", "1h", "--recipe", "own/mine.json"]].concat();
    assert_eq!(code(&sandbox, &asked), "runs-code");
    let jobs = sandbox.json(&[&asked[..], &["--trust"]].concat(), 0);
    let (jobs, search) = (jobs.as_array().unwrap(), sandbox.job(1));
    let mine = search["findings"]["candidates"].as_array().unwrap().iter().find(|it| it["name"] == "mine").unwrap();
    assert!(mine["metrics"]["compression"].as_f64() > Some(1.0) && mine["rows"].as_u64() > Some(0), "{mine}");
    assert!(jobs.iter().all(|job| job["status"] == "completed"), "{search}");
    let not_tried = search["findings"]["not_tried"].as_array().unwrap();
    assert!(not_tried.contains(&json!("static INT8 of the matrices")) && !search.to_string().contains("OpenVINO"));
    let stages = search["stages"].as_array().unwrap();
    assert!(stages.iter().any(|it| it["detail"].as_str().unwrap().starts_with("The best so far is job")), "{search}");

    let rewritten =
        jobs.iter().find(|job| job["name"].as_str().unwrap().ends_with("first token, SmoothQuant")).unwrap();
    assert!(
        rewritten["options"]["code"].is_null() && rewritten["metrics"]["agreement"].as_f64() > Some(0.8),
        "{rewritten}"
    );
    let found = sandbox.python(&format!(
        "import json, numpy as np, onnx, onnxruntime, olive.workflows\n\
         olive.workflows.run(json.loads({:?}) | {{'output_dir': 'plain', 'log_severity_level': 4}})\n\
         sessions = [onnxruntime.InferenceSession(it) for it in ('plain/model.onnx', {})]\n\
         feed = {{it.name: np.array([[2, 9, 30, 3]]) ** (it.name == 'input_ids') for it in sessions[0].get_inputs()}}\n\
         sliced = [it.op_type for it in onnx.load('plain/model.onnx').graph.node if it.name.endswith('/first_token')]\n\
         print(*sliced, np.array_equal(*(it.run(None, feed) for it in sessions)))",
        rewritten["recipe"].to_string(),
        rewritten["output"]
    ));
    assert_eq!(found.lines().last(), Some("Slice Slice True"));
}

#[test]
fn a_search_whose_time_runs_out_says_so_and_leaves_no_job_at_work() {
    let sandbox = Sandbox::new();
    let jobs = sandbox.json(&["optimize", "tiny.onnx", "--provider", "cpu", "--max-time", "1s"], 1);
    assert_eq!(jobs[0]["error"]["code"], "out-of-time");
    assert!(statuses(&sandbox.json(&["jobs"], 0)).iter().all(|it| ["failed", "cancelled"].contains(it)));
    let both = ["optimize", "tiny.onnx", "--provider", "cuda", "--runtime", "openvino"];
    assert_eq!(code(&sandbox, &both), "invalid-setting");
}
