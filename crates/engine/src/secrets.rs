//! A job's secret variables wait in a file that only its owner can read, until the job ends.

use std::{fs, io::Write};

use press_records::{Context, Result};
use press_runtime::variables::{self, Variables};

use crate::home::JobFolder;

/// This process's variables that bear on a job: those that may be stored, and the secret ones.
pub fn capture() -> (Variables, Variables) {
    variables::current().into_iter().partition(|(name, value)| !variables::is_secret(name, value))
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
    fs::remove_file(job.secrets()).doing("remove", job.secrets())?;
    Ok(secrets)
}
