//! The slow suite: each kind of environment, built in an empty data folder and used for real.

use serde_json::{Value, json};

use crate::{
    real_models::run,
    rig::{Sandbox, shared},
    running::run_a_working_evaluator_and_a_failing_one,
};

const DISTILBERT: &str = "distilbert/distilbert-base-uncased-finetuned-sst-2-english";

fn from_nothing() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.set("OLIVE_PRESS_ENVIRONMENTS", "");
    sandbox
}

fn distilbert_int8(sandbox: &Sandbox) {
    let model = json!({ "type": "HfModel", "model_path": DISTILBERT, "task": "text-classification" });
    let passes = json!({ "convert": { "type": "OnnxConversion" }, "quantize": { "type": "OnnxDynamicQuantization" } });
    sandbox.recipe("r.json", json!({ "input_model": model, "passes": passes }));
}

fn package<'a>(job: &'a Value, name: &str) -> &'a str {
    job["environment"]["packages"][name].as_str().unwrap_or_default()
}

#[test]
#[ignore = "slow suite"]
fn openvino_runs_on_the_cpu() {
    let sandbox = from_nothing();
    sandbox.recipe_for("provider.json", "cpu", "OpenVINOExecutionProvider", "OnnxDynamicQuantization");
    sandbox.recipe_for("format.json", "cpu", "OpenVINOExecutionProvider", "OpenVINOConversion");
    for recipe in ["provider.json", "format.json"] {
        let job = run(&sandbox, &["run", recipe]);
        assert_eq!(
            (&job["conditions"]["provider"], &job["verdict"]["quality"]),
            (&json!("OpenVINOExecutionProvider"), &json!("kept"))
        );
        assert_eq!(package(&job, "onnxruntime"), "");
    }
    let has_bfloat16 = sandbox.doctor()["hardware"]["cpu_features"].to_string().contains("avx512bf16");
    assert_eq!(sandbox.job(2)["notes"].to_string().contains("reduced-precision"), has_bfloat16);
    assert_eq!(sandbox.json(&["doctor", "--prove", "--provider", "openvino"], 0)["steps"][6]["name"], "memory");
}

#[test]
#[ignore = "slow suite"]
fn a_language_model_is_built_with_no_token_and_another_is_fine_tuned() {
    let Some(recipe) = shared("cases/recipes/smollm-int4.json") else { return };
    let mut sandbox = from_nothing();
    sandbox.set("HF_TOKEN", "");
    assert!(run(&sandbox, &["run", &recipe])["metrics"]["tokens_per_second"].as_f64().unwrap() > 0.0);

    sandbox.write("train.jsonl", "{\"text\": \"The press turns olives into oil, slowly and with care.\"}\n".repeat(16));
    let data = json!({
        "name": "train",
        "type": "HuggingfaceContainer",
        "load_dataset_config": { "data_name": "json", "data_files": "train.jsonl", "split": "train" },
        "pre_process_data_config": { "text_cols": "text", "strategy": "line-by-line", "max_seq_len": 24 },
    });
    let lora = json!({
        "type": "LoRA", "r": 4, "target_modules": ["c_attn"], "torch_dtype": "float32", "train_data_config": "train",
        "training_args": { "max_steps": 4, "per_device_train_batch_size": 2, "optim": "adamw_torch" },
    });
    let model = json!({ "type": "HfModel", "model_path": "distilbert/distilgpt2", "task": "text-generation" });
    sandbox.recipe("lora.json", json!({ "input_model": model, "data_configs": [data], "passes": { "lora": lora } }));
    let job = run(&sandbox, &["run", "lora.json"]);
    assert!(job["verified"] == true && job["output"].as_str().unwrap().ends_with("adapter"), "{job}");
}

#[test]
#[ignore = "slow suite"]
fn requirements_can_pin_transformers_4_or_an_older_olive() {
    let sandbox = from_nothing();
    distilbert_int8(&sandbox);
    let model = json!({ "type": "HfModel", "model_path": DISTILBERT, "task": "text-classification" });
    sandbox
        .recipe("torch.json", json!({ "input_model": model, "passes": { "convert": { "type": "OnnxConversion" } } }));
    // Olive moved from pydantic 1 to 2 between these two.
    for (name, version) in [("transformers", "4.57.6"), ("olive-ai", "0.11.0"), ("olive-ai", "0.12.0")] {
        sandbox.write("requirements.txt", format!("{name}=={version}\n"));
        for recipe in ["r.json", "torch.json"] {
            let job = run(&sandbox, &["run", recipe, "--trust"]);
            assert_eq!((package(&job, name), &job["verdict"]["quality"]), (version, &json!("kept")));
            assert!(job["metrics"]["speedup"].is_f64(), "{job}");
        }
        run_a_working_evaluator_and_a_failing_one(&sandbox, &["--trust"]);
    }
}

#[test]
#[ignore = "slow suite"]
fn a_downloaded_model_runs_again_with_no_network() {
    let mut sandbox = Sandbox::new();
    sandbox.set("HF_HOME", sandbox.scratch("hf").display());
    distilbert_int8(&sandbox);
    assert_eq!(run(&sandbox, &["run", "r.json", "--no-measure"])["stages"][1]["cached"], false);
    let closed_port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    for name in ["HTTPS_PROXY", "https_proxy"] {
        sandbox.set(name, format!("http://{closed_port}"));
    }
    assert_eq!(run(&sandbox, &["run", "r.json", "--no-cache"])["verdict"]["quality"], "kept");
    assert!(sandbox.run(&["logs", "2"]).stdout.contains("did not answer"));
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "slow suite"]
fn with_the_real_cuda_wheels_the_loader_finds_every_library_but_the_drivers() {
    for (driver, base) in [("575.51", "cuda12"), ("580.65", "cuda13")] {
        let mut sandbox = from_nothing();
        sandbox.stand_in_for_nvml();
        sandbox.set("STAND_IN_DRIVER", driver);
        sandbox.set("CUDA_VISIBLE_DEVICES", "0");
        let built = sandbox.json(&["env", "prepare", "--provider", "cuda"], 0);
        assert!(built["id"].as_str().unwrap().starts_with(base));
        let missing = |sandbox: &Sandbox| {
            let found = sandbox.doctor();
            eprintln!("{base}: {}", found["providers"][1]);
            let problems = found["problems"].as_array().unwrap().iter().filter(|it| it["code"] == "library-missing");
            problems.map(|it| it["message"].as_str().unwrap().replace("libcuda.so.1", "")).collect::<String>()
        };
        assert!(!missing(&sandbox).contains(".so"));

        let files = walkdir::WalkDir::new(sandbox.home().join("environments")).into_iter().flatten();
        let cublas =
            files.map(walkdir::DirEntry::into_path).find(|path| path.to_string_lossy().contains("/libcublas.so."));
        std::fs::remove_file(cublas.unwrap()).unwrap();
        assert!(missing(&sandbox).contains("libcublas.so."));
        let steps = sandbox.json(&["doctor", "--prove", "--provider", "cuda"], 1)["steps"].take();
        assert_eq!((&steps[1]["problem"]["code"], &steps[2]), (&json!("library-missing"), &Value::Null));
    }
}
