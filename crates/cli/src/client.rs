//! What the commands that use the engine share.

use std::sync::Arc;

use press_engine::{Engine, Home, Program};
use press_records::{Job, JobId, Result};
use serde::Serialize;

use crate::{flags::Following, follow, machine_report, print, report};

pub struct Client {
    pub engine: Engine,
    pub json: bool,
}

pub async fn open_engine() -> Result<Engine> {
    Engine::open(Home::locate()?, Arc::new(|home| Program::own()?.start_runner(home))).await
}

impl Client {
    /// Says which environments will be built, and what may not fit, before the jobs start.
    pub fn say_plans(&self, jobs: &[Job]) {
        let plans = jobs.iter().map(|job| &job.options.plan).filter(|plan| !plan.ready);
        for plan in plans.map(|plan| (&plan.environment, plan)).collect::<std::collections::BTreeMap<_, _>>().values() {
            print::aside(&format!("{}\n", machine_report::plan(plan)));
        }
        let notes = || jobs.iter().flat_map(|job| job.notes.iter().map(move |note| (job, note)));
        let first_with = |code| notes().find(|(_, note)| note.code == code);
        for (job, note) in ["low-disk", "no-queries", "unpaired-texts"].into_iter().filter_map(first_with) {
            print::aside(&format!("warning: Job {} ({}). {} {}", job.id, job.name, note.message, note.hint));
        }
    }

    pub async fn follow_new(&self, jobs: &[Job], following: Following) -> Result<bool> {
        let ids: Vec<JobId> = jobs.iter().map(|job| job.id).collect();
        let jobs = follow::own_jobs(&self.engine, &ids, following).await?;
        self.print(&jobs, || report::results(&jobs));
        Ok(follow::all_completed(&ids, &jobs))
    }

    /// Follows a job that this command has queued.
    pub async fn follow_one(&self, job: Job, following: Following) -> Result<Job> {
        self.say_plans(std::slice::from_ref(&job));
        follow::own_jobs(&self.engine, &[job.id], following).await?;
        self.engine.job(job.id).await
    }

    pub fn print(&self, value: &impl Serialize, text: impl FnOnce() -> String) {
        print::either(self.json, value, text);
    }
}
