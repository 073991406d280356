//! What the user does to jobs that exist. A request about several jobs is carried out for all of them or for none.

use std::{collections::HashSet, fs, path::Path};

use press_home::secrets;
use press_jobs::{
    diagnosis,
    planning::{Work, check_packages},
    stages::planned_stages,
};
use press_recipe::Requirements;
use press_records::{Cluster, Error, Job, JobId, Options, Result};
use press_runtime::variables;
use press_store::{Place, Requeue, unknown_job};
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{
    DataChoice, Engine, Review, Setup, Trust,
    recipes::Draft,
    submit::{job_name, limit_or},
};

/// What changes for the next attempt.
#[derive(Debug, Clone, Default, Deserialize, Type)]
pub struct Retry {
    /// Build every pass again. Otherwise it resumes from the last one that it finished.
    pub no_cache: bool,
    /// Requirements to install as well.
    pub extra_packages: Vec<String>,
    /// In place of the job's own. 0 is no limit.
    pub time_limit_seconds: Option<u32>,
    /// Beats the settings of a job that runs on a cluster.
    pub cluster: Cluster,
}

/// A job as it was asked for, from which a new one can be made.
#[derive(Debug, Clone, Serialize, Type)]
pub struct Rerun {
    pub draft: Draft,
    pub data: Option<DataChoice>,
    pub task: Option<String>,
    pub metric: Option<String>,
    pub measure: bool,
    pub build_only: bool,
    pub setup: Setup,
    pub time_limit_seconds: Option<u32>,
}

impl Retry {
    fn applied_to(&self, mut job: Job) -> Result<Job> {
        check_packages(&self.extra_packages)?;
        let options = &mut job.options;
        for package in &self.extra_packages {
            options
                .extra_packages
                .retain(|earlier| Requirements::package_of(earlier) != Requirements::package_of(package));
            options.extra_packages.push(package.clone());
        }
        // Its batch has been measured without it.
        options.batch.iter_mut().for_each(|batch| batch.measured_later = false);
        if let Some(remote) = &mut options.remote {
            (remote.cluster, remote.asked_at) = (self.cluster.clone().over(remote.cluster.clone()), press_store::now());
            remote.cluster.validate()?;
        } else if self.cluster != Cluster::default() {
            return Err(Error::new("no-cluster", format!("Job {} runs on this machine, not on a cluster.", job.id))
                .hint("Run its batch with --runner dask."));
        }
        if self.no_cache {
            (options.reuse, options.rebuild_from) = (false, Some(press_store::now()));
        }
        Ok(Job { time_limit_seconds: limit_or(self.time_limit_seconds, job.time_limit_seconds), ..job })
    }
}

impl Engine {
    /// A running job ends a moment later, when its processes have gone.
    pub async fn cancel(&self, ids: &[JobId]) -> Result<()> {
        self.require(ids).await?;
        self.store.cancel(ids).await?.into_iter().for_each(|id| self.home.job(id).tidy());
        Ok(())
    }

    /// A review of a job that is to be retried, whose code may have changed and whose environment may have gone.
    pub async fn review_retry(&self, id: JobId, how: &Retry) -> Result<Review> {
        let job = how.applied_to(self.store.job(id).await?.readable()?)?;
        let work = Work::of_retry(&job);
        let plan = Some(work.plan(&self.home, self.hardware(), &variables::current())?.plan);
        let code = self.unconsented(work.code(&self.home)?).await?;
        Ok(Review { path: id.to_string(), name: job.name, code, plan, ..Review::default() })
    }

    /// Queues failed, cancelled or interrupted jobs again, with this process's variables. Urgent ones run even if the
    /// queue has not been started.
    pub async fn retry(&self, ids: &[JobId], how: &Retry, trust: &Trust, urgent: bool) -> Result<()> {
        let (mut requeued, mut secrets) = (Vec::new(), Vec::new());
        for id in self.require(ids).await? {
            let job = how.applied_to(self.store.job(id).await?.readable()?)?;
            let (work, folder) = (Work::of_retry(&job), Path::new(&job.working_folder));
            let code = work.code(&self.home)?;
            if let Some(code) = &code {
                self.require_consent(&job.name, code, trust).await?;
                self.store.remember_consent(code).await?;
            }
            let (variables, own_secrets) = self.variables_for(&job.recipe, folder).await?;
            let plan = work.plan(&self.home, self.hardware(), &variables)?.plan;
            let (options, time_limit_seconds) = (Options { code, plan, ..job.options }, job.time_limit_seconds);
            let stages = planned_stages(&job.recipe, folder, &options);
            requeued.push(Requeue { id, urgent, options, variables, stages, time_limit_seconds });
            secrets.push(own_secrets);
        }
        let write_files = |index: usize| secrets::save(&self.home.job(requeued[index].id), &secrets[index]);
        if let Some(id) = self.store.requeue(&requeued, write_files).await? {
            return Err(wrong_status(&self.store.job(id).await?, "retried").hint("Rerun it to get a new job."));
        }
        self.tend().await.map(drop)
    }

