//! The `batch` and `batches` commands.

use std::{collections::HashMap, path::PathBuf};

use clap::Args;
use press_engine::{
    BatchProgress, BatchRequest, Dispatch, Runner, batch_overrides,
    time_use::{StageUse, TimeUse},
    units,
};
use press_recipe::{
    Edit, Pointer,
    batch::{self, Batch, BatchFile},
};
use press_records::{Error, Job, JobId, Result};
use serde_json::json;

use crate::{
    client::Client,
    cluster::{self, ClusterFlags, one_of},
    flags::{Following, JobFlags},
    follow,
    print::{self, table},
    recipes, report,
};

const TIMELINE_WIDTH: usize = 60;
const MOST_LANES: usize = 40;
const MOST_LISTED: usize = 50;

#[derive(Args)]
pub struct BatchFlags {
    /// Batches or aliases. Wildcards match several
    #[arg(required_unless_present = "schema", value_name = "NAME")]
    names: Vec<String>,
    /// The batch file. Give it again for more
    #[arg(short, long, default_value = "batches.yaml")]
    file: Vec<PathBuf>,
    /// Print the runs, and queue nothing
    #[arg(long)]
    dry_run: bool,
    /// Print the inputs, and queue nothing
    #[arg(long, conflicts_with = "dry_run")]
    list_inputs: bool,
    /// Print the JSON Schema of a batch file, for an editor
    #[arg(long)]
    schema: bool,
    /// Change every run, as in passes.quantize.per_channel=true. What is not JSON is text, and null removes the key
    #[arg(long, value_name = "PATH=VALUE", value_parser = recipes::setting)]
    set: Vec<Edit>,
    /// Queue runs even if they are done and unchanged
    #[arg(long)]
    force: bool,
    /// The most builds at once
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    concurrency: Option<u32>,
    /// One build at a time
    #[arg(long, conflicts_with = "concurrency")]
    serial: bool,
    /// Where the jobs run
    #[arg(long, default_value = "local", value_parser = one_of::<Runner>(&["local", "dask", "slurm", "lsf"]))]
    runner: Runner,
    /// Let the Hugging Face token, and any secret in a recipe, go to the workers
    #[arg(long)]
    send_token: bool,
    /// Only put the runs in the queue
    #[arg(long)]
    add: bool,
    #[command(flatten)]
    job: JobFlags,
    #[command(flatten)]
    following: Following,
    #[command(flatten)]
    cluster: ClusterFlags,
}

pub fn varied(written: &str) -> std::result::Result<(Pointer, String), &'static str> {
    let (path, values) = written.split_once('=').filter(|(path, _)| !path.is_empty()).ok_or("it is not PATH=VALUES")?;
    Ok((Pointer::dotted(path), values.to_owned()))
}

impl Client {
    /// Whether every run completed.
    pub async fn batch(&self, asked: BatchFlags) -> Result<bool> {
        if asked.schema {
            print::raw(batch::SCHEMA);
            return Ok(true);
        }
        let submission = asked.job.submission(!asked.add);
        let batches = read(&asked, submission.setup.other_olive())?;
        if asked.list_inputs {
            let mut seen = std::collections::HashSet::new();
            let inputs = Vec::from_iter(
                batches.into_iter().flat_map(|batch| batch.inputs).filter(|input| seen.insert(input.clone())),
            );
            self.print(&inputs, || inputs.join("\n"));
            return Ok(true);
        }
        let request = BatchRequest {
            submission,
            concurrency: asked.concurrency.or(asked.serial.then_some(1)),
            force: asked.force,
            dispatch: Dispatch {
                runner: asked.runner,
                cluster: asked.cluster.cluster()?,
                send_token: asked.send_token,
            },
        };
        for batch in &batches {
            if let Some(remote) = self.engine.remote_for(batch, &request).await? {
                print::aside(&cluster::destination(&batch.name, &remote.cluster));
            }
        }
        if asked.dry_run {
            let runs = || batches.iter().flat_map(|batch| batch.runs.iter().map(move |run| (batch, run)));
            let listed = Vec::from_iter(runs().map(|(batch, run)| {
                json!({ "name": run.name, "batch": batch.name, "recipe": run.recipe.value, "working_folder": run.recipe.working_folder })
            }));
            self.print(&listed, || {
                let passes =
                    |recipe| Vec::from_iter(press_recipe::passes(recipe).into_iter().map(|pass| pass.kind)).join(" → ");
                let rows = Vec::from_iter(runs().map(|(_, run)| vec![run.name.clone(), passes(&run.recipe.value)]));
                format!(
                    "{}\n\n{}",
                    if rows.is_empty() { String::new() } else { table(&rows) },
                    print::counted(rows.len(), "run")
                )
            });
            return Ok(true);
        }

        let ids = Vec::from_iter(self.engine.queue_batches(batches, &request).await?.iter().map(ToString::to_string));
        let (mut runs, mut unfinished) = (Vec::new(), Vec::new());
        for id in &ids {
            let batch = self.engine.batch(id).await?;
            let skipped = if batch.skipped > 0 {
                format!(", of which {} are done or queued already", batch.skipped)
            } else {
                String::new()
            };
            print::aside(&format!(
                "Batch {id} ({}): {}{skipped}.",
                batch.name,
                print::counted(batch.jobs.len(), "run")
            ));
            runs.extend(batch.jobs);
            unfinished.extend(batch.unfinished);
        }
        self.say_plans(&self.engine.these_jobs(&unfinished).await?);
        if asked.add {
            let (jobs, queue) = (self.in_order(&runs).await?, self.engine.queue().await?);
            self.print(&jobs, || report::queue(&queue));
            return Ok(true);
        }
        let ended = follow::own_jobs(&self.engine, &unfinished, asked.following).await?;
        for (job, error) in
            ended.iter().filter(|job| !job.kind().is_build()).filter_map(|job| Some((job, job.error.as_ref()?)))
        {
            print::aside(&format!("Job {} ({}) failed: {error}", job.id, job.name));
        }
        let jobs = self.in_order(&runs).await?;
        self.print(&jobs, || report::jobs(&jobs, &[]));
        let time = self.engine.time_of_batches(&ids).await?;
        if time.bottleneck.is_some() {
            print::aside(&format!("\n{}", time_use(&time, false)));
        }
        if jobs.iter().any(|job| job.output.is_some()) {
            print::aside(&format!("Next: olive-press compare --batch {}", ids.join(" --batch ")));
        }
        Ok(follow::all_completed(&runs, &jobs) && follow::all_completed(&unfinished, &ended))
    }

