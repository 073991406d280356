//! Adding a folder of 3,000 recipes, against one of 300.

use serde_json::json;

use crate::{
    rig::Sandbox,
    score::{Score, medians, seconds},
};

pub fn run(score: &mut Score) {
    let add = |count: u32| {
        let sandbox = Sandbox::new();
        for number in 0..count {
            let model = json!({ "type": "ONNXModel", "model_path": "../tiny.onnx" });
            sandbox.recipe(&format!("many/{number}.json"), json!({ "input_model": model }));
        }
        sandbox.json(&["queue"], 0);
        let taken = seconds(|| assert_eq!(sandbox.run(&["add", "many"]).status, 0));
        let ids = Vec::from_iter((1..=count).map(|id| id.to_string()));
        sandbox.run(&Vec::from_iter(["delete"].into_iter().chain(ids.iter().map(String::as_str))));
        taken
    };
    score.ratio(12.0, medians(3, || [add(3000), add(300)]), "s", "adding 3,000 recipes, to 300");
}
