//! A worker's answers. Each seat's job is an ordinary one of the worker's own data folder, and goes with its seat.

use std::{
    cell::RefCell,
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use press_recipe::Recipe;
use press_records::{Context, Error, InBatch, Job, JobId, Result};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::Mutex;
use walkdir::WalkDir;

use super::{
    depot::{Depot, Entry, Shelves, aside, below, read_chunk},
    parcel::each_file_of,
    protocol::{Findings, Order, Progress, Question, Results},
};
use crate::{Engine, Setup, Submission, Trust, secrets, submit::Answers};

const LOOK: Duration = Duration::from_millis(50);
/// The longest that `Follow` waits for news.
const QUIET: Duration = Duration::from_secs(1);

pub struct Host<'a> {
    engine: &'a Engine,
    slots: u32,
    depot: Depot,
    /// Each seat's job, and the folder of its inputs.
    seats: RefCell<HashMap<String, (JobId, PathBuf)>>,
    starting: Mutex<()>,
    say: &'a dyn Fn(&str),
}

impl<'a> Host<'a> {
    pub fn new(engine: &'a Engine, slots: u32, say: &'a dyn Fn(&str)) -> Self {
        Self {
            engine,
            slots,
            depot: Depot::of(&engine.home),
            seats: RefCell::default(),
            starting: Mutex::default(),
            say,
        }
    }

    pub async fn answer(&self, ticket: &str, question: Question, chunk: Vec<u8>) -> Result<(Value, Vec<u8>)> {
        fn plain(answer: impl Serialize) -> Result<(Value, Vec<u8>)> {
            Ok((serde_json::to_value(answer)?, Vec::new()))
        }
        let home = &self.engine.home;
        let seat = || self.seats.borrow().get(ticket).cloned().ok_or_else(|| Error::internal("a seat has no job"));
        match question {
            Question::Has(keys) => plain(
                keys.iter().take_while(|key| below(&home.given_passes(), key).is_ok_and(|it| it.exists())).count(),
            ),
            Question::Offer(files) => plain(self.depot.held(files).await?),
            Question::Put { file, offset } => plain(self.depot.with(move |it| it.append(&file, offset, &chunk)).await?),
            Question::Start(order) => plain(self.start(ticket, *order).await?),
            Question::Follow { log_from, usage_from, seen, time_limit_seconds } => {
                let (progress, log) = self.follow(seat()?, (log_from, usage_from), &seen, time_limit_seconds).await?;
                Ok((json!(progress), log))
            }
            Question::Stop => plain(self.stop(seat()?.0).await?.id),
            Question::Results => plain(self.results(seat()?).await?),
            Question::Get { file, offset } => {
                Ok((Value::Null, read_chunk(&below(&home.job(seat()?.0).output(), &file.path)?, offset)?))
            }
        }
    }

    pub async fn leave(&self, ticket: &str) -> Result<()> {
        drop(self.starting.lock().await);
        let Some((id, _)) = self.seats.borrow_mut().remove(ticket) else { return Ok(()) };
        let job = self.stop(id).await?;
        (self.say)(&format!("{}: {}", job.name, job.status.label()));
        self.engine.delete(&[id]).await
    }

    /// For a worker that has no seat taken: whatever is here has no submitter waiting for it.
    pub async fn clear(&self) -> Result<()> {
        self.seats.take();
        for listed in self.engine.store.list().await? {
            self.stop(listed.id).await?;
            self.engine.delete(&[listed.id]).await?;
        }
        Ok(())
    }

    async fn stop(&self, id: JobId) -> Result<Job> {
        loop {
            let job = self.engine.store.job(id).await?;
            if job.status.has_ended() {
                return Ok(job);
            }
            self.engine.cancel(&[id]).await?;
            tokio::time::sleep(LOOK).await;
        }
    }

