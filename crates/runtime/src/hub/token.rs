//! The user's Hugging Face token: from their variables or their login, or kept by us in the system keyring.

use std::{fs, path::PathBuf, time::UNIX_EPOCH};

use keyring::Entry;
use press_records::{Error, Result};

use crate::variables::Variables;

pub const VARIABLE: &str = "HF_TOKEN";

/// The token that the hub client would use by itself.
pub fn in_use(variables: &Variables) -> Option<String> {
    from_variables(variables).or_else(|| from_login(variables))
}

pub fn from_variables(variables: &Variables) -> Option<String> {
    [VARIABLE, "HUGGING_FACE_HUB_TOKEN"].iter().find_map(|name| trimmed(variables.get(*name)?))
}

/// As `hf auth login` leaves it.
pub fn from_login(variables: &Variables) -> Option<String> {
    trimmed(&fs::read_to_string(login_file(variables)).ok()?)
}

/// A login through the browser expires, and only the hub's client can renew it.
pub fn awaits_renewal(variables: &Variables) -> bool {
    let Some(token) = from_login(variables).filter(|_| from_variables(variables).is_none()) else { return false };
    let stored = fs::read_to_string(login_file(variables).with_file_name("stored_tokens")).unwrap_or_default();
    let own = stored.split("\n[").find(|section| section.contains(&token) && section.contains("refresh_token"));
    let end = own.and_then(|it| it.lines().find_map(|line| line.strip_prefix("expires_at = ")?.trim().parse().ok()));
    end.is_some_and(|seconds| UNIX_EPOCH.elapsed().is_ok_and(|now| now.as_secs() >= seconds))
}

fn login_file(variables: &Variables) -> PathBuf {
    variables.get("HF_TOKEN_PATH").map_or_else(|| home(variables).join("token"), PathBuf::from)
}

/// `account` tells one data folder's token from another's.
pub fn save(account: &str, token: &str) -> Result<()> {
    let token = trimmed(token).filter(|token| token.chars().all(|letter| letter.is_ascii_graphic()));
    let token = token.ok_or_else(|| {
        Error::new("invalid-token", "That is not a token: a token is one word, such as hf_….")
            .hint("Create one at https://huggingface.co/settings/tokens.")
    })?;
    entry(account).and_then(|entry| entry.set_password(&token)).map_err(unavailable)
}

pub fn load(account: &str) -> Result<Option<String>> {
    match entry(account).and_then(|entry| entry.get_password()) {
        Err(keyring::Error::NoEntry) => Ok(None),
        found => found.map(Some).map_err(unavailable),
    }
}

pub fn forget(account: &str) -> Result<()> {
    match entry(account).and_then(|entry| entry.delete_credential()) {
        Err(keyring::Error::NoEntry) => Ok(()),
        done => done.map_err(unavailable),
    }
}

fn entry(account: &str) -> keyring::Result<Entry> {
    Entry::new("Olive Press: Hugging Face", account)
}

fn trimmed(text: &str) -> Option<String> {
    Some(text.trim().trim_start_matches('\u{feff}').to_owned()).filter(|token| !token.is_empty())
}

fn unavailable(cause: keyring::Error) -> Error {
    Error::new("no-keyring", format!("The system keyring cannot be used: {cause}."))
        .hint("Unlock it, or use HF_TOKEN or `hf auth login`, which need no keyring.")
}

/// The hub client's own folder, which holds the user's cache and login.
pub fn home(variables: &Variables) -> PathBuf {
    let caches =
        || variables.get("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(dirs::home_dir()?.join(".cache")));
    variables.get("HF_HOME").map_or_else(|| caches().unwrap_or_default().join("huggingface"), PathBuf::from)
}
