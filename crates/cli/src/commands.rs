use press_engine::{EXAMPLES, Engine};
use press_records::{Job, JobId, Result, Status};
use serde::Serialize;
use serde_json::json;

use crate::{
    arguments::{ClientCommand, Following, QueueAction, Recipes, trust},
    follow::{self, TICK},
    machine_report, print, report,
};

pub struct Client {
    pub engine: Engine,
    pub json: bool,
}

impl Client {
    /// Whether the work succeeded.
    pub async fn run(&self, command: Box<ClientCommand>) -> Result<bool> {
        let engine = &self.engine;
        match *command {
            ClientCommand::Run { recipes, following } => return self.run_recipes(recipes, following).await,
            ClientCommand::Wait { ids, following } => return self.wait(&ids, following).await,
            ClientCommand::Retry { id, trust: given, following } => {
                engine.retry(id, &trust(given)).await?;
                let job = follow::own_jobs(engine, &[id], following).await?.remove(0);
                self.print(&job, || report::result(&job));
                return Ok(job.status == Status::Completed);
            }
            ClientCommand::Example { name: Some(name), following } => {
                let files = engine.unpack_example(&name)?;
                let recipes = Recipes { paths: vec![files.recipe.into()], data: files.data, ..Recipes::default() };
                return self.run_recipes(recipes, following).await;
            }
            ClientCommand::Example { name: None, .. } => self.print(&EXAMPLES, || report::examples(&EXAMPLES)),
            ClientCommand::Add(recipes) => {
                let jobs = self.submit(&recipes, false).await?;
                let queue = engine.queue().await?;
                self.print(&jobs, || report::added(&jobs, &queue));
            }
            ClientCommand::Queue { action } => {
                let queue = match action {
                    Some(QueueAction::Start) => engine.start_queue().await?,
                    Some(QueueAction::Halt) => engine.halt_queue().await?,
                    None => engine.queue().await?,
                };
                self.print(&queue, || report::queue(&queue));
            }
            ClientCommand::Jobs => {
                let jobs = engine.jobs().await?;
                self.print(&jobs, || report::jobs(&jobs));
            }
            ClientCommand::Show { id, samples } => {
                let job = engine.job(id).await?;
                let mut document = serde_json::to_value(&job)?;
                if samples {
                    document["measurements"] = serde_json::to_value(engine.measurements(id).await?)?;
                    document["usage"] = serde_json::to_value(engine.usage(id, usize::MAX).await?)?;
                }
                self.print(&document, || report::job(&job, &engine.log_path(id)));
            }
            ClientCommand::Logs { id, follow } => self.logs(id, follow).await?,
            ClientCommand::Cancel { id } => self.cancel(id).await?,
            ClientCommand::Settings { max_accuracy_drop, min_agreement } => {
                let mut settings = engine.settings().await?;
                if max_accuracy_drop.or(min_agreement).is_some() {
                    settings.max_accuracy_drop = max_accuracy_drop.unwrap_or(settings.max_accuracy_drop);
                    settings.min_agreement = min_agreement.unwrap_or(settings.min_agreement);
                    engine.save_settings(&settings).await?;
                }
                self.print(&settings, || report::settings(&settings));
            }
        }
        Ok(true)
    }

    /// Says which environments will be built, before the jobs start on them.
    async fn submit(&self, recipes: &Recipes, urgent: bool) -> Result<Vec<Job>> {
        let jobs = self.engine.submit(&recipes.paths, &recipes.submission(urgent)).await?;
        let plans = jobs.iter().map(|job| &job.options.plan).filter(|plan| !plan.ready);
        for plan in plans.map(|plan| (&plan.environment, plan)).collect::<std::collections::BTreeMap<_, _>>().values() {
            print::aside(&format!("{}\n", machine_report::plan(plan)));
        }
        Ok(jobs)
    }

    async fn run_recipes(&self, recipes: Recipes, following: Following) -> Result<bool> {
        let ids: Vec<JobId> = self.submit(&recipes, true).await?.iter().map(|job| job.id).collect();
        let jobs = follow::own_jobs(&self.engine, &ids, following).await?;
        self.print(&jobs, || report::results(&jobs));
        Ok(jobs.iter().all(|job| job.status == Status::Completed))
    }

    async fn wait(&self, ids: &[JobId], following: Following) -> Result<bool> {
        let engine = &self.engine;
        let jobs: Vec<Job> = if ids.is_empty() {
            follow::queue(engine, following).await?
        } else {
            for &id in ids {
                engine.job(id).await?;
            }
            follow::jobs(engine, ids, following).await?
        };
        let queue = engine.queue().await?;
        self.print(&jobs, || if jobs.is_empty() { report::queue(&queue) } else { report::results(&jobs) });
        if jobs.iter().any(|job| job.status == Status::Queued) || (self.json && queue.queued > 0) {
            print::aside(&report::queue(&queue));
        }
        let is_fine =
            |job: &Job| job.status == Status::Completed || (ids.is_empty() && job.status == Status::Cancelled);
        Ok(jobs.iter().all(is_fine))
    }

    async fn logs(&self, id: JobId, follow: bool) -> Result<()> {
        let (mut offset, mut whole) = (0, String::new());
        loop {
            // Looked at before the log is read, so that the last lines are not missed.
            let ended = self.engine.job(id).await?.status.has_ended();
            follow::drain_log(&self.engine, id, &mut offset, |text| {
                if self.json { whole.push_str(text) } else { print::raw(text) }
            })?;
            if ended || !follow {
                break;
            }
            tokio::time::sleep(TICK).await;
            self.engine.tend().await?;
        }
        if self.json {
            print::json(
                &json!({ "id": id, "path": self.engine.log_path(id), "lines": whole.lines().collect::<Vec<_>>() }),
            );
        }
        Ok(())
    }

    /// Returns when the job's processes have gone.
    async fn cancel(&self, id: JobId) -> Result<()> {
        let mut job = self.engine.cancel(id).await?;
        while job.status.is_active() && job.cancel_requested {
            tokio::time::sleep(TICK).await;
            self.engine.tend().await?;
            job = self.engine.job(id).await?;
        }
        self.print(&job, || report::cancelled(&job));
        Ok(())
    }

    fn print(&self, value: &impl Serialize, text: impl FnOnce() -> String) {
        print::either(self.json, value, text);
    }
}
