//! The `capacity` command.

use std::path::PathBuf;

use clap::Args;
use press_engine::{
    CapacityExport, CapacityReport, serving,
    units::{milliseconds, rate},
};
use press_records::{Error, JobId, Load, Result};

use crate::{
    amounts,
    arguments::{DataFlags, Following},
    commands::Client,
    report::{self, table},
};

#[derive(Args)]
pub struct CapacityFlags {
    id: JobId,
    /// The objective for the 99th percentile of the latency. Without it, the latest answer is shown
    #[arg(long, value_name = "N")]
    slo_ms: Option<f64>,
    /// Try only this many requests a second, with the settings of the latest answer. Fails if it misses the objective
    #[arg(long, value_name = "N", requires = "slo_ms")]
    rate: Option<f64>,
    /// Requests come one by one, or in bursts of eight on average
    #[arg(long, default_value = "poisson", value_parser = ["poisson", "bursty"])]
    arrivals: String,
    /// Of the arrivals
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
            let load = Load { slo_ms, bursty: asked.arrivals == "bursty", seed, wait_ms, seconds, rate, serving: None };
            let queued = self.engine.measure_capacity(id, load, asked.data.choice().as_ref()).await?;
            let own = self.follow_one(queued, asked.following).await?;
            if own.capacity.is_none() {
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

pub fn details(found: &CapacityReport) -> String {
    let grid = found.measured.grid.iter().map(|point| {
        let press_records::Serving { sessions, threads, max_batch } = point.serving;
        [
            sessions.to_string(),
            threads.to_string(),
            max_batch.to_string(),
            milliseconds(point.latency_ms),
            rate(point.throughput),
        ]
    });
    let trials = found.measured.trials.iter().map(|it| {
        let missed = format!("{} of {}{}", it.misses, it.requests, if it.holds { ", holds" } else { "" });
        [rate(it.rate), milliseconds(it.p50_ms), milliseconds(it.p99_ms), missed, serving(it.serving)]
    });
    let tables = [
        headed(["Sessions", "Threads", "Batch", "Latency", "Requests/s"], grid),
        headed(["Requests/s", "Median", "p99", "Missed", "Settings"], trials),
    ];
    let inputs = &found.measured.inputs;
    let method =
        format!("The requests were {} inputs from {}, on {}.", inputs.count, inputs.name, found.target.provider);
    format!("{}\n{}\n{method}", found.answer.remarks.join("\n"), tables.concat())
}

fn headed(head: [&str; 5], rows: impl Iterator<Item = [String; 5]>) -> String {
    let rows = Vec::from_iter([head.map(str::to_owned)].into_iter().chain(rows).map(Vec::from));
    if rows.len() > 1 { format!("\n{}\n", table(&rows)) } else { String::new() }
}
