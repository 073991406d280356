//! The recipes that the user has entered in a search, beside the search's own candidates.

use std::{fs, io::ErrorKind};

use press_home::JobFolder;
use press_records::{Code, Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// As it was when the search was queued.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct GivenRecipe {
    pub name: String,
    pub recipe: Value,
    pub origin: Origin,
}

/// What its job has in place of the search's.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Origin {
    pub source: String,
    pub working_folder: String,
    pub requirements: Option<String>,
    /// What the user consented to.
    pub code: Option<Code>,
}

pub fn write(folder: &JobFolder, recipes: &[GivenRecipe]) -> Result<()> {
    match recipes {
        [] => Ok(()),
        _ => fs::write(folder.given_recipes(), serde_json::to_vec(recipes)?).doing("write", folder.given_recipes()),
    }
}

pub fn read(folder: &JobFolder) -> Result<Vec<GivenRecipe>> {
    match fs::read(folder.given_recipes()) {
        Err(fault) if fault.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        bytes => Ok(serde_json::from_slice(&bytes.doing("read", folder.given_recipes())?)?),
    }
}
