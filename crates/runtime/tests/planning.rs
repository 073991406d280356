//! From a recipe to the packages of its environment, with no Python.

use std::{collections::BTreeSet, fs, path::Path};

use press_records::Hardware;
use press_runtime::environment::{Base, Blueprint, Needs, target_of};
use serde_json::{Value, json};

fn blueprint(extra: Value, provider: &str, folder: &Path) -> Blueprint {
    let mut recipe =
        json!({ "input_model": { "type": "ONNXModel" }, "passes": { "p": { "type": "OnnxDynamicQuantization" } } });
    recipe.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    let hardware = json!({ "machine": { "name": "", "os": "" }, "cpu_features": [], "gpus": [] });
    let hardware: Hardware = serde_json::from_value(hardware).unwrap();
    let target = target_of(&recipe, &format!("{provider}ExecutionProvider"));
    Blueprint::new(&Needs::of(&recipe, folder), Some(&target), None, &hardware, &[]).0
}

fn for_pass(kind: &str, provider: &str) -> Blueprint {
    blueprint(json!({ "passes": { "p": { "type": kind } } }), provider, Path::new("."))
}

fn installed(blueprint: &Blueprint) -> BTreeSet<&str> {
    blueprint.locked_entries().iter().map(|entry| entry.name).collect()
}

#[test]
fn a_recipe_gets_what_it_needs_and_no_more() {
    let plain = for_pass("OnnxDynamicQuantization", "CPU");
    let optional = ["datasets", "pyarrow", "peft", "accelerate", "scipy", "onnxruntime-genai", "pillow"];
    assert!(plain.is_locked() && installed(&plain).is_superset(&["olive-ai", "torch", "requests"].into()));
    assert!(installed(&plain).is_disjoint(&optional.into()));
    assert_eq!(plain.id(), for_pass("OnnxFloatToFloat16", "CPU").id());

    for (kind, provider, base, packages, locked) in [
        ("lora", "CPU", Base::Cpu, ["accelerate", "datasets", "peft", "scipy"].as_slice(), true),
        ("ModelBuilder", "CPU", Base::Cpu, &["onnxruntime-genai"], true),
        ("ModelBuilder", "CUDA", Base::Cuda12, &["onnxruntime-genai-cuda"], true),
        ("OpenVINOQuantization", "CPU", Base::Cpu, &["nncf", "openvino"], true),
        ("OpenVINOQuantization", "OpenVINO", Base::Openvino, &["nncf", "openvino"], true),
        ("OnnxDynamicQuantization", "Dml", Base::Directml, &[], true),
        ("GptqModel", "CPU", Base::Cpu, &["datasets", "gptqmodel", "optimum"], false),
        ("EPContextBinaryGenerator", "QNN", Base::Cpu, &["onnxruntime-qnn"], false),
    ] {
        let found = for_pass(kind, provider);
        assert_eq!((found.base, found.is_locked()), (base, locked), "{kind}");
        assert_eq!(Vec::from_iter(&found.packages), packages);
        assert_ne!(found.id(), plain.id());
    }
    assert!(installed(&for_pass("lora", "CPU")).contains("pyarrow"));
    assert_ne!(for_pass("OnnxConversion", "Tensorrt").id(), for_pass("OnnxConversion", "CUDA").id());
}

