//! The `logs` command.

use std::{
    io::{BufWriter, Write, stdout},
    path::PathBuf,
};

use clap::{
    Args,
    builder::{PossibleValuesParser, TypedValueParser},
};
use press_engine::{Engine, Level, LogFilter};
use press_records::{JobId, Result};
use serde_json::json;

use crate::{follow::TICK, print};

#[derive(Args)]
pub struct Logs {
    id: JobId,
    /// Go on printing until the job ends
    #[arg(short, long)]
    follow: bool,
    /// Only the lines that hold this text, in any case
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    search: String,
    /// Only the lines of this level or a more serious one
    #[arg(long, default_value = "info")]
    #[arg(value_parser = PossibleValuesParser::new(["info", "stage", "warning", "error"]).try_map(|name| serde_json::from_value::<Level>(name.into())))]
    level: Level,
    /// Start at the first error of the latest attempt
    #[arg(long)]
    from_error: bool,
    /// Number the lines
    #[arg(short, long)]
    numbers: bool,
    /// Save the whole log to this file
    #[arg(short, long, value_name = "FILE", conflicts_with_all = ["follow", "search", "level", "from_error", "numbers"])]
    output: Option<PathBuf>,
}

pub async fn run(engine: &Engine, asked: Logs, json: bool) -> Result<()> {
    let Logs { id, follow, search, level, from_error, numbers, output } = asked;
    if let Some(file) = output {
        engine.job(id).await?;
        engine.save_log(id, &file)?;
        print::either(json, &json!({ "id": id, "path": file }), || format!("Wrote {}.", file.display()));
        return Ok(());
    }
    let mut reader = engine.open_log(id, &LogFilter { search, level })?;
    let mut first = 0;
    if from_error {
        let whole = engine.open_log(id, &LogFilter::default())?.catch_up(|_, _, _| {})?;
        first = whole.first_error.unwrap_or(whole.lines + 1);
    }
    let (mut lines, mut out) = (Vec::new(), BufWriter::new(stdout()));
    loop {
        // Looked at before the log is read, so that the last lines are not missed.
        let ended = engine.job(id).await?.status.has_ended();
        reader.catch_up(|number, _, text| match (json, numbers) {
            _ if number < first => {}
            (true, _) => lines.push(text.to_owned()),
            (_, true) => _ = print::written(writeln!(out, "{number:>7}  {text}")),
            _ => _ = print::written(writeln!(out, "{text}")),
        })?;
        // A reader that has gone, as after `| head`, ends the following.
        if !print::written(out.flush()) || ended || !follow {
            break;
        }
        tokio::time::sleep(TICK).await;
        engine.tend().await?;
    }
    if json {
        print::json(&json!({ "id": id, "path": engine.log_path(id), "lines": lines }));
    }
    Ok(())
}
