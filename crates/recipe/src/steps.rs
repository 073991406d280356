//! Recipes that are the steps of one workflow: each takes a model from the folder that an earlier one writes to.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::{
    Edit, Recipe,
    belongings::tidy,
    paths::{needed, written},
    walk::engine_setting,
};

/// A recipe's input model, which is to be a file or a folder and is not there.
pub struct AwaitedModel {
    path: PathBuf,
    at: crate::Pointer,
}

impl AwaitedModel {
    pub fn of(recipe: &Recipe) -> Option<Self> {
        let spot = needed(&recipe.value).into_iter().find(|it| it.at.key() == "model_path")?;
        let path = plain(spot.text()?);
        (!recipe.working_folder.join(&path).exists()).then_some(Self { path, at: spot.at })
    }

    /// Its place within the output of the other recipe, if plain Olive would leave it there.
    pub fn within_output_of(&self, earlier: &Value) -> Option<&Path> {
        let output = plain(engine_setting(earlier, "output_dir").as_str()?);
        self.path.strip_prefix(&output).ok().filter(|_| output.file_name().is_some())
    }

    pub fn found_at(&self, path: &Path) -> Edit {
        Edit::Set { at: self.at.clone(), value: written(path).into() }
    }
}

fn plain(path: &str) -> PathBuf {
    tidy(Path::new(path.trim_start_matches("./")))
}
