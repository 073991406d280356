//! Starts the embedded Python launcher, and sends it requests.

use std::{
    cell::Cell,
    fs,
    path::{Path, PathBuf},
    process::ExitStatus,
    sync::Arc,
    time::{Duration, Instant},
};

use include_dir::{Dir, File, include_dir};
use press_records::{Context, Error, Result};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{ChildStdin, ChildStdout, Command},
    task::JoinHandle,
};

use crate::{
    MachineLock, Scope,
    process::{Pipes, Tree, was_killed},
    protocol::{AnswerRequests, Answered, Enough, Event, Folders, HttpRequest, Message, Observer, Request, VERSION},
    warm::life::Life,
};

static SOURCE: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../python/launcher");

/// A process that left the launcher's group could hold the log's pipe open for ever.
const LAST_OUTPUT: Duration = Duration::from_secs(2);

const LOOK_FOR_SERVERS: Duration = Duration::from_millis(200);
const FRESH_START: char = '\u{1e}';

/// How to start a launcher process.
#[derive(Debug, Clone)]
pub struct Launcher {
    pub python: PathBuf,
    /// False for the user's own interpreter, which may keep packages in their home folder.
    pub isolated: bool,
    /// The provider whose libraries it puts on the path.
    pub provider: Option<String>,
    /// False where a parent may have touched a GPU as it imported, which its children could then not use.
    pub may_fork: bool,
    /// Another job is waiting, so a spare worker is worth starting.
    pub has_successor: bool,
    code: PathBuf,
    pub working_folder: PathBuf,
    pub temporary_folder: PathBuf,
}

/// One running launcher process.
pub struct Worker<'a> {
    scope: &'a Scope,
    life: Life,
    requests: ChildStdin,
    events: Lines<BufReader<ChildStdout>>,
    logging: JoinHandle<()>,
    counted: Option<Arc<u32>>,
}

impl Launcher {
    /// `launchers` is where the launcher's own files are kept.
    pub fn new(python: &Path, launchers: &Path) -> Result<Self> {
        let code = Self::unpack(launchers)?;
        Ok(Self {
            python: python.to_owned(),
            isolated: true,
            provider: None,
            may_fork: false,
            has_successor: false,
            working_folder: code.clone(),
            temporary_folder: std::env::temp_dir(),
            code,
        })
    }

    /// Of this version's Python files, the same on every system.
    pub fn digest() -> String {
        let (mut files, mut digest) = (python_files(&SOURCE), blake3::Hasher::new());
        files.sort_by_key(|file| file.path());
        for file in files {
            digest.update(file.path().to_string_lossy().replace('\\', "/").as_bytes()).update(file.contents());
        }
        digest.finalize().to_hex()[..12].to_owned()
    }

    /// The name of each task, which is that of its file.
    pub fn tasks() -> Vec<String> {
        let files = SOURCE.get_dir("press_launcher/tasks").into_iter().flat_map(python_files);
        let names = files.filter_map(|file| file.path().file_stem()?.to_str()).filter(|name| !name.starts_with('_'));
        names.map(|name| name.replace('_', "-")).collect()
    }

    /// Writes them below `folder`, unless they are there.
    fn unpack(folder: &Path) -> Result<PathBuf> {
        let code = folder.join(Self::digest());
        for file in python_files(&SOURCE) {
            let path = code.join(file.path());
            if fs::read(&path).ok().as_deref() != Some(file.contents()) {
                let parent = path.parent().unwrap_or(&code);
                fs::create_dir_all(parent).doing("create", parent)?;
                press_files::replace(&path, file.contents())?;
            }
        }
        Ok(code)
    }

    /// Runs `work` with a process of its own, and returns only when every process that it started has gone.
    pub async fn with_worker<T>(&self, scope: &Scope, work: impl AsyncFnOnce(&mut Worker) -> Result<T>) -> Result<T> {
        let (tree, pipes) = Tree::spawn(self.command(scope))?;
        self.work_with(Life::Own(tree), pipes, scope, work).await
    }

    pub(crate) async fn work_with<T>(
        &self,
        life: Life,
        pipes: Pipes,
        scope: &Scope,
        work: impl AsyncFnOnce(&mut Worker) -> Result<T>,
    ) -> Result<T> {
        let (Pipes { input, output, errors }, log) = (pipes, scope.log.clone());
        let logging = tokio::spawn(async move { log.capture(errors, |_| {}).await });
        let mut worker =
            Worker { scope, life, requests: input, events: BufReader::new(output).lines(), logging, counted: None };
        worker
            .send(&json!(Folders { working_folder: &self.working_folder, temporary_folder: &self.temporary_folder }))
            .await;
        let result = work(&mut worker).await;
        worker.close(result.as_ref().is_err_and(Error::is_cancelled)).await;
        result
    }

    pub(crate) fn command(&self, scope: &Scope) -> Command {
        let mut command = scope.command(&self.python);
        command.args(self.isolated.then_some("-I")).envs(self.provider.as_ref().map(|it| ("OLIVE_PRESS_PROVIDER", it)));
        // Started on a folder, Python keeps the working folder off the import path. -B keeps bytecode out of it.
        command.args(["-B", "-X", "utf8", "-X", "faulthandler"]).arg(&self.code);
        command.current_dir(&self.code).env("PYTHONDONTWRITEBYTECODE", "1");
        let inherited = std::env::split_paths(scope.variables.get("PATH").map_or("", String::as_str));
        if let Ok(path) = std::env::join_paths(self.python.parent().map(Path::to_owned).into_iter().chain(inherited)) {
            command.env("PATH", path);
        }
        command
    }
}

