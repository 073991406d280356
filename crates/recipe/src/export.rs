use std::path::Path;

use crate::{
    Recipe,
    edit::put,
    paths::{inputs, written},
};

/// The recipe as strict JSON that plain `olive run` takes when started in `folder`, which is absolute.
pub fn export(recipe: &Recipe, folder: &Path) -> String {
    let mut value = recipe.value.clone();
    for spot in inputs(&recipe.value) {
        let Some(path) = spot.text().filter(|path| recipe.working_folder != folder || Path::new(path).is_absolute())
        else {
            continue;
        };
        let whole: std::path::PathBuf = recipe.working_folder.join(path).components().collect();
        if whole.exists() {
            let near = whole.strip_prefix(folder).ok().map(|near| Path::new(".").join(near));
            put(&mut value, &spot.at, written(&near.unwrap_or(whole)).into());
        }
    }
    // Olive opens the file in the system's own encoding, which on Windows is not UTF-8.
    let mut text = String::new();
    for letter in format!("{value:#}\n").chars() {
        if letter.is_ascii() {
            text.push(letter);
        } else {
            text.extend(letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        }
    }
    text
}
