//! The work of a job that answers a question: the best variant, the smallest repair, or the highest load.

mod capacity;
mod offspring;
mod optimizing;
mod repairing;
mod tournament;

use std::{fs, time::Instant};

use press_records::{BaselineOrigin, Context, Inquiry, Job, Lineage, Measurement, Result};
use press_runtime::{
    Preload, Worker,
    protocol::{Entrant, Task},
};

use super::{
    attempt::Attempt,
    measuring::{self, Field, Round},
    setting_up::Bench,
};
use crate::entrants::Entrants;

/// What the steps of one inquiry share.
#[derive(Clone, Copy)]
struct Inquirer<'a> {
    attempt: &'a Attempt<'a>,
    bench: &'a Bench<'a>,
    /// When the work began, after the set-up.
    began: Instant,
}

/// The model that every variant is measured against.
struct Reference {
    entrant: Entrant,
    origin: BaselineOrigin,
}

pub async fn answer<'a>(attempt: &'a Attempt<'a>, bench: &'a Bench<'a>, inquiry: &Inquiry) -> Result<Vec<Measurement>> {
    let inquirer = Inquirer { attempt, bench, began: Instant::now() };
    match inquiry {
        Inquiry::Optimize(search) => Box::pin(inquirer.optimize(search)).await,
        Inquiry::Repair { job, max_quality_drop } => {
            Box::pin(inquirer.repair(*job, *max_quality_drop)).await.map(|()| Vec::new())
        }
        Inquiry::Capacity { job, load } => inquirer.capacity(*job, load).await.map(|()| Vec::new()),
    }
}

impl Inquirer<'_> {
    async fn ask<T: Task>(self, task: &T) -> Result<T::Answer> {
        let Self { attempt, bench, .. } = self;
        let ask = async |worker: &mut Worker<'_>| worker.ask(task, &attempt.tracker).await;
        bench.launcher.with_warm_worker((&attempt.shift.warmth, Preload::Olive), &bench.scope, ask).await
    }

    async fn prepare(self, against: Option<&Reference>, candidates: Vec<Entrant>, round: Round) -> Result<Field> {
        let Self { attempt, bench, .. } = self;
        let work = attempt.folder.work();
        let recipe = press_recipe::confine(&attempt.job.recipe, &work.join("output"), &work.join("cache"));
        let (baseline, origin) = against.map(|it| (it.entrant.clone(), it.origin.clone())).unzip();
        Field::prepare_apart((attempt, bench), &recipe, Entrants { baseline, candidates }, origin, round).await
    }

    async fn measure(self, against: &Reference, candidates: Vec<Entrant>, round: Round) -> Result<Measurement> {
        let field = self.prepare(Some(against), candidates, round).await?;
        Box::pin(measuring::measure(self.attempt, self.bench, field)).await
    }

    fn lineage_of(self, job: &Job) -> Result<Lineage> {
        let file = self.attempt.home.job(job.id).lineage();
        Ok(serde_json::from_slice(&fs::read(&file).doing("read", &file)?)?)
    }
}