    async fn start(&self, ticket: &str, order: Order) -> Result<JobId> {
        let _alone = self.starting.lock().await;
        if let Some((id, _)) = self.seats.borrow().get(ticket) {
            return Ok(*id);
        }
        let Engine { home, store, .. } = self.engine;
        let inputs = home.inputs().join(&blake3::hash(json!(order.files).to_string().as_bytes()).to_hex()[..12]);
        let (folder, unpacked, place) = (below(&inputs, &order.working_folder)?, order.clone(), inputs.clone());
        let rows = self.depot.with(move |shelves| unpack(shelves, &unpacked, &place)).await?;
        fs::create_dir_all(&folder).doing("create", &folder)?;

        let requirements = order.requirements.map(|file| below(&inputs, &file)).transpose()?;
        let asked = Submission {
            name: Some(order.name),
            measure: order.measure,
            reuse: order.reuse,
            build_only: order.build_only,
            setup: Setup {
                ignore_requirements: requirements.is_none(),
                requirements: requirements.map(|file| file.display().to_string()),
                extra_packages: order.extra_packages,
                ..Setup::default()
            },
            // The submitter has asked its user, and these are the very files.
            trust: Trust::Everything,
            urgent: true,
            ..Submission::default()
        };
        let (source, value, provider) = (folder.join("recipe.json"), order.recipe, order.provider);
        let recipe = Recipe { source, working_folder: folder, value, provider, notes: Vec::new() };
        let (summary, mut answers) = (order.data.map(|(_, summary)| summary), Answers::new());
        // The submitter has asked the hub about the model, with a token that we may not have yet.
        answers.extend(press_runtime::hub::HubModel::of(&recipe.value, &recipe.working_folder).map(|it| (it, Ok(()))));
        let (mut job, mut own_secrets, gpus) =
            self.engine.admit(Ok(recipe), &asked, summary.as_ref(), &mut answers).await?;
        own_secrets.extend(order.secrets);
        let (name, concurrency, model_bytes) = (order.batch, self.slots, order.model_bytes);
        job.options.batch = Some(InBatch { name, concurrency, measured_later: false, model_bytes, gpus });
        let furnish = |_, id| {
            let folder = home.make_room(id)?;
            rows.iter()
                .try_for_each(|rows| fs::write(folder.data(), rows.to_string()))
                .doing("write", folder.data())?;
            secrets::save(&folder, &own_secrets)
        };
        let id = store.add(&[job], furnish).await?[0];
        self.seats.borrow_mut().insert(ticket.to_owned(), (id, inputs));
        for key in &order.passes {
            let mark = below(&home.given_passes(), key)?;
            let _ = fs::create_dir_all(home.given_passes()).and_then(|()| fs::write(mark, ""));
        }
        Ok(id)
    }

    async fn follow(
        &self,
        (id, inputs): (JobId, PathBuf),
        (log_from, usage_from): (u64, u32),
        seen: &str,
        limit: Option<u32>,
    ) -> Result<(Progress, Vec<u8>)> {
        let (Engine { home, store, .. }, asked) = (self.engine, Instant::now());
        loop {
            let (Job { status, error, stages, time_limit_seconds, .. }, outcome) =
                (store.job(id).await?, store.outcome(id).await?);
            if time_limit_seconds != limit {
                store.limit_time(&[id], limit).await?;
            }
            let mut log = read_chunk(&home.job(id).log(), log_from).unwrap_or_default();
            let log_has_more = log.len() as u64 == super::depot::CHUNK_BYTES;
            log.truncate(log.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1));
            let digest = blake3::hash(json!([status, error, stages, outcome]).to_string().as_bytes()).to_string();
            if digest != seen || !log.is_empty() || asked.elapsed() > QUIET {
                let (usage, input_folder) = (store.usage(id, usage_from).await?, inputs.display().to_string());
                let now = press_store::now();
                return Ok((
                    Progress { status, error, stages, outcome, digest, log_has_more, usage, input_folder, now },
                    log,
                ));
            }
            tokio::time::sleep(LOOK).await;
        }
    }

    async fn results(&self, (id, inputs): (JobId, PathBuf)) -> Result<Results> {
        let Engine { home, store, .. } = self.engine;
        let (output, memory) = (home.job(id).output(), home.digests());
        let findings = Findings {
            outcome: store.outcome(id).await?,
            measurements: store.measurements(id).await?,
            lineage: fs::read(home.job(id).lineage()).ok().and_then(|stored| serde_json::from_slice(&stored).ok()),
        };
        let (output_folder, input_folder) = (output.display().to_string(), inputs.display().to_string());
        let list = move || {
            let files = WalkDir::new(&output)
                .follow_links(true)
                .into_iter()
                .filter(|it| it.as_ref().map_or(true, |it| it.file_type().is_file()));
            let entry = |file: std::result::Result<walkdir::DirEntry, walkdir::Error>| {
                let file = file.map_err(std::io::Error::from).doing("read", &output)?.into_path();
                let parts = file.strip_prefix(&output).unwrap_or(&file).iter().map(|part| part.to_string_lossy());
                Entry::of(&file, Vec::from_iter(parts).join("/"), &memory)
            };
            files.map(entry).collect()
        };
        Ok(Results { files: aside(list).await?, output_folder, input_folder, findings })
    }
}

/// Returns the evaluation data's rows, with the paths that their files have here.
fn unpack(shelves: &Shelves, order: &Order, inputs: &Path) -> Result<Option<Value>> {
    for file in &order.files {
        shelves.deliver(file, &below(inputs, &file.path)?)?;
    }
    let Some((entry, _)) = &order.data else { return Ok(None) };
    let file = below(inputs.parent().unwrap_or(inputs), &format!("{}.json", entry.digest))?;
    shelves.deliver(entry, &file)?;
    let mut rows = Some(serde_json::from_slice(&fs::read(&file).doing("read", &file)?)?);
    each_file_of(&mut rows, |name| below(inputs, name).ok().map(|path| path.display().to_string()));
    Ok(rows)
}
