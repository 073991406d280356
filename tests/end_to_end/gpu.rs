//! For a machine with an NVIDIA GPU. `scripts/test --slow` runs these, and they say so where there is none.

use serde_json::Value;

use crate::rig::Sandbox;

fn with_a_gpu() -> Option<(Sandbox, Value)> {
    let sandbox = Sandbox::new();
    let found = sandbox.doctor();
    if found["hardware"]["gpus"][0].is_null() {
        eprintln!("SKIPPED: this machine has no NVIDIA GPU");
        return None;
    }
    Some((sandbox, found))
}

fn run_on(provider: &str, pass: &str) -> Option<(Sandbox, Value)> {
    let (sandbox, found) = with_a_gpu()?;
    sandbox.recipe_for("r.json", "gpu", provider, pass);
    let job = sandbox.json(&["run", "r.json", "--gpu", "0"], 0)[0].take();
    assert_eq!((&job["conditions"]["provider"], &job["verdict"]["quality"]), (&provider.into(), &"kept".into()));
    assert_eq!(job["conditions"]["gpu"], found["hardware"]["gpus"][0]["name"]);
    Some((sandbox, job))
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_half_precision_model_is_measured_on_cuda_with_its_vram() {
    let Some((sandbox, job)) = run_on("CUDAExecutionProvider", "OnnxFloatToFloat16") else { return };
    assert!(job["metrics"]["peak_vram_bytes"].as_u64().unwrap() > 50_000_000);
    assert_eq!(sandbox.doctor()["providers"][1]["state"], "working");
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_model_is_measured_on_tensorrt() {
    let Some((_, job)) = run_on("TensorrtExecutionProvider", "OnnxPeepholeOptimizer") else { return };
    assert!(job["environment"]["packages"].to_string().contains("tensorrt-cu"));
    assert!(
        job["metrics"]["engine_build_seconds"].as_f64().unwrap() * 1000.0
            > job["metrics"]["latency_ms"].as_f64().unwrap()
    );
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn cuda_and_tensorrt_are_proved() {
    let Some((sandbox, _)) = with_a_gpu() else { return };
    let proof = sandbox.json(&["doctor", "--prove", "--provider", "cuda", "--provider", "tensorrt"], 0);
    assert_eq!(proof["report"].as_str().unwrap().matches("of VRAM").count(), 2);
}
