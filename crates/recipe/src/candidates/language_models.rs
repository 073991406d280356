//! The candidates for a language model that ModelBuilder builds for ONNX Runtime GenAI.

use serde_json::{Value, json};

use super::proposal::{
    Ground,
    Priority::{self, Fallback, First, OnRequest},
    Proposal, in_blocks, merged,
};
use crate::exclusion::REST;

pub fn propose(base: &Value, ground: Ground) -> Vec<(Priority, Proposal)> {
    let blocks = |bits, more| merged(in_blocks(bits, ground, more), json!({ "save_as_external_data": true }));
    let eight = |more| blocks(8, merged(json!({ "block_size": 64 }), more));
    let but_output_layer = || json!({ "nodes_to_exclude": ["/lm_head/MatMul"] });
    let four = blocks(4, merged(json!({ "block_size": 32, "is_symmetric": false }), but_output_layer()));
    // The quantiser renames the output, and GenAI would no longer find it.
    let surgery = json!({ "surgeon": "RenameOutputs", "old_names": ["logits_Q8"], "new_names": ["logits"] });
    let rename = json!({
        "type": "GraphSurgeries", "surgeries": [surgery], "remove_duplicate_initializers": false,
        "save_as_external_data": true,
    });
    let builder = |more| json!({ "build": merged(json!({ "type": "ModelBuilder", "precision": "int4" }), more) });
    let all = [
        (First, "8-bit weights", json!({ "quantize": eight(json!({})), "rename": rename })),
        (First, "4-bit and 8-bit weights", json!({ "quantize": four, REST: eight(json!({})), "rename": rename })),
        (Fallback, "8-bit weights, with the output layer in float", json!({ "quantize": eight(but_output_layer()) })),
        (Fallback, "4-bit and 8-bit weights, by k-quant", builder(json!({ "int4_algo_config": "k_quant_mixed" }))),
        (OnRequest, "4-bit weights", builder(json!({}))),
        (OnRequest, "4-bit weights in blocks of 128", builder(json!({ "int4_block_size": 128 }))),
    ];
    let proposal = |(priority, name, passes): (Priority, &str, Value)| {
        let mut recipe = base.clone();
        recipe["passes"] = merged(recipe["passes"].take(), passes);
        (priority, Proposal { name: name.to_owned(), recipe })
    };
    all.map(proposal).into()
}
