//! Results as text for people.

use std::{collections::HashMap, path::Path};

use press_engine::{CapacityReport, Example, JobGroup, units};
use press_records::{
    Error, Job, JobId, Kind, Metrics, Quality, Queue, QueueState, Remedy, ScoreFormat, ScoreResult, SearchGoal, Stage,
    StageStatus, Status, Timestamp,
};

use crate::{capacity_report, findings_report, machine_report, print::table};

/// Of a stage's name and its state together.
const STAGE_WIDTH: usize = 27;

type Figure = fn(&Metrics) -> Option<String>;

pub fn results(jobs: &[Job]) -> String {
    jobs.iter().map(result).collect::<Vec<_>>().join("\n\n")
}

pub fn result(job: &Job) -> String {
    let mut parts = vec![format!("Job {} ({}) {}", job.id, job.name, ended(job))];
    parts.extend(job.summary.clone());
    let is_said =
        |reason: &Error| reason.code == "over-limit" || job.summary.as_ref().is_some_and(|it| reason.is_said_in(it));
    let reasons = job.reasons.iter().map(|it| format!("{} {}", if is_said(it) { "" } else { &it.message }, it.hint));
    parts.extend(reasons.map(|it| it.trim().to_owned()).filter(|it| !it.is_empty()));
    parts.extend(
        job.can.measure_again.then(|| format!("To measure it again: olive-press compare {} --measure", job.id)),
    );
    parts.extend(job.kind().findings().map(|found| findings_report::findings(found, job)));
    parts.extend(CapacityReport::of(job.clone()).map(|report| capacity_report::details(&report)));
    let is_comparable = job.can.compare && job.output.is_none() && job.kind().capacity().is_none();
    let is_for_size = matches!(job.kind(), Kind::Search { request, .. } if request.goal == SearchGoal::Size);
    let goal = if is_for_size { " --goal size" } else { "" };
    parts.extend(is_comparable.then(|| format!("Next: olive-press compare {}{goal}", job.id)));
    let is_repairable = job.can.repair && job.verdict.quality == Quality::Degraded;
    parts.extend(is_repairable.then(|| format!("Next: olive-press repair {}", job.id)));
    let is_usable = job.can.try_and_serve && job.verdict.quality != Quality::Degraded;
    parts.extend(
        is_usable.then(|| format!("To use it: olive-press save {0} FOLDER, try {0} INPUT or serve {0}", job.id)),
    );
    if let Some(error) = &job.error {
        parts.push(format!("{}\n{}", error.message, error.hint).trim_end().to_owned());
        parts.extend(job.remedy.as_ref().map(|remedy| format!("Next: olive-press {}", next_step(remedy, job.id))));
        parts.push(format!("The log: olive-press logs {0}. For a bug report: olive-press report {0}", job.id));
    }
    parts.extend(job.fix.as_ref().map(|fix| format!("{fix}: olive-press rerun {} --fix", job.id)));
    let mut text = parts.join("\n");
    let notes = job.notes.iter().map(crate::print::note);
    let outputs = job
        .outputs
        .iter()
        .map(|output| format!("Output{}: {output}", if job.output_removed { " (removed by a clean-up)" } else { "" }));
    let facts: Vec<String> = job.method.clone().into_iter().chain(notes).chain(outputs).collect();
    for section in
        [figures(job), evaluator(job), trials(job), facts.join("\n")].iter().filter(|section| !section.is_empty())
    {
        text = format!("{text}\n\n{section}");
    }
    text
}

fn next_step(remedy: &Remedy, id: JobId) -> String {
    match remedy {
        Remedy::Retry => format!("retry {id}"),
        Remedy::RetryWithPackage { requirement } => format!("retry {id} --with \"{requirement}\""),
        Remedy::RetryWithoutTimeLimit => format!("retry {id} --time-limit none"),
        Remedy::RepairEnvironment { environment } => format!("env repair {environment}"),
        Remedy::AddToken => "token set".to_owned(),
        Remedy::FreeSpace => "clean".to_owned(),
        Remedy::EditRecipe => format!("rerun {id} --set PATH=VALUE"),
    }
}

