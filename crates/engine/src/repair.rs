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
                format!("Job {} has no quantising pass that can leave nodes out.", job.id),
            )
            .hint(format!("`olive-press explain {}` shows which pass loses the quality.", job.id)));
        }
        let limits = self.settings().await?;
        if data.is_none() && Assessment::of(&job.metrics, &job.scores, &limits, max_quality_drop, 0).passes {
            return Err(Error::new(
                "within-budget",
                format!("Job {} loses no more than {max_quality_drop} already.", job.id),
            )
            .hint("Allow a smaller drop (--max-quality-drop)."));
        }
        let kind = Kind::Repair { job: job.id, max_quality_drop, jobs: vec![job.id], findings: None };
        self.queue_about(&job, "repair", kind, data).await
    }
}