#[test]
fn a_gpu_gets_an_environment_that_has_kernels_for_it() {
    let machine = |capability: (u32, u32)| -> Hardware {
        let gpus = json!([{ "index": 0, "name": "", "compute_capability": capability }]);
        let driver = json!({ "version": "580.65" });
        let all = json!({ "machine": { "name": "", "os": "" }, "cpu_features": [], "gpus": gpus, "driver": driver });
        serde_json::from_value(all).unwrap()
    };
    let capabilities = [(6, 1), (7, 0), (7, 5), (8, 9), (9, 0), (10, 0), (12, 0)];
    for (windows, expected) in
        [(false, [(7, 5), (8, 9), (9, 0), (12, 0)].as_slice()), (true, &[(7, 5), (8, 9), (12, 0)])]
    {
        let base = |it: Hardware| Base::for_cuda(it.driver.as_ref(), &[&it.gpus[0]], windows);
        assert_eq!(Vec::from_iter(capabilities.into_iter().filter(|it| base(machine(*it)) == Base::Cuda13)), expected);
    }

    for (capability, windows, lacks) in [((5, 2), false, true), ((7, 0), false, false), ((7, 0), true, true)] {
        let reason = press_runtime::hardware::without_kernels(12, &[&machine(capability).gpus[0]], windows);
        assert_eq!(reason.is_some(), lacks, "{capability:?}");
    }
    let (maxwell, cuda) = (machine((5, 0)), target_of(&json!({}), "CUDAExecutionProvider"));
    assert!(press_runtime::hardware::absence(&cuda, &maxwell, &[&maxwell.gpus[0]]).unwrap().contains("5.0"));

    let planned = |pass: &str, capability| {
        let (recipe, hardware) = (json!({ "passes": { "p": { "type": pass } } }), machine(capability));
        let (needs, target) = (Needs::of(&recipe, ".".as_ref()), target_of(&recipe, "CUDAExecutionProvider"));
        Blueprint::new(&needs, Some(&target), None, &hardware, &[&hardware.gpus[0]]).0
    };
    assert_eq!(["OnnxConversion", "ModelBuilder"].map(|pass| planned(pass, (8, 9)).base), [Base::Cuda13, Base::Cuda12]);
    let [pascal, volta] = [(6, 1), (7, 0)].map(|it| planned("OnnxConversion", it));
    assert!(pascal.before_volta && !volta.before_volta && pascal.id() != volta.id());
}

#[test]
fn data_and_a_scripts_imports_count_but_not_its_own_modules() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("s.py"), "import evaluate\ndef f():\n    from PIL import Image\n# import timm\n")
        .unwrap();
    fs::write(folder.path().join("evaluate.py"), "").unwrap();
    let data = json!([{ "name": "a", "type": "HuggingfaceContainer" }, { "name": "b", "user_script": "s.py" }]);
    let found = blueprint(json!({ "data_configs": data }), "CPU", folder.path());
    assert_eq!(Vec::from_iter(&found.packages), ["datasets", "pillow"]);
}

#[test]
fn optimum_has_a_locked_environment_with_its_own_transformers() {
    let transformers = |kind: &str| {
        let found = blueprint(json!({ "passes": { "convert": { "type": kind } } }), "CPU", ".".as_ref());
        assert!(found.is_locked());
        let entries = found.locked_entries().into_iter().filter(|entry| entry.name == "transformers");
        Vec::from_iter(entries.map(|entry| &entry.version[..2]))
    };
    assert_eq!([transformers("OnnxConversion"), transformers("OptimumConversion")], [["5."], ["4."]]);
}

#[test]
fn every_lock_has_one_runtime_hashes_throughout_and_no_address() {
    for base in [Base::Cpu, Base::Cuda12, Base::Cuda13, Base::Openvino, Base::Directml] {
        let entries = base.entries();
        let names: BTreeSet<&str> = entries.iter().map(|entry| entry.name).collect();
        let runtimes = names.iter().filter(|name| name.starts_with("onnxruntime") && !name.contains("genai"));
        assert_eq!(Vec::from_iter(runtimes), [&base.runtime()]);
        assert!(entries.len() > 80 && entries.iter().all(|entry| entry.text.contains("--hash=sha256:")), "{base:?}");
        assert!(!base.lock().contains("://") && !names.contains("openvino-telemetry"));
        // A lock that has fallen behind its inputs would install other versions than a resolution does.
        for (name, version) in base.inputs().lines().filter_map(|line| line.split(';').next()?.split_once("==")) {
            let name = name.split('[').next().unwrap();
            assert!(
                entries.iter().any(|entry| (entry.name, entry.version) == (name, version)),
                "{name}: run scripts/lock"
            );
        }
    }
}
