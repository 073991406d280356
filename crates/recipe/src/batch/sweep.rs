//! Writes the batch that runs one recipe with several values for some of its settings.

use press_records::{Error, Result};
use serde_json::{Value, json};

use crate::{
    Pointer, Recipe,
    document::{Document, Syntax},
    edit::put,
    paths::written,
};

/// `values` are as they were typed, with commas between them. The text is YAML.
pub fn sweep(name: &str, recipe: &Recipe, varied: &[(Pointer, String)]) -> Result<String> {
    let (mut value, mut lines) = (recipe.value.clone(), Vec::new());
    for (at, values) in varied {
        let is_shared = varied.iter().filter(|(other, _)| other.key() == at.key()).count() > 1;
        let key =
            if is_shared { at.0.join("_") } else { at.key().to_owned() }.replace(|it: char| !it.is_alphanumeric(), "_");
        let list = Document::parse(&format!("[{values}]"), Syntax::Yaml).ok().map(|document| document.value);
        let list = list.filter(|list| list.get(0).is_some() && !at.0.is_empty()).ok_or_else(|| {
            Error::new("invalid-edit", format!("`{values}` is not a list of values for {key}."))
                .hint("Write it as 32, 64, 128.")
        })?;
        // The matrix gives these two names a meaning of their own.
        let key = if ["configs", "platform", "exclude"].contains(&key.as_str()) { format!("{key}_value") } else { key };
        put(&mut value, at, format!("${{matrix.{key}}}").into());
        lines.push(format!(
            "    {key}: {}\n",
            format_args!(
                "[{}]",
                Vec::from_iter(list.as_array().into_iter().flatten().map(Value::to_string)).join(", ")
            )
        ));
    }
    if lines.is_empty() {
        return Err(Error::new("invalid-edit", "A sweep needs a parameter with several values."));
    }
    let name = json!(format!("{}-sweep", name.trim_start_matches(['.', '$'])));
    let recipe_lines = Vec::from_iter(format!("{value:#}").lines().map(str::to_owned)).join("\n      ");
    let database = json!(written(&recipe.working_folder));
    Ok(format!("{name}:\n  database: {database}\n  matrix:\n{}  inputs:\n    - {recipe_lines}\n", lines.concat()))
}
