//! Turns recipe files into queued jobs.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use press_home::secrets;
use press_jobs::{planning::Work, stages::planned_stages};
use press_recipe::{Recipe, calibration};
use press_records::{Code, DataSummary, Error, Job, JobId, Options, Remote, Result};
use press_runtime::{
    hub::{HubModel, token},
    variables::Variables,
};
use press_store::{NewJob, Selection};
use serde_json::Value;

use crate::{
    DataChoice, Engine, Setup,
    cluster::resources_for,
    disk::Room,
    review::{name_of, needs_consent, read},
    tasks::task_named,
};

const LONGEST_NAME: usize = 200;

#[derive(Debug, Clone)]
pub struct Submission {
    /// In place of each file's name.
    pub name: Option<String>,
    pub data: Option<DataChoice>,
    /// By default it follows from the recipe, the model's config or its graph.
    pub task: Option<String>,
    /// The file of the user's own metric, which then is the main score.
    pub metric: Option<String>,
    pub measure: bool,
    pub reuse: bool,
    pub build_only: bool,
    pub setup: Setup,
    pub trust: Trust,
    /// In place of the one in the settings. 0 is no limit.
    pub time_limit_seconds: Option<u32>,
    /// Run these even if the queue has not been started.
    pub urgent: bool,
    /// Filled in for the runs of a batch that goes to a cluster.
    pub remote: Option<Remote>,
}

impl Default for Submission {
    fn default() -> Self {
        let (setup, trust) = (Setup::default(), Trust::Only(Vec::new()));
        Self {
            name: None,
            data: None,
            task: None,
            metric: None,
            measure: true,
            reuse: true,
            build_only: false,
            setup,
            trust,
            time_limit_seconds: None,
            urgent: false,
            remote: None,
        }
    }
}

/// The consent that comes with a request.
#[derive(Debug, Clone)]
pub enum Trust {
    /// Whatever code the recipes hold now.
    Everything,
    /// The code with these digests, which is what the user was shown.
    Only(Vec<String>),
}

/// What the hub has said of each model in one request.
pub(crate) type Answers = BTreeMap<HubModel, Result<()>>;

impl Engine {
    /// Queues every recipe, and every recipe in a folder, or none. An error names each recipe that stood in the way.
    pub async fn submit(&self, paths: &[PathBuf], submission: &Submission) -> Result<Vec<Job>> {
        let recipes = press_recipe::find(paths)?.into_iter().map(|path| read(&path, &submission.setup));
        self.submit_recipes(recipes.collect(), submission).await
    }

    /// The same for recipes that have already been read, or failed to be.
    pub(crate) async fn submit_recipes(
        &self,
        recipes: Vec<Result<Recipe>>,
        submission: &Submission,
    ) -> Result<Vec<Job>> {
        let mut faults = Vec::new();
        let data = submission.data.as_ref().and_then(|data| data.read().map_err(|fault| faults.push(fault)).ok());
        let (mut jobs, mut secrets, mut answers) = (Vec::new(), Vec::new(), Answers::new());
        let time_limit_seconds = limit_or(submission.time_limit_seconds, self.settings().await?.time_limit_seconds);
        let mut room = Room::of(&self.home);
        for recipe in recipes {
            match self.admit(recipe, submission, data.as_ref().map(|data| &data.summary), &mut answers).await {
                Ok((mut job, own_secrets, _)) => {
                    let all = job.variables.clone().into_iter().chain(own_secrets.clone()).collect();
                    job.notes.extend(room.take(&job.recipe, job.working_folder.as_ref(), &job.options.plan, &all));
                    jobs.push(NewJob { time_limit_seconds, ..job });
                    secrets.push(own_secrets);
                }
                Err(fault) => faults.push(fault),
            }
        }
        if let Some(error) = together(faults) {
            return Err(error);
        }

        for code in jobs.iter().filter_map(|job| job.options.code.as_ref()) {
            self.store.remember_consent(code).await?;
        }
        let rows = data.as_ref().map(serde_json::to_vec).transpose()?;
        let write_files = |index: usize, id: JobId| {
            let folder = self.home.make_room(id)?;
            folder.write_data(rows.as_deref())?;
            secrets::save(&folder, &secrets[index])
        };
        let ids = self.store.add(&jobs, write_files).await?;
        self.tend().await?;
        self.select(Selection::These(&ids)).await
    }

