//! Asks Hugging Face about a recipe's model before the job is queued. The launcher does the downloading.

mod data_set;
pub mod token;

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

pub use data_set::{HubDataSet, ask_about_data_set};
use press_recipe::{
    ModelSettings,
    walk::{setting, type_of},
};
use press_records::{Error, Result};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
pub use token::home;
use ureq::{
    Body,
    config::RedirectAuthHeaders,
    http::{Method, Request, Response},
    tls::{PemItem, RootCerts, TlsConfig},
};

use crate::variables::{self, Variables};

const PATIENCE: Duration = Duration::from_secs(8);
const DOWNLOAD_PATIENCE: Duration = Duration::from_secs(600);

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct HubModel {
    pub name: String,
    pub revision: String,
    /// A small file that every model of its kind has.
    pub marker: &'static str,
}

impl HubModel {
    /// The recipe's input model, if it comes from the hub.
    pub fn of(recipe: &Value, working_folder: &Path) -> Option<Self> {
        let model = &recipe["input_model"];
        let marker = match type_of(model).as_str() {
            "hfmodel" => "config.json",
            "diffusersmodel" => "model_index.json",
            _ => return None,
        };
        let name = setting(model, "model_path").as_str().filter(|name| !working_folder.join(name).exists())?;
        let revision = setting(model, "load_kwargs")["revision"].as_str().unwrap_or("main");
        Some(Self { name: name.to_owned(), revision: revision.to_owned(), marker })
    }

    pub fn named(name: &str) -> Self {
        Self { name: name.to_owned(), revision: "main".to_owned(), marker: "config.json" }
    }

    /// Fails only where the hub itself refuses. With no answer, the job is left to try.
    pub fn check(&self, variables: &Variables) -> Result<()> {
        self.ask(variables).unwrap_or(Ok(()))
    }

    /// Whether the user may have it. Nothing where neither the cache nor the hub tells.
    pub fn ask(&self, variables: &Variables) -> Option<Result<()>> {
        let Self { name, revision, marker } = self;
        let is_name = name.split('/').count() <= 2
            && name.split('/').all(|part| !part.is_empty() && !part.starts_with('.'))
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_./".contains(letter));
        if !is_name {
            return Some(Err(Error::new(
                "model-not-found",
                format!("The model `{name}` is neither a folder nor a hub name."),
            )
            .hint("A hub name looks like distilbert/distilgpt2.")));
        }
        if self.snapshot(variables).is_some() {
            return Some(Ok(()));
        }
        if token::awaits_renewal(variables) {
            return None;
        }
        let response = self.head(marker, variables)?;
        let (endpoint, token) = (endpoint(variables), token::in_use(variables));
        let reason = response.headers().get("X-Error-Code").and_then(|code| code.to_str().ok()).unwrap_or_default();
        let sign_in = match token {
            Some(_) => "check that your token is valid and may read it",
            None => "add your Hugging Face token (olive-press token set, or the Machine screen)",
        };
        Some(Err(match (response.status().as_u16(), reason) {
            (_, "GatedRepo") => {
                Error::new("model-gated", format!("The model `{name}` is gated, and you have no access."))
                    .hint(format!("Accept its licence at {endpoint}/{name}, and {sign_in}."))
            }
            (_, "RevisionNotFound") => {
                Error::new("model-not-found", format!("The model `{name}` has no revision `{revision}`."))
            }
            (_, "EntryNotFound") | (200..300, _) => return Some(Ok(())),
            (401 | 403 | 404, _) => {
                Error::new("model-not-found", format!("Hugging Face has no model `{name}` that you may read."))
                    .hint(format!("Check the spelling. If it is private, {sign_in}."))
            }
            _ => return None,
        }))
    }

    /// The commit that its name stands for: the hub's word, or else the cache's.
    pub fn commit(&self, variables: &Variables) -> Option<String> {
        let latest = self
            .head(self.marker, variables)
            .and_then(|it| Some(it.headers().get("X-Repo-Commit")?.to_str().ok()?.to_owned()));
        latest.or_else(|| Some(self.snapshot(variables)?.file_name()?.to_string_lossy().into_owned()))
    }

    /// The size of its weights, from the cache or else from the hub. Nothing where neither tells.
    pub fn weights_bytes(&self, variables: &Variables) -> Option<u64> {
        let files =
            self.snapshot(variables).and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
        let weights =
            files.map(|file| file.path()).filter(|file| file.extension().is_some_and(|it| it == "safetensors"));
        weights.filter_map(|file| Some(file.metadata().ok()?.len())).reduce(|sum, bytes| sum + bytes).or_else(|| {
            ["model.safetensors", "pytorch_model.bin"].iter().find_map(|file| self.bytes_on_hub(file, variables))
        })
    }

    /// Of a file of weights, or of the parts that it is split into.
    fn bytes_on_hub(&self, file: &str, variables: &Variables) -> Option<u64> {
        let whole = self.head(file, variables)?;
        if whole.status().is_success() {
            return whole.headers().get("Content-Length")?.to_str().ok()?.parse().ok();
        }
        self.json(&format!("{file}.index.json"), variables)?["metadata"]["total_size"].as_u64()
    }

    /// One of its JSON files, from the cache or else from the hub. Nothing where neither has it.
    fn json(&self, file: &str, variables: &Variables) -> Option<Value> {
        let cached = self.snapshot(variables).and_then(|folder| fs::read(folder.join(file)).ok());
        let bytes = cached.or_else(|| {
            let response = self.request(Method::GET, file, variables).filter(|it| it.status().is_success())?;
            response.into_body().read_to_vec().ok()
        });
        serde_json::from_slice(&bytes?).ok()
    }

