//! Where the time of a job or a batch went, and which stage held it up.
//!
//! A stage that is starved runs few tasks a second too, so rates cannot name the bottleneck. It is judged by time: each
//! moment is shared among the stages that were at work in it, and waiting counts for the stage that was waited for.

use press_records::{Job, JobId, StageKind, StageStatus, Timestamp};
use serde::Serialize;
use specta::Type;

use crate::units;

const WAITING: &str = "waiting";

#[derive(Debug, Clone, PartialEq, Serialize, Type)]
pub struct TimeUse {
    /// Names the bottleneck, and what would help.
    pub sentence: String,
    pub bottleneck: Option<String>,
    /// From when the first job was queued to when the last one ended.
    pub seconds: f64,
    pub stages: Vec<StageUse>,
    pub timeline: Vec<Lane>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Type)]
pub struct StageUse {
    pub name: String,
    /// Absent for waiting.
    pub kind: Option<StageKind>,
    /// Those that were reused count here too.
    pub done: u32,
    pub failed: u32,
    pub reused: u32,
    /// Of those that were not reused.
    pub mean_seconds: Option<f64>,
    /// While any was at work.
    pub per_second: Option<f64>,
    /// The mean number at work, while any was.
    pub concurrency: Option<f64>,
    /// The share of the whole time in which any was at work.
    pub busy: f64,
    /// How long tasks waited for it in all.
    pub waited_seconds: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Type)]
pub struct Lane {
    pub job: JobId,
    pub name: String,
    pub spans: Vec<Span>,
}

/// In seconds from the start.
#[derive(Debug, Clone, PartialEq, Serialize, Type)]
pub struct Span {
    /// Its place among the stages. Waiting is the first.
    pub stage: usize,
    pub from: f64,
    pub to: f64,
}

pub fn time_use(jobs: &[Job], now: Timestamp) -> TimeUse {
    let start = jobs.iter().map(|job| job.created_at).min().unwrap_or(now);
    let since = |at: Timestamp| (at - start).max(0) as f64 / 1000.0;
    let seconds = jobs.iter().map(|job| since(job.finished_at.unwrap_or(now))).fold(0.0, f64::max);
    let mut stages = vec![StageUse { name: WAITING.to_owned(), ..StageUse::default() }];
    let (mut timeline, mut worked) = (Vec::new(), vec![0.0]);
    for job in jobs {
        let waited = Span {
            stage: 0,
            from: since(job.created_at),
            to: since(job.started_at.or(job.finished_at).unwrap_or(now)),
        };
        (stages[0].done, worked[0]) =
            (stages[0].done + u32::from(job.started_at.is_some()), worked[0] + waited.to - waited.from);
        let mut spans = vec![waited];
        for (stage, began) in job.stages.iter().filter_map(|stage| Some((stage, since(stage.started_at?)))) {
            let at = stages
                .iter()
                .position(|known| known.name == stage.name && known.kind == Some(stage.kind))
                .unwrap_or_else(|| {
                    stages.push(StageUse { name: stage.name.clone(), kind: Some(stage.kind), ..StageUse::default() });
                    worked.push(0.0);
                    stages.len() - 1
                });
            let own = &mut stages[at];
            own.done += u32::from(stage.status == StageStatus::Done);
            own.failed += u32::from(stage.status == StageStatus::Failed);
            own.reused += u32::from(stage.cached);
            own.waited_seconds += stage.waited_seconds;
            worked[at] += if stage.cached || stage.status != StageStatus::Done { 0.0 } else { stage.seconds };
            let to = if stage.status == StageStatus::Running { since(now) } else { began + stage.seconds };
            spans.extend((stage.waited_seconds > 0.0).then_some(Span {
                stage: 0,
                from: began - stage.waited_seconds,
                to: began,
            }));
            spans.push(Span { stage: at, from: began, to });
        }
        timeline.push(Lane { job: job.id, name: job.name.clone(), spans });
    }

    let (sweep, idle) = sweep(&timeline, stages.len());
    for ((stage, time), worked) in stages.iter_mut().zip(&sweep).zip(worked) {
        let (built, is_used) = (stage.done.saturating_sub(stage.reused), time.any > 0.0);
        stage.mean_seconds = (built > 0).then(|| worked / f64::from(built));
        stage.per_second = is_used.then(|| f64::from(stage.done) / time.any);
        stage.concurrency = is_used.then(|| time.all / time.any);
        stage.busy = if is_used { (time.any / seconds).min(1.0) } else { 0.0 };
    }
    let share = |at: usize| if at == 0 { idle } else { sweep[at].shared };
    let slowest = (0..stages.len()).max_by(|a, b| share(*a).total_cmp(&share(*b))).filter(|at| share(*at) > 0.0);
    let sentence = slowest.map_or_else(
        || "Nothing has run yet.".to_owned(),
        |at| sentence(&stages[at], share(at), seconds, jobs.len() > 1),
    );
    TimeUse { sentence, bottleneck: slowest.map(|at| stages[at].name.clone()), seconds, stages, timeline }
}

