//! Queues a job that builds nothing, and measures models which exist together.

use std::fs;

use press_home::secrets;
use press_jobs::{
    model_set::{Gathering, Wanted},
    planning::Work,
    stages::planned_stages,
};
use press_recipe::CPU_PROVIDER;
use press_records::{Context, DataSummary, Error, Job, JobId, Kind, MeasuredModels, Options, Result, Timing};
use press_runtime::environment::target_of;
use press_store::NewJob;
use serde::Deserialize;
use serde_json::json;
use specta::Type;

use crate::{DataChoice, Engine, Trust, target_named, tasks::task_named};

const MOST_MODELS: usize = 64;

#[derive(Debug, Clone, Default, Deserialize, Type)]
pub struct MeasureRequest {
    /// One that measured models together stands for all of those.
    pub jobs: Vec<JobId>,
    /// ONNX files that join in.
    pub files: Vec<String>,
    /// Also measure what each job's passes gave on the way.
    pub by_pass: bool,
    /// A job's id or a model's name. By default, what the first job was measured against.
    pub baseline: Option<String>,
    /// By default, that of the first job which had any.
    pub data: Option<DataChoice>,
    /// By default, the first job's.
    pub task: Option<String>,
    /// The file of the user's own metric, which has their consent. By default, the first job's.
    pub metric: Option<String>,
    /// As `doctor` names them. By default, the first job's.
    pub provider: Option<String>,
    pub timing: Timing,
}

impl Engine {
    /// An urgent one runs even if the queue has not been started.
    pub async fn measure_together(&self, asked: &MeasureRequest, urgent: bool) -> Result<Job> {
        check(&asked.timing, asked.jobs.len() + asked.files.len())?;
        let jobs = self.completed(&asked.jobs).await?;
        // Its environment is the one that they are all measured in, so one with a runtime of its own comes first.
        let has_own_runtime = |job: &&Job| {
            ["onnxruntime-genai", "openvino"]
                .iter()
                .any(|it| job.environment.as_ref().is_some_and(|own| own.packages.contains_key(*it)))
        };
        let lead = jobs.iter().find(has_own_runtime).or(jobs.first());
        let wanted = Wanted { files: &asked.files, by_pass: asked.by_pass, baseline: asked.baseline.as_deref() };
        let model_set = Gathering { home: &self.home, store: &self.store }.gather(&jobs, lead, &wanted).await?;
        let all = || model_set.baseline.iter().chain(&model_set.candidates);
        check(&asked.timing, model_set.candidates.len())?;

        let first = &model_set.candidates[0];
        let (recipe, folder) = match lead {
            Some(job) => (job.recipe.clone(), job.working_folder.clone()),
            None => (json!({ "input_model": first.source }), first.folder.clone()),
        };
        let (data, rows) = self.data_for(asked.data.as_ref(), &jobs)?.unzip();
        let name = match (asked.by_pass, jobs.as_slice()) {
            (true, [job]) => format!("{}, pass by pass", job.name),
            _ if all().count() == 1 => format!("{} by itself", first.name),
            _ => format!("{} models together", all().count()),
        };
        let target = match (&asked.provider, lead) {
            (Some(name), _) => target_named(name)?,
            (None, Some(job)) => job.options.target.clone(),
            (None, None) => target_of(&recipe, CPU_PROVIDER),
        };
        let alone = Work::bare(&name, &recipe, folder.as_ref(), target.clone());
        let mut usual = lead.map_or(alone, Work::of_job);
        // A search's candidates may need more than its own recipe does.
        if usual.python.is_none() && lead.is_some_and(|job| !job.kind().is_build()) {
            let builders = self.these_jobs(&Vec::from_iter(all().filter_map(|it| it.job))).await?;
            let needs = builders.iter().flat_map(|job| &job.options.plan.needs).map(|need| need.package.clone());
            usual
                .extra_packages
                .extend(needs.filter(|it| ["onnxruntime-genai", "openvino", "nncf"].contains(&it.as_str())));
        }
        let task = asked.task.as_deref().map(task_named).transpose()?.or(usual.task.clone());
        let metric = self.metric(asked.metric.as_deref(), &Trust::Only(Vec::new())).await?.or(usual.metric.clone());
        let work = Work { name: &name, target, task, metric, data: data.as_ref().map(|data| data.kind), ..usual };
        work.require_fitting(data.as_ref().filter(|_| asked.data.is_some()))?;
        let (variables, secrets) = self.variables_for(&recipe, folder.as_ref()).await?;
        let planned = work.plan(&self.home, self.hardware(), &variables)?;
        if let Some(absent) = planned.absent {
            return Err(absent.hint("Choose another provider."));
        }
        let measured = MeasuredModels {
            jobs: Vec::from_iter(
                jobs.iter()
                    .map(|job| job.id)
                    .chain(all().filter_map(|it| it.job))
                    .collect::<std::collections::BTreeSet<_>>(),
            ),
            models: all().map(|it| it.model.path.clone()).collect(),
            timing: asked.timing.clone(),
        };
        let code = lead.and_then(|job| job.options.code.clone());
        let options = Options { data, code, kind: Kind::Measurement(measured), ..work.options(planned.plan) };
        let job = NewJob {
            stages: planned_stages(&recipe, folder.as_ref(), &options),
            source: lead.map_or_else(|| first.model.path.clone(), |job| job.source.clone()),
            machine: self.hardware().machine.name.clone(),
            time_limit_seconds: self.settings().await?.time_limit_seconds,
            name: name.clone(),
            recipe: recipe.clone(),
            working_folder: folder.clone(),
            notes: Vec::new(),
            parent: None,
            urgent,
            options,
            variables,
        };
        let write_files = |_, id: JobId| {
            let own = self.home.make_room(id)?;
            model_set.write(&own)?;
            own.write_data(rows.as_deref())?;
            secrets::save(&own, &secrets)
        };
        let ids = self.store.add(&[job], write_files).await?;
        self.tend().await?;
        self.job(ids[0]).await
    }

    /// The data that was chosen, or else that of the first job which had any, with its rows as a job keeps them.
    pub(crate) fn data_for(&self, choice: Option<&DataChoice>, jobs: &[Job]) -> Result<Option<(DataSummary, Vec<u8>)>> {
        if let Some(data) = choice.map(DataChoice::read).transpose()? {
            return Ok(Some((data.summary.clone(), serde_json::to_vec(&data)?)));
        }
        let earlier = jobs.iter().find_map(|job| Some((job.options.data.clone()?, self.home.job(job.id).data())));
        earlier.map(|(summary, file)| Ok((summary, fs::read(&file).doing("read", &file)?))).transpose()
    }
}

fn check(timing: &Timing, models: usize) -> Result<()> {
    let limits = [
        ("The number of models", Some(models.min(usize::from(u16::MAX)) as u32), MOST_MODELS as u32),
        ("A batch size", timing.batch_size, 1 << 16),
        ("The number of threads", timing.threads, 1024),
        ("The time in seconds", timing.seconds, 86_400),
    ];
    let sizes = timing.shapes.values().flatten().map(|&size| ("A size in a shape", Some(size), 1 << 24));
    match limits
        .into_iter()
        .chain(sizes)
        .find(|(_, given, most)| given.is_some_and(|given| !(1..=*most).contains(&given)))
    {
        Some((what, given, most)) => {
            Err(Error::new("invalid-setting", format!("{what} must be from 1 to {most}, not {}.", given.unwrap_or(0))))
        }
        None => Ok(()),
    }
}
