//! Finds the pass that quantises, and keeps nodes from it.

use press_records::NodeError;
use serde_json::{Value, json};

use crate::{Pass, Pointer, calibration, catalogue, edit::put, passes, pointer::Spot};

const KEY: &str = "nodes_to_exclude";
/// The name of a pass that gives more bits to whatever the pass before it has left out.
pub(crate) const REST: &str = "quantize_rest";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Quantiser {
    pub pass: String,
    /// It optimises the graph first, which renames nodes.
    pub preprocesses: bool,
    is_dynamic: bool,
    is_static: bool,
}

impl Quantiser {
    /// The last pass that can leave nodes out. Where a job has added one for the convolutions, it is that one.
    pub fn of(recipe: &Value) -> Option<Self> {
        let is_last = |pass: &Pass| pass.name == calibration::PASS && calibration::is_needed(recipe);
        let mut all = passes(recipe);
        all.truncate(all.iter().position(is_last).map_or(usize::MAX, |at| at + 1));
        all.into_iter().rev().filter(|pass| pass.name != REST).find_map(|pass| {
            let known = catalogue().passes.iter().find(|known| known.name.eq_ignore_ascii_case(&pass.kind))?;
            let has = |name: &str| known.parameters.iter().any(|parameter| parameter.name == name);
            let own = Spot::root(recipe).get("passes").get(&pass.name);
            (has(KEY) && own.value.is_object()).then(|| Self {
                preprocesses: has("quant_preprocess") && *own.setting("quant_preprocess").value != false,
                is_dynamic: known.name == "OnnxDynamicQuantization" || own.setting("quant_mode").value == "dynamic",
                is_static: known.name == "OnnxStaticQuantization",
                pass: pass.name,
            })
        })
    }

    /// The same values, shifted by 128. On x86, ONNX Runtime runs a product in float if its signed input has other readers.
    pub fn with_unsigned_activations(&self, recipe: &Value) -> Option<Value> {
        let own = Spot::root(recipe).get("passes").get(&self.pass);
        let kind = own.setting("activation_type");
        let is_signed = kind.value.is_null() || kind.value == "int8";
        (self.is_static && is_signed && *own.setting("activation_symmetric").value != true).then(|| {
            let mut changed = recipe.clone();
            put(&mut changed, &kind.at, "uint8".into());
            changed
        })
    }

    /// Beside those that the recipe excludes already.
    pub fn excluding<'a>(&self, recipe: &Value, nodes: impl IntoIterator<Item = &'a NodeError>) -> Value {
        let spot = Spot::root(recipe).get("passes").get(&self.pass).setting(KEY);
        let (at, mut names): (Pointer, _) = (spot.at, spot.value.as_array().cloned().unwrap_or_default());
        for node in nodes {
            names.push(json!(node.name));
            // The dynamic quantiser turns a Gemm into a MatMul of this name before it looks at the list.
            names.extend((self.is_dynamic && node.operator == "Gemm").then(|| json!(format!("{}_MatMul", node.name))));
        }
        let mut changed = recipe.clone();
        put(&mut changed, &at, names.into());
        changed
    }
}