#[derive(Clone, Default)]
struct Seconds {
    /// In which any task was at work.
    any: f64,
    /// Of all tasks, added up.
    all: f64,
    /// With each moment shared among all the tasks at work in it.
    shared: f64,
}

/// For each stage, and the time in which there was only waiting.
fn sweep(timeline: &[Lane], stages: usize) -> (Vec<Seconds>, f64) {
    let spans = timeline.iter().flat_map(|lane| &lane.spans).filter(|span| span.to > span.from);
    let mut edges = Vec::from_iter(spans.flat_map(|span| [(span.from, span.stage, 1.0), (span.to, span.stage, -1.0)]));
    edges.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut times, mut active, mut idle, mut last) = (vec![Seconds::default(); stages], vec![0.0; stages], 0.0, 0.0);
    for (at, stage, change) in edges {
        let (length, working) = (at - last, active[1..].iter().sum::<f64>());
        for (time, count) in times.iter_mut().zip(&active).filter(|(_, count)| **count > 0.0) {
            *time = Seconds {
                any: time.any + length,
                all: time.all + length * count,
                shared: time.shared + length * count / working.max(1.0),
            };
        }
        idle += if working == 0.0 && active[0] > 0.0 { length } else { 0.0 };
        (active[stage], last) = (active[stage] + change, at);
    }
    (times, idle)
}

fn sentence(stage: &StageUse, own: f64, whole: f64, is_batch: bool) -> String {
    let built = stage.done.saturating_sub(stage.reused);
    let help = match stage.kind {
        None => "None of its jobs was running then: other jobs were ahead, or the queue was not running.",
        _ if stage.done == 0 && stage.failed > 0 => "It failed, and its job says why.",
        Some(StageKind::Environment) => "It is built only once, so the next run will be quicker.",
        Some(StageKind::Download) => "A model is downloaded once. A nearer mirror (HF_ENDPOINT) would help.",
        Some(StageKind::Dispatch) => "More workers would help, or ones that are already running.",
        Some(StageKind::Transfer) => "A file is sent only once, so a further batch on the same model will be quicker.",
        Some(StageKind::Probe) => "Fewer, larger jobs would help.",
        Some(StageKind::Startup) if is_batch => {
            "Olive is imported once for all runs, so this takes no longer for a larger batch."
        }
        Some(StageKind::Startup) => "Jobs that follow each other share one import, so a batch would help.",
        Some(StageKind::Pass) if !is_batch || built <= 1 => {
            "Its result is stored, so variants that keep it unchanged will reuse it."
        }
        Some(StageKind::Pass) if stage.concurrency < Some(1.5) => {
            "It ran one at a time, so a higher concurrency would help if there are cores to spare."
        }
        Some(StageKind::Pass) => "It already runs in parallel, so only more cores or fewer variants would help.",
        Some(StageKind::Evaluation) => {
            "Taking the evaluator out of the recipe would help, since the result is measured anyway."
        }
        Some(StageKind::Verification) => "That is the time that the models take to load, so a faster disk would help.",
        Some(StageKind::Inputs | StageKind::Measurement) => {
            "Less data would help, or building with no measurement and measuring only the best."
        }
    };
    format!(
        "The bottleneck is `{}`, with {} of {} ({:.0}%). {help}",
        stage.name,
        units::seconds(own),
        units::seconds(whole),
        100.0 * own / whole
    )
}
