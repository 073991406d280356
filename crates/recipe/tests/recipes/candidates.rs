use std::path::Path;

use press_recipe::{
    candidates::{Files, Ground, Priority, Proposal, Weights, conversions, propose},
    check_text,
    document::Syntax,
    exclusion::Quantiser,
};
use press_records::{NodeError, Runtime, SearchGoal};
use serde_json::{Value, json};

const CPU: Ground = Ground {
    goal: SearchGoal::Speed,
    runtime: None,
    is_gpu: false,
    is_tensorrt: false,
    int8_can_saturate: true,
    has_bfloat16: false,
};
const TRANSFORMER: Weights = Weights {
    matrices: 9,
    convolutions: 0,
    tables: 5,
    has_attention: true,
    reads_first_token: false,
    is_from_dynamo: false,
    full_precision: true,
};
const CONVOLVING: Weights = Weights { convolutions: 90, has_attention: false, ..TRANSFORMER };

fn base(architecture: &str) -> press_records::Result<Value> {
    let config = json!({ "architectures": [architecture], "image_size": 224, "is_encoder_decoder": true });
    let bare = json!({ "input_model": { "type": "HfModel", "model_path": "a/b" }, "passes": {} });
    conversions(&bare, &[("config.json".to_owned(), config)].into(), false).map(|mut all| all.remove(0))
}

fn proposed(architecture: &str, weights: Weights, ground: Ground) -> Vec<(Priority, Proposal)> {
    let surgeons = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../python/surgeons");
    let files = Files { calibration: &json!({ "data_dir": "." }), surgeons: &surgeons };
    propose(&base(architecture).unwrap(), weights, ground, files)
}

fn first_names(architecture: &str, weights: Weights, ground: Ground) -> Vec<String> {
    let all = proposed(architecture, weights, ground).into_iter();
    all.filter(|(priority, _)| *priority == Priority::First).map(|(_, it)| it.name).collect()
}

#[test]
fn every_candidate_passes_the_checks_with_no_warning_and_differs_from_the_rest() {
    let kinds = [
        ("XModel", Weights { is_from_dynamo: true, ..TRANSFORMER }),
        ("XForSequenceClassification", Weights { reads_first_token: true, ..TRANSFORMER }),
        ("XForImageClassification", CONVOLVING),
        ("XForCausalLM", TRANSFORMER),
        ("XLMHeadModel", TRANSFORMER),
        ("XForCTC", CONVOLVING),
        ("XForObjectDetection", CONVOLVING),
        ("XForConditionalGeneration", TRANSFORMER),
    ];
    for (architecture, weights) in kinds {
        for ground in [CPU, Ground { goal: SearchGoal::Size, ..CPU }] {
            let all = proposed(architecture, weights, ground);
            assert!(all.len() >= 3, "{architecture}");
            for (place, (_, Proposal { name, recipe })) in all.iter().enumerate() {
                let checked = check_text(&recipe.to_string(), Syntax::Json, "r.json".as_ref(), Some(false));
                let mut problems = checked.report.problems;
                problems.retain(|it| ground.goal != SearchGoal::Size || it.code != "slow-on-target");
                assert!(problems.is_empty(), "{name}: {problems:?}");
                assert!(all[..place].iter().all(|(_, other)| other.recipe != *recipe && other.name != *name));
            }
        }
    }
}

#[test]
fn candidates_follow_the_kind_of_model_and_the_hardware() {
    let names = |weights, ground| first_names("XModel", weights, ground);
    assert_eq!(names(TRANSFORMER, CPU), ["fused INT8 per channel", "fused INT8 per channel, SmoothQuant"]);
    assert_eq!(
        names(Weights { reads_first_token: true, ..TRANSFORMER }, CPU)[0],
        "fused INT8 per channel, first token"
    );
    assert_eq!(names(TRANSFORMER, Ground { is_gpu: true, ..CPU }), ["fused FP16", "FP16"]);
    assert_eq!(names(TRANSFORMER, Ground { is_gpu: true, is_tensorrt: true, ..CPU }), ["FP16"]);
    assert_eq!(names(CONVOLVING, CPU), ["static INT8 per channel", "OpenVINO INT8"]);
    assert_eq!(first_names("XForCausalLM", TRANSFORMER, CPU), ["8-bit weights", "4-bit and 8-bit weights"]);
    for (runtime, is_openvino) in [(Runtime::OnnxRuntime, false), (Runtime::OpenVino, true)] {
        let all = proposed("XModel", TRANSFORMER, Ground { runtime: Some(runtime), ..CPU });
        assert!(all[0].0 == Priority::First && all.iter().all(|it| it.1.name.contains("OpenVINO") == is_openvino));
    }
    let range =
        |ground| proposed("XModel", TRANSFORMER, ground)[1].1.recipe["passes"]["quantize"]["reduce_range"].clone();
    assert_eq!((range(CPU), range(Ground { int8_can_saturate: false, ..CPU })), (json!(true), json!(false)));
    let pictures = base("XForImageClassification").unwrap();
    assert_eq!(pictures["input_model"]["io_config"]["input_shapes"], json!([[1, 3, 224, 224]]));
    assert_eq!(base("XForDepthEstimation").unwrap_err().code, "unknown-task");
}

#[test]
fn nodes_are_added_to_those_that_the_last_quantiser_excludes() {
    let quantize = json!({ "type": "onnxdynamicquantization", "config": { "nodes_to_exclude": ["mine"] } });
    let recipe = json!({ "passes": { "q": quantize, "tidy": { "type": "OnnxPeepholeOptimizer" } } });
    let node = NodeError { name: "fc".into(), operator: "Gemm".into(), error: 1.0, has_weights: true, excluded: false };
    let changed = Quantiser::of(&recipe).unwrap().excluding(&recipe, [&node]);
    assert_eq!(changed["passes"]["q"]["config"]["nodes_to_exclude"], json!(["mine", "fc", "fc_MatMul"]));
    let fixed = json!({ "passes": { "q": { "type": "OnnxStaticQuantization" } } });
    let unsigned = |recipe: &Value| Quantiser::of(recipe).unwrap().with_unsigned_activations(recipe);
    assert_eq!(unsigned(&fixed).unwrap()["passes"]["q"]["activation_type"], "uint8");
    assert_eq!((unsigned(&recipe), unsigned(&unsigned(&fixed).unwrap())), (None, None));
    assert_eq!(Quantiser::of(&json!({ "passes": { "half": { "type": "OnnxFloatToFloat16" } } })), None);
}

#[test]
fn a_repair_of_a_language_model_moves_nodes_from_four_bits_to_eight() {
    let mixed = proposed("XForCausalLM", TRANSFORMER, CPU).remove(1).1.recipe;
    assert_eq!(mixed["passes"][Quantiser::of(&mixed).unwrap().pass]["bits"], 4);
}

#[test]
fn our_surgeon_needs_no_consent_until_it_is_changed_or_has_other_code_beside_it() {
    let folder = tempfile::tempdir().unwrap();
    let (script, recipe) = (folder.path().join("s.py"), json!({ "data_configs": [{ "user_script": "s.py" }] }));
    let needs_consent = || press_recipe::code_of(&recipe, folder.path(), None, None).unwrap().is_some();
    std::fs::write(&script, press_recipe::surgeon::FIRST_TOKEN.source.replace("64", "65")).unwrap();
    assert!(needs_consent());
    std::fs::write(&script, press_recipe::surgeon::FIRST_TOKEN.source).unwrap();
    assert!(!needs_consent());
    std::fs::write(folder.path().join("onnx.py"), "").unwrap();
    assert!(needs_consent());
}
