//! Queues the repair of a job that quantisation has damaged.

use press_analysis::search::Assessment;
use press_recipe::exclusion::Quantiser;
use press_records::{Error, Job, JobId, Kind, Result};

use crate::{DataChoice, Engine, follow_up::within};

impl Engine {
    /// By default on the job's own data.
    pub async fn repair(&self, id: JobId, max_quality_drop: f64, data: Option<&DataChoice>) -> Result<Job> {
        within("The quality drop", max_quality_drop, 0.0, 100.0)?;
        let job = self.with_a_model(id).await?;
        if Quantiser::of(&job.recipe).is_none() {
            return Err(Error::new(
                "not-repairable",
                format!(
                    "Job {} cannot be repaired: none of its quantisation passes can leave nodes unquantised.",
                    job.id
                ),
            )
            .hint(format!("`olive-press explain {}` shows which pass loses the quality.", job.id)));
        }
        let limits = self.settings().await?;
        if data.is_none() && Assessment::of(&job.metrics, &job.scores, &limits, max_quality_drop, 0).passes {
            return Err(Error::new(
                "within-budget",
                format!("Job {} needs no repair: its loss is already within the budget of {max_quality_drop}.", job.id),
            )
            .hint("To repair it all the same, give a smaller budget (--max-quality-drop)."));
        }
        let kind = Kind::Repair { job: job.id, max_quality_drop, jobs: vec![job.id], findings: None };
        self.queue_about(&job, "repair", kind, data).await
    }
}
