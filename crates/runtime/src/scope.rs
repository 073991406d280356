use std::{
    ffi::OsStr,
    sync::{Arc, Mutex, PoisonError, Weak},
    time::Instant,
};

use press_records::{Error, Result};
use tokio::{process::Command, sync::watch};

use crate::{
    Log,
    variables::{self, Variables},
};

/// What every process of one piece of work shares: its variables, its log, and the signal that cancels it.
#[derive(Debug, Clone)]
pub struct Scope {
    pub variables: Variables,
    pub log: Log,
    cancelled: watch::Sender<bool>,
    deadline: Option<Instant>,
    processes: Arc<Mutex<Vec<Weak<u32>>>>,
}

impl Scope {
    pub fn new(variables: Variables, log: Log) -> Self {
        Self { variables, log, cancelled: watch::Sender::new(false), deadline: None, processes: Arc::default() }
    }

    /// The same work, with one more variable for its later processes.
    #[must_use]
    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.variables.insert(name.to_owned(), value.to_owned());
        self
    }

    /// The same work, which fails with `out-of-time` from then on.
    #[must_use]
    pub fn until(self, deadline: Option<Instant>) -> Self {
        Self { deadline, ..self }
    }

    /// The ids of those at work for it. Their descendants are too.
    pub fn processes(&self) -> Vec<u32> {
        self.processes
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .iter()
            .filter_map(|id| Some(*id.upgrade()?))
            .collect()
    }

    /// For as long as what it returns is kept.
    pub(crate) fn count_process(&self, id: u32) -> Arc<u32> {
        let id = Arc::new(id);
        self.processes.lock().unwrap_or_else(PoisonError::into_inner).push(Arc::downgrade(&id));
        id
    }

    pub fn cancel(&self) {
        self.cancelled.send_replace(true);
    }

    pub async fn unless_cancelled<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let mut signal = self.cancelled.subscribe();
        tokio::select! {
            biased;
            _ = signal.wait_for(|cancelled| *cancelled) => Err(Error::cancelled()),
            () = tokio::time::sleep_until(self.deadline.unwrap_or_else(Instant::now).into()), if self.deadline.is_some() => {
                Err(Error::out_of_time())
            }
            result = work => result,
        }
    }

    /// For trial runs, whose failures are no news.
    pub(crate) fn quiet(&self) -> Self {
        Self { log: Log::nowhere(), ..self.clone() }
    }

    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        variables::apply(&self.variables, &mut command);
        command
    }
}

/// Hashing and copying gigabytes must not hold up the other jobs of this thread.
pub async fn aside<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::internal)?
}