pub fn job(job: &Job, log: &Path) -> String {
    let row = |name: &str, value: String| vec![format!("  {name}"), value];
    let mut facts = vec![row("Recipe", job.source.clone()), row("Added", time(job.created_at))];
    facts.extend(job.options.agent.clone().map(|agent| row("By the agent", agent)));
    facts.extend(job.task.clone().map(|task| row("Task", task)));
    facts.extend(job.options.metric.as_ref().map(|metric| row("Metric", metric.path.clone())));
    facts.extend(job.options.data.as_ref().map(|data| row("Data", format!("{} ({} rows)", data.path, data.rows))));
    facts.extend(job.environment.as_ref().map(|it| row("Environment", format!("{}, Python {}", it.id, it.python))));
    facts.extend(job.peak_usage.as_ref().map(|peak| row("Peak use", machine_report::usage(peak))));
    facts.extend(job.time_limit_seconds.map(|limit| row("Time limit", units::duration(limit))));
    let scheduler = job.options.remote.as_ref().and_then(|remote| remote.cluster.address.clone());
    facts.extend(
        scheduler.map(|it| row("Scheduler", it)).into_iter().chain(job.worker.clone().map(|it| row("Worker", it))),
    );
    facts.extend([row("Machine", job.machine.clone()), row("Log", log.display().to_string())]);
    let stages: Vec<String> = job.stages.iter().map(stage).collect();
    format!("{}\n\n{}\n\n{}", result(job), stages.join("\n"), table(&facts))
}

pub fn stage(stage: &Stage) -> String {
    let (mark, state) = match stage.status {
        StageStatus::Pending => ('·', String::new()),
        StageStatus::Running => ('…', stage.activity.clone().unwrap_or_else(|| "running".to_owned())),
        StageStatus::Done if stage.cached => ('✓', "reused".to_owned()),
        StageStatus::Done => ('✓', units::seconds(stage.seconds)),
        StageStatus::Failed => ('✗', "failed".to_owned()),
        StageStatus::Stopped => ('■', "stopped".to_owned()),
    };
    let width = STAGE_WIDTH.saturating_sub(stage.name.chars().count());
    format!("  {mark} {} {state:>width$}  {}", stage.name, stage.detail).trim_end().to_owned()
}

/// The runs of a search stand under it, by what sets them apart.
pub fn jobs(jobs: &[Job], groups: &[JobGroup]) -> String {
    if jobs.is_empty() {
        return "No job matches.".to_owned();
    }
    // The past, and then the queue in the order in which it will run.
    let place = |job: &Job| (!job.status.has_ended(), (job.status == Status::Queued).then_some(job.position));
    let by_id =
        HashMap::<JobId, (usize, &Job)>::from_iter(jobs.iter().enumerate().map(|(at, job)| (job.id, (at, job))));
    let mut searches = HashMap::new();
    for group in groups {
        if let JobGroup::Search { id, runs } = group {
            searches.extend(runs.iter().filter_map(|run| Some((*run, *by_id.get(id)?))));
        }
    }
    let mut jobs = Vec::from_iter(jobs);
    jobs.sort_by_key(|job| {
        let (at, first) = searches.get(&job.id).unwrap_or(&by_id[&job.id]);
        (place(first), *at, first.id != job.id)
    });
    let rows = jobs.iter().map(|job| {
        let running = job.progress.as_ref().map(|it| &it.doing);
        // Candidates were measured on different rows, so their own figures would not bear comparing.
        let candidates =
            searches.get(&job.id).and_then(|(_, search)| search.kind().findings()).map(|it| &it.candidates);
        let account =
            candidates.into_iter().flatten().find(|it| it.job == job.id && !it.is_finalist).map(|it| &it.account);
        let result = account.or(job.summary.as_ref()).or(job.error.as_ref().map(|error| &error.message)).or(running);
        let result = console::truncate_str(result.map_or("", String::as_str), 120, "…").into_owned();
        let place = job.worker.as_ref().map_or(String::new(), |worker| format!(" on {worker}"));
        let mut state = vec![format!("{}{place}", job.status.label())];
        state.extend(
            job.time_limit_seconds
                .filter(|_| !job.status.has_ended())
                .map(|it| format!("limit {}", units::duration(it))),
        );
        state.extend(job.options.agent.as_ref().map(|_| "by an agent".to_owned()));
        state.extend(job.pinned.then(|| "pinned".to_owned()));
        let own_name = job.name.split_once(": ").filter(|_| searches.contains_key(&job.id));
        let name = own_name.map_or_else(|| job.name.clone(), |(_, own)| format!("  {own}"));
        vec![job.id.to_string(), name, state.join(", "), result]
    });
    table(
        &std::iter::once(["ID", "Name", "Status", "Result"].map(str::to_owned).to_vec())
            .chain(rows)
            .collect::<Vec<_>>(),
    )
}

pub fn added(jobs: &[Job], state: &Queue) -> String {
    let lines: Vec<String> = jobs.iter().map(|job| format!("Queued job {} ({}).", job.id, job.name)).collect();
    format!("{}\n{}", lines.join("\n"), queue(state))
}

pub fn cancelled(job: &Job) -> String {
    match job.status {
        Status::Cancelled => format!("Job {} ({}) is cancelled.", job.id, job.name),
        status => format!("Job {} ({}) had already ended: it is {}.", job.id, job.name, status.label()),
    }
}

