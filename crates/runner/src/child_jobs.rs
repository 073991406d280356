//! The builds that a search or a repair queues, and waits for.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Instant,
};

use press_home::secrets;
use press_jobs::{
    given_recipes::Origin,
    integrity::is_up_to_date,
    planning::{Work, usual_concurrency},
    stages::planned_stages,
};
use press_recipe::candidates::Proposal;
use press_records::{Context, Error, InBatch, Job, JobId, Options, Result, Status};
use press_runtime::{protocol::Observer, variables::Variables};
use press_store::{NewBatch, NewJob, NewRun, Requeue, Selection};

use crate::{attempt::Attempt, running::RunningJob, state::TICK};

/// How they are to be run.
#[derive(Clone, Copy)]
pub enum RunAs {
    /// As a batch, and measured later. Once one has ended, those that have not by then are cancelled.
    Candidates { model_bytes: u64, end_by: Option<Instant> },
    /// Alone, and measured like any job.
    Single,
}

/// A recipe to build, and where it comes from if that is not its parent.
pub struct Child(pub Proposal, pub Option<Origin>);

impl From<Proposal> for Child {
    fn from(proposal: Proposal) -> Self {
        Self(proposal, None)
    }
}

impl RunningJob<'_> {
    /// Returns them when they have ended, however they have. One that was deleted meanwhile is left out.
    pub async fn build_children(self, children: Vec<impl Into<Child>>, run_as: RunAs) -> Result<Vec<Job>> {
        let (attempt, store) = (self.attempt, self.attempt.runner.store);
        let ids = self.queue(children.into_iter().map(Into::into).collect(), run_as).await?;
        let until_ended = async |end_by: Option<Instant>| loop {
            let left = store.unfinished_among(&ids).await?;
            if left.is_empty() {
                return Ok(());
            }
            if end_by.is_some_and(|by| Instant::now() > by) && left.len() < ids.len() {
                self.cancel(&Vec::from_iter(left.iter().map(|it| it.0))).await?;
            }
            let done = ids.len() - left.len();
            attempt.tracker.progress(Some(done as f64 / ids.len() as f64), &format!("{done} of {} built", ids.len()));
            tokio::time::sleep(TICK).await;
        };
        let waiting = async {
            let end_by = if let RunAs::Candidates { end_by, .. } = run_as { end_by } else { None };
            let waited = self.runtime.scope.unless_cancelled(until_ended(end_by)).await;
            if waited.is_err() {
                self.cancel(&ids).await?;
                until_ended(None).await?;
            }
            waited
        };
        attempt.runner.lend(attempt.job.id, &ids, waiting).await?;
        store.jobs(Selection::These(&ids)).await
    }

    async fn cancel(self, ids: &[JobId]) -> Result<()> {
        let ended = if ids.is_empty() { Vec::new() } else { self.attempt.runner.store.cancel(ids).await? };
        ended.into_iter().for_each(|id| self.attempt.home.job(id).tidy());
        Ok(())
    }

    async fn queue(self, children: Vec<Child>, run_as: RunAs) -> Result<Vec<JobId>> {
        let (attempt, store) = (self.attempt, self.attempt.runner.store);
        let parent = &attempt.job;
        let (variables, secret) = secrets::split(attempt.scope.variables.clone());
        let concurrency = store.settings().await?.concurrency.unwrap_or_else(usual_concurrency);
        let mut jobs = Vec::new();
        for Child(Proposal { name, recipe }, origin) in children {
            // With the code that the user consented to, which is checked again when the job starts.
            let Origin { source, working_folder, requirements, code } = origin.unwrap_or_else(|| Origin {
                source: parent.source.clone(),
                working_folder: parent.working_folder.clone(),
                requirements: parent.options.requirements.clone(),
                code: parent.options.code.clone(),
            });
            let (folder, inherited) = (Path::new(&working_folder), Work::of_job(parent));
            let requirements = requirements.filter(|_| inherited.python.is_none()).map(PathBuf::from);
            let work = Work { name: &name, recipe: &recipe, working_folder: folder, requirements, ..inherited };
            let planned = work.plan(attempt.home, &self.runtime.hardware, &variables)?;
            let batch = match run_as {
                RunAs::Candidates { model_bytes, .. } => {
                    let (name, gpus) = (parent.name.clone(), planned.gpus);
                    Some(InBatch { name, concurrency, measured_later: true, model_bytes, gpus })
                }
                RunAs::Single => None,
            };
            let data = parent.options.data.clone();
            let options =
                Options { data, code, batch, agent: parent.options.agent.clone(), ..work.options(planned.plan) };
            jobs.push(NewJob {
                stages: planned_stages(&recipe, folder, &options),
                urgent: true,
                source,
                working_folder,
                variables: variables.clone(),
                notes: Vec::new(),
                machine: parent.machine.clone(),
                time_limit_seconds: None,
                parent: Some(parent.id),
                name,
                recipe,
                options,
            });
        }
        let write_files = |id: JobId| {
            let (own, rows) = (attempt.home.make_room(id)?, attempt.folder.data());
            if parent.options.data.is_some() {
                fs::hard_link(&rows, own.data())
                    .or_else(|_| fs::copy(&rows, own.data()).map(drop))
                    .doing("write", own.data())?;
            }
            secrets::save(&own, &secret)
        };
        let (mut ids, jobs) = self.resume(jobs, &secret).await?;
        if jobs.is_empty() || matches!(run_as, RunAs::Single) {
            ids.extend(store.add(&jobs, |_, id| write_files(id)).await?);
            return Ok(ids);
        }
        // No later batch is to take one of them for a run of its own.
        let runs = jobs.into_iter().map(|job| NewRun::Job(Box::new(job), format!("of job {}", parent.id))).collect();
        let batch =
            NewBatch { name: parent.name.clone(), file: String::new(), urgent: true, runs, measurements: Vec::new() };
        let id = store.add_batches(vec![batch], |_, _, id| write_files(id)).await?[0];
        ids.extend(store.batch(&id.to_string()).await?.runs);
        Ok(ids)
    }

    /// The builds of an earlier attempt that can stand for these, and the rest. One that did not complete is queued again.
    async fn resume(self, wanted: Vec<NewJob>, secret: &Variables) -> Result<(Vec<JobId>, Vec<NewJob>)> {
        let Attempt { job: parent, home, runner, .. } = self.attempt;
        let mut earlier = runner.store.jobs(Selection::These(parent.kind().reads())).await?;
        earlier.retain(|job| job.created_at >= parent.options.rebuild_from.unwrap_or(0).max(parent.created_at));
        let (mut ids, mut new) = (Vec::new(), Vec::new());
        for job in wanted {
            let is_same =
                |it: &&Job| it.recipe == job.recipe && it.options.plan.environment == job.options.plan.environment;
            let resumed = match earlier.iter().rfind(is_same) {
                Some(same) if same.status == Status::Completed => {
                    is_up_to_date(home, runner.store, same).await.then_some(same.id)
                }
                Some(&Job { id, .. }) => {
                    let NewJob { options, variables, stages, .. } = job.clone();
                    let again = [Requeue { id, urgent: true, options, variables, stages, time_limit_seconds: None }];
                    runner.store.requeue(&again, |_| secrets::save(&home.job(id), secret)).await.map(|_| Some(id))?
                }
                None => None,
            };
            match resumed {
                Some(id) => ids.push(id),
                None => new.push(job),
            }
        }
        Ok((ids, new))
    }
}

/// The one job that was waited for, if it has completed.
pub fn completed(mut jobs: Vec<Job>, otherwise: &str) -> Result<Job> {
    match jobs.pop() {
        Some(job) if job.status == Status::Completed => Ok(job),
        Some(Job { id, error: Some(error), .. }) => {
            Err(Error::new("candidate-failed", format!("{otherwise} Job {id} failed: {}", error.message))
                .hint(error.hint))
        }
        _ => Err(Error::new("candidate-failed", format!("{otherwise} Its job was cancelled."))),
    }
}
