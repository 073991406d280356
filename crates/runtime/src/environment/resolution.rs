//! Tells whether an environment could be built, without the user's consent: no code is run, and nothing is installed.

use press_recipe::Requirements;
use press_records::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{Blueprint, Environments, resolve::resolve, uv::Uv};
use crate::{Scope, protocol::Observer};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Resolution {
    /// Their names.
    Packages(Vec<String>),
    /// With uv's reason.
    Conflict(String),
    /// A package would have to be built, or is at an address that the requirements name.
    NeedsConsent,
}

impl Blueprint {
    /// Where no index need be asked.
    pub fn known_resolution(&self) -> Option<Resolution> {
        if self.is_locked() {
            return Some(Resolution::Packages(self.locked_entries().iter().map(|it| it.name.to_owned()).collect()));
        }
        let is_elsewhere =
            |line: &String| line != "--pre" && (line.contains(['/', '\\', '@']) || line.starts_with(['-', '.']));
        let mut lines = self.requirements.iter().flat_map(|own| own.lines.iter().chain(&own.constraints));
        lines.any(is_elsewhere).then_some(Resolution::NeedsConsent)
    }
}

impl Environments {
    /// Nothing where the index does not answer.
    pub async fn resolve_without_code(
        &self,
        blueprint: &Blueprint,
        scope: &Scope,
        observer: &dyn Observer,
    ) -> Result<Option<Resolution>> {
        if let Some(known) = blueprint.known_resolution() {
            return Ok(Some(known));
        }
        if let Some(built) = self.contents(&blueprint.id()) {
            return Ok(Some(Resolution::Packages(built.packages.into_keys().collect())));
        }
        let uv = Uv::obtain(&self.folder, &self.tools, scope, observer).await?;
        let scratch = tempfile::tempdir().doing("write to", std::env::temp_dir())?;
        Ok(match resolve(blueprint, &uv, &uv.python().await?.0, scratch.path(), &["--no-build"]).await {
            Ok(lock) => Some(Resolution::Packages(lock.lines().filter_map(Requirements::package_of).collect())),
            Err(error) if error.is_cancelled() => return Err(error),
            Err(error) if error.message.contains("no usable wheels") => Some(Resolution::NeedsConsent),
            Err(error) if error.code == "requirements-conflict" && !error.message.contains("network") => {
                let reason = error.message.find("Because").map_or(&*error.message, |at| &error.message[at..]);
                Some(Resolution::Conflict(reason.split(" hint:").next().unwrap_or(reason).to_owned()))
            }
            Err(_) => None,
        })
    }
}
