//! Gives a model's answers beside its baseline's: to any input, and on the rows where they disagree.

use std::path::Path;

use press_analysis::export::disagreements;
use press_records::{Context, Disagreements, Error, InputKind, Intake, JobId, Result, Tried};
use press_runtime::{
    Worker,
    protocol::{FindDisagreements, LoadPair, TryOne},
};

use super::launching::{Launch, readers_for};
use crate::{Engine, ExportFormat, Operation};

const LONGEST_INPUT_BYTES: usize = 1_000_000;

/// A model and its baseline, which stay loaded.
pub struct Pair<'a, 'b> {
    pub intake: Intake,
    pub notes: Vec<Error>,
    worker: &'a mut Worker<'b>,
    launch: &'a Launch<'a>,
}

impl Engine {
    pub async fn with_pair<T>(
        &self,
        id: JobId,
        operation: &Operation<'_>,
        work: impl AsyncFnOnce(&mut Pair<'_, '_>) -> Result<T>,
    ) -> Result<T> {
        let job = self.with_a_model(id).await?;
        let readers = readers_for(&job);
        let mut launch = self.launch(job, readers, operation).await?;
        let (outputs, digests) = (launch.outputs.take(), self.home.digests());
        let request = LoadPair { of: launch.of(), baseline: launch.baseline.as_ref(), digests: &digests, outputs };
        let load_and_work = async |worker: &mut Worker<'_>| {
            let intake = worker.ask(&request, &launch).await.map_err(|error| launch.explained(error))?;
            work(&mut Pair { intake, notes: launch.take_notes(), worker, launch: &launch }).await
        };
        launch.launcher.with_worker(&launch.scope, load_and_work).await
    }
}

impl Pair<'_, '_> {
    /// `input` is what `predict.py` takes. With `preview`, a picture comes back too.
    pub async fn answer(&mut self, input: &str, preview: bool) -> Result<Tried> {
        if input.len() > LONGEST_INPUT_BYTES {
            return Err(Error::new("too-large", "The input is longer than 1 MB, the limit."));
        }
        let is_file = match self.intake.kind {
            InputKind::Text => false,
            InputKind::Arrays => !input.trim_start().starts_with(['[', '{']),
            InputKind::Picture | InputKind::Clip => true,
        };
        let file = is_file.then(|| dunce::canonicalize(input).doing("read", input)).transpose()?;
        let own = file.map_or_else(|| input.to_owned(), |file| file.display().to_string());
        let tried = self.worker.ask(&TryOne { input: &own, preview }, self.launch).await;
        Ok(Tried { input: input.to_owned(), ..tried.map_err(|error| self.launch.explained(error))? })
    }

    pub async fn disagreements(&mut self) -> Result<Disagreements> {
        self.worker.ask(&FindDisagreements {}, self.launch).await.map_err(|error| self.launch.explained(error))
    }
}

/// In the format of the file's suffix. With nothing found yet, it only checks that.
pub fn export_disagreements(found: Option<&Disagreements>, file: &Path) -> Result<()> {
    let write = match file.extension().and_then(|it| ExportFormat::named(it.to_str()?)) {
        Some(ExportFormat::Csv) => disagreements::csv,
        Some(ExportFormat::Xlsx) => disagreements::xlsx,
        Some(ExportFormat::Json) => |found: &Disagreements| Ok(format!("{:#}\n", serde_json::to_value(found)?).into()),
        _ => return Err(Error::new("invalid-format", "The rows can be written to a .csv, .xlsx or .json file.")),
    };
    found.map_or(Ok(()), |found| press_files::replace(file, write(found)?))
}
