//! Our own surgeons for Olive's GraphSurgeries pass, which a recipe loads as scripts.

use std::{fs, path::Path};

use serde_json::{Value, json};

#[derive(Debug, Clone, Copy)]
pub struct Surgeon {
    class: &'static str,
    pub file: &'static str,
    pub source: &'static str,
}

pub const FIRST_TOKEN: Surgeon = Surgeon {
    class: "KeepFirstToken",
    file: "first_token.py",
    source: include_str!("../../../python/surgeons/first_token.py"),
};
pub const SMOOTH_QUANT: Surgeon = Surgeon {
    class: "SmoothQuant",
    file: "smooth_quant.py",
    source: include_str!("../../../python/surgeons/smooth_quant.py"),
};
pub const PADDING_MASK: Surgeon = Surgeon {
    class: "PaddingMask",
    file: "padding_mask.py",
    source: include_str!("../../../python/surgeons/padding_mask.py"),
};
pub const ALL: [Surgeon; 3] = [FIRST_TOKEN, SMOOTH_QUANT, PADDING_MASK];

/// The product's own code needs no consent.
pub(crate) fn is_ours(file: &Path) -> bool {
    let is_it = |source: &str| {
        file.metadata().is_ok_and(|it| it.len() == source.len() as u64)
            && fs::read(file).is_ok_and(|content| content == source.as_bytes())
    };
    ALL.iter().any(|it| is_it(it.source))
}

impl Surgeon {
    /// As a last pass, with the data config that has Olive load the script from `folder`.
    pub(crate) fn add_to(self, recipe: &mut Value, folder: &Path, mut surgery: Value) {
        let (name, script) = (self.file.trim_end_matches(".py"), folder.join(self.file));
        (surgery["surgeon"], surgery["script"]) = (self.class.into(), json!(script));
        recipe["passes"][name] =
            json!({ "type": "GraphSurgeries", "surgeries": [surgery], "remove_duplicate_initializers": false });
        let mut configs = recipe["data_configs"].as_array().cloned().unwrap_or_default();
        configs.push(json!({ "name": name, "user_script": script }));
        recipe["data_configs"] = configs.into();
    }
}