    /// `with_fix` makes the change that the job's `fix` names.
    pub async fn rerun_of(&self, id: JobId, with_fix: bool) -> Result<Rerun> {
        let job = self.store.job(id).await?.readable()?;
        let no_fix = || Error::new("no-fix", format!("No change to the recipe of job {id} is known that would help."));
        let fix = with_fix.then(|| diagnosis::fix(&job).ok_or_else(no_fix)).transpose()?;
        let Job { name, recipe, source, working_folder, options, time_limit_seconds, .. } = job;
        if !options.kind.is_build() {
            return Err(Error::new(
                "no-recipe",
                format!("Job {id} only measured other models, so it has no recipe to run."),
            )
            .hint(format!("Measure them again: olive-press compare {id} --measure")));
        }
        let data = options.data.map(|data| DataChoice {
            path: data.path,
            text_columns: data.text_columns,
            label_column: Some(data.label_column.unwrap_or_else(|| "none".to_owned())),
        });
        let own_folder = Path::new(&source).parent().filter(|folder| folder.is_dir());
        let folder = own_folder.map_or(working_folder.clone(), |folder| folder.display().to_string());
        let found = Requirements::find(&Path::new(&folder).join("recipe"), working_folder.as_ref());
        let setup = Setup {
            ignore_requirements: options.requirements.is_none() && found.is_some(),
            requirements: options.requirements.filter(|file| found.as_deref() != Some(file.as_ref())),
            extra_packages: options.extra_packages,
            python: options.python,
            gpu: options.gpu,
        };
        let mut draft = Draft { id: None, name, text: format!("{recipe:#}\n"), folder, source: Some(source) };
        fix.map_or(Ok(()), |fix| draft.edit(&fix.edits))?;
        Ok(Rerun {
            draft,
            data,
            task: options.task,
            metric: options.metric.map(|it| it.path),
            measure: options.measure,
            build_only: options.build_only,
            setup,
            time_limit_seconds,
        })
    }

    /// In the order given.
    pub async fn reorder(&self, ids: &[JobId], place: Place) -> Result<()> {
        match self.store.reorder(&self.require(ids).await?, place).await? {
            Some(id) => Err(wrong_status(&self.store.job(id).await?, "given a place in the queue")),
            None => Ok(()),
        }
    }

    pub async fn rename(&self, id: JobId, name: &str) -> Result<()> {
        self.require(&[id]).await?;
        let name = job_name(name)?.ok_or_else(|| Error::new("invalid-name", "A job's name cannot be empty."))?;
        self.store.rename(id, &name).await
    }

    pub async fn pin(&self, ids: &[JobId], pinned: bool) -> Result<()> {
        self.store.pin(&self.require(ids).await?, pinned).await
    }

    /// It applies at once to a job that is running. 0 is no limit.
    pub async fn limit_time(&self, ids: &[JobId], seconds: u32) -> Result<()> {
        self.store.limit_time(&self.require(ids).await?, limit_or(Some(seconds), None)).await
    }

    /// With their models, logs and measurements.
    pub async fn delete(&self, ids: &[JobId]) -> Result<()> {
        let ids = self.require(ids).await?;
        let deleted: HashSet<&JobId> = ids.iter().collect();
        let mut needed = self.needed_jobs().await?;
        needed.retain(|(id, by)| deleted.contains(id) && !deleted.contains(by));
        if let Some((id, by)) = needed.first() {
            let message = format!("Job {id} cannot be deleted: job {by}, which has yet to end, reads its model.");
            return Err(Error::new("in-use", message).hint("Wait for that job, or cancel it."));
        }
        self.mark_removals(&ids);
        if let Some(id) = self.store.delete(&ids).await? {
            let job = self.store.job(id).await?;
            return Err(if job.pinned {
                Error::new("pinned", format!("Job {id} is pinned, so it cannot be deleted.")).hint("Unpin it first.")
            } else {
                wrong_status(&job, "deleted").hint("Cancel it first.")
            });
        }
        let orphans = self.store.orphaned().await?;
        self.mark_removals(&orphans);
        self.store.delete(&orphans).await?;
        self.remove_files(&[ids, orphans].concat()).await
    }

    /// Each job whose model an unfinished job reads, with that job.
    pub(crate) async fn needed_jobs(&self) -> Result<Vec<(JobId, JobId)>> {
        let mut needed = Vec::new();
        for job in self.store.jobs(press_store::Selection::Unfinished).await? {
            let folder = Path::new(&job.working_folder);
            let paths = press_recipe::input_paths(&job.recipe).into_iter().map(|path| folder.join(path));
            let real = paths.chain([folder.to_owned()]).filter_map(|path| fs::canonicalize(path).ok());
            if job.batch.is_none() || job.status.is_active() {
                needed.extend(job.kind().reads().iter().map(|&id| (id, job.id)));
            }
            needed.extend(real.filter_map(|path| Some((self.home.job_of(&path)?, job.id))));
        }
        Ok(needed)
    }

    /// The same ids, each once, if every one is a job's.
    async fn require(&self, ids: &[JobId]) -> Result<Vec<JobId>> {
        if let Some(id) = self.store.first_unknown(ids).await? {
            return Err(unknown_job(id));
        }
        let mut seen = HashSet::new();
        Ok(ids.iter().copied().filter(|id| seen.insert(*id)).collect())
    }
}

fn wrong_status(job: &Job, done: &str) -> Error {
    Error::new("wrong-status", format!("Job {} is {}, so it cannot be {done}.", job.id, job.status.label()))
}
