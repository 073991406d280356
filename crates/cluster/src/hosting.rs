//! A worker's answers. Each slot's job is an ordinary one of the worker's own data folder, and goes with its slot.

use std::{
    cell::RefCell,
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use futures_util::{StreamExt, stream::FuturesUnordered};
use press_home::Home;
use press_records::{Context, Error, Job, JobId, Result};
use press_runtime::{
    aside,
    dask::{Line, Message, Sender},
};
use press_store::Store;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::Mutex;
use walkdir::WalkDir;

use crate::{
    file_cache::{CHUNK_BYTES, CacheFolder, Entry, FileCache, below, read_chunk},
    packing::each_file_of,
    protocol::{Findings, Order, Progress, Question, Results},
};

const LOOK: Duration = Duration::from_millis(50);
/// The longest that `Follow` waits for news.
const QUIET: Duration = Duration::from_secs(1);

/// The worker's own queue, which alone knows what a job does.
pub trait WorkerQueue {
    /// The order's files have been put in `inputs`. `rows` are its evaluation data.
    fn add(&self, order: Order, inputs: &Path, rows: Option<&[u8]>) -> impl Future<Output = Result<JobId>>;
    fn cancel(&self, id: JobId) -> impl Future<Output = Result<()>>;
    fn delete(&self, id: JobId) -> impl Future<Output = Result<()>>;
}

pub struct Host<'a, Q> {
    home: &'a Home,
    store: &'a Store,
    queue: Q,
    file_cache: FileCache,
    /// Each slot's job, and the folder of its inputs.
    slots: RefCell<HashMap<String, (JobId, PathBuf)>>,
    starting: Mutex<()>,
    say: &'a dyn Fn(&str),
}

impl<'a, Q: WorkerQueue> Host<'a, Q> {
    pub fn new(home: &'a Home, store: &'a Store, queue: Q, say: &'a dyn Fn(&str)) -> Self {
        Self {
            home,
            store,
            queue,
            file_cache: FileCache::of(home),
            slots: RefCell::default(),
            starting: Mutex::default(),
            say,
        }
    }

    /// Until the line ends.
    pub async fn serve(&self, line: &mut Line) -> Result<()> {
        let sender = line.sender.clone();
        let mut answering = FuturesUnordered::new();
        loop {
            tokio::select! {
                received = line.receive() => answering.push(self.reply(&sender, received?)),
                Some(()) = answering.next() => {}
            }
        }
    }

    async fn reply(&self, sender: &Sender, (mut message, chunk): Message) {
        if let Some(ticket) = message["left"].as_str() {
            // What is left behind goes when the worker next joins.
            let _ = self.leave(ticket).await;
            return;
        }
        let question = serde_json::from_value(message["question"].take());
        let answered = async { self.answer(message["ticket"].as_str().unwrap_or_default(), question?, chunk).await };
        let (answer, body): (Result<Value>, _) =
            answered.await.map_or_else(|error| (Err(error), Vec::new()), |(it, body)| (Ok(it), body));
        sender.send(json!({ "id": message["id"], "answer": answer }), body);
    }

    async fn answer(&self, ticket: &str, question: Question, chunk: Vec<u8>) -> Result<(Value, Vec<u8>)> {
        fn plain(answer: impl Serialize) -> Result<(Value, Vec<u8>)> {
            Ok((serde_json::to_value(answer)?, Vec::new()))
        }
        let home = self.home;
        let slot = || self.slots.borrow().get(ticket).cloned().ok_or_else(|| Error::internal("a slot has no job"));
        match question {
            Question::Has(keys) => plain(
                keys.iter().take_while(|key| below(&home.given_passes(), key).is_ok_and(|it| it.exists())).count(),
            ),
            Question::Offer(files) => plain(self.file_cache.held(files).await?),
            Question::Put { file, offset } => {
                plain(self.file_cache.with(move |it| it.append(&file, offset, &chunk)).await?)
            }
            Question::Start(order) => plain(self.start(ticket, *order).await?),
            Question::Follow { log_from, usage_from, seen, time_limit_seconds } => {
                let (progress, log) = self.follow(slot()?, (log_from, usage_from), &seen, time_limit_seconds).await?;
                Ok((json!(progress), log))
            }
            Question::Stop => plain(self.stop(slot()?.0).await?.id),
            Question::Results => plain(self.results(slot()?).await?),
            Question::Get { file, offset } => {
                Ok((Value::Null, read_chunk(&below(&home.job(slot()?.0).output(), &file.path)?, offset)?))
            }
        }
    }

