//! Waits for jobs, and shows their progress on standard error.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use press_engine::Engine;
use press_records::{Job, JobId, Result, StageStatus, Status};

use crate::{arguments::Following, print, progress::Progress, report};

pub const TICK: Duration = Duration::from_millis(100);

/// For the command that queued the jobs: Ctrl-C cancels them, and a second Ctrl-C stops waiting for that.
pub async fn own_jobs(engine: &Engine, ids: &[JobId], following: Following) -> Result<Vec<Job>> {
    let cancelling = async {
        if tokio::signal::ctrl_c().await.is_err() {
            return std::future::pending().await;
        }
        print::aside("Cancelling.");
        // Last first, so that the runner does not start the next job in between.
        for &id in ids.iter().rev() {
            engine.cancel(id).await?;
        }
        let _ = tokio::signal::ctrl_c().await;
        engine.these_jobs(ids).await
    };
    tokio::select! {
        jobs = jobs(engine, ids, following) => jobs,
        jobs = cancelling => jobs,
    }
}

/// Until they have ended, or the rest are held in a queue that is not running.
pub async fn jobs(engine: &Engine, ids: &[JobId], following: Following) -> Result<Vec<Job>> {
    let mut view = View::new(engine, following);
    loop {
        let queue = engine.tend().await?;
        let jobs = engine.these_jobs(ids).await?;
        view.show(&jobs)?;
        let at_rest = queue.active + queue.due == 0 && !jobs.iter().any(|job| job.status.is_active());
        if at_rest || jobs.iter().all(|job| job.status.has_ended()) {
            return Ok(jobs);
        }
        tokio::time::sleep(TICK).await;
    }
}

/// Until nothing is running or due. Returns what ended meanwhile, or else since the queue was last started.
pub async fn queue(engine: &Engine, following: Following) -> Result<Vec<Job>> {
    let mut view = View::new(engine, following);
    let mut revision = engine.revision().await?;
    let mut watched: BTreeMap<JobId, Job> =
        engine.unfinished_jobs().await?.into_iter().map(|job| (job.id, job)).collect();
    let mut ended = BTreeSet::new();
    loop {
        let queue = engine.tend().await?;
        let changes = engine.changes(Some(revision)).await?;
        revision = changes.revision;
        watched.extend(changes.jobs.into_iter().map(|job| (job.id, job)));
        view.show(watched.values())?;
        ended.extend(watched.extract_if(.., |_, job| job.status.has_ended()).map(|(id, _)| id));
        if queue.active + queue.due == 0 {
            break;
        }
        tokio::time::sleep(TICK).await;
    }
    let round: BTreeSet<JobId> = engine.latest_round().await?.iter().map(|job| job.id).collect();
    if ended.is_empty() || !ended.is_disjoint(&round) {
        ended.extend(round);
    }
    engine.these_jobs(&Vec::from_iter(ended)).await
}

pub fn drain_log(engine: &Engine, id: JobId, offset: &mut u64, mut each: impl FnMut(&str)) -> Result<()> {
    loop {
        let chunk = engine.read_log(id, *offset)?;
        if chunk.next <= *offset {
            return Ok(());
        }
        *offset = chunk.next;
        each(&chunk.text);
    }
}

struct View<'a> {
    engine: &'a Engine,
    following: Following,
    progress: Progress,
    shown: BTreeMap<JobId, Shown>,
}

/// How much of a job has been printed.
#[derive(Default)]
struct Shown {
    stages: usize,
    log_offset: u64,
    last_line: String,
}

impl<'a> View<'a> {
    fn new(engine: &'a Engine, following: Following) -> Self {
        Self { engine, following, progress: Progress::new(), shown: BTreeMap::new() }
    }

    fn show<'j>(&mut self, jobs: impl IntoIterator<Item = &'j Job>) -> Result<()> {
        let (mut waiting, mut working) = (false, false);
        for job in jobs {
            waiting |= job.status == Status::Queued;
            working |= job.status.is_active();
            if job.status.is_active() || self.shown.contains_key(&job.id) {
                self.show_job(job)?;
            }
        }
        if waiting && !working {
            self.progress.spin("queued");
        }
        Ok(())
    }

    fn show_job(&mut self, job: &Job) -> Result<()> {
        let progress = &self.progress;
        let shown = self.shown.entry(job.id).or_insert_with(|| {
            progress.line(&format!("Job {}: {}", job.id, job.name));
            Shown::default()
        });
        drain_log(self.engine, job.id, &mut shown.log_offset, |text| {
            if self.following.verbose {
                progress.line(text.trim_end_matches('\n'));
            }
            text.lines().next_back().unwrap_or_default().clone_into(&mut shown.last_line);
        })?;
        for stage in job.stages.iter().skip(shown.stages) {
            match stage.status {
                StageStatus::Pending => break,
                StageStatus::Running => {
                    let place = format!("{}/{} {}", shown.stages + 1, job.stages.len(), stage.name);
                    match &stage.activity {
                        Some(activity) => progress.show(&place, stage.progress, activity),
                        None => progress.draw(&place, shown.stages as f64 / job.stages.len() as f64, &shown.last_line),
                    }
                    break;
                }
                _ => {
                    progress.line(&report::stage(stage));
                    shown.stages += 1;
                }
            }
        }
        Ok(())
    }
}