pub fn queue(queue: &Queue) -> String {
    let state = match queue.state {
        QueueState::Idle if queue.active > 0 => "running only the jobs that were asked for directly",
        QueueState::Idle => "idle",
        QueueState::Running => "running",
        QueueState::Halted => "halted",
    };
    let next = if queue.queued > queue.due { " Start it with: olive-press queue start" } else { "" };
    format!("The queue is {state}: {} at work, {} queued.{next}", queue.active, queue.queued)
}

pub fn examples(examples: &[Example]) -> String {
    let rows: Vec<_> =
        examples.iter().map(|it| vec![it.name.to_owned(), format!("{}. {}", it.title, it.description)]).collect();
    format!("{}\n\nRun one with: olive-press example NAME", table(&rows))
}

pub fn ended(job: &Job) -> String {
    match (job.status, job.started_at.zip(job.finished_at)) {
        (Status::Completed, Some((from, to))) => {
            format!("completed in {}.", units::seconds((to - from) as f64 / 1000.0))
        }
        (Status::Failed, _) => "failed.".to_owned(),
        (status, _) => format!("{} {}.", if status.has_ended() { "was" } else { "is" }, status.label()),
    }
}

fn figures(job: &Job) -> String {
    let figures: [(&str, Figure); 12] = [
        ("Latency, median", |of| of.latency_ms.map(units::milliseconds)),
        ("Latency, p90", |of| of.latency_p90_ms.map(units::milliseconds)),
        ("Latency, p95", |of| of.latency_p95_ms.map(units::milliseconds)),
        ("Latency, p99", |of| of.latency_p99_ms.map(units::milliseconds)),
        ("Throughput", |of| of.throughput.map(|it| format!("{} samples/s", units::three_figures(it)))),
        ("Times real time", |of| of.times_real_time.map(|it| format!("{}×", units::three_figures(it)))),
        ("Generation", |of| of.tokens_per_second.map(|it| format!("{} tokens/s", units::three_figures(it)))),
        ("Time to first token", |of| of.time_to_first_token_ms.map(units::milliseconds)),
        ("Size", |of| of.size_bytes.map(units::bytes)),
        ("Peak memory", |of| of.peak_memory_bytes.map(units::bytes)),
        ("Peak VRAM", |of| of.peak_vram_bytes.map(units::bytes)),
        ("Engine build", |of| of.engine_build_seconds.map(units::seconds)),
    ];
    let scores = job.scores.0.iter().map(|ScoreResult { value, baseline, score, .. }| {
        // As papers and model cards give a score against labels.
        let format = if score.format == ScoreFormat::Percent && !score.is_agreement {
            ScoreFormat::Decimal
        } else {
            score.format
        };
        (score.label.as_str(), baseline.map(|it| units::score(it, format)), Some(units::score(*value, format)))
    });
    let figures = figures.map(|(name, figure)| (name, figure(&job.baseline), figure(&job.metrics)));
    comparison(["Baseline", "Result"], figures.into_iter().chain(scores))
}

fn evaluator(job: &Job) -> String {
    let text = |value: Option<f64>| value.map(|value| format!("{value:.4}"));
    let rows = job.evaluator.iter().map(|metric| (metric.name.as_str(), text(metric.input), text(metric.output)));
    comparison(["Input model", "Result"], rows)
}

fn trials(job: &Job) -> String {
    let rows = job.trials.iter().zip(1..).map(|(trial, number)| {
        let settings: Vec<_> = trial.settings.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let metrics: Vec<_> = trial.metrics.iter().map(|(name, value)| format!("{name} {value:.4}")).collect();
        let result = if metrics.is_empty() { "no model".to_owned() } else { metrics.join(", ") };
        let kept = if trial.output.is_some() { "kept" } else { "" };
        vec![format!("  Trial {number}"), settings.join(" "), result, kept.to_owned()]
    });
    if job.trials.is_empty() { String::new() } else { table(&rows.collect::<Vec<_>>()) }
}

fn comparison<'a>(
    heads: [&str; 2],
    rows: impl IntoIterator<Item = (&'a str, Option<String>, Option<String>)>,
) -> String {
    let mut lines = vec![vec![String::new(), heads[0].to_owned(), heads[1].to_owned()]];
    for (name, before, after) in rows.into_iter().filter(|(_, before, after)| before.is_some() || after.is_some()) {
        let cell = |value: Option<String>| value.unwrap_or_else(|| "–".to_owned());
        lines.push(vec![format!("  {name}"), cell(before), cell(after)]);
    }
    if lines.len() > 1 { table(&lines) } else { String::new() }
}

pub fn time(at: Timestamp) -> String {
    let local = jiff::Timestamp::from_millisecond(at).map(|at| at.to_zoned_datetime(jiff::tz::TimeZone::system()));
    local.map(|at| at.strftime("%Y-%m-%d %H:%M:%S").to_string()).unwrap_or_default()
}
