//! The `serve` command.

use std::path::PathBuf;

use clap::Args;
use press_engine::{ServeRequest, Server, ServerState};
use press_records::{Error, JobId, Result};

use crate::{amounts, client::Client, print, progress::Progress};

const TOKEN_VARIABLE: &str = "OLIVE_PRESS_SERVE_TOKEN";

#[derive(Args)]
pub struct Serve {
    /// A job's id. For a search, the model that it chose is used
    id: JobId,
    /// The port to listen on. With 0, any free port is used
    #[arg(long, value_name = "N", default_value_t = 8000)]
    port: u16,
    /// The model's name in the URLs. By default, that of the job's input model
    #[arg(long)]
    name: Option<String>,
    /// The IP address to listen on. Any but loopback needs a token
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1")]
    host: String,
    /// A file with the token that every request must carry. OLIVE_PRESS_SERVE_TOKEN can hold it too
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// The time within which 99% of requests are to be answered. By default that of the latest capacity test, or else 100
    #[arg(long, value_name = "N")]
    slo_ms: Option<f64>,
    /// Batch requests even where one then changes the answers to the others, as with dynamic INT8
    #[arg(long)]
    inexact_batches: bool,
    /// A larger request gets a 413. By default 32MB
    #[arg(long, value_name = "SIZE", value_parser = amounts::bytes)]
    max_body: Option<u64>,
    /// The most requests that may wait. Another gets a 503. By default, as many as it can answer in ten times --slo-ms, from 64 to 1024
    #[arg(long, value_name = "N")]
    max_queue: Option<u32>,
}

impl Client {
    pub async fn serve(&self, asked: Serve) -> Result<()> {
        let token = match &asked.token_file {
            Some(file) => Some(press_text::read(file, "a token", 1)?.trim().to_owned()),
            None => std::env::var(TOKEN_VARIABLE).ok().filter(|it| !it.is_empty()),
        };
        let Serve { id, port, name, host, slo_ms, inexact_batches, max_body: max_body_bytes, max_queue, .. } = asked;
        let request =
            ServeRequest { host: Some(host), port, name, token, slo_ms, inexact_batches, max_body_bytes, max_queue };
        let progress = Progress::new();
        let operation = self.engine.operation(|done, activity| progress.show("serve", done, activity))?;
        let (is_serving, stop, cancel) =
            (std::cell::Cell::new(false), tokio::sync::Notify::new(), operation.canceller());
        let work = async |server: Server| {
            is_serving.set(true);
            progress.hide();
            self.print(&server.state(), || about(&server.state()));
            stop.notified().await;
        };
        // The first signal stops a server that is up, and any other gives up at once.
        let mut signals = Signals::new().map_err(Error::internal)?;
        let listen = async {
            loop {
                signals.next().await;
                if is_serving.replace(false) {
                    print::aside("Answering the requests that were accepted, and then stopping.");
                    stop.notify_one();
                } else {
                    cancel();
                }
            }
        };
        tokio::select! {
            served = self.engine.serve(id, &request, &operation, work) => served,
            never = listen => never,
        }
    }
}

/// Ctrl-C, and what a service manager sends.
#[cfg(unix)]
struct Signals(tokio::signal::unix::Signal, tokio::signal::unix::Signal);
#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC, tokio::signal::windows::CtrlBreak);

impl Signals {
    #[cfg(unix)]
    fn new() -> std::io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self(signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?))
    }

    #[cfg(windows)]
    fn new() -> std::io::Result<Self> {
        Ok(Self(tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_break()?))
    }

    async fn next(&mut self) {
        tokio::select! {
            _ = self.0.recv() => {}
            _ = self.1.recv() => {}
        }
    }
}

fn about(ServerState { job, address, name, sentence, curl, notes, .. }: &ServerState) -> String {
    let notes = String::from_iter(notes.iter().map(|note| print::note(note) + "\n"));
    format!("Serving job {job} as `{name}` at {address}\n{sentence}\n{notes}Try: {curl}\nCtrl-C stops it.")
}
