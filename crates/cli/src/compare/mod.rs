//! The `compare` and `explain` commands.

mod flags;

use std::io::{IsTerminal, stdout};

pub use flags::{Compare, Explain};
use flags::{Measuring, Output};
use press_engine::{
    Compared, ExportFormat, GateResult, MeasureRequest, Operation, Picks,
    compare::{Gate, Question},
};
use press_records::{Context, Error, JobId, Result};
use serde_json::json;

use crate::{
    client::Client,
    flags::trust,
    follow,
    machine::with_progress,
    print::{self, table},
    progress::Progress,
};

const MOST_OPERATORS: usize = 12;
const MOST_METHODS: usize = 6;

impl Client {
    /// Whether the models meet the budgets, and none has regressed.
    pub async fn compare(&self, asked: Compare) -> Result<bool> {
        let (mut picks, mut files) = (Picks::default(), Vec::new());
        for model in &asked.models {
            match model.trim_start_matches('#').parse() {
                Ok(id) => picks.jobs.push(id),
                Err(_) if model.to_lowercase().ends_with(".onnx") => files.push(model.clone()),
                Err(_) => picks.exports.push(model.clone()),
            }
        }
        for batch in &asked.batch {
            picks.jobs.extend(self.engine.batch(batch).await?.completed);
        }
        // Before minutes of measuring.
        asked.output.format(self.json)?;
        asked
            .against
            .iter()
            .map(|file| file.as_path())
            .chain(picks.exports.iter().map(AsRef::as_ref))
            .try_for_each(|file| file.metadata().map(drop).doing("read", file))?;
        // Scripts rely on speed as the default, whatever a search's goal was.
        let goal = asked.goal.unwrap_or_default();
        if self.engine.goal_for(&picks, asked.goal).await? != goal {
            print::aside("This search was for the smallest model. To rank the models as it did, add --goal size.\n");
        }
        let mut question = Question { baseline: asked.baseline.clone(), goal, budgets: asked.budgets.budgets() };
        if asked.measure || !files.is_empty() || asked.measuring.is_given() {
            let together = MeasureRequest {
                jobs: picks.jobs,
                files,
                baseline: question.baseline.clone(),
                ..asked.measuring.together()
            };
            picks.jobs = vec![self.measure(&together, &asked.measuring).await?];
            question.baseline = question.baseline.filter(|_| !picks.exports.is_empty());
        }
        let compared = self.engine.compare(&picks, &question).await?;
        let GateResult { passed, gate } =
            self.engine.gate(&compared, asked.against.as_deref(), asked.tolerance).await?;
        if let Some(folder) = &asked.save {
            let save =
                async |it: &Operation<'_>| self.engine.save_model(&compared, asked.choose.as_deref(), folder, it).await;
            let saved = with_progress(&self.engine, &Progress::new(), "save", save).await?;
            print::aside(&crate::using::about(&saved));
        }
        self.show_comparison(&compared, &asked.output, asked.differences, gate.as_ref(), passed)?;
        Ok(passed)
    }

    pub async fn explain(&self, asked: Explain) -> Result<bool> {
        asked.output.format(self.json)?;
        let mut together = MeasureRequest { jobs: vec![asked.id], by_pass: true, ..asked.measuring.together() };
        together.timing.profile = true;
        let picks = Picks { jobs: vec![self.measure(&together, &asked.measuring).await?], ..Picks::default() };
        self.show_comparison(
            &self.engine.compare(&picks, &Question::default()).await?,
            &asked.output,
            false,
            None,
            true,
        )
        .map(|()| true)
    }

    async fn measure(&self, together: &MeasureRequest, flags: &Measuring) -> Result<JobId> {
        self.engine.metric(together.metric.as_deref(), &trust(flags.trust)).await?;
        let job = self.engine.measure_together(together, true).await?;
        self.say_plans(std::slice::from_ref(&job));
        let ended = follow::own_jobs(&self.engine, &[job.id], flags.following).await?;
        for note in ended.iter().flat_map(|job| &job.notes).filter(|note| note.code != "disturbed") {
            print::aside(&print::note(note));
        }
        if follow::all_completed(&[job.id], &ended) {
            return Ok(job.id);
        }
        Err(ended.into_iter().find_map(|job| job.error).unwrap_or_else(Error::cancelled))
    }

    fn show_comparison(
        &self,
        compared: &Compared,
        output: &Output,
        differences: bool,
        gate: Option<&Gate>,
        passed: bool,
    ) -> Result<()> {
        let format = output.format(self.json)?;
        match (format, &output.output) {
            (Some(format), Some(file)) => {
                press_engine::write_export(compared, format, &output.axes(), file)?;
                print::aside(&format!("Wrote {}.", file.display()));
            }
            (Some(format), None) if !self.json => {
                let bytes = press_engine::export(compared, format, &output.axes())?;
                // A terminal must not be steered by a name, and a file must get the very bytes.
                if stdout().is_terminal() { print::text(&String::from_utf8_lossy(&bytes)) } else { print::raw(&bytes) }
            }
            _ => {}
        }
        if self.json {
            let mut document = json!(press_engine::document(compared));
            (document["passed"], document["gate"]) = (json!(passed), json!(gate));
            print::raw(&format!("{document}\n"));
        } else if format.is_none() || output.output.is_some() {
            print::text(&words(compared, differences));
        }
        for gate in gate.iter() {
            gate.unchecked.iter().for_each(|it| print::aside(&format!("Not checked: {it}")));
            gate.regressions.iter().for_each(|it| print::aside(&format!("Regression: {it}")));
            for name in &gate.unproven {
                print::aside(&format!("The gate fails, since the quality of {name} could not be checked."));
            }
            if gate.passes() {
                print::aside(&format!("No regression was found in {}.", print::counted(gate.matched, "model")));
            }
        }
        if !compared.comparison.meets_budgets() {
            print::aside("Not every model meets the budgets.");
        }
        Ok(())
    }
}

impl Output {
    /// The one that was named, else that of the file's suffix. Nothing stands for the table.
    fn format(&self, json: bool) -> Result<Option<ExportFormat>> {
        let refusal =
            |message: &str| Err(Error::new("invalid-format", message).hint("Give --format and --output FILE."));
        let by_suffix = self.output.as_ref().and_then(|file| ExportFormat::named(file.extension()?.to_str()?));
        match (self.format.or(by_suffix), &self.output) {
            (None, Some(_)) => refusal("The file's suffix names no format."),
            (Some(format), None) if json && format != ExportFormat::Json => {
                refusal("With --json, standard output cannot hold another format.")
            }
            (Some(format), None) if !format.is_text() && stdout().is_terminal() => {
                refusal("That format is not text, so it needs a file.")
            }
            (format, _) => Ok(format),
        }
    }
}

fn words(compared: &Compared, differences: bool) -> String {
    let of = &compared.comparison;
    let tabled = |rows: &[Vec<String>]| if rows.len() > 1 { table(rows) } else { String::new() };
    let operators = of.operators_table();
    let mut parts = vec![of.short_sentence(), tabled(&of.ranked_figures()), of.caveats().join("\n")];
    parts.push(tabled(&operators[..operators.len().min(MOST_OPERATORS + 1)]));
    if differences {
        parts.push(if of.differences.is_empty() {
            "Nothing differs.".to_owned()
        } else {
            table(&of.differences_table())
        });
    }
    parts.push(of.methods[..of.methods.len().min(MOST_METHODS)].join("\n"));
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}
