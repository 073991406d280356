//! Queues a search, a repair or a capacity test.

use std::{fs, path::Path};

use press_recipe::{Edit, Pointer, exclusion::Quantiser, walk::type_of};
use press_records::{Context, Error, Inquiry, Job, JobId, Options, Result, Search, Study, Timing};
use press_runtime::{
    hardware::{absence, usable_gpus},
    variables::Variables,
};
use press_store::NewJob;
use serde::Deserialize;
use serde_json::json;
use specta::Type;

use crate::{
    DataChoice, Engine, Setup, Submission, Trust, entrants::removed, planning::Work, recipes::Draft,
    runner::planned_stages, secrets, submit::Answers, target_named,
};

#[derive(Debug, Clone, Deserialize, Type)]
pub struct Optimization {
    /// An ONNX file, a model's folder or `hf:org/name`.
    pub model: String,
    /// By default it follows from the model's architecture.
    pub task: Option<String>,
    /// As `doctor` names them. By default CUDA where there is an NVIDIA GPU, and else the CPU.
    pub provider: Option<String>,
    pub data: Option<DataChoice>,
    pub search: Search,
}

impl Engine {
    /// It runs even if the queue has not been started, as the other two do.
    pub async fn optimize(&self, asked: &Optimization, setup: Setup, trust: Trust) -> Result<Job> {
        let Search { max_quality_drop, max_latency_ms, .. } = asked.search;
        within("The quality drop", max_quality_drop, 0.0, 100.0)?;
        max_latency_ms.map_or(Ok(()), |most| within("The latency in ms", most, 1e-3, 1e9))?;
        let draft = self.draft_for(asked)?;
        let mut recipe = draft.check().into_recipe()?;
        if !["hfmodel", "onnxmodel"].contains(&type_of(&recipe.value["input_model"]).as_str()) {
            return Err(Error::new("wrong-input", "Only an ONNX model or a Transformers model can be optimized.")
                .hint("Convert it with a recipe, and optimize the result."));
        }
        // The warnings were about those passes. The search writes its own, and finds the task for itself.
        (recipe.value["passes"], recipe.notes) = (json!({}), Vec::new());
        let data = asked.data.as_ref().map(DataChoice::read).transpose()?;
        let submission =
            Submission { name: Some(format!("optimize {}", draft.name)), setup, trust, ..Submission::default() };
        let summary = data.as_ref().map(|data| &data.summary);
        let (job, secrets, _) = self.admit(Ok(recipe), &submission, summary, &mut Answers::new()).await?;
        let rows = data.as_ref().map(serde_json::to_vec).transpose()?;
        self.inquire(job, Inquiry::Optimize(asked.search), rows, &secrets).await
    }

    /// With a pass, since the checks refuse a recipe that does nothing.
    fn draft_for(&self, asked: &Optimization) -> Result<Draft> {
        let given = asked.model.trim().trim_matches('"');
        if !press_recipe::names_a_model(given) {
            let reason =
                if Path::new(given).exists() { "is not a model that can be optimized" } else { "does not exist" };
            return Err(Error::new("invalid-model", format!("{given} {reason}."))
                .hint("Give an .onnx file, the folder of a Transformers model, or hf:org/name."));
        }
        let model = dunce::canonicalize(given).map_or_else(|_| given.to_owned(), |path| path.display().to_string());
        let (cuda, gpus) = (target_named("cuda")?, usable_gpus(self.hardware(), None, &self.home.job_variables()));
        let usual = if absence(&cuda, self.hardware(), &gpus).is_none() { "cuda" } else { "cpu" };
        let provider = target_named(asked.provider.as_deref().unwrap_or(usual))?.provider;
        let task =
            asked.task.as_ref().map(|task| Edit::Set { at: Pointer::to(&["input_model", "task"]), value: json!(task) });
        let mut draft = Draft::for_model(&model, &self.drafts()?)?;
        let edits = [Edit::SetProvider { provider }, Edit::ApplyPreset { name: "int4".to_owned() }];
        draft.edit(&Vec::from_iter(task.into_iter().chain(edits))).map(|()| draft)
    }