    fn head(&self, file: &str, variables: &Variables) -> Option<Response<Body>> {
        self.request(Method::HEAD, file, variables)
    }

    fn request(&self, method: Method, file: &str, variables: &Variables) -> Option<Response<Body>> {
        let path = format!("{}/resolve/{}/{file}", self.name, self.revision.replace('/', "%2F"));
        request(method, &path, PATIENCE, variables)
    }

    /// Its folder in the user's cache, if it is there.
    fn snapshot(&self, variables: &Variables) -> Option<PathBuf> {
        let cache = variables.get("HF_HUB_CACHE").map_or_else(|| home(variables).join("hub"), PathBuf::from);
        let folder = cache.join(format!("models--{}", self.name.replace('/', "--")));
        let commit =
            fs::read_to_string(folder.join("refs").join(&self.revision)).unwrap_or_else(|_| self.revision.clone());
        Some(folder.join("snapshots").join(commit.trim())).filter(|snapshot| snapshot.join(self.marker).exists())
    }
}

/// What the files of a recipe's model say of its task. Nothing where the hub does not tell, or the model is not there.
pub fn model_settings(recipe: &Value, working_folder: &Path) -> Option<ModelSettings> {
    let model = HubModel::of(recipe, working_folder).filter(|model| !model.name.is_empty())?;
    let variables = variables::current();
    ModelSettings::of(|file| model.json(file, &variables))
}

/// The `config.json` of a recipe's model, from its folder, the cache or the hub.
pub fn model_config(recipe: &Value, working_folder: &Path) -> Option<Value> {
    if let Some(model) = HubModel::of(recipe, working_folder) {
        return model.json("config.json", &variables::current());
    }
    let path = working_folder.join(setting(&recipe["input_model"], "model_path").as_str()?);
    let folder = if path.is_file() { path.parent()? } else { &path };
    serde_json::from_slice(&fs::read(folder.join("config.json")).ok()?).ok()
}

/// A file of any other host, with the same certificates and proxy, and without the token.
pub fn download(address: &str, to: &mut impl Write, most_bytes: u64, variables: &Variables) -> Result<()> {
    let failed = |cause: String| {
        let message = crate::Log::redacting(&[]).redact(&format!("{address} could not be downloaded: {cause}."));
        Error::new("download-failed", message)
            .hint("Check the network, or download it by hand and name the file (--from).")
    };
    let response =
        agent(address, DOWNLOAD_PATIENCE, variables).get(address).call().map_err(|it| failed(it.to_string()))?;
    if !response.status().is_success() {
        return Err(failed(format!("the server answered {}", response.status())));
    }
    let mut body = response.into_body().into_with_config().limit(most_bytes).reader();
    io::copy(&mut body, to).map(drop).map_err(|it| failed(it.to_string()))
}

/// Nothing where the hub does not answer, or must not be asked.
fn request(method: Method, path: &str, patience: Duration, variables: &Variables) -> Option<Response<Body>> {
    if is_offline(variables) {
        return None;
    }
    let endpoint = endpoint(variables);
    let mut request = Request::builder().method(method).uri(format!("{endpoint}/{path}"));
    if let Some(token) = token::in_use(variables) {
        request = request.header("Authorization", format!("Bearer {token}"));
    }
    agent(endpoint, patience, variables).run(request.body(()).ok()?).ok()
}

/// By the rule of the hub's own client.
fn is_offline(variables: &Variables) -> bool {
    let mut set = ["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"].iter().filter_map(|name| variables.get(*name));
    set.find(|value| !value.is_empty()).is_some_and(|it| ["1", "ON", "YES", "TRUE"].contains(&&*it.to_uppercase()))
}

fn endpoint(variables: &Variables) -> &str {
    variables.get("HF_ENDPOINT").map_or("https://huggingface.co", |it| it.trim_end_matches('/'))
}

fn agent(endpoint: &str, patience: Duration, variables: &Variables) -> ureq::Agent {
    let bundle = ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"].iter().find_map(|name| variables.get(*name));
    let roots = bundle.and_then(|file| fs::read(file).ok()).map_or(RootCerts::PlatformVerifier, |pem| {
        let certificates = ureq::tls::parse_pem(&pem).filter_map(|item| match item {
            Ok(PemItem::Certificate(certificate)) => Some(certificate),
            _ => None,
        });
        RootCerts::new_with_certs(&certificates.collect::<Vec<_>>())
    });
    #[expect(deprecated, reason = "the other provider needs CMake and NASM to build for Windows")]
    let tls = TlsConfig::builder()
        .root_certs(roots)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let settings = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .https_only(endpoint.starts_with("https"))
        .redirect_auth_headers(RedirectAuthHeaders::SameHost)
        .timeout_global(Some(patience));
    settings.http_status_as_error(false).build().into()
}

#[cfg(test)]
mod tests {
    #[test]
    fn offline_means_what_it_does_to_the_hubs_client() {
        let is_offline = |(hub, transformers): (&str, &str)| {
            let both = [("HF_HUB_OFFLINE", hub), ("TRANSFORMERS_OFFLINE", transformers)];
            super::is_offline(&both.map(|(name, value)| (name.to_owned(), value.to_owned())).into())
        };
        assert_eq!([("yes", ""), ("", "1"), ("false", ""), ("0", "1")].map(is_offline), [true, true, false, false]);
    }
}
