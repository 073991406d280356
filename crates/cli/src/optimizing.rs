//! The `optimize` and `repair` commands.

use clap::{
    Args,
    builder::{PossibleValuesParser, TypedValueParser},
};
use press_engine::{Optimization, PROVIDERS, units};
use press_records::{Candidate, Fate, Findings, JobId, Metrics, Repair, Result, Search, SearchGoal, Standing, Status};

use crate::{
    amounts,
    arguments::{DataFlags, Following, SetupFlags, trust},
    commands::Client,
    report::{self, table},
};

const MOST_NODES: usize = 12;

#[derive(Args)]
pub struct Optimize {
    /// An .onnx file, the folder of a Transformers model, or hf:org/name
    model: String,
    #[command(flatten)]
    data: DataFlags,
    /// In points of accuracy. With no labels, in points of agreement, and for a language model in percent of perplexity
    #[arg(long, value_name = "POINTS", default_value_t = 1.0)]
    max_quality_drop: f64,
    #[arg(long, default_value = "speed")]
    #[arg(value_parser = PossibleValuesParser::new(["speed", "size"]).try_map(|name| serde_json::from_value::<SearchGoal>(name.into())))]
    goal: SearchGoal,
    /// As in 100MB
    #[arg(long, value_name = "SIZE", value_parser = amounts::bytes)]
    max_size: Option<u64>,
    /// For the median
    #[arg(long, value_name = "MS")]
    max_latency_ms: Option<f64>,
    /// Try fewer candidates, so as to end at about this time, as in 10m
    #[arg(long, value_name = "TIME", value_parser = amounts::seconds)]
    max_time: Option<u32>,
    /// The default is cuda where there is an NVIDIA GPU, and else cpu
    #[arg(long, ignore_case = true, value_parser = PossibleValuesParser::new(PROVIDERS.map(|(name, ..)| name)))]
    provider: Option<String>,
    /// As in text-classification. The default follows from the model's architecture
    #[arg(long)]
    task: Option<String>,
    /// Consent to a requirements file, or to weights that are pickled
    #[arg(long)]
    trust: bool,
    #[command(flatten)]
    setup: SetupFlags,
    #[command(flatten)]
    following: Following,
}

#[derive(Args)]
pub struct RepairFlags {
    id: JobId,
    /// In points of accuracy or, with no labels, of agreement
    #[arg(long, value_name = "POINTS", default_value_t = 1.0)]
    max_quality_drop: f64,
    #[command(flatten)]
    data: DataFlags,
    #[command(flatten)]
    following: Following,
}

impl Client {
    /// Prints the choice first. Where there is none, the search itself is first, and else it is last.
    pub async fn optimize(&self, asked: Optimize) -> Result<bool> {
        let Optimize { model, task, provider, goal, max_quality_drop, max_latency_ms, .. } = asked;
        let search =
            Search { goal, max_quality_drop, max_size_bytes: asked.max_size, max_latency_ms, seconds: asked.max_time };
        let optimization = Optimization { model, task, provider, data: asked.data.choice(), search };
        let queued = self.engine.optimize(&optimization, asked.setup.setup(), trust(asked.trust)).await?;
        let own = self.follow_one(queued, asked.following).await?;
        let Findings { choice, candidates, .. } = own.findings.clone().unwrap_or_default();
        let mut jobs = self.engine.these_jobs(&Vec::from_iter(candidates.iter().map(|it| it.job))).await?;
        jobs.sort_by_key(|job| candidates.iter().position(|it| it.job == job.id));
        let output = jobs.first().filter(|_| choice.is_some()).and_then(|job| job.output.clone());
        jobs.insert(if choice.is_some() { jobs.len() } else { 0 }, own.clone());
        self.print(&jobs, || report::result(&own) + &output.map(|it| format!("\n\nOutput: {it}")).unwrap_or_default());
        Ok(own.status == Status::Completed)
    }

