//! The probe, and what depends on it. NVML is a stand-in here; `gpu.rs` has the tests for a real GPU.

use serde_json::{Value, json};

use crate::rig::{Desktop, Sandbox, until};

fn provider<'a>(diagnosis: &'a Value, name: &str) -> &'a Value {
    diagnosis["providers"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap()
}

fn with_two_gpus() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.stand_in_for_nvml();
    sandbox.recipe_for("cuda.json", "gpu", "CUDAExecutionProvider", "OnnxFloatToFloat16");
    sandbox
}

#[test]
fn the_doctor_reports_each_gpu_and_calls_a_provider_working_only_after_an_inference() {
    let mut sandbox = with_two_gpus();
    sandbox.own_environments();
    let found = sandbox.doctor();
    assert_eq!(found["problems"], json!([]));
    assert_eq!(found["hardware"]["driver"], json!({ "version": "580.65.06", "cuda": "13.0" }));
    assert_eq!(
        found["hardware"]["gpus"][1],
        json!({ "index": 1, "uuid": "GPU-bbbb", "name": "Stand-in Pascal", "memory_bytes": 8_000_000_000_u64, "compute_capability": [6, 1] })
    );
    let states = ["cpu", "cuda", "directml"].map(|name| provider(&found, name)["state"].clone());
    assert_eq!(states, ["working", "not_set_up", "absent"]);
    assert!(provider(&found, "cuda")["download_bytes"].as_u64().unwrap() > 1_000_000_000);

    sandbox.set("STAND_IN_DRIVER", "mismatch");
    let found = sandbox.doctor();
    assert_eq!(
        (&found["problems"][0]["code"], &provider(&found, "cuda")["state"]),
        (&json!("driver-broken"), &json!("absent"))
    );
}

#[test]
fn the_cuda_version_follows_the_driver_and_the_gpu() {
    let mut sandbox = with_two_gpus();
    let base = |sandbox: &Sandbox, flags: &[&str]| {
        let planned = sandbox.json(&[&["env", "plan", "cuda.json"], flags].concat(), 0);
        planned[0]["plan"]["environment"].as_str().unwrap().split('-').next().unwrap().to_owned()
    };
    assert_eq!(
        [base(&sandbox, &[]), base(&sandbox, &["--gpu", "0"]), base(&sandbox, &["--gpu", "1"])],
        ["cuda12", "cuda13", "cuda12"]
    );
    assert_eq!(sandbox.json(&["add", "cuda.json", "--gpu", "2"], 1)["error"]["code"], "unknown-gpu");
    sandbox.set("CUDA_VISIBLE_DEVICES", "GPU-aa");
    assert_eq!(base(&sandbox, &[]), "cuda13");
    sandbox.set("STAND_IN_DRIVER", "575.51");
    assert_eq!(base(&sandbox, &[]), "cuda12");
    sandbox.set("STAND_IN_DRIVER", "470.10");
    assert!(sandbox.json(&["add", "cuda.json"], 1)["error"]["message"].as_str().unwrap().contains("525 or newer"));
}

#[test]
fn a_gpu_cannot_be_chosen_for_directml_and_an_llm_is_not_built_for_tensorrt() {
    let sandbox = with_two_gpus();
    sandbox.recipe_for("dml.json", "gpu", "DmlExecutionProvider", "OnnxFloatToFloat16");
    assert_eq!(sandbox.json(&["add", "dml.json", "--gpu", "1"], 1)["error"]["code"], "gpu-not-selectable");
    sandbox.recipe_for("llm.json", "gpu", "TensorrtExecutionProvider", "ModelBuilder");
    assert!(sandbox.run(&["check", "llm.json"]).stdout.contains("build this model for the CPU"));
    sandbox.recipe_for("fused.json", "gpu", "TensorrtExecutionProvider", "OrtTransformersOptimization");
    assert!(sandbox.run(&["check", "fused.json"]).stdout.contains("TensorRT fuses by itself"));
}

