use press_records::{JobId, Load, Result};
use press_runtime::protocol::FindCapacity;

use super::Inquirer;
use crate::{
    entrants::result_of,
    runner::measuring::{MEMORY_A_BYTE, Round, afresh},
};

impl Inquirer<'_> {
    pub(super) async fn capacity(self, of: JobId, load: &Load) -> Result<()> {
        let Self { attempt, bench, .. } = self;
        let job = attempt.shift.store.job(of).await?;
        let model = self.lineage_of(&job)?.result;
        let field = self.prepare(None, vec![result_of(&job, model.clone())], Round::default()).await?;
        let fitting = bench.room().unwrap_or(u64::MAX) / (MEMORY_A_BYTE * model.size_bytes.unwrap_or(0)).max(1);
        let task = FindCapacity { model: &model, on: &bench.on, file: &field.file, load, fitting };
        let mut found = afresh(attempt, bench, &task).await?;
        found["inputs"] = serde_json::to_value(field.inputs)?;
        let found = serde_json::from_value(found)?;
        attempt.tracker.record(|outcome| outcome.capacity = Some(found));
        Ok(())
    }
}