    pub async fn batches(&self, wanted: Option<String>) -> Result<()> {
        if let Some(wanted) = wanted {
            let (batch, time) = (self.engine.batch(&wanted).await?, self.engine.time_of_batches(&[wanted]).await?);
            let jobs = self.in_order(&batch.jobs).await?;
            let mut document = json!(batch);
            document["time"] = json!(time);
            self.print(&document, || {
                format!("{}\n\n{}\n\n{}", table(&[row(&batch)]), report::jobs(&jobs, &[]), time_use(&time, true))
            });
            return Ok(());
        }
        let mut all = Vec::new();
        for id in
            self.engine.batch_ids().await?.into_iter().take(if self.json { usize::MAX } else { MOST_LISTED }).rev()
        {
            all.push(self.engine.batch(&id.to_string()).await?);
        }
        self.print(&all, || {
            if all.is_empty() {
                "No batch has been run yet.".to_owned()
            } else {
                table(&Vec::from_iter(all.iter().map(row)))
            }
        });
        Ok(())
    }

    async fn in_order(&self, ids: &[JobId]) -> Result<Vec<Job>> {
        let jobs: HashMap<JobId, Job> =
            self.engine.these_jobs(ids).await?.into_iter().map(|job| (job.id, job)).collect();
        Ok(ids.iter().filter_map(|id| jobs.get(id).cloned()).collect())
    }
}

fn read(asked: &BatchFlags, other_olive: Option<bool>) -> Result<Vec<Batch>> {
    let mut files =
        asked.file.iter().map(|file| BatchFile::read(file)).collect::<std::result::Result<Vec<_>, Error>>()?;
    let found = batch::expand(&mut files, &asked.names, batch_overrides(&asked.set, other_olive))?;
    for (file, problems) in &found.problems {
        for warning in problems.iter().filter(|problem| !problem.is_error()) {
            print::aside(&format!("warning: {}, line {}: {}", file.display(), warning.line, warning.message));
        }
    }
    found.into_batches()
}

fn row(batch: &BatchProgress) -> Vec<String> {
    let mut state = vec![format!("{} of {} completed", batch.completed.len(), batch.jobs.len())];
    state.extend((batch.failed > 0).then(|| format!("{} did not complete", batch.failed)));
    state.extend(batch.seconds_left.map(|left| format!("an estimated {} of building left", units::seconds(left))));
    vec![batch.id.to_string(), batch.name.clone(), report::time(batch.created_at), state.join(", ")]
}

pub fn time_use(found: &TimeUse, with_timeline: bool) -> String {
    let letter = |stage: usize| if stage == 0 { '·' } else { char::from(b'a' + ((stage - 1) % 26) as u8) };
    let figure = |value: Option<f64>, text: fn(f64) -> String| value.map_or("–".to_owned(), text);
    let row = |(at, stage): (usize, &StageUse)| {
        vec![
            if with_timeline { format!("{} {}", letter(at), stage.name) } else { stage.name.clone() },
            stage.done.to_string(),
            stage.failed.to_string(),
            stage.reused.to_string(),
            figure(stage.mean_seconds, units::seconds),
            figure(stage.per_second, units::three_figures),
            figure(stage.concurrency, |count| format!("{count:.1}")),
            format!("{:.0}%", stage.busy * 100.0),
            figure(Some(stage.waited_seconds).filter(|it| *it > 0.0), units::seconds),
        ]
    };
    let head = ["Stage", "Done", "Failed", "Reused", "Mean", "Per second", "In parallel", "Busy", "Waiting"]
        .map(str::to_owned)
        .to_vec();
    let mut parts = vec![table(&Vec::from_iter([head].into_iter().chain(found.stages.iter().enumerate().map(row))))];
    let lanes = found.timeline.iter().take(MOST_LANES).filter(|_| with_timeline).map(|lane| {
        let at = |column: usize| {
            let moment = (column as f64 + 0.5) / TIMELINE_WIDTH as f64 * found.seconds;
            lane.spans
                .iter()
                .rfind(|span| (span.from..span.to).contains(&moment))
                .map_or(' ', |span| letter(span.stage))
        };
        format!("{:>6} |{}|", lane.job, String::from_iter((0..TIMELINE_WIDTH).map(at)))
    });
    parts.extend([Vec::from_iter(lanes).join("\n"), found.sentence.clone()]);
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}