    /// By default on the job's own data.
    pub async fn repair(&self, id: JobId, max_quality_drop: f64, data: Option<&DataChoice>) -> Result<Job> {
        within("The quality drop", max_quality_drop, 0.0, 100.0)?;
        let job = self.with_a_model(id).await?;
        if Quantiser::of(&job.recipe).is_none() {
            return Err(Error::new(
                "not-repairable",
                format!("Job {} has no quantising pass that can leave nodes out.", job.id),
            )
            .hint(format!("`olive-press explain {}` shows which pass loses the quality.", job.id)));
        }
        if data.is_none() && press_analysis::search::within_budget(&job.metrics, max_quality_drop) {
            return Err(Error::new(
                "within-budget",
                format!("Job {} loses no more than {max_quality_drop} already.", job.id),
            )
            .hint("Allow a smaller drop (--max-quality-drop)."));
        }
        self.inquire_about(&job, "repair", Inquiry::Repair { job: job.id, max_quality_drop }, data).await
    }

    /// A completed job that has one model, which is still there.
    pub(crate) async fn with_a_model(&self, id: JobId) -> Result<Job> {
        let job = self.store.job(id).await?;
        let job =
            self.completed(&[job.findings.as_ref().and_then(|found| found.choice).unwrap_or(id)]).await?.remove(0);
        if job.output_removed {
            return Err(removed(&job));
        }
        if !self.home.job(job.id).lineage().exists() || !job.verified {
            return Err(Error::new("no-model", format!("Job {id} has no single model that runs here.")));
        }
        Ok(job)
    }

    pub(crate) async fn inquire_about(
        &self,
        of: &Job,
        verb: &str,
        inquiry: Inquiry,
        data: Option<&DataChoice>,
    ) -> Result<Job> {
        let (data, rows) = self.data_for(data, std::slice::from_ref(of))?.unzip();
        let work = Work { data: data.as_ref().map(|data| data.kind), ..Work::of_job(of) };
        let (variables, secrets) = self.variables_for(&of.recipe, work.working_folder).await?;
        let planned = work.plan(&self.home, self.hardware(), &variables)?;
        planned.absent.map_or(Ok(()), Err)?;
        let job = NewJob {
            name: format!("{verb} {}", of.name),
            urgent: true,
            source: of.source.clone(),
            working_folder: of.working_folder.clone(),
            recipe: of.recipe.clone(),
            options: Options { data, code: of.options.code.clone(), ..work.options(planned.plan) },
            variables,
            notes: Vec::new(),
            machine: self.hardware().machine.name.clone(),
            stages: Vec::new(),
            time_limit_seconds: None,
        };
        self.inquire(job, inquiry, rows, &secrets).await
    }

    async fn inquire(&self, job: NewJob, inquiry: Inquiry, rows: Option<Vec<u8>>, secret: &Variables) -> Result<Job> {
        let jobs = match inquiry {
            Inquiry::Optimize(_) => Vec::new(),
            Inquiry::Repair { job, .. } | Inquiry::Capacity { job, .. } => vec![job],
        };
        let study = Study { jobs, models: Vec::new(), timing: Timing::default() };
        let options = Options { study: Some(study), inquiry: Some(inquiry), ..job.options };
        let stages = planned_stages(&job.recipe, job.working_folder.as_ref(), &options);
        let time_limit_seconds = self.settings().await?.time_limit_seconds;
        let furnish = |_, id: JobId| {
            let own = self.home.make_room(id)?;
            rows.iter().try_for_each(|rows| fs::write(own.data(), rows)).doing("write", own.data())?;
            secrets::save(&own, secret)
        };
        let ids =
            self.store.add(&[NewJob { urgent: true, options, stages, time_limit_seconds, ..job }], furnish).await?;
        self.tend().await?;
        self.job(ids[0]).await
    }
}

pub(crate) fn within(what: &str, value: f64, least: f64, most: f64) -> Result<()> {
    if (least..=most).contains(&value) {
        return Ok(());
    }
    Err(Error::new("invalid-setting", format!("{what} is from {least} to {most}, not {value}.")))
}
