//! A load test's figures as text for people.

use press_engine::{
    CapacityReport, serving,
    units::{milliseconds, rate},
};

use crate::print::table;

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
