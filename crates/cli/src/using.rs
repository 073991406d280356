//! The `save` and `try` commands.

use std::path::PathBuf;

use clap::Args;
use press_engine::{Operation, Pair, disagreements_sentence, export_disagreements, units::milliseconds};
use press_records::{Context, Disagreements, Effect, Error, JobId, Result, Saved, Tried};
use tokio::sync::mpsc;

use crate::{
    client::Client,
    machine::with_progress,
    print::{self, table},
    progress::Progress,
};

const LONGEST_CELL: usize = 60;

#[derive(Args)]
pub struct Save {
    /// A job's id. For a search, the model that it chose is used
    id: JobId,
    /// A folder that is new or empty
    folder: PathBuf,
}

#[derive(Args)]
pub struct Try {
    /// A job's id. For a search, the model that it chose is used
    id: JobId,
    /// Texts, or the files of pictures, clips or arrays. Several texts that make one input are a JSON list, as in
    /// '["A question?", "Its context."]'. With none, each line of standard input is one
    #[arg(value_name = "INPUT")]
    inputs: Vec<String>,
    /// List the rows of the job's data on which the two disagree, the worst first
    #[arg(long, conflicts_with = "inputs")]
    disagreements: bool,
    /// How many of those to print
    #[arg(long, value_name = "N", default_value_t = 20, requires = "disagreements")]
    top: usize,
    /// Write all of them to a .csv, .xlsx or .json file
    #[arg(long, short, value_name = "FILE", requires = "disagreements")]
    output: Option<PathBuf>,
}

impl Client {
    pub async fn save(&self, Save { id, folder }: Save) -> Result<()> {
        let save = async |operation: &Operation<'_>| self.engine.save(id, &folder, operation).await;
        let saved = with_progress(&self.engine, &Progress::new(), "save", save).await?;
        self.print(&saved, || about(&saved));
        Ok(())
    }

    pub async fn try_inputs(&self, asked: Try) -> Result<bool> {
        asked.output.as_ref().map_or(Ok(()), |file| export_disagreements(None, file))?;
        let progress = Progress::new();
        let work = async |pair: &mut Pair<'_, '_>| {
            pair.notes.iter().for_each(|note| progress.line(&print::note(note)));
            if !asked.disagreements {
                progress.hide();
                return self.answer_each(pair, &asked.inputs).await;
            }
            let found = pair.disagreements().await?;
            progress.hide();
            asked.output.as_ref().map_or(Ok(()), |file| export_disagreements(Some(&found), file))?;
            self.print(&found, || listed(&found, asked.top));
            Ok(true)
        };
        with_progress(&self.engine, &progress, "try", async |it: &Operation<'_>| {
            self.engine.with_pair(asked.id, it, work).await
        })
        .await
    }

    /// Whether the models took every input. Someone who types them can go on after one that they did not.
    async fn answer_each(&self, pair: &mut Pair<'_, '_>, inputs: &[String]) -> Result<bool> {
        let (mut lines, mut all, mut took_all) = (inputs.is_empty().then(lines_of_standard_input), Vec::new(), true);
        for at in 0.. {
            let input = match &mut lines {
                Some(lines) => tokio::select! {
                    line = lines.recv() => line.transpose().doing("read", "standard input")?,
                    _ = tokio::signal::ctrl_c() => None,
                },
                None => inputs.get(at).cloned(),
            };
            let Some(input) = input else { break };
            match pair.answer(&input, false).await {
                Ok(tried) if self.json => all.push(tried),
                Ok(tried) => print::text(&side_by_side(&tried)),
                Err(error)
                    if lines.is_some() && !self.json && ["invalid-input", "missing-file"].contains(&&*error.code) =>
                {
                    print::error(&error, false);
                    took_all = false;
                }
                Err(error) => return Err(Error { message: format!("Input {}: {}", at + 1, error.message), ..error }),
            }
        }
        if self.json {
            print::json(&all);
        }
        Ok(took_all)
    }
}

/// On a thread of its own, which does not keep the program from ending.
fn lines_of_standard_input() -> mpsc::Receiver<std::io::Result<String>> {
    let (send, lines) = mpsc::channel(1);
    let is_blank = |line: &std::io::Result<String>| line.as_ref().is_ok_and(|it| it.trim().is_empty());
    std::thread::spawn(move || {
        let without_mark = |line: String| line.trim_start_matches('\u{feff}').to_owned();
        std::io::stdin()
            .lines()
            .map(|it| it.map(without_mark))
            .filter(|it| !is_blank(it))
            .try_for_each(|it| send.blocking_send(it))
    });
    lines
}

pub fn about(saved: &Saved) -> String {
    let mut lines = vec![format!("Saved the model of job {} in {}.", saved.job, saved.folder)];
    lines.extend(saved.notes.iter().map(print::note));
    lines.extend((!saved.commands.is_empty()).then(|| "To run it, in that folder:".to_owned()));
    lines.extend(saved.commands.iter().map(|command| format!("  {command}")));
    lines.join("\n")
}

fn side_by_side(tried: &Tried) -> String {
    let row = |name: &str, ms: f64, words: &str| vec![format!("  {name}"), milliseconds(ms), words.replace('\n', " ")];
    let baseline =
        tried.baseline_ms.zip(tried.baseline_in_words.as_ref()).map(|(ms, words)| row("Original", ms, words));
    let rows = Vec::from_iter(baseline.into_iter().chain([row("Result", tried.result_ms, &tried.result_in_words)]));
    format!("{}\n{}{}", tried.input, table(&rows), if tried.differ == Some(true) { "\n  They differ." } else { "" })
}

fn listed(of: &Disagreements, top: usize) -> String {
    let cut = |text: &str| console::truncate_str(&text.replace(['\n', '\t'], " "), LONGEST_CELL, "…").into_owned();
    let rows = of.found.iter().take(top).map(|it| {
        let effect = match it.effect {
            Some(Effect::Worse) => "worse",
            Some(Effect::Better) => "better",
            _ => "",
        };
        [&it.row.to_string(), effect, it.label.as_deref().unwrap_or_default(), &it.baseline, &it.result, &it.input]
            .map(cut)
            .into()
    });
    let head = ["Row", "Effect", "Label", "Original", "Result", "Input"].map(str::to_owned).into();
    let rows = Vec::from_iter([head].into_iter().chain(rows));
    let more = (of.found.len() > top)
        .then(|| format!("\n… and {} more. --output FILE.csv writes them all.", of.found.len() - top));
    let table = if rows.len() > 1 { table(&rows) } else { String::new() };
    format!("{}\n\n{table}{}", disagreements_sentence(of), more.unwrap_or_default())
}
