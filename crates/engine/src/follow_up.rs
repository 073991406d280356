//! What the requests for a search, a repair and a load test share.

use press_home::secrets;
use press_jobs::{
    given_recipes::{self, GivenRecipe},
    integrity::require_intact,
    planning::Work,
    stages::planned_stages,
};
use press_records::{Error, Job, JobId, Kind, Options, Result, Status};
use press_runtime::variables::Variables;
use press_store::NewJob;

use crate::{DataChoice, Engine, search_inputs::expected_seconds};

impl Engine {
    /// The completed job that built this one's model: itself, or its choice.
    pub(crate) async fn builder_of(&self, id: JobId) -> Result<Job> {
        let job = self.store.job(id).await?;
        if job.status != Status::Completed {
            return Err(Error::new("wrong-status", format!("Job {id} is {}, so it has no model.", job.status.label())));
        }
        let job =
            self.completed(&[job.kind().findings().and_then(|found| found.choice).unwrap_or(id)]).await?.remove(0);
        if !job.kind().is_build() {
            return Err(Error::new("no-model", format!("Job {id} has no model: it did not build one or choose one.")));
        }
        Ok(job)
    }

    /// That job, if it has one model, which is still as it was verified.
    pub(crate) async fn with_a_model(&self, id: JobId) -> Result<Job> {
        let job = self.builder_of(id).await?;
        require_intact(&self.home, &self.store, &job).await?;
        if !self.home.job(job.id).lineage().exists() || !job.verified {
            return Err(Error::new(
                "no-model",
                format!(
                    "The result of job {id} is in several parts or is for other hardware, so it cannot be run here."
                ),
            ));
        }
        Ok(job)
    }

    pub(crate) async fn queue_about(&self, of: &Job, verb: &str, kind: Kind, data: Option<&DataChoice>) -> Result<Job> {
        let has_new_data = data.is_some();
        let (data, rows) = self.data_for(data, std::slice::from_ref(of))?.unzip();
        let work = Work { data: data.as_ref().map(|data| data.kind), ..Work::of_job(of) };
        work.require_fitting(data.as_ref().filter(|_| has_new_data))?;
        let model_bytes = of.options.expected_seconds.and_then(|_| self.model_bytes(&of.recipe, work.working_folder));
        let expected_seconds = expected_seconds(model_bytes, work.stated_task().as_deref(), data.as_ref());
        let (variables, secrets) = self.variables_for(&of.recipe, work.working_folder).await?;
        let planned = work.plan(&self.home, self.hardware(), &variables)?;
        planned.absent.map_or(Ok(()), Err)?;
        let job = NewJob {
            name: format!("{verb} {}", of.name).trim_start().to_owned(),
            urgent: true,
            source: of.source.clone(),
            working_folder: of.working_folder.clone(),
            recipe: of.recipe.clone(),
            options: Options { data, code: of.options.code.clone(), expected_seconds, ..work.options(planned.plan) },
            variables,
            notes: Vec::new(),
            machine: self.hardware().machine.name.clone(),
            stages: Vec::new(),
            time_limit_seconds: None,
            parent: None,
        };
        self.queue_as(kind, job, rows, &given_recipes::read(&self.home.job(of.id))?, &secrets).await
    }

    /// It runs even if the queue has not been started.
    pub(crate) async fn queue_as(
        &self,
        kind: Kind,
        job: NewJob,
        rows: Option<Vec<u8>>,
        given: &[GivenRecipe],
        secret: &Variables,
    ) -> Result<Job> {
        let options = Options { kind, ..job.options };
        let stages = planned_stages(&job.recipe, job.working_folder.as_ref(), &options);
        let time_limit_seconds = self.settings().await?.time_limit_seconds;
        let write_files = |_, id: JobId| {
            let own = self.home.make_room(id)?;
            own.write_data(rows.as_deref())?;
            given_recipes::write(&own, given)?;
            secrets::save(&own, secret)
        };
        let ids =
            self.store.add(&[NewJob { urgent: true, options, stages, time_limit_seconds, ..job }], write_files).await?;
        self.tend().await?;
        self.job(ids[0]).await
    }
}

pub(crate) fn within(what: &str, value: f64, least: f64, most: f64) -> Result<()> {
    if (least..=most).contains(&value) {
        return Ok(());
    }
    Err(Error::new("invalid-setting", format!("{what} must be from {least} to {most}, not {value}.")))
}
