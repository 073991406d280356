//! Starts, halts and stops the queue, and sees to it that due work has a runner.

use std::{
    sync::PoisonError,
    time::{Duration, Instant},
};

use press_records::{Error, Queue, QueueState, Result, Settings};

use crate::{Engine, engine::Starts};

/// How long a runner has to take its lock before another is started.
const START_UP: Duration = Duration::from_secs(3);
const MOST_STARTS: u32 = 10;

impl Engine {
    pub async fn queue(&self) -> Result<Queue> {
        self.store.queue().await
    }

    pub async fn start_queue(&self) -> Result<Queue> {
        self.store.start_queue().await?;
        self.tend().await
    }

    /// For work that is handed over by dropping it: it runs, unless the user has halted the queue.
    pub async fn start_queue_unless_halted(&self) -> Result<Queue> {
        let queue = self.queue().await?;
        if queue.state == QueueState::Idle && queue.queued > 0 { self.start_queue().await } else { Ok(queue) }
    }

    /// The running job goes on to its end.
    pub async fn halt_queue(&self) -> Result<Queue> {
        self.store.halt_queue().await?;
        self.queue().await
    }

    /// Halts, and returns the running job to the head of the queue a moment later. It keeps its finished passes.
    pub async fn stop_queue(&self) -> Result<Queue> {
        self.store.stop_queue().await?;
        self.queue().await
    }

    pub async fn settings(&self) -> Result<Settings> {
        self.store.settings().await
    }

    /// Those that a job has measured and that have a limit of their own, by default or in the settings.
    pub async fn limited_scores(&self) -> Result<Vec<press_records::Score>> {
        let (mut scores, limits) = (self.store.measured_scores().await?, self.settings().await?.limits);
        scores.retain(|it| it.limit.is_some() || limits.contains_key(&it.key));
        Ok(scores)
    }

    pub async fn save_settings(&self, settings: &Settings) -> Result<()> {
        settings.validate()?;
        self.store.save_settings(settings).await
    }

    /// Whoever waits on the queue calls this as it waits: it notices a dead runner, and starts one if work is due.
    pub async fn tend(&self) -> Result<Queue> {
        let alive = self.runner_is_alive().await?;
        let queue = self.queue().await?;
        let mut starts = self.starts.lock().unwrap_or_else(PoisonError::into_inner);
        if alive || queue.due == 0 {
            *starts = Starts::default();
        } else if starts.latest.is_none_or(|latest| latest.elapsed() > START_UP) {
            if starts.count == MOST_STARTS {
                *starts = Starts::default();
                return Err(Error::new("no-runner", "The process that runs the queue does not start.")
                    .hint(format!("{} may say why.", self.home.runner_log().display())));
            }
            *starts = Starts { count: starts.count + 1, latest: Some(Instant::now()) };
            (self.start_runner)(&self.home)?;
        }
        Ok(queue)
    }
}