    async fn leave(&self, ticket: &str) -> Result<()> {
        drop(self.starting.lock().await);
        let Some((id, _)) = self.slots.borrow_mut().remove(ticket) else { return Ok(()) };
        let job = self.stop(id).await?;
        (self.say)(&format!("{}: {}", job.name, job.status.label()));
        self.queue.delete(id).await
    }

    /// For a worker that has no slot taken: whatever is here has no submitter waiting for it.
    pub async fn clear(&self) -> Result<()> {
        self.slots.take();
        for listed in self.store.list().await? {
            self.stop(listed.id).await?;
            self.queue.delete(listed.id).await?;
        }
        Ok(())
    }

    async fn stop(&self, id: JobId) -> Result<Job> {
        loop {
            let job = self.store.job(id).await?;
            if job.status.has_ended() {
                return Ok(job);
            }
            self.queue.cancel(id).await?;
            tokio::time::sleep(LOOK).await;
        }
    }

    async fn start(&self, ticket: &str, order: Order) -> Result<JobId> {
        let _alone = self.starting.lock().await;
        if let Some((id, _)) = self.slots.borrow().get(ticket) {
            return Ok(*id);
        }
        let home = self.home;
        let inputs = home.inputs().join(&blake3::hash(json!(order.files).to_string().as_bytes()).to_hex()[..12]);
        let (unpacked, place) = (order.clone(), inputs.clone());
        let rows = self.file_cache.with(move |cache| unpack(cache, &unpacked, &place)).await?;
        let (passes, rows) = (order.passes.clone(), rows.map(|rows| rows.to_string()));
        let id = self.queue.add(order, &inputs, rows.as_ref().map(String::as_bytes)).await?;
        self.slots.borrow_mut().insert(ticket.to_owned(), (id, inputs));
        for key in &passes {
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
        let (Self { home, store, .. }, asked) = (self, Instant::now());
        loop {
            let (Job { status, error, stages, time_limit_seconds, .. }, outcome) =
                (store.job(id).await?, store.outcome(id).await?);
            if time_limit_seconds != limit {
                store.limit_time(&[id], limit).await?;
            }
            let mut log = read_chunk(&home.job(id).log(), log_from).unwrap_or_default();
            let log_has_more = log.len() as u64 == CHUNK_BYTES;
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
        let Self { home, store, .. } = self;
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
                Entry::of(&file, press_files::relative(&file, &output), &memory)
            };
            files.map(entry).collect()
        };
        Ok(Results { files: aside(list).await?, output_folder, input_folder, findings })
    }
}

/// Returns the evaluation data's rows, with the paths that their files have here.
fn unpack(cache: &CacheFolder, order: &Order, inputs: &Path) -> Result<Option<Value>> {
    for file in &order.files {
        cache.deliver(file, &below(inputs, &file.path)?)?;
    }
    let Some((entry, _)) = &order.data else { return Ok(None) };
    let file = below(inputs.parent().unwrap_or(inputs), &format!("{}.json", entry.digest))?;
    cache.deliver(entry, &file)?;
    let mut rows = Some(serde_json::from_slice(&fs::read(&file).doing("read", &file)?)?);
    each_file_of(&mut rows, |name| below(inputs, name).ok().map(|path| path.display().to_string()));
    Ok(rows)
}
