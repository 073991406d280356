//! Carries out edits. Each touches only what it names, so keys that no form knows are kept, in their order.

use std::path::Path;

use press_records::{Error, Result};
use serde_json::{Value, json};

use crate::{
    Edit, Pointer, catalogue,
    document::{Document, MOST_NESTING, Syntax},
    edit::{holder, put, remove, rename_key},
    model, presets,
    report::{absolute, refusal, settle},
    target,
};

/// The text, upgraded and edited, as JSON. `path` is where it is taken to be saved.
pub fn edit_text(text: &str, syntax: Syntax, path: &Path, edits: &[Edit]) -> Result<String> {
    let refuse = |fault: Box<_>| refusal(&path.display().to_string(), std::iter::once(&*fault));
    let mut recipe = Document::parse(text, syntax).map_err(refuse)?.value;
    if !recipe.is_object() {
        return Err(Error::new("not-a-recipe", "A recipe is an object with an input_model and passes."));
    }
    let folder = settle(&mut recipe, &absolute(path), None, &mut Vec::new()).working_folder;
    for change in edits {
        edit(&mut recipe, change, &folder)?;
    }
    Ok(format!("{recipe:#}\n"))
}

pub fn edit(recipe: &mut Value, change: &Edit, working_folder: &Path) -> Result<()> {
    match change {
        Edit::Set { at, .. } | Edit::SetJson { at, .. } if at.0.is_empty() || at.0.len() > MOST_NESTING => {
            return Err(Error::new("invalid-edit", format!("A key's path has 1 to {MOST_NESTING} steps.")));
        }
        Edit::Set { at, value } => put(recipe, at, value.clone()),
        Edit::SetJson { at, json } => {
            let parsed = Document::parse(json, Syntax::Json);
            put(recipe, at, parsed.map_err(|fault| Error::new("syntax", fault.message).hint(fault.hint))?.value);
        }
        Edit::Remove { at } => drop(remove(recipe, at)),
        Edit::Rename { at, to } => {
            let new = at.parent().join(to);
            if to.is_empty() || (new != *at && new.find_mut(recipe).is_some()) {
                return Err(
                    Error::new("duplicate-key", format!("The name `{to}` is empty or taken.")).hint("Choose another.")
                );
            }
            rename_key(recipe, at, to);
        }
        Edit::Move { at, place } => {
            if let Some((fields, key)) = holder(recipe, at)
                && let Some(value) = fields.shift_remove(key)
            {
                fields.shift_insert((*place).min(fields.len()), key.clone(), value);
            }
        }
        Edit::AddPass { kind, place } => {
            let kind = &catalogue().require_pass(kind)?.name;
            let numbered =
                (1..).map(|count| if count == 1 { usual_name(kind) } else { format!("{}_{count}", usual_name(kind)) });
            let name = numbered.into_iter().find(|name| recipe["passes"].get(name).is_none()).unwrap_or_default();
            let at = Pointer::to(&["passes", &name]);
            put(recipe, &at, json!({ "type": kind }));
            edit(recipe, &Edit::Move { at, place: place.unwrap_or(usize::MAX) }, working_folder)?;
        }
        Edit::SetModel { model } => model::set(recipe, model, working_folder),
        Edit::SetProvider { provider } => target::set_provider(recipe, provider)?,
        Edit::ApplyPreset { name } => presets::apply(recipe, name, working_folder)?,
        Edit::SetTexts { file } => presets::set_texts(recipe, Path::new(file))?,
    }
    Ok(())
}

/// The presets use the same names, so that a batch's configs apply to both.
fn usual_name(kind: &str) -> String {
    let by_part =
        [("Conversion", "convert"), ("Quantization", "quantize"), ("Optimiz", "optimize"), ("Builder", "build")];
    by_part
        .iter()
        .find(|(part, _)| kind.contains(part))
        .map_or_else(|| kind.to_lowercase(), |(_, name)| (*name).to_owned())
}