impl Worker<'_> {
    pub async fn ask<T: Request>(&mut self, request: &T, observer: &dyn Observer) -> Result<T::Answer> {
        let mut line = serde_json::to_value(request)?;
        line["request"] = T::NAME.into();
        let scope = self.scope;
        let is_alone = Cell::new(false);
        let watch = async {
            loop {
                tokio::time::sleep(LOOK_FOR_SERVERS).await;
                if is_alone.get() && MachineLock::has_a_busy_server() {
                    observer.saw_a_busy_server();
                }
            }
        };
        tokio::select! {
            answer = scope.unless_cancelled(self.follow(request, &line, observer, &is_alone)) => {
                Ok(serde_json::from_value(answer?)?)
            }
            never = watch => never,
        }
    }

    /// For a process that has loaded a server. It is sent each request without waiting for those before, until it ends.
    pub async fn pass_on(
        &mut self,
        mut next: impl AsyncFnMut() -> Option<HttpRequest>,
        mut take: impl FnMut(Answered),
    ) -> Error {
        self.send(&json!({ "request": AnswerRequests::NAME })).await;
        let Self { scope, life, requests, events, .. } = self;
        let write = async {
            while let Some(request) = next().await {
                // If the launcher has died, the end of its events says how.
                let _ = requests.write_all(&[serde_json::to_vec(&request)?, vec![b'\n']].concat()).await;
            }
            Err::<(), _>(Error::cancelled())
        };
        let read = async {
            while let Some(line) = next_line(events, life).await {
                match event_in(&line)? {
                    Event::Answered { answered } => take(answered),
                    Event::Failed { error } => return Err(error),
                    _ => {}
                }
            }
            Err::<(), _>(ended_early(life.wait_briefly().await))
        };
        scope.unless_cancelled(async { tokio::try_join!(write, read) }).await.err().unwrap_or_else(Error::cancelled)
    }

    async fn follow(
        &mut self,
        request: &impl Request,
        line: &Value,
        observer: &dyn Observer,
        is_alone: &Cell<bool>,
    ) -> Result<Value> {
        self.send(line).await;
        let mut machine_lock = None;
        while let Some(line) = next_line(&mut self.events, &mut self.life).await {
            match event_in(&line)? {
                Event::StageStarted { kind, name, detail, alone } => {
                    observer.started(kind, &name, &detail);
                    let waiting = || observer.progress(None, "Waiting for another job on this machine");
                    let asked = Instant::now();
                    machine_lock = Some(MachineLock::take(alone, waiting).await?);
                    observer.waited(asked.elapsed());
                    is_alone.set(alone);
                    self.send(&json!({})).await;
                }
                Event::Ready { process } => self.counted = Some(self.scope.count_process(process)),
                Event::Waited { seconds } => observer.waited(Duration::from_secs_f64(seconds)),
                Event::Progress { fraction, detail } => observer.progress(fraction, &detail),
                Event::Sampled { latency_ns, calls_per_visit } => {
                    self.send(&json!(Enough { enough: request.have_enough(&latency_ns, calls_per_visit) })).await
                }
                Event::StageFinished { cached, failed } => {
                    drop(machine_lock.take());
                    is_alone.set(false);
                    observer.finished(cached, failed);
                }
                Event::Note { note } => observer.note(note),
                Event::Answered { .. } => {}
                Event::Done { result } => return Ok(result),
                Event::Failed { error } => return Err(error),
            }
        }
        Err(ended_early(self.life.wait_briefly().await))
    }

    async fn send(&mut self, message: &Value) {
        // If the launcher has died, the end of its events says how.
        let _ = self.requests.write_all(format!("{message}\n").as_bytes()).await;
    }

    async fn close(mut self, cancelled: bool) {
        if cancelled {
            self.life.ask_to_end().await;
        }
        // The launcher takes the closing of this pipe as the order to end every process that it has started.
        drop(self.requests);
        self.life.wait_briefly().await;
        drop(self.life);
        if tokio::time::timeout(LAST_OUTPUT, &mut self.logging).await.is_err() {
            self.logging.abort();
        }
    }
}

async fn next_line(events: &mut Lines<BufReader<ChildStdout>>, life: &mut Life) -> Option<String> {
    tokio::select! {
        biased;
        line = events.next_line() => line.ok()?,
        // A process that it has left behind could hold the pipe open.
        _ = life.wait() => tokio::time::timeout(LAST_OUTPUT, events.next_line()).await.ok()?.ok()?,
    }
}

fn event_in(line: &str) -> Result<Event> {
    // The launcher's last word on a worker that was killed may follow half a line from that worker.
    match serde_json::from_str(line.rsplit(FRESH_START).next().unwrap_or_default())? {
        Message { v: VERSION, event } => Ok(event),
        _ => Err(Error::internal("the launcher speaks another version of the protocol")),
    }
}

fn ended_early(status: Option<ExitStatus>) -> Error {
    match status {
        Some(status) if was_killed(status) => Error::new("killed", "Another program killed Python.")
            .hint("Retry it: the passes that it finished are reused."),
        _ => {
            let how = status.map_or_else(String::new, |status| format!(" ({status})"));
            Error::new("crashed", format!("Python ended without a result{how}."))
                .hint("The end of the job's log shows where it was.")
        }
    }
}

fn python_files<'a>(folder: &'a Dir) -> Vec<&'a File<'a>> {
    let own = folder.files().filter(|file| file.path().extension().is_some_and(|suffix| suffix == "py"));
    own.chain(folder.dirs().flat_map(python_files)).collect()
}
