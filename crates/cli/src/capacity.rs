//! The `capacity` command.

use std::path::PathBuf;

use clap::Args;
use press_engine::CapacityExport;
use press_records::{Error, JobId, Load, Result};

use crate::{
    amounts,
    capacity_report::details,
    client::Client,
    flags::{DataFlags, Following},
    report,
};

#[derive(Args)]
pub struct CapacityFlags {
    id: JobId,
    /// The time within which 99% of requests are to be answered. Without it, the latest answer is shown
    #[arg(long, value_name = "N")]
    slo_ms: Option<f64>,
    /// Try only this many requests a second, with the settings of the latest answer. Fails if it misses the objective
    #[arg(long, value_name = "N", requires = "slo_ms")]
    rate: Option<f64>,
    /// Send the requests to the endpoint that `serve` would start, so that the figure is one that a client sees
    #[arg(long, requires = "slo_ms", conflicts_with = "wait_ms")]
    http: bool,
    /// Requests come one by one, or in bursts of eight on average
    #[arg(long, default_value = "poisson", value_parser = ["poisson", "bursty"])]
    arrivals: String,
    /// The random seed for the times at which requests arrive
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u32,
    /// How long a request may wait for its batch to fill
    #[arg(long, value_name = "N", default_value_t = 0.0)]
    wait_ms: f64,
    /// The longest that one rate is tried for
    #[arg(long, default_value = "30s", value_parser = amounts::seconds)]
    time: u32,
    /// Write the settings as Triton's config.pbtxt
    #[arg(long, value_name = "FILE")]
    triton: Option<PathBuf>,
    /// Write them as ONNX Runtime's session options, in JSON
    #[arg(long, value_name = "FILE")]
    session_options: Option<PathBuf>,
    /// Write the plot of throughput against latency, as SVG
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    #[command(flatten)]
    data: DataFlags,
    #[command(flatten)]
    following: Following,
}

impl Client {
    pub async fn capacity(&self, asked: CapacityFlags) -> Result<bool> {
        let CapacityFlags { mut id, rate, seed, wait_ms, time: seconds, .. } = asked;
        if let Some(slo_ms) = asked.slo_ms {
            let load = Load {
                slo_ms,
                bursty: asked.arrivals == "bursty",
                seed,
                wait_ms,
                seconds,
                rate,
                serving: None,
                over_http: asked.http,
                server: None,
            };
            let queued = self.engine.measure_capacity(id, load, asked.data.choice().as_ref()).await?;
            let own = self.follow_one(queued, asked.following).await?;
            if own.kind().capacity().is_none() {
                self.print(&own, || report::result(&own));
                return Ok(false);
            }
            id = own.id;
        }
        let found = self.engine.capacity_of(id).await?.ok_or_else(|| {
            Error::new("no-capacity", format!("The capacity of job {id} has not been measured."))
                .hint("Give an objective, as in --slo-ms 100.")
        })?;
        let exports = [CapacityExport::Triton, CapacityExport::SessionOptions, CapacityExport::Chart];
        for (what, file) in exports.into_iter().zip([asked.triton, asked.session_options, asked.chart]) {
            file.map_or(Ok(()), |file| found.write(what, &file))?;
        }
        let notes = String::from_iter(found.notes.iter().map(|note| format!("\nNote: {} {}", note.message, note.hint)));
        self.print(&found, || format!("{}\n{}{notes}", found.answer.sentence, details(&found)));
        Ok(rate.is_none() || found.answer.keeps_objective)
    }
}
