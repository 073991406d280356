//! A load test: finds how many requests a second a job's model can take.

use press_jobs::model_set::result_of;
use press_records::{JobId, Load, Result};
use press_runtime::protocol::{FindCapacity, Placement};

use crate::{
    measuring::{MEMORY_A_BYTE, Round, afresh},
    running::RunningJob,
};

pub async fn run(running: RunningJob<'_>, of: JobId, load: &Load) -> Result<()> {
    let RunningJob { attempt, runtime, .. } = running;
    let job = attempt.runner.store.job(of).await?;
    let model = running.lineage_of(&job)?.result;
    let prepared = running.prepare(None, vec![result_of(&job, model.clone())], Round::WHOLE).await?;
    let fitting = runtime.room().unwrap_or(u64::MAX) / (MEMORY_A_BYTE * model.size_bytes.unwrap_or(0)).max(1);
    let on = &Placement { spins: false, ..runtime.on };
    let request = FindCapacity { model: &model, on, file: &prepared.file, inputs: &prepared.inputs, load, fitting };
    let found = afresh(attempt, runtime, &request).await?;
    attempt.tracker.record(|outcome| outcome.capacity = Some(found));
    Ok(())
}
