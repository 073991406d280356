use press_engine::{EXAMPLES, JobFilter, Setup, Trust};
use press_records::{Job, JobId, Result, Status};
use serde_json::json;

use crate::{
    arguments::{ClientCommand, Listing, QueueAction},
    client::Client,
    disk,
    flags::{DataFlags, Following, JobFlags, Recipes},
    follow, logs, print, report,
    steering::until_stopped,
};

impl Client {
    /// Whether the work succeeded.
    pub async fn run(&self, command: Box<ClientCommand>) -> Result<bool> {
        let engine = &self.engine;
        match *command {
            ClientCommand::Run { recipes, following } => return self.run_recipes(recipes, following).await,
            ClientCommand::Wait { ids, following } => return self.wait(&ids, following).await,
            ClientCommand::Compare(asked) => return self.compare(*asked).await,
            ClientCommand::Explain(asked) => return self.explain(*asked).await,
            ClientCommand::Optimize(asked) => return self.optimize(*asked).await,
            ClientCommand::Repair(asked) => return self.repair(asked).await,
            ClientCommand::Capacity(asked) => return self.capacity(*asked).await,
            ClientCommand::Save(asked) => self.save(asked).await?,
            ClientCommand::Try(asked) => return self.try_inputs(asked).await,
            ClientCommand::Serve(asked) => self.serve(asked).await?,
            ClientCommand::Batch(asked) => return self.batch(*asked).await,
            ClientCommand::Batches { batch } => self.batches(batch).await?,
            ClientCommand::Stages { ids } => {
                let found = engine.time_of_jobs(&ids).await?;
                self.print(&found, || crate::batches::time_use(&found, true));
            }
            ClientCommand::Sweep { recipe, vary } => {
                let batch = press_engine::sweep(&press_engine::recipes::Draft::open(&recipe)?, &vary)?;
                self.print(&batch, || batch.text.clone());
            }
            ClientCommand::Clean(asked) => return disk::run(engine, asked, self.json).await,
            ClientCommand::Example { name: Some(name), following } => {
                let files = engine.unpack_example(&name)?;
                if let Some(search) = &files.search {
                    return self.search(search, Setup::default(), Trust::Only(Vec::new()), following).await;
                }
                let job =
                    JobFlags { data: DataFlags { data: files.data, ..DataFlags::default() }, ..JobFlags::default() };
                let recipes = Recipes { paths: vec![files.recipe.into()], name: None, job };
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
                    Some(QueueAction::Stop) => {
                        engine.stop_queue().await?;
                        until_stopped(engine, async |id| Ok(engine.job(id).await?.stop_requested)).await?;
                        engine.queue().await?
                    }
                    None => engine.queue().await?,
                };
                self.print(&queue, || report::queue(&queue));
            }
            ClientCommand::Jobs(listing) => self.list(listing).await?,
            ClientCommand::Show { id, samples } => {
                let job = engine.job(id).await?;
                let mut document = serde_json::to_value(&job)?;
                if samples {
                    document["measurements"] = serde_json::to_value(engine.measurements(id).await?)?;
                    document["usage"] = serde_json::to_value(engine.usage(id, usize::MAX).await?)?;
                }
                self.print(&document, || report::job(&job, &engine.log_path(id)));
            }
            ClientCommand::Logs(asked) => logs::run(engine, asked, self.json).await?,
            ClientCommand::Report { id } => {
                let text = engine.report(id).await?;
                self.print(&json!({ "id": id, "report": text }), || text.clone());
            }
        }
        Ok(true)
    }

    async fn submit(&self, recipes: &Recipes, urgent: bool) -> Result<Vec<Job>> {
        self.engine.submit(&recipes.paths, &recipes.submission(urgent)).await.inspect(|jobs| self.say_plans(jobs))
    }

    async fn list(&self, Listing { words, status, degraded, pinned, last }: Listing) -> Result<()> {
        let mut ids =
            self.engine.list(&JobFilter { search: words.join(" "), statuses: status, pinned, degraded }).await?;
        ids.sort_unstable();
        let jobs = self.engine.these_jobs(&ids[ids.len().saturating_sub(last.unwrap_or(usize::MAX))..]).await?;
        let groups = self.engine.job_groups().await?;
        let is_new = jobs.is_empty() && self.engine.list(&JobFilter::default()).await?.is_empty();
        self.print(&jobs, || {
            if is_new {
                "There are no jobs yet. Try: olive-press example sentiment".to_owned()
            } else {
                report::jobs(&jobs, &groups)
            }
        });
        Ok(())
    }

    async fn run_recipes(&self, recipes: Recipes, following: Following) -> Result<bool> {
        self.follow_new(&self.submit(&recipes, true).await?, following).await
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
        Ok(jobs.iter().all(is_fine) && (ids.is_empty() || follow::all_completed(ids, &jobs)))
    }
}
