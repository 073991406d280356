//! The commands that act on jobs which exist.

use clap::{ArgGroup, Subcommand};
use press_engine::{Engine, Place, Retry, Submission, recipes::Edit};
use press_records::{Error, Job, JobId, Kind, Result};

use crate::{
    amounts,
    client::Client,
    cluster::ClusterFlags,
    flags::{DataFlags, Following, trust},
    follow::{self, TICK},
    print, recipes, report,
};

#[derive(Subcommand)]
pub enum SteeringCommand {
    /// Cancel queued or running jobs, and return when their processes have gone
    Cancel {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<JobId>,
    },
    /// Run failed, cancelled or interrupted jobs again, from the last pass that they finished
    Retry {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<JobId>,
        /// Run every pass again
        #[arg(long)]
        no_cache: bool,
        /// Install this as well, as in 'transformers<5'
        #[arg(long, value_name = "PACKAGE")]
        with: Vec<String>,
        /// In place of the jobs' own limit: 2h, say, or none
        #[arg(long, value_name = "TIME", value_parser = amounts::time_limit)]
        time_limit: Option<u32>,
        /// Consent to the recipe's code as it is now
        #[arg(long)]
        trust: bool,
        /// Only put them in the queue
        #[arg(long)]
        add: bool,
        #[command(flatten)]
        following: Following,
        #[command(flatten)]
        cluster: Box<ClusterFlags>,
    },
    /// Run a job's recipe or a search as a new job, with any changes
    Rerun {
        id: JobId,
        #[command(flatten)]
        data: DataFlags,
        /// For a search, another quality budget
        #[arg(long, value_name = "POINTS")]
        max_quality_drop: Option<f64>,
        /// Change a value, as in passes.quantize.per_channel=true. What is not JSON is text, and null removes the key
        #[arg(long, value_name = "PATH=VALUE", value_parser = recipes::setting)]
        set: Vec<Edit>,
        /// Make the change to the recipe that the job has offered as a fix
        #[arg(long)]
        fix: bool,
        /// Name the new job
        #[arg(long)]
        name: Option<String>,
        /// Run every pass, even where its result is stored
        #[arg(long)]
        no_cache: bool,
        /// Build it even though its provider is absent here
        #[arg(long)]
        build_only: bool,
        /// Consent to the recipe's code as it is now
        #[arg(long)]
        trust: bool,
        /// Only put it in the queue
        #[arg(long)]
        add: bool,
        #[command(flatten)]
        following: Following,
    },
    /// Move queued jobs, in the order given
    #[command(group = ArgGroup::new("place").required(true))]
    Move {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<JobId>,
        /// To the head of the queue
        #[arg(long, group = "place")]
        first: bool,
        /// To its end
        #[arg(long, group = "place")]
        last: bool,
        /// To just before this job
        #[arg(long, value_name = "ID", group = "place")]
        before: Option<JobId>,
    },
    /// Give a job another name
    Rename { id: JobId, name: String },
    /// Set the time limit of jobs, running ones too
    Limit {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<JobId>,
        /// The limit: 2h, say, or none
        #[arg(value_parser = amounts::time_limit)]
        time: u32,
    },
    /// Keep jobs, with their models, logs and environments, through every clean-up
    Pin {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<JobId>,
    },
    /// Let jobs be cleaned and deleted again
    Unpin {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<JobId>,
    },
    /// Delete jobs, with their models, logs and measurements
    Delete {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<JobId>,
    },
}

