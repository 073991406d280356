//! Queues the jobs that a worker is sent, as if its own user had added them.

use std::{fs, path::Path};

use press_cluster::{WorkerQueue, below, protocol::Order};
use press_home::secrets;
use press_recipe::Recipe;
use press_records::{Context, InBatch, JobId, Result};

use crate::{Engine, Setup, Submission, Trust, submit::Answers};

pub struct OwnQueue<'a> {
    pub engine: &'a Engine,
    pub slots: u32,
}

impl WorkerQueue for OwnQueue<'_> {
    async fn add(&self, order: Order, inputs: &Path, rows: Option<&[u8]>) -> Result<JobId> {
        let (engine, folder) = (self.engine, below(inputs, &order.working_folder)?);
        fs::create_dir_all(&folder).doing("create", &folder)?;
        let requirements = order.requirements.map(|file| below(inputs, &file)).transpose()?;
        let asked = Submission {
            name: Some(order.name),
            task: order.task,
            measure: order.measure,
            reuse: order.reuse,
            build_only: order.build_only,
            setup: Setup {
                ignore_requirements: requirements.is_none(),
                requirements: requirements.map(|file| file.display().to_string()),
                extra_packages: order.extra_packages,
                ..Setup::default()
            },
            // The submitter has asked its user, and these are the very files.
            trust: Trust::Everything,
            urgent: true,
            ..Submission::default()
        };
        let (source, value, provider) = (folder.join("recipe.json"), order.recipe, order.provider);
        let recipe = Recipe { source, working_folder: folder, value, provider, notes: Vec::new() };
        let (summary, mut answers) = (order.data.map(|(_, summary)| summary), Answers::new());
        // The submitter has asked the hub about the model, with a token that we may not have yet.
        answers.extend(press_runtime::hub::HubModel::of(&recipe.value, &recipe.working_folder).map(|it| (it, Ok(()))));
        let (mut job, mut own_secrets, gpus) = engine.admit(Ok(recipe), &asked, summary.as_ref(), &mut answers).await?;
        own_secrets.extend(order.secrets);
        job.options.metric = order.metric;
        let (name, concurrency, model_bytes) = (order.batch, self.slots, order.model_bytes);
        job.options.batch = Some(InBatch { name, concurrency, measured_later: false, model_bytes, gpus });
        let write_files = |_, id| {
            let folder = engine.home.make_room(id)?;
            folder.write_data(rows)?;
            secrets::save(&folder, &own_secrets)
        };
        Ok(engine.store.add(&[job], write_files).await?[0])
    }

    async fn cancel(&self, id: JobId) -> Result<()> {
        self.engine.cancel(&[id]).await
    }

    async fn delete(&self, id: JobId) -> Result<()> {
        self.engine.delete(&[id]).await
    }
}
