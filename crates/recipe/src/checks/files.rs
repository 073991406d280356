//! Files that are not there, and paths that were never filled in.

use std::{fs, path::Path};

use super::{Checks, Step};
use crate::{
    Finding, nearest,
    paths::{self, WRITTEN_TO, names_a_path},
    pointer::Spot,
    walk::{setting, type_of},
};

/// A folder is searched this far for the name that was meant.
const MOST_NEIGHBOURS: usize = 500;

impl Checks<'_> {
    pub(super) fn files(&mut self, steps: &[Step]) {
        let folder = self.context.working_folder;
        let mut needed = paths::needed(self.recipe.value);
        let host = self.engine("host");
        let host = host.text().map_or(host.value, |name| &self.recipe.value["systems"][name]);
        // In a container the path is the container's.
        if type_of(host) != "docker" {
            let systems = self.recipe.get("systems").fields().into_iter().map(|(_, system)| system);
            let foreign = systems.filter(|system| type_of(system.value) == "pythonenvironment");
            needed.extend(
                foreign.map(|system| system.setting("python_environment_path")).filter(|it| it.text().is_some()),
            );
        }

        let unfilled = self.recipe.search(|key, value, _| {
            value.as_str().is_some_and(|text| is_placeholder(key, text) && !folder.join(text).exists())
        });
        let model = self.recipe.get("input_model");
        for spot in &unfilled {
            let (key, text) = (spot.at.key(), spot.text().unwrap_or_default());
            let is_model = spot.at == model.setting("model_path").at && setting(model.value, "model_loader").is_null();
            let is_needed = needed.iter().any(|needed| needed.at == spot.at);
            let finding = Finding::error("placeholder", &spot.at, format!("`{key}` is still the placeholder {text}."));
            self.add(if WRITTEN_TO.contains(&key) {
                finding
                    .hint("A job writes to a folder of its own, but plain Olive would use it.")
                    .only_if_sure(false)
                    .or_remove()
            } else {
                finding
                    .hint("Put the real one in its place.")
                    .only_if_sure(is_model || (is_needed && self.is_read(spot)))
            });
        }

        let is_path =
            |step: &Step, key: &str| step.kind.and_then(|kind| kind.parameter(key)).is_some_and(|it| it.is_path);
        let of_passes = steps.iter().flat_map(|step| {
            ["config_file", "cost_model", "recipe"]
                .into_iter()
                .filter(|key| is_path(step, key))
                .map(|key| step.spot.setting(key))
        });
        let all: Vec<(Spot, bool)> =
            needed.into_iter().map(|spot| (spot, true)).chain(of_passes.map(|spot| (spot, false))).collect();
        for (spot, is_needed) in all {
            let Some(path) = spot.text() else { continue };
            if folder.join(path).exists() || is_placeholder(spot.at.key(), path) {
                continue;
            }
            let hint = if path.starts_with('~') {
                "Olive does not expand ~. Write the whole path.".to_owned()
            } else if Path::new(path).has_root() || path.contains(':') {
                "Check the path.".to_owned()
            } else {
                format!("Paths are relative to {}, or to a folder above it.", self.context.own_folder.display())
            };
            let finding =
                Finding::error("missing-file", &spot.at, format!("The {}, {path}, does not exist.", spot.at.key()));
            let finding = finding.hint(hint).suggest(neighbour(folder, path).as_deref());
            self.add(finding.only_if_sure(is_needed && self.is_read(&spot)));
        }
    }

    /// The files of a data config are opened only if something names it.
    fn is_read(&self, spot: &Spot) -> bool {
        let ("data_files", [heading, index, ..]) = (spot.at.key(), spot.at.0.as_slice()) else { return true };
        let name = &self.recipe.value[heading][index.parse().unwrap_or(usize::MAX)]["name"];
        heading != "data_configs"
            || !self.recipe.search(|key, value, _| key.ends_with("data_config") && value == name).is_empty()
    }
}

/// Elsewhere than in a path or a name, angle brackets and braces are tokens and templates.
pub(crate) fn is_placeholder(key: &str, text: &str) -> bool {
    const WORDS: [&str; 5] = ["todo", "changeme", "change_me", "...", "…"];
    let is_name = names_a_path(key) || ["model_name", "data_name"].contains(&key);
    if !is_name && !text.contains(['/', '\\']) {
        return false;
    }
    let lower = text.to_lowercase().replace('\\', "/");
    let encloses = |open: &str, close: &str| lower.split_once(open).is_some_and(|(_, rest)| rest.contains(close));
    let is_stand_in = |part: &str| {
        WORDS.contains(&part) || ["your_", "your-", "path_to_", "path-to-"].iter().any(|start| part.starts_with(start))
    };
    let says_path_to = lower.starts_with("path/to/") || lower.contains("/path/to/");
    (says_path_to && (is_name || !lower.contains(' ')))
        || (is_name
            && (encloses("<", ">") || encloses("${", "}") || encloses("{{", "}}") || lower.split('/').any(is_stand_in)))
}

/// The path of a file beside the missing one whose name differs by case or by a slip.
fn neighbour(working_folder: &Path, path: &str) -> Option<String> {
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    let entries = fs::read_dir(working_folder.join(folder)).ok()?.take(MOST_NEIGHBOURS).flatten();
    let mut names: Vec<String> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort();
    let is_slip = |other: &&str| strsim::osa_distance(&other.to_lowercase(), &name.to_lowercase()) <= 1;
    nearest(name, names.iter().map(String::as_str)).filter(is_slip).map(|right| format!("{folder}{right}"))
}
