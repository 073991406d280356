use serde_json::Value;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pass {
    pub name: String,
    pub kind: String,
}

/// The passes in the order that they run.
pub fn passes(recipe: &Value) -> Vec<Pass> {
    // A search may list several settings for one pass.
    let kind = |pass: &Value| pass.get(0).unwrap_or(pass)["type"].as_str().unwrap_or("").to_owned();
    let passes = recipe["passes"].as_object().into_iter().flatten();
    passes.map(|(name, pass)| Pass { name: name.clone(), kind: kind(pass) }).collect()
}