    /// Prints the repaired job with the repair's findings, or else the repair's own job.
    pub async fn repair(&self, asked: RepairFlags) -> Result<bool> {
        let queued = self.engine.repair(asked.id, asked.max_quality_drop, asked.data.choice().as_ref()).await?;
        let own = self.follow_one(queued, asked.following).await?;
        let repaired = self.engine.these_jobs(own.findings.as_ref().and_then(|it| it.choice).as_slice()).await?.pop();
        let shown =
            repaired.clone().map_or(own.clone(), |job| press_records::Job { findings: own.findings.clone(), ..job });
        self.print(&shown, || report::results(&Vec::from_iter([own.clone()].into_iter().chain(repaired))));
        Ok(own.status == Status::Completed)
    }
}

pub fn findings(found: &Findings) -> String {
    let head =
        ["Job", "Candidate", "Speed-up", "Size", "Quality drop", "Rows", "Budget", ""].map(str::to_owned).to_vec();
    let rows = Vec::from_iter([head].into_iter().chain(found.candidates.iter().map(candidate)));
    let parts = [(found.candidates.len() > 1).then(|| table(&rows)), found.repair.as_ref().map(repair)];
    String::from_iter(parts.into_iter().flatten().map(|part| format!("\n{part}\n")))
}

fn candidate(Candidate { job, name, fate, reason, metrics, rows, standing }: &Candidate) -> Vec<String> {
    let standing = standing.map_or("", |it| match it {
        Standing::Met => "met",
        Standing::Missed => "missed",
        Standing::CannotTell => "cannot tell",
    });
    let fate = match fate {
        Fate::Chosen => "The choice.",
        Fate::Front => "On the Pareto front. ",
        _ => "",
    };
    let size = metrics.size_bytes.map(units::bytes).unwrap_or_default();
    let rows = if *rows > 0 { rows.to_string() } else { String::new() };
    let why = format!("{fate}{}", reason.lines().next().unwrap_or_default());
    vec![job.to_string(), name.clone(), speedup(metrics), size, quality_drop(metrics), rows, standing.to_owned(), why]
}

fn repair(Repair { of, pass, nodes, trials, .. }: &Repair) -> String {
    let row = |cells: &[&str]| Vec::from_iter(cells.iter().map(|cell| (*cell).to_owned()));
    let mut ranked = vec![row(&["Error", "Operator", "Node", ""])];
    ranked.extend(nodes.iter().take(MOST_NODES).map(|node| {
        row(&[&error(node.error), &node.operator, &node.name, if node.excluded { "excluded" } else { "" }])
    }));
    let mut tried = vec![row(&["Excluded", "Speed-up", "Quality drop", "Rows", ""])];
    tried.extend(trials.iter().map(|it| {
        let (excluded, rows) = (it.excluded.to_string(), it.rows.to_string());
        row(&[
            &excluded,
            &speedup(&it.metrics),
            &quality_drop(&it.metrics),
            &rows,
            if it.within_budget { "enough" } else { "" },
        ])
    }));
    let shown = nodes.len().min(MOST_NODES);
    format!(
        "The worst {shown} of the {} nodes that `{pass}` changed in job {of}:\n{}\n\n{}",
        nodes.len(),
        table(&ranked),
        table(&tried)
    )
}

/// The launcher cuts errors off at a thousand times the right result.
fn error(share: f64) -> String {
    if share > 9.99 { "over 999%".to_owned() } else { units::percent(share) }
}

fn speedup(of: &Metrics) -> String {
    of.speedup.map(|speedup| format!("{speedup:.2}×")).unwrap_or_default()
}

fn quality_drop(of: &Metrics) -> String {
    let interval = of.quality_drop.zip(of.quality_drop_low.zip(of.quality_drop_high));
    interval.map(|(drop, (low, high))| format!("{drop:.2} ({low:.2} to {high:.2})")).unwrap_or_default()
}