#[test]
fn cuda_is_handed_the_gpus_by_uuid_in_the_order_that_was_asked_for() {
    let mut sandbox = with_two_gpus();
    sandbox.set("CUDA_VISIBLE_DEVICES", "1,0");
    sandbox.write("python", "#!/bin/sh\necho sees $CUDA_VISIBLE_DEVICES >&2\n");
    sandbox.python("import os\nos.chmod('python', 0o755)");
    sandbox.json(&["run", "cuda.json", "--python", "./python"], 1);
    assert_eq!(sandbox.until_logged(1, "sees"), ["sees", "GPU-bbbb,GPU-aaaa"]);
}

#[test]
fn a_pass_that_needs_a_gpu_is_refused_at_once_where_there_is_none() {
    let mut sandbox = Sandbox::new();
    sandbox.set("CUDA_VISIBLE_DEVICES", "-1");
    let model = json!({ "type": "HfModel", "model_path": "org/seventy-billion" });
    sandbox.recipe("awq.json", json!({ "input_model": model, "passes": { "awq": { "type": "AutoAWQQuantizer" } } }));
    let error = &sandbox.json(&["run", "awq.json", "--build-only"], 1)["error"];
    assert!(error["code"] == "hardware-absent" && error["message"].as_str().unwrap().contains("`awq`"), "{error}");
}

#[test]
fn a_runtime_with_no_gpu_provider_fails_the_proof_before_any_pass() {
    let sandbox = with_two_gpus();
    let python = sandbox.run(&["env", "prepare"]).stdout;
    let job = &sandbox.json(&["run", "cuda.json", "--python", python.trim()], 1)[0];
    assert_eq!((&job["error"]["code"], &job["conditions"]), (&json!("provider-broken"), &Value::Null));
    assert!(job["stages"].as_array().unwrap()[2..].iter().all(|stage| stage["status"] == "pending"));
}

#[test]
#[ignore = "slow suite"]
fn a_job_gets_the_gpu_that_it_was_given_and_its_use_is_sampled_and_plotted() {
    let sandbox = with_two_gpus();
    let script = "import os, time\nballast = b'x' * 900_000_000\nprint('sees', os.environ['CUDA_VISIBLE_DEVICES'])\n\
                  for _ in range(6000):\n    os.path.exists('released') or time.sleep(0.05)\n";
    sandbox.recipe_with_script("heavy", script);
    sandbox.json(&["add", "heavy.json", "--trust", "--gpu", "0"], 0);
    sandbox.json(&["queue", "start"], 0);
    assert_eq!(sandbox.until_logged(1, "sees"), ["sees", "GPU-aaaa"]);
    until("the ballast is sampled", || {
        let usage = sandbox.json(&["show", "1", "--samples"], 0)["usage"].take();
        (usage.as_array()?.len() > 1 && usage.as_array()?.last()?["memory_bytes"].as_u64()? > 900_000_000).then_some(())
    });
    sandbox.release();
    let job = sandbox.json(&["wait"], 0)[0].take();
    assert!(job["peak_usage"]["cpu_cores"].as_f64().unwrap() > 0.0);
    assert_eq!(
        job["peak_usage"]["gpus"],
        json!([
            { "index": 0, "load_percent": 87, "memory_bytes": 1_000_000_000, "celsius": 64, "watts": 215.5 },
            { "index": 1, "load_percent": null, "memory_bytes": 0, "celsius": null, "watts": null },
        ])
    );
    // It ran on the CPU, so no figure of the model's bears a GPU's name.
    assert_eq!((job["metrics"].get("peak_vram_bytes"), &job["conditions"]["gpu"]), (None, &Value::Null));

    let window = Desktop::open(&sandbox);
    window.click("Resources");
    window.until_text("peak 216 W");
    window.screenshot("resources");
    window.drop_files(&[sandbox.path("cuda.json")]);
    window.until_text("onnxruntime-gpu");
    window.until_text("That downloads an estimated");
    window.screenshot("plan");
    window.click("Cancel");
    window.click("Machine");
    window.until_text("Stand-in Pascal, 8.00 GB, compute capability 6.1");
    window.until_text("Ran a convolution");
    window.screenshot("machine");
    assert_eq!(sandbox.json(&["jobs"], 0).as_array().unwrap().len(), 1);
}
