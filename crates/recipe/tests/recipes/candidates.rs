use press_recipe::{
    candidates::{Ground, Proposal, Weights, conversions, propose},
    check_text,
    document::Syntax,
    exclusion::Quantiser,
};
use press_records::{NodeError, SearchGoal};
use serde_json::{Value, json};

const CPU: Ground = Ground { goal: SearchGoal::Speed, is_gpu: false, is_tensorrt: false, int8_can_saturate: true };
const TRANSFORMER: Weights =
    Weights { matrices: 9, convolutions: 1, tables: 5, has_attention: true, full_precision: true };
const CONVOLVING: Weights = Weights { convolutions: 90, has_attention: false, ..TRANSFORMER };

fn base(architecture: &str) -> press_records::Result<Value> {
    let config = json!({ "architectures": [architecture], "image_size": 224, "is_encoder_decoder": true });
    let bare = json!({ "input_model": { "type": "HfModel", "model_path": "a/b" }, "passes": {} });
    conversions(&bare, &[("config.json".to_owned(), config)].into(), false).map(|mut all| all.remove(0))
}

fn proposed(architecture: &str, weights: Weights, ground: Ground) -> Vec<Proposal> {
    propose(&base(architecture).unwrap(), weights, ground, &json!({ "data_dir": "." }))
}

#[test]
fn every_candidate_passes_the_checks_with_no_warning_and_differs_from_the_rest() {
    let kinds = [
        ("XModel", TRANSFORMER),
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
            for (place, Proposal { name, recipe }) in all.iter().enumerate() {
                let checked = check_text(&recipe.to_string(), Syntax::Json, "r.json".as_ref(), Some(false));
                let mut problems = checked.report.problems;
                problems.retain(|it| ground.goal != SearchGoal::Size || it.code != "slow-on-target");
                assert!(problems.is_empty(), "{name}: {problems:?}");
                assert!(all[..place].iter().all(|other| other.recipe != *recipe && other.name != *name));
            }
        }
    }
}

#[test]
fn candidates_follow_the_kind_of_model_and_the_hardware() {
    let names = |weights, ground| Vec::from_iter(proposed("XModel", weights, ground).into_iter().map(|it| it.name));
    assert_eq!(names(TRANSFORMER, Ground { is_gpu: true, ..CPU }), ["FP16", "fused FP16", "4 bits", "fused"]);
    assert_eq!(names(TRANSFORMER, Ground { is_gpu: true, is_tensorrt: true, ..CPU }), ["FP16", "4 bits"]);
    assert!(names(CONVOLVING, CPU).iter().all(|name| name.starts_with("static INT8")));
    let range =
        |ground| proposed("XModel", TRANSFORMER, ground)[1].recipe["passes"]["quantize"]["reduce_range"].clone();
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
