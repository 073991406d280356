//! A job's secret variables wait in a file that only its owner can read, until the job starts.

use std::{fs, io::Write};

use press_records::{Context, Result};
use press_runtime::{
    hub::token,
    variables::{self, Variables},
};
use serde_json::Value;

use crate::JobFolder;

/// Those that may be stored, and the secret ones.
pub fn split(all: Variables) -> (Variables, Variables) {
    all.into_iter().partition(|(name, value)| !variables::is_secret(name, value))
}

/// Takes out of a recipe, which is stored, its token and the secret variables of its systems. They inherit the job's.
pub fn take_from(recipe: &mut Value) -> Variables {
    let mut secrets = Variables::new();
    take_variables(recipe, &mut secrets);
    secrets.extend(press_recipe::take_token(recipe).map(|own| (token::VARIABLE.to_owned(), own)));
    secrets
}

fn take_variables(owner: &mut Value, secrets: &mut Variables) {
    for (key, value) in owner.as_object_mut().into_iter().flatten() {
        match value.as_object_mut().filter(|_| key == "environment_variables") {
            Some(all) => all.retain(|name, value| {
                let secret = value.as_str().filter(|text| variables::is_secret(name, text));
                secrets.extend(secret.map(|text| (name.clone(), text.to_owned())));
                secret.is_none()
            }),
            None => take_variables(value, secrets),
        }
    }
}

/// The Hugging Face token, wherever the job has it from, and the secrets that are no setting of this machine.
pub fn for_a_worker(all: &Variables) -> Variables {
    let mut secrets = split(all.clone()).1;
    secrets.retain(|name, _| !variables::is_carried(name));
    secrets.extend(token::in_use(all).map(|own| (token::VARIABLE.to_owned(), own)));
    secrets
}

pub fn save(job: &JobFolder, secrets: &Variables) -> Result<()> {
    if secrets.is_empty() {
        return Ok(());
    }
    // Private from the moment that it exists. On Windows the user's profile folder is private already.
    let mut file = tempfile::NamedTempFile::new_in(&job.0).doing("write to", &job.0)?;
    file.write_all(&serde_json::to_vec(secrets)?).doing("write", job.secrets())?;
    file.persist(job.secrets()).map(drop).map_err(|failed| failed.error).doing("write", job.secrets())
}

/// Reads the file and removes it.
pub fn take(job: &JobFolder) -> Result<Variables> {
    if !job.secrets().exists() {
        return Ok(Variables::new());
    }
    let secrets = serde_json::from_slice(&fs::read(job.secrets()).doing("read", job.secrets())?)?;
    press_files::remove(&job.secrets())?;
    Ok(secrets)
}
