//! The changes to a recipe that cure a problem, whether a check has foreseen it or a job has met it.

use serde_json::{Value, json};

use crate::{Edit, Fix, Pointer, onnx_file::FLOAT, pointer::Spot, walk::type_of};

/// Whether it is one of the passes that call ONNX Runtime's own quantiser.
pub(crate) fn is_runtimes_quantiser(pass: &Value) -> bool {
    ["onnxquantization", "onnxdynamicquantization", "onnxstaticquantization"].contains(&type_of(pass).as_str())
}

/// For the problem with this code. Nothing where no change is known, or the recipe has it already.
pub fn cure(code: &str, recipe: &Value) -> Option<Fix> {
    let passes = Spot::root(recipe).get("passes").fields();
    let quantisers = || passes.iter().map(|(_, pass)| pass).filter(|pass| is_runtimes_quantiser(pass.value));
    let set = |settings: Vec<Spot>, value: Value| {
        let differing = settings.into_iter().filter(|spot| *spot.value != value);
        Vec::from_iter(differing.map(|spot| Edit::Set { at: spot.at, value: value.clone() }))
    };
    let add = |name: &str, pass: Value, before: &dyn Fn(&Value) -> bool| {
        let (at, place) = (Pointer::to(&["passes", name]), passes.iter().position(|(_, it)| before(it.value)));
        let place = place.filter(|_| recipe["passes"].get(name).is_none());
        place.map_or(Vec::new(), |place| vec![Edit::Set { at: at.clone(), value: pass }, Edit::Move { at, place }])
    };
    let stated = |key: &str| quantisers().map(|pass| pass.setting(key)).filter(Spot::is_set).collect();
    let (label, edits) = match code {
        "weights-in-subgraphs" => {
            let options = quantisers().map(|pass| pass.setting("extra_options").get("EnableSubgraph"));
            ("Quantise the subgraphs too", set(options.collect(), true.into()))
        }
        "weights-computed" => ("Preprocess the model first", set(stated("quant_preprocess"), true.into())),
        "calibration-lengths" => ("Calibrate with MinMax", set(stated("calibrate_method"), "MinMax".into())),
        "weights-with-three-axes" => ("Use one scale for each tensor", set(stated("per_channel"), false.into())),
        "types-unknown" => {
            let options = quantisers().map(|pass| pass.setting("extra_options").get("DefaultTensorType"));
            ("Treat unknown types as float32", set(options.collect(), FLOAT.into()))
        }
        "duplicate-opset" => {
            ("Tidy the model first", add("tidy", json!({ "type": "OnnxPeepholeOptimizer" }), &is_runtimes_quantiser))
        }
        "opset-too-old" => {
            let pass = json!({ "type": "OnnxOpVersionConversion", "target_opset": 13 });
            ("Convert it to opset 13 first", add("opset", pass, &is_runtimes_quantiser))
        }
        "weights-in-gemm" => {
            let pass = json!({ "type": "GraphSurgeries", "surgeries": [{ "surgeon": "GemmToMatMulAdd" }] });
            ("Turn each Gemm into a MatMul first", add("matmul", pass, &|it| type_of(it).contains("quantiz")))
        }
        _ => return None,
    };
    (!edits.is_empty()).then(|| Fix { label: label.to_owned(), edits })
}
