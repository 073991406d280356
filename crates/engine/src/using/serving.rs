//! Serves a job's model over HTTP, with the settings that `capacity` has found.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use press_jobs::model_set::model_name;
use press_records::{Error, InputKind, JobId, Result, Serving};
use press_runtime::protocol::Placement;
use press_serving::{Endpoint, Launch, Running};
use serde::{Deserialize, Serialize};
use serde_json::json;
use specta::Type;

use super::launching::readers_for;
use crate::{Engine, Operation, follow_up::within};

const SHORTEST_TOKEN: usize = 8;

#[derive(Clone, Default, Deserialize, Type)]
pub struct ServeRequest {
    /// An IP address. By default, loopback.
    pub host: Option<String>,
    /// 0 takes any that is free.
    pub port: u16,
    /// By default, that of the job's input model.
    pub name: Option<String>,
    pub token: Option<String>,
    /// By default, that of the latest capacity test.
    pub slo_ms: Option<f64>,
    /// Batch requests even where that changes their answers.
    pub inexact_batches: bool,
    pub max_body_bytes: Option<u64>,
    pub max_queue: Option<u32>,
}

#[derive(Debug, Clone, Serialize, Type)]
pub struct ServerState {
    pub job: JobId,
    pub address: String,
    pub name: String,
    pub slo_ms: f64,
    pub serving: Serving,
    /// The settings, and where they come from.
    pub sentence: String,
    /// A command that calls it.
    pub curl: String,
    pub notes: Vec<Error>,
    pub requests_per_second: f64,
    pub answered: u64,
    pub refused: u64,
    pub queued: u64,
}

/// One that is running.
#[derive(Clone)]
pub struct Server {
    started: ServerState,
    running: Running,
}

impl Server {
    pub fn state(&self) -> ServerState {
        let press_serving::Traffic { requests_per_second, answered, refused, queued } = self.running.traffic();
        ServerState { requests_per_second, answered, refused, queued, ..self.started.clone() }
    }
}

impl Engine {
    /// Serves for as long as `work` lasts, and then answers what it has accepted.
    pub async fn serve(
        &self,
        id: JobId,
        asked: &ServeRequest,
        operation: &Operation<'_>,
        work: impl AsyncFnOnce(Server),
    ) -> Result<()> {
        let address = checked(asked)?;
        let job = self.with_a_model(id).await?;
        let (settings, measured_by) = self.server_settings(job.id, asked.slo_ms, !asked.inexact_batches).await?;
        let stem = model_name(&job).trim_end_matches(".onnx").replace(|it| !is_plain(it), "-");
        let endpoint = Endpoint {
            name: asked.name.clone().unwrap_or(stem),
            token: asked.token.clone(),
            settings,
            most_body_bytes: asked.max_body_bytes.map_or(Endpoint::USUAL_BODY_BYTES, |it| it as usize),
            most_queued: asked.max_queue.map(|it| it as usize),
            disturbs_timings: true,
        };
        let (listener, readers, name) = (press_serving::listen(address)?, readers_for(&job), endpoint.name.clone());
        let own = self.launch(job, readers, operation).await?;
        // The baseline has no part in this.
        own.take_notes();
        let mut of = own.of();
        // As in a capacity test.
        of.on = Placement { spins: false, ..of.on };
        let launch = Launch { launcher: &own.launcher, scope: &own.scope, observer: &own, of };
        let serve = async |running: Running| {
            let (serving, objective) = (running.model.serving, crate::units::milliseconds(settings.slo_ms));
            let source = measured_by.map_or_else(
                || "These settings were not measured. A capacity test finds the best".to_owned(),
                |id| format!("Job {id} measured these settings"),
            );
            let started = ServerState {
                job: own.job.id,
                address: format!("http://{}", running.address),
                sentence: format!("{}, for a p99 of {objective}. {source}.", crate::serving(serving)),
                curl: curl(&running, asked.token.is_some()),
                notes: own.take_notes(),
                slo_ms: settings.slo_ms,
                name,
                serving,
                requests_per_second: 0.0,
                answered: 0,
                refused: 0,
                queued: 0,
            };
            work(Server { started, running }).await;
            Ok(())
        };
        press_serving::serve(listener, endpoint, launch, serve).await.map_err(|error| own.explained(error))
    }
}

fn is_plain(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "._-".contains(letter)
}

fn checked(asked: &ServeRequest) -> Result<SocketAddr> {
    let invalid = |message: String| Err(Error::new("invalid-setting", message));
    asked.slo_ms.map_or(Ok(()), |ms| within("The objective in ms", ms, 0.001, 600_000.0))?;
    asked.max_queue.map_or(Ok(()), |most| within("The length of the queue", most.into(), 1.0, 100_000.0))?;
    asked.max_body_bytes.map_or(Ok(()), |most| within("The size of a body, in bytes,", most as f64, 1.0, 1e9))?;
    if let Some(name) = asked.name.as_ref().filter(|it| it.trim_matches('.').is_empty() || !it.chars().all(is_plain)) {
        return invalid(format!(
            "A model cannot be served as `{name}`: its name may have only letters, digits, `.`, `_` and `-`."
        ));
    }
    if asked.token.as_ref().is_some_and(|it| it.len() < SHORTEST_TOKEN || !it.chars().all(|it| it.is_ascii_graphic())) {
        return invalid(format!("A token must have at least {SHORTEST_TOKEN} ASCII characters, and no spaces."));
    }
    let host = match asked.host.as_deref().map(|it| it.trim_matches(['[', ']'])) {
        None | Some("localhost") => IpAddr::from(Ipv4Addr::LOCALHOST),
        Some(given) => match given.parse() {
            Ok(host) => host,
            Err(_) => {
                return invalid(format!(
                    "`{given}` is not an IP address. To listen on every address of this machine, give 0.0.0.0."
                ));
            }
        },
    };
    if !host.is_loopback() && asked.token.is_none() {
        return Err(Error::new(
            "needs-token",
            format!("Other machines can reach {host}, so the server needs a token."),
        )
        .hint("Set OLIVE_PRESS_SERVE_TOKEN, or give a file that holds one (--token-file)."));
    }
    Ok(SocketAddr::new(host, asked.port))
}

fn curl(running: &Running, has_token: bool) -> String {
    let (intake, port) = (&running.model.intake, running.address.port());
    let address =
        if running.address.ip().is_unspecified() { format!("localhost:{port}") } else { running.address.to_string() };
    let token = if has_token { " -H \"Authorization: Bearer $TOKEN\"" } else { "" };
    let body = match intake.kind {
        InputKind::Text => format!("-H 'Content-Type: application/json' -d '{}'", json!({ "input": intake.example })),
        _ => format!("--data-binary @{}", intake.example.as_str().unwrap_or_default()),
    };
    format!("curl http://{address}/predict{token} {body}")
}