impl Client {
    /// Whether the work succeeded.
    pub async fn steer(&self, command: SteeringCommand) -> Result<bool> {
        let engine = &self.engine;
        let ids = match command {
            SteeringCommand::Cancel { ids } => {
                engine.cancel(&ids).await?;
                until_stopped(engine, async |id| Ok(engine.job(id).await?.cancel_requested && ids.contains(&id)))
                    .await?;
                let jobs = engine.these_jobs(&ids).await?;
                self.print_jobs(&ids, &jobs, || jobs.iter().map(report::cancelled).collect::<Vec<_>>().join("\n"));
                return Ok(true);
            }
            SteeringCommand::Retry { ids, no_cache, with, time_limit, trust: given, add, following, cluster } => {
                let how = Retry {
                    no_cache,
                    extra_packages: with,
                    time_limit_seconds: time_limit,
                    cluster: cluster.cluster()?,
                };
                engine.retry(&ids, &how, &trust(given), !add).await?;
                self.say_plans(&engine.these_jobs(&ids).await?);
                return self.follow_unless(add, &ids, following).await;
            }
            SteeringCommand::Rerun {
                id,
                data,
                max_quality_drop,
                set,
                fix,
                name,
                no_cache,
                build_only,
                trust: given,
                add,
                following,
            } => {
                let earlier = engine.job(id).await?;
                if max_quality_drop.is_some() || matches!(earlier.kind(), Kind::Search { .. }) {
                    if !set.is_empty() || fix || name.is_some() || no_cache || build_only || add {
                        return Err(Error::new(
                            "wrong-input",
                            "A search can be run again only on other data or with another budget.",
                        )
                        .hint("For any other change, start a new search with `olive-press optimize`."));
                    }
                    let queued = engine.search_again(id, max_quality_drop, data.choice().as_ref()).await?;
                    return self.follow_search(queued, following).await;
                }
                let mut was = engine.rerun_of(id, fix).await?;
                was.draft.edit(&set)?;
                if earlier.options.remote.is_some() {
                    print::aside(&format!("Job {id} was sent to a cluster. This one is for this machine."));
                }
                let submission = Submission {
                    remote: None,
                    name: name.or_else(|| Some(was.draft.name.clone())),
                    data: data.choice().map(|it| it.with_columns_of(&earlier)).or(was.data),
                    task: was.task,
                    metric: was.metric,
                    measure: was.measure,
                    reuse: !no_cache,
                    build_only: build_only || was.build_only,
                    setup: was.setup,
                    trust: trust(given),
                    time_limit_seconds: was.time_limit_seconds.or(Some(0)),
                    urgent: !add,
                };
                let jobs = engine.submit_drafts(&[was.draft], &submission).await?;
                self.say_plans(&jobs);
                return self.follow_unless(add, &Vec::from_iter(jobs.iter().map(|job| job.id)), following).await;
            }
            SteeringCommand::Delete { ids } => {
                engine.delete(&ids).await?;
                self.print(&ids, || format!("Deleted {}.", print::counted(ids.len(), "job")));
                return Ok(true);
            }
            SteeringCommand::Move { ids, first, before, .. } => {
                let place = before.map_or(if first { Place::First } else { Place::Last }, Place::Before);
                engine.reorder(&ids, place).await.map(|()| ids)?
            }
            SteeringCommand::Rename { id, name } => engine.rename(id, &name).await.map(|()| vec![id])?,
            SteeringCommand::Limit { ids, time } => engine.limit_time(&ids, time).await.map(|()| ids)?,
            SteeringCommand::Pin { ids } => engine.pin(&ids, true).await.map(|()| ids)?,
            SteeringCommand::Unpin { ids } => engine.pin(&ids, false).await.map(|()| ids)?,
        };
        let jobs = engine.these_jobs(&ids).await?;
        self.print_jobs(&ids, &jobs, || report::jobs(&jobs, &[]));
        Ok(true)
    }

    async fn follow_unless(&self, only_add: bool, ids: &[JobId], following: Following) -> Result<bool> {
        if only_add {
            let (jobs, queue) = (self.engine.these_jobs(ids).await?, self.engine.queue().await?);
            self.print_jobs(ids, &jobs, || report::added(&jobs, &queue));
            return Ok(true);
        }
        let jobs = follow::own_jobs(&self.engine, ids, following).await?;
        self.print_jobs(ids, &jobs, || report::results(&jobs));
        Ok(follow::all_completed(ids, &jobs))
    }

    /// One job for one id, and an array for several.
    fn print_jobs(&self, ids: &[JobId], jobs: &[Job], text: impl FnOnce() -> String) {
        if ids.len() == 1 { self.print(&jobs.first(), text) } else { self.print(&jobs, text) }
    }
}

/// Until no job is at work that `is_stopping` holds for.
pub async fn until_stopped(engine: &Engine, is_stopping: impl AsyncFn(JobId) -> Result<bool>) -> Result<()> {
    loop {
        let mut waiting = false;
        for id in engine.active_jobs().await? {
            waiting |= is_stopping(id).await?;
        }
        if !waiting {
            return Ok(());
        }
        tokio::time::sleep(TICK).await;
        engine.tend().await?;
    }
}
