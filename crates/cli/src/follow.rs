//! Waits for jobs, and shows their progress on standard error.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use press_engine::{Engine, JobFilter, LogFilter, LogReader};
use press_records::{Job, JobId, Result, StageStatus, Status};

use crate::{flags::Following, print, progress::Progress, report};

pub const TICK: Duration = Duration::from_millis(100);

/// For the command that queued the jobs: Ctrl-C cancels them, and a second Ctrl-C stops waiting for that.
pub async fn own_jobs(engine: &Engine, ids: &[JobId], following: Following) -> Result<Vec<Job>> {
    let cancelling = async {
        if tokio::signal::ctrl_c().await.is_err() {
            return std::future::pending().await;
        }
        print::aside("Cancelling.");
        engine.cancel(ids).await?;
        let _ = tokio::signal::ctrl_c().await;
        engine.these_jobs(ids).await
    };
    tokio::select! {
        jobs = jobs(engine, ids, following) => jobs,
        jobs = cancelling => jobs,
    }
}

/// One that was deleted meanwhile has not completed.
pub fn all_completed(ids: &[JobId], jobs: &[Job]) -> bool {
    let completed: BTreeSet<JobId> =
        jobs.iter().filter(|job| job.status == Status::Completed).map(|job| job.id).collect();
    ids.iter().all(|id| completed.contains(id))
}

/// Until they have ended, or the rest are held in a queue that is not running.
pub async fn jobs(engine: &Engine, ids: &[JobId], following: Following) -> Result<Vec<Job>> {
    watch(engine, Some(ids.iter().copied().collect()), following).await?;
    engine.these_jobs(ids).await
}

/// Until nothing is running or due. Returns what ended meanwhile, or else since the queue was last started.
pub async fn queue(engine: &Engine, following: Following) -> Result<Vec<Job>> {
    let mut ended = watch(engine, None, following).await?;
    let round: BTreeSet<JobId> = engine.latest_round().await?.iter().map(|job| job.id).collect();
    if ended.is_empty() || !ended.is_disjoint(&round) {
        ended.extend(round);
    }
    let mut jobs = engine.these_jobs(&Vec::from_iter(ended)).await?;
    jobs.retain(|job| job.status.has_ended() && !job.is_spent_measurement());
    Ok(jobs)
}

/// Shows some jobs, or else all, until none of them will change by itself. Returns those that it saw unfinished.
async fn watch(engine: &Engine, only: Option<BTreeSet<JobId>>, following: Following) -> Result<BTreeSet<JobId>> {
    let is_watched = |id: &JobId| only.as_ref().is_none_or(|only| only.contains(id));
    let statuses = vec![Status::Queued, Status::SettingUp, Status::Running, Status::Measuring];
    let (filter, mut view) = (JobFilter { statuses, ..JobFilter::default() }, View::new(engine, following));
    let (mut seen, mut listed, mut has_unfinished) = (BTreeSet::new(), None, true);
    loop {
        // Before the queue, so that a job whose runner has died is seen too.
        let revision = Some(engine.revisions().await?.list);
        if listed != revision {
            let unfinished: Vec<JobId> = engine.list(&filter).await?.into_iter().filter(is_watched).collect();
            (listed, has_unfinished) = (revision, !unfinished.is_empty());
            seen.extend(unfinished);
        }
        let queue = engine.tend().await?;
        // Only those at work are read whole, so that following a long queue does not load the machine.
        let shown = engine.active_jobs().await?.into_iter().filter(is_watched).chain(view.shown.keys().copied());
        view.show(&engine.these_jobs(&Vec::from_iter(shown)).await?, has_unfinished)?;
        if queue.active + queue.due == 0 || !has_unfinished {
            return Ok(seen);
        }
        tokio::time::sleep(TICK).await;
    }
}

struct View<'a> {
    engine: &'a Engine,
    following: Following,
    progress: Progress,
    shown: BTreeMap<JobId, Shown>,
}

/// How much of a job has been printed.
struct Shown {
    stages: usize,
    /// With `--verbose`.
    log: Option<LogReader>,
}

impl<'a> View<'a> {
    fn new(engine: &'a Engine, following: Following) -> Self {
        Self { engine, following, progress: Progress::new(), shown: BTreeMap::new() }
    }

    fn show(&mut self, jobs: &[Job], has_unfinished: bool) -> Result<()> {
        jobs.iter().try_for_each(|job| self.show_job(job))?;
        self.shown.retain(|id, _| jobs.iter().any(|job| job.id == *id && job.status.is_active()));
        if has_unfinished && self.shown.is_empty() {
            self.progress.show("Queued", Some(0.0), "waiting for its turn");
        }
        Ok(())
    }

    fn show_job(&mut self, job: &Job) -> Result<()> {
        // The runs of a batch overlap, so each gets one line when it ends.
        let (progress, is_run) = (&self.progress, job.batch.is_some() && job.kind().is_build());
        let log = self.following.verbose.then(|| self.engine.open_log(job.id, &LogFilter::default())).transpose()?;
        let shown = self.shown.entry(job.id).or_insert_with(|| {
            if !is_run {
                progress.line(&format!("Job {}: {}", job.id, job.name));
            }
            Shown { stages: 0, log }
        });
        if let Some(log) = &mut shown.log {
            progress.above(|| log.catch_up(|_, _, line| print::aside(line)))?;
        }
        for stage in job.stages.iter().skip(shown.stages) {
            match stage.status {
                StageStatus::Pending => break,
                StageStatus::Running => {
                    let Some(own) = &job.progress else { break };
                    let of = if is_run { format!("Job {}: ", job.id) } else { String::new() };
                    let left = own.seconds_left.map(|it| format!(" (about {} left)", press_engine::units::roughly(it)));
                    let place = format!("{of}{}{}", own.doing, left.unwrap_or_default());
                    let done = own.done.or(stage.progress);
                    match &stage.activity {
                        Some(activity) => progress.show(&place, done, activity),
                        None => progress.draw(&place, done.unwrap_or(0.0), &self.engine.last_logged(job.id)),
                    }
                    break;
                }
                _ => {
                    if !is_run {
                        progress.line(&report::stage(stage));
                    } else if stage.status == StageStatus::Failed && job.status.is_active() {
                        progress.line(&format!("Job {} ({}):{}", job.id, job.name, report::stage(stage)));
                    }
                    shown.stages += 1;
                }
            }
        }
        if is_run && job.status.has_ended() {
            progress.line(&format!("Job {} ({}) {}", job.id, job.name, report::ended(job)));
        }
        Ok(())
    }
}
