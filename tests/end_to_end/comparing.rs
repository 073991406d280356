//! Comparing jobs, measuring them again together, and the gate.

use std::fs;

use serde_json::{Value, json};

use crate::{rig::Sandbox, running::note};

/// Job 1 is INT8 after a pass that changes little, and job 2 is 4-bit.
pub fn with_two_jobs(flags: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    let passes =
        json!({ "tidy": { "type": "OnnxPeepholeOptimizer" }, "quantize": { "type": "OnnxDynamicQuantization" } });
    sandbox.recipe("int8.json", json!({ "passes": passes }));
    sandbox.recipe("int4.json", json!({ "passes": { "quantize": { "type": "OnnxBlockWiseRtnQuantization" } } }));
    sandbox.json(&[&["run", "int8.json", "int4.json"], flags].concat(), 0);
    sandbox
}

pub fn column<'a>(comparison: &'a Value, pointer: &str) -> Vec<&'a Value> {
    comparison["rows"].as_array().unwrap().iter().map(|row| row.pointer(pointer).unwrap_or(&Value::Null)).collect()
}

#[test]
fn jobs_are_compared_gated_and_saved_and_an_export_needs_nothing_else() {
    let sandbox = with_two_jobs(&[]);
    let found = sandbox.json(&["compare", "1", "2", "--goal", "size", "--save", "best", "--output", "earlier.json"], 0);
    assert_eq!(column(&found, "/name"), ["tiny.onnx (original)", "int8", "int4"]);
    assert_eq!(column(&found, "/metrics")[1], &sandbox.job(1)["metrics"]);
    assert_eq!(
        (&found["winners"], &found["differences"][0]["values"]),
        (&json!(["int4"]), &json!([null, "tidy → quantize", "quantize"]))
    );
    assert_eq!(
        column(&sandbox.json(&["compare", "1", "2", "--baseline", "2"], 0), "/pairing"),
        ["together", "chained", "together"]
    );

    let read = |path: &str| fs::read(sandbox.path(path)).unwrap();
    assert_eq!(read("best/model/model.onnx"), read(sandbox.job(2)["output"].as_str().unwrap()));
    assert_eq!(serde_json::from_slice::<Value>(&read("best/recipe.json")).unwrap(), sandbox.job(2)["recipe"]);
    assert_eq!(sandbox.json(&["compare", "1", "--choose", "1", "--save", "best"], 1)["error"]["code"], "not-empty");

    assert_eq!(sandbox.json(&["compare", "1", "2", "--max-size", "100kB"], 0)["passed"], true);
    assert_eq!(column(&sandbox.json(&["compare", "1", "2", "--max-size", "60kB"], 1), "/misses/0")[2], &Value::Null);
    assert_eq!(sandbox.json(&["compare", "1", "2", "--against", "earlier.json"], 0)["gate"]["matched"], 2);
    sandbox.json(&["rename", "1", "int4"], 0);
    let regressed = sandbox.run(&["compare", "1", "--against", "earlier.json"]);
    assert!(regressed.status == 1 && regressed.stderr.contains("Regression: int4 has grown"), "{}", regressed.stderr);

    let mut colleague = Sandbox::new();
    colleague.set("OLIVE_PRESS_ENVIRONMENTS", "");
    colleague.set("PATH", "");
    let text = String::from_utf8(read("best/results.json")).unwrap();
    colleague.write(
        "saved by notepad.json",
        format!("\u{feff}{:#}", serde_json::from_str::<Value>(&text).unwrap()).replace('\n', "\r\n"),
    );
    assert_eq!(
        column(&colleague.json(&["compare", "saved by notepad.json"], 0), "/metrics"),
        column(&found, "/metrics")
    );
    for (content, code) in [
        (text[..text.len() / 2].to_owned(), "not-a-comparison"),
        (text.replace("\"latency_ns\":[", "\"latency_ns\":[1,"), "not-a-comparison"),
        (text.replacen("\"version\":1", "\"version\":2", 1), "export-newer"),
    ] {
        colleague.write("odd.json", content);
        assert_eq!(colleague.json(&["compare", "odd.json"], 1)["error"]["code"], code);
    }
}

#[test]
fn a_job_that_was_measured_only_as_anothers_original_is_listed_once() {
    let sandbox = Sandbox::new();
    sandbox.recipe("tidy.json", json!({ "passes": { "tidy": { "type": "OnnxPeepholeOptimizer" } } }));
    let output = sandbox.json(&["run", "tidy.json", "--no-measure"], 0)[0]["output"].take();
    fs::copy(output.as_str().unwrap(), sandbox.path("tiny.onnx")).unwrap();
    sandbox.json(&["run", "good.json"], 0);
    let compared = sandbox.json(&["compare", "1", "2"], 0);
    assert_eq!(
        (column(&compared, "/job"), column(&compared, "/is_ranked")),
        (vec![&json!(1), &json!(2)], vec![&json!(true); 2])
    );
}

