//! Fetches one split of a Hugging Face data set, as the Parquet files that the hub makes of every data set.

use std::{collections::BTreeMap, fs::File, io, path::Path, time::Duration};

use press_records::{Context, Error, Result};
use ureq::http::Method;

use super::{PATIENCE, endpoint, request};
use crate::variables::Variables;

const MOST_BYTES: u64 = 128_000_000;
const PATIENCE_FOR_A_FILE: Duration = Duration::from_secs(600);
const HOW: &str = "Write hf:org/name:split, or hf:org/name/subset:split.";

pub struct HubDataSet<'a> {
    name: String,
    subset: Option<&'a str>,
    split: Option<&'a str>,
}

impl<'a> HubDataSet<'a> {
    /// Nothing, if it is a path.
    pub fn named(given: &'a str) -> Option<Result<Self>> {
        let rest = given.trim().strip_prefix("hf:")?;
        let (whole, split) = rest.split_once(':').map_or((rest, None), |(whole, split)| (whole, Some(split)));
        Some(match Vec::from_iter(whole.splitn(3, '/')).as_slice() {
            [owner, name, subset @ ..] if is_word(owner) && is_word(name) => {
                Ok(Self { name: format!("{owner}/{name}"), subset: subset.first().copied(), split })
            }
            _ => Err(Error::new("invalid-data", format!("`{given}` is not the name of a data set.")).hint(HOW)),
        })
    }

    pub fn download(&self, folder: &Path, variables: &Variables) -> Result<()> {
        let listing = self.get("", PATIENCE, variables)?.read_to_vec().map_err(|fault| self.failure(fault))?;
        let subsets: BTreeMap<String, BTreeMap<String, Vec<String>>> =
            serde_json::from_slice(&listing).map_err(|_| self.failure("the hub lists no Parquet files of it"))?;
        let (subset, splits) = self.one_of("subset", self.subset, &subsets)?;
        let (split, files) = self.one_of("split", self.split, splits)?;
        let mut room = MOST_BYTES;
        // The listing has addresses too, but the user's token is for the hub alone.
        for number in 0..files.len() {
            let rest = format!("/{}/{}/{number}.parquet", subset.replace(' ', "%20"), split.replace(' ', "%20"));
            let (body, file) =
                (self.get(&rest, PATIENCE_FOR_A_FILE, variables)?, folder.join(format!("{number:05}.parquet")));
            if body.content_length().is_none_or(|bytes| bytes < room) {
                let mut content = io::Read::take(body.into_reader(), room);
                io::copy(&mut content, &mut File::create(&file).doing("write", &file)?)
                    .map_err(|it| self.failure(it))?;
                room = content.limit();
                if room > 0 {
                    continue;
                }
            }
            let message =
                format!("The split `{split}` of {} is over {} MB, the limit.", self.name, MOST_BYTES / 1_000_000);
            return Err(
                Error::new("too-large", message).hint("Take a smaller split, or save a sample of it as a file.")
            );
        }
        Ok(())
    }

    fn one_of<'b, T>(
        &self,
        what: &str,
        wanted: Option<&str>,
        all: &'b BTreeMap<String, T>,
    ) -> Result<(&'b String, &'b T)> {
        let found = wanted.map_or_else(|| all.iter().next().filter(|_| all.len() == 1), |it| all.get_key_value(it));
        found.ok_or_else(|| {
            let known = Vec::from_iter(all.keys().take(30).map(String::as_str)).join(", ");
            let fault = wanted.map_or_else(|| format!("more than one {what}"), |it| format!("no {what} `{it}`"));
            Error::new("invalid-data", format!("The data set {} has {fault}. It has: {known}.", self.name)).hint(HOW)
        })
    }

    fn get(&self, rest: &str, patience: Duration, variables: &Variables) -> Result<ureq::Body> {
        let path = format!("api/datasets/{}/parquet{rest}", self.name);
        let response = request(Method::GET, &path, patience, variables)
            .ok_or_else(|| self.failure(format!("{} did not answer, or HF_HUB_OFFLINE is set", endpoint(variables))))?;
        match response.status().as_u16() {
            200 => Ok(response.into_body()),
            401 | 403 | 404 => Err(not_found(&self.name)),
            status => Err(self.failure(format!("the hub answered with status {status}"))),
        }
    }

    fn failure(&self, cause: impl std::fmt::Display) -> Error {
        Error::new("download-failed", format!("The data set {} could not be fetched: {cause}.", self.name))
            .hint("Try again, or save it as a file and name that.")
    }
}

/// Whether the user may have it. Nothing where the hub does not tell.
pub fn ask_about_data_set(name: &str, variables: &Variables) -> Option<Result<()>> {
    if !name.split('/').all(is_word) {
        return None;
    }
    match request(Method::GET, &format!("api/datasets/{name}/auth-check"), PATIENCE, variables)?.status().as_u16() {
        200 => Some(Ok(())),
        401 | 403 | 404 => Some(Err(not_found(name))),
        _ => None,
    }
}

fn not_found(name: &str) -> Error {
    Error::new("data-not-found", format!("Hugging Face has no data set `{name}` that you may read."))
        .hint("Check the spelling. If it is private or gated, accept its licence and set HF_TOKEN.")
}

fn is_word(part: &str) -> bool {
    part.starts_with(|it: char| it.is_ascii_alphanumeric())
        && part.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it))
}
