//! Turns recipe files into queued jobs.

use std::{fs, path::PathBuf};

use press_recipe::Recipe;
use press_records::{Code, Context, Error, Job, JobId, Options, Result};
use press_runtime::variables::Variables;
use press_store::{NewJob, Selection};

use crate::{
    DataChoice, Engine,
    review::{absent_provider, code_in, name_of, needs_consent},
    runner::planned_stages,
    secrets,
};

#[derive(Debug, Clone)]
pub struct Submission {
    /// In place of each file's name.
    pub name: Option<String>,
    pub data: Option<DataChoice>,
    pub measure: bool,
    pub reuse: bool,
    pub build_only: bool,
    pub trust: Trust,
    /// Run these even if the queue has not been started.
    pub urgent: bool,
}

impl Default for Submission {
    fn default() -> Self {
        let trust = Trust::Only(Vec::new());
        Self { name: None, data: None, measure: true, reuse: true, build_only: false, trust, urgent: false }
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

impl Engine {
    /// Queues every recipe or none. An error names each recipe that stood in the way.
    pub async fn submit(&self, paths: &[PathBuf], submission: &Submission) -> Result<Vec<Job>> {
        self.submit_recipes(paths.iter().map(|path| press_recipe::read(path)).collect(), submission).await
    }

    /// The same for recipes that have already been read, or failed to be.
    pub(crate) async fn submit_recipes(
        &self,
        recipes: Vec<Result<Recipe>>,
        submission: &Submission,
    ) -> Result<Vec<Job>> {
        let mut faults = Vec::new();
        let data = submission.data.as_ref().and_then(|data| data.read().map_err(|fault| faults.push(fault)).ok());
        let (variables, shared_secrets) = secrets::capture();
        let (mut jobs, mut secrets) = (Vec::new(), Vec::new());
        for recipe in recipes {
            match self.admit(recipe, submission, &variables).await {
                Ok(mut job) => {
                    let token = press_recipe::take_token(&mut job.recipe).map(|token| ("HF_TOKEN".to_owned(), token));
                    secrets.push(shared_secrets.clone().into_iter().chain(token).collect::<Variables>());
                    job.options.data = data.as_ref().map(|data| data.summary.clone());
                    jobs.push(job);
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
        let furnish = |index: usize, id: JobId| {
            let folder = self.home.job(id);
            self.make_room(id)?;
            rows.iter().try_for_each(|rows| fs::write(folder.data(), rows)).doing("write", folder.data())?;
            secrets::save(&folder, &secrets[index])
        };
        let ids = self.store.add(&jobs, furnish).await?;
        self.tend().await?;
        self.select(Selection::These(&ids)).await
    }

    /// Runs a failed, cancelled or interrupted job again, with this process's variables. Finished passes are reused.
    pub async fn retry(&self, id: JobId, trust: &Trust) -> Result<Job> {
        let job = self.store.job(id).await?;
        let code = press_recipe::code_of(&job.recipe, job.working_folder.as_ref(), None)?;
        if let Some(code) = &code {
            self.require_consent(&job.name, code, trust).await?;
            self.store.remember_consent(code).await?;
        }
        let options = Options { code, ..job.options };
        let (variables, secrets) = secrets::capture();
        let furnish = || secrets::save(&self.home.job(id), &secrets);
        if !self.store.requeue(id, &options, &variables, &planned_stages(&job.recipe, &options), furnish).await? {
            let message = format!("Job {id} is {}, so it cannot be retried.", job.status.label());
            return Err(Error::new("wrong-status", message).hint("Run its recipe to get a new job."));
        }
        self.tend().await?;
        self.job(id).await
    }

    async fn admit(&self, recipe: Result<Recipe>, asked: &Submission, variables: &Variables) -> Result<NewJob> {
        let recipe = recipe?;
        let given = asked.name.as_deref().map(str::trim).filter(|name| !name.is_empty());
        let name = given.map_or_else(|| name_of(&recipe.source), str::to_owned).replace(char::is_control, " ");
        let code = code_in(&recipe)?;
        if let Some(code) = &code {
            self.require_consent(&name, code, &asked.trust).await?;
        }
        let absent = absent_provider(&name, &recipe.provider);
        if let Some(absent) = absent.clone().filter(|_| !asked.build_only) {
            return Err(absent);
        }
        let options = Options {
            provider: recipe.provider,
            measure: asked.measure,
            reuse: asked.reuse,
            build_only: absent.is_some(),
            data: None,
            code,
        };
        Ok(NewJob {
            name,
            urgent: asked.urgent,
            source: recipe.source.display().to_string(),
            working_folder: recipe.working_folder.display().to_string(),
            stages: planned_stages(&recipe.value, &options),
            recipe: recipe.value,
            options,
            variables: variables.clone(),
            notes: recipe.notes,
            machine: press_runtime::machine_name(),
        })
    }

    async fn require_consent(&self, name: &str, code: &Code, trust: &Trust) -> Result<()> {
        let given = match trust {
            Trust::Everything => true,
            Trust::Only(digests) => digests.contains(&code.digest),
        };
        if given || self.store.has_consent(code).await? { Ok(()) } else { Err(needs_consent(name, code)) }
    }

    /// A new job's folder exists only if the database was replaced, and then its models are set aside, not lost.
    fn make_room(&self, id: JobId) -> Result<()> {
        let folder = self.home.job(id).0;
        if folder.exists() {
            fs::rename(&folder, folder.with_extension(format!("before-{}", press_store::now())))
                .doing("move", &folder)?;
        }
        fs::create_dir_all(&folder).doing("create", &folder)
    }
}

fn together(faults: Vec<Error>) -> Option<Error> {
    faults.into_iter().reduce(|mut all, fault| {
        all.message = format!("{}\n{}", all.message, fault.message);
        if !all.hint.contains(&fault.hint) {
            all.hint = format!("{} {}", all.hint, fault.hint).trim().to_owned();
        }
        all
    })
}
