//! Says what a capacity test has found, and writes its settings for other servers.

mod settings;

use press_records::{Capacity, Load, LoadTrial, Serving};
use serde::Serialize;
pub use settings::{session_options, triton};
use specta::Type;

use crate::units::{milliseconds, rate};

/// With no miss, this many make a 99th percentile 99% sure.
const FEWEST_TO_PROVE: u32 = 459;
/// The search ends within this of the highest rate, so a smaller gain is none.
const RESOLUTION: f64 = 1.1;
const DISTURBING_CORES: f64 = 0.25;

#[derive(Debug, Clone, PartialEq, Serialize, Type)]
pub struct Answer {
    pub sentence: String,
    /// 0 where no rate keeps the objective. Absent where only one given rate was tried.
    pub requests_per_second: Option<f64>,
    pub keeps_objective: bool,
    /// There were enough requests to prove a 99th percentile.
    pub is_proven: bool,
    /// The trial that the answer rests on.
    pub at: Option<LoadTrial>,
    /// The highest rate with batching, over that without.
    pub batching_gain: Option<f64>,
    pub bottleneck: Option<&'static str>,
    /// On batching, the bottleneck and what limits the answer.
    pub remarks: Vec<String>,
}

pub fn answer(found: &Capacity, load: &Load) -> Answer {
    let [alone, batched] = [found.unbatched, found.batched].map(|at| found.trials.get(at?));
    let batching_gain = batched.zip(alone).map(|(batched, alone)| batched.rate / alone.rate);
    let best = if batching_gain.is_none_or(|gain| gain > 1.0) { batched.or(alone) } else { alone };
    let at = if load.rate.is_some() { found.trials.first() } else { best };
    let (objective, keeps_objective) = (milliseconds(load.slo_ms), at.is_some_and(|it| it.p99_ms <= load.slo_ms));
    let sentence = match (at, found.alone_ms) {
        (Some(it), _) => {
            let (rate, p99, serving) = (rate(it.rate), milliseconds(it.p99_ms), serving(it.serving));
            match (load.rate, keeps_objective) {
                (None, _) => format!("{rate} requests a second with p99 under {objective} ({p99}): {serving}"),
                (_, true) => format!("{rate} requests a second keep p99 under {objective} ({p99}): {serving}"),
                (_, false) => format!("{rate} requests a second take p99 over {objective} ({p99}): {serving}"),
            }
        }
        (None, Some(alone)) if alone > load.slo_ms => {
            format!(
                "No rate of requests keeps p99 under {objective}: even with no queue, it is {}",
                milliseconds(alone)
            )
        }
        (None, _) => format!("No rate that was tried keeps p99 under {objective}"),
    };
    let sentence = if load.over_http { format!("Over HTTP: {sentence}") } else { sentence };
    let bottleneck = at.map(|it| bottleneck(it, load.over_http));
    let is_proven = at.is_some_and(|it| it.requests >= FEWEST_TO_PROVE || it.cut_short);
    let too_few = at.filter(|_| !is_proven).map(|it| {
        let needed = (f64::from(FEWEST_TO_PROVE) / it.rate).ceil();
        format!(
            "This rests on {} requests, and a p99 needs at least {FEWEST_TO_PROVE} with no miss. That takes {needed} s at this rate.",
            it.requests
        )
    });
    let disturbed = found.other_load.filter(|cores| *cores > DISTURBING_CORES);
    let remarks = [
        too_few,
        batching(found, batching_gain, alone, batched).filter(|_| load.rate.is_none()),
        bottleneck.as_ref().map(|(_, words)| words.clone()),
        disturbed.map(|cores| format!("Other programs kept {cores:.1} cores busy, so a quiet machine may take more.")),
    ];
    Answer {
        sentence,
        requests_per_second: load.rate.is_none().then(|| at.map_or(0.0, |it| it.rate)),
        keeps_objective,
        is_proven,
        at: at.cloned(),
        batching_gain,
        bottleneck: bottleneck.map(|(name, _)| name),
        remarks: remarks.into_iter().flatten().collect(),
    }
}

pub fn serving(Serving { sessions, threads, max_batch }: Serving) -> String {
    let plural = |count: u32| if count == 1 { "" } else { "s" };
    let batches = if max_batch == 1 { "no batching".to_owned() } else { format!("batches of up to {max_batch}") };
    format!("{sessions} session{} of {threads} thread{}, {batches}", plural(sessions), plural(threads))
}

fn batching(
    found: &Capacity,
    gain: Option<f64>,
    alone: Option<&LoadTrial>,
    batched: Option<&LoadTrial>,
) -> Option<String> {
    let fixed = match found.fixed_batch {
        Some(1) => {
            return Some(
                "The model takes one input at a time, so it cannot batch. Export it with a free batch size.".into(),
            );
        }
        Some(size) => format!(" The model takes only batches of {size}, so smaller ones are filled up."),
        None => String::new(),
    };
    let ((alone, batched), gain) = alone.zip(batched).zip(gain)?;
    let verdict = if gain > RESOLUTION { "gains" } else { "gains nothing that this test can show, at" };
    Some(format!(
        "Batching {verdict} {gain:.2}×: {} a second against {} without.{fixed}",
        rate(batched.rate),
        rate(alone.rate)
    ))
}

fn bottleneck(of: &LoadTrial, over_http: bool) -> (&'static str, String) {
    let preparation = match over_http {
        true => "HTTP and reading the tensors cost more than the model, so several rows in a request would help.",
        false => {
            "Joining requests into batches and splitting the answers cost more than the model, so a compiled server would help."
        }
    };
    let parts = [
        ("queueing", of.queueing_ms, "Requests wait for a free session, so more cores or a faster model would help."),
        ("preparation", of.preparation_ms, preparation),
        ("inference", of.inference_ms, "A faster variant of the model would help."),
    ];
    let (name, _, help) = parts.into_iter().fold(parts[0], |most, part| if part.1 > most.1 { part } else { most });
    let split = parts.map(|(name, ms, _)| format!("{} in {name}", milliseconds(ms))).join(", ");
    (name, format!("A request spends {split}. The bottleneck is {name}. {help}"))
}