    /// The job, its secrets, and the GPUs that it may work on.
    pub(crate) async fn admit(
        &self,
        recipe: Result<Recipe>,
        asked: &Submission,
        data: Option<&DataSummary>,
        answers: &mut Answers,
    ) -> Result<(NewJob, Variables, Vec<u32>)> {
        let mut recipe = recipe?;
        self.refuse_overwriting(&recipe)?;
        let own_secrets = secrets::take_from(&mut recipe.value);
        let (variables, mut secrets) = self.variables_for(&recipe.value, &recipe.working_folder).await?;
        secrets.extend(own_secrets);

        if calibration::is_asked_for(&recipe.value) {
            plan_calibration(&mut recipe, data.filter(|_| asked.measure));
        }

        let given = job_name(asked.name.as_deref().unwrap_or_default())?;
        let name = given.unwrap_or_else(|| name_of(&recipe.source).replace(char::is_control, " "));
        let work = Work {
            data: data.map(|data| data.kind),
            task: asked.task.as_deref().map(task_named).transpose()?,
            metric: self.metric(asked.metric.as_deref(), &asked.trust).await?,
            is_remote: asked.remote.is_some(),
            ..Work::new(&name, &recipe, &asked.setup)?
        };
        work.require_fitting(data.filter(|_| asked.measure))?;
        let planned = work.plan(&self.home, self.hardware(), &variables)?;
        if let Some(absent) = planned.absent.clone().filter(|_| !asked.build_only) {
            return Err(absent);
        }
        let code = work.code(&self.home)?;
        if let Some(code) = &code {
            self.require_consent(&name, code, &asked.trust).await?;
        }
        if let Some(model) = HubModel::of(&recipe.value, &recipe.working_folder) {
            let all = variables.clone().into_iter().chain(secrets.clone()).collect();
            answers.entry(model).or_insert_with_key(|model| model.check(&all)).clone()?;
        }

        let text = |path: PathBuf| path.display().to_string();
        let options = Options {
            measure: asked.measure,
            reuse: asked.reuse,
            rebuild_from: (!asked.reuse).then(press_store::now),
            build_only: planned.absent.is_some() || (asked.build_only && asked.remote.is_some()),
            remote: asked.remote.clone().map(|it| Remote { resources: resources_for(&work, asked.build_only), ..it }),
            data: data.cloned(),
            agent: self.agent.clone(),
            code,
            ..work.options(planned.plan)
        };
        let job = NewJob {
            urgent: asked.urgent,
            stages: planned_stages(&recipe.value, &recipe.working_folder, &options),
            source: text(recipe.source),
            working_folder: text(recipe.working_folder),
            recipe: recipe.value,
            notes: recipe.notes,
            machine: self.hardware().machine.name.clone(),
            time_limit_seconds: None,
            parent: None,
            name,
            options,
            variables,
        };
        Ok((job, secrets, planned.gpus))
    }

    /// Those that may be stored, and the secret ones, with the keyring's token where the recipe may need it.
    pub(crate) async fn variables_for(&self, recipe: &Value, working_folder: &Path) -> Result<(Variables, Variables)> {
        let (variables, mut secrets) = secrets::split(self.home.job_variables());
        if HubModel::of(recipe, working_folder).is_some() || recipe.get("data_configs").is_some() {
            // A keyring that is locked or out of reach must not stop a job on a public model.
            let saved = self.saved_token().await.unwrap_or_default();
            secrets.extend(saved.map(|saved| (token::VARIABLE.to_owned(), saved)));
        }
        Ok((variables, secrets))
    }

    pub(crate) async fn require_consent(&self, name: &str, code: &Code, trust: &Trust) -> Result<()> {
        let given = match trust {
            Trust::Everything => true,
            Trust::Only(digests) => digests.contains(&code.digest),
        };
        if given || self.store.has_consent(code).await? { Ok(()) } else { Err(needs_consent(name, code)) }
    }
}

pub(crate) fn together(faults: Vec<Error>) -> Option<Error> {
    faults.into_iter().reduce(|mut all, fault| {
        all.message = format!("{}\n{}", all.message, fault.message);
        if !all.hint.contains(&fault.hint) {
            all.hint = format!("{} {}", all.hint, fault.hint).trim().to_owned();
        }
        all
    })
}

/// On one line. Nothing, if it is blank.
pub(crate) fn job_name(given: &str) -> Result<Option<String>> {
    let name = given.replace(char::is_control, " ").trim().to_owned();
    if name.chars().count() > LONGEST_NAME {
        return Err(Error::new("invalid-name", format!("A job's name can have at most {LONGEST_NAME} characters.")));
    }
    Ok(Some(name).filter(|name| !name.is_empty()))
}

/// A time limit that was asked for, where 0 is none, or else the usual one.
pub(crate) fn limit_or(asked: Option<u32>, usual: Option<u32>) -> Option<u32> {
    asked.or(usual).filter(|&seconds| seconds > 0)
}

fn plan_calibration(recipe: &mut Recipe, data: Option<&DataSummary>) {
    const FEWEST_ROWS: u32 = 16;
    if data.is_some_and(|data| data.rows >= FEWEST_ROWS && data.kind.stays_in_files()) {
        return calibration::add_pass(&mut recipe.value);
    }
    let message =
        "With no data to calibrate on, the convolutions are quantised dynamically, which often makes them slower.";
    let hint = format!("Give it {FEWEST_ROWS} or more pictures or arrays (--data). A few hundred are better.");
    recipe.notes.push(Error::new("not-calibrated", message).hint(hint));
}