#[test]
fn a_model_that_other_data_shows_to_be_degraded_is_no_longer_called_kept() {
    let sandbox = Sandbox::new();
    // One huge input ruins the scale that dynamic INT8 gives all the others, and the model gives it no weight.
    sandbox.python(
        "import numpy as np, onnx\nmodel = onnx.load('tiny.onnx')\n\
         first = next(it for it in model.graph.initializer if len(it.dims) == 2)\n\
         weights = onnx.numpy_helper.to_array(first).copy()\nweights[0] = 0\n\
         first.CopyFrom(onnx.numpy_helper.from_array(weights, first.name))\nonnx.save(model, 'tiny.onnx')\n\
         x = np.random.default_rng(0).standard_normal((300, 256), np.float32)\n\
         np.savez('few.npz', x=x[:8])\nnp.savez('usual.npz', x=x)\nx[:, 0] = 1e4\nnp.savez('outliers.npz', x=x)",
    );
    sandbox
        .recipe("int8.json", json!({ "passes": { "q": { "type": "OnnxDynamicQuantization", "reduce_range": true } } }));
    assert_eq!(sandbox.json(&["run", "int8.json", "--data", "usual.npz"], 0)[0]["verdict"]["quality"], "kept");
    assert_eq!(sandbox.json(&["run", "int8.json", "--data", "few.npz"], 0)[0]["verdict"]["quality"], "unknown");
    sandbox.json(&["compare", "2", "--data", "usual.npz", "--time", "1s"], 0);
    assert!(note(&sandbox.job(2), "kept-later").starts_with("Job 3 measured it again, on 300 inputs"));

    sandbox.json(&["compare", "1", "--data", "outliers.npz", "--time", "1s"], 0);
    let job = sandbox.job(1);
    assert!(job["verdict"]["quality"] == "unknown" && note(&job, "degraded-later").contains("outliers.npz"), "{job}");
    assert_eq!(sandbox.json(&["save", "1", "saved"], 0)["notes"][0]["code"], "quality-not-kept");
    let card = fs::read_to_string(sandbox.path("saved/README.md")).unwrap();
    assert!(card.contains("Job 4 measured it again") && !card.contains("Its quality is kept"), "{card}");
}

#[test]
fn models_are_measured_again_together_as_asked_and_a_gain_is_explained() {
    let sandbox = with_two_jobs(&["--no-measure"]);
    assert_eq!(column(&sandbox.json(&["compare", "1", "2"], 0), "/flags/0/code"), ["not-measured"; 2]);
    // The labels are the original's own answers, but for a quarter that are wrong on purpose.
    sandbox.python(
        "import numpy as np, onnxruntime, shutil\nshutil.copy('tiny.onnx', 'copy.onnx')\n\
         x = np.random.default_rng(1).standard_normal((40, 256))\n\
         y = onnxruntime.InferenceSession('tiny.onnx').run(None, {'x': x.astype('f')})[0].argmax(1)\n\
         y[:10] = y[:10] == 0\nnp.savez_compressed('rows.npz', features=x, labels=y)",
    );
    let asked =
        ["compare", "1", "2", "copy.onnx", "--data", "rows.npz", "--batch-size", "8", "--threads", "1", "--time", "1s"];
    let found = sandbox.json(&asked, 0);
    let (session, conditions) = (&found["sessions"][0], &found["sessions"][0]["conditions"]);
    assert_eq!(column(&found, "/name"), ["tiny.onnx (original)", "int8", "int4", "copy.onnx"]);
    assert_eq!(
        (&conditions["threads"], &conditions["inputs"]["shape"], &conditions["blocks"]),
        (&json!(1), &json!("8×256"), &Value::Null)
    );
    assert_eq!(session["models"][3]["samples"]["latency_ns"].as_array().unwrap().len(), conditions["rounds"]);
    let copy = column(&found, "/metrics")[3];
    assert_eq!(
        (&copy["accuracy"], &copy["quality_drop"], &copy["compression"]),
        (&json!(0.75), &json!(0.0), &json!(1.0))
    );
    assert_eq!(
        (&sandbox.job(1)["attempts"], &sandbox.job(1)["conditions"]),
        (&json!(1), &Value::Null),
        "nothing was built again"
    );
    assert_eq!(column(&sandbox.json(&["compare", "2", "1"], 0), "/metrics"), column(&found, "/metrics")[..3]);

    let apart = sandbox.json(&["compare", "3", "--baseline", "2", "--memory", "1kB", "--time", "1s"], 0);
    assert_eq!(
        (column(&apart, "/name"), &apart["sessions"][0]["conditions"]["blocks"]),
        (vec![&json!("int4"), &json!("int8"), &json!("copy.onnx")], &json!(6))
    );
    assert_eq!(column(&apart, "/metrics/accuracy")[2], 0.75);
    sandbox.write("texts.txt", "this model takes no text\n");
    for (flags, code) in [
        (["--shape", "x=1x3"], "invalid-shape"),
        (["--data", "texts.txt"], "invalid-data"),
        (["--threads", "0"], "invalid-setting"),
    ] {
        assert_eq!(sandbox.json(&[&["compare", "1"], flags.as_slice()].concat(), 1)["error"]["code"], code);
    }

    let explained = sandbox.json(&["explain", "1", "--time", "1s"], 0);
    assert_eq!(column(&explained, "/name"), ["tiny.onnx (original)", "int8 after tidy", "int8"]);
    let operators = explained["operators"].as_array().unwrap();
    let integer = operators.iter().find(|it| it["operator"].as_str().unwrap().contains("Quantize")).unwrap();
    assert!(integer["cells"][1]["value"].is_null() && integer["cells"][2]["value"].as_f64() > Some(0.0), "{integer}");
    sandbox.json(&["delete", "1"], 0);
    assert_eq!(column(&sandbox.json(&["compare", "3"], 0), "/name")[1], "int8");
}
