//! Keeps a running job's stages and results, for the runner to store as they change.

use std::{
    cell::{Cell, RefCell},
    time::{Duration, Instant},
};

use press_jobs::stages;
use press_records::{Error, Result, Stage, StageKind, StageStatus, Status};
use press_runtime::{Log, protocol::Observer};
use press_store::Outcome;

/// Taking a lock that is free takes a moment too.
const LEAST_WAIT: Duration = Duration::from_millis(20);
const WHOLE: (f64, f64) = (0.0, 1.0);
const WORKER_LOST: &str = "Its worker was lost, so the job starts again";

#[derive(Debug, Clone, PartialEq)]
pub struct Report {
    pub status: Status,
    pub stages: Vec<Stage>,
    pub outcome: Outcome,
}

pub struct Tracker {
    log: Log,
    report: RefCell<Report>,
    /// The running stage's place, and when it began.
    running: RefCell<Option<(usize, Instant)>>,
    /// The stages of what runs now are only steps of the running one.
    is_within: Cell<bool>,
    /// The part of the running stage that its present step takes.
    span: Cell<(f64, f64)>,
    saw_a_server: Cell<bool>,
}

impl Tracker {
    pub fn new(stages: Vec<Stage>, log: Log) -> Self {
        let report = Report { status: Status::SettingUp, stages, outcome: Outcome::default() };
        Self {
            log,
            report: report.into(),
            running: None.into(),
            is_within: false.into(),
            span: WHOLE.into(),
            saw_a_server: false.into(),
        }
    }

    pub fn report(&self) -> Report {
        let mut report = self.report.borrow().clone();
        if let (Some((at, _)), Some(bar)) = (*self.running.borrow(), self.log.bar()) {
            report.stages[at].activity.get_or_insert(bar);
        }
        report
    }

    /// In a timing since it was last asked.
    pub fn was_beside_a_server(&self) -> bool {
        self.saw_a_server.take()
    }

    pub fn record(&self, change: impl FnOnce(&mut Outcome)) {
        change(&mut self.report.borrow_mut().outcome);
    }

    pub fn ended_stages(&self) -> Vec<Stage> {
        self.report.borrow().stages.iter().filter(|stage| stage.status != StageStatus::Pending).cloned().collect()
    }

    /// Shows how the job is going on a worker. Its outputs are not ours until they have been fetched.
    pub fn mirror(&self, status: Status, stages: Vec<Stage>, mut outcome: Outcome) {
        outcome.withdraw_results();
        let mut report = self.report.borrow_mut();
        *report = Report { status: if status.is_active() { status } else { report.status }, stages, outcome };
    }

    /// After a worker was lost. What was done there stays listed, since it took its time.
    pub fn start_again(&self, planned: &[Stage]) {
        self.running.take();
        let mut stages = self.ended_stages();
        for stage in stages.iter_mut().filter(|stage| stage.status == StageStatus::Running) {
            let seconds = stage.started_at.map_or(0, |at| (press_store::now() - at).max(0)) as f64 / 1000.0;
            (stage.status, stage.seconds, stage.detail) = (StageStatus::Failed, seconds, WORKER_LOST.to_owned());
            (stage.progress, stage.activity) = (None, None);
        }
        // The first was done here.
        stages.extend(planned.iter().skip(1).cloned());
        self.report.replace(Report { status: Status::SettingUp, stages, outcome: Outcome::default() });
    }

    /// Of the running stage.
    pub fn set_detail(&self, detail: &str) {
        if let Some((at, _)) = *self.running.borrow() {
            detail.clone_into(&mut self.report.borrow_mut().stages[at].detail);
        }
    }

    /// One stage for work that has many of its own, which show as its activity.
    pub async fn within<T>(&self, kind: StageKind, name: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.started(kind, name, stages::about(name));
        let was_within = self.is_within.replace(true);
        let result = work.await;
        self.is_within.set(was_within);
        self.span.set(WHOLE);
        self.settle(&result);
        result
    }

    /// Ends a stage that could not report its own end, because its work failed or its process was stopped.
    pub fn settle<T>(&self, result: &Result<T>) {
        match result {
            Err(error) if error.is_cancelled() || error.is_out_of_time() => self.end(StageStatus::Stopped, false),
            _ => self.finished(false, result.is_err()),
        }
    }

    /// Messages quote exceptions, which may quote a secret.
    pub fn redacted(&self, error: Error) -> Error {
        Error { message: self.log.redact(&error.message), hint: self.log.redact(&error.hint), ..error }
    }

    fn end(&self, status: StageStatus, cached: bool) {
        if self.is_within.get() {
            return;
        }
        let Some((at, began)) = self.running.take() else { return };
        let stage = &mut self.report.borrow_mut().stages[at];
        let seconds = began.elapsed().as_millis() as f64 / 1000.0;
        *stage = Stage { status, cached, seconds, progress: None, activity: None, ..stage.clone() };
    }
}

impl Observer for Tracker {
    fn started(&self, kind: StageKind, name: &str, detail: &str) {
        if self.is_within.get() {
            let span = stages::span_in_a_measurement(name);
            self.span.set(span.unwrap_or(WHOLE));
            return self.progress(span.map(|_| 0.0), stages::step_of_a_measurement(name).unwrap_or(name));
        }
        let mut report = self.report.borrow_mut();
        let stages = &mut report.stages;
        // We start the stage of a worker that is still importing, and the worker then starts it too.
        if self.running.borrow().is_some_and(|(at, _)| stages[at].name == name) {
            return;
        }
        let at = self.running.borrow().map(|(at, _)| at).unwrap_or_else(|| {
            let about = if detail.is_empty() { String::new() } else { format!(" ({detail})") };
            self.log.say(&format!("Stage: {name}{about}"));
            // Stages are listed in the order in which they ran, whatever was planned.
            let at = stages.iter().position(|stage| stage.status == StageStatus::Pending).unwrap_or(stages.len());
            if let Some(planned) = stages[at..].iter().position(|stage| stage.kind == kind && stage.name == name) {
                stages.remove(at + planned);
            }
            stages.insert(at, Stage::pending(kind, name, detail));
            at
        });
        stages[at] = Stage {
            status: StageStatus::Running,
            started_at: Some(press_store::now()),
            ..Stage::pending(kind, name, detail)
        };
        self.running.replace(Some((at, Instant::now())));
        report.status = match kind {
            StageKind::Environment | StageKind::Probe | StageKind::Download => Status::SettingUp,
            StageKind::Dispatch | StageKind::Transfer => report.status,
            StageKind::Inputs | StageKind::Measurement => Status::Measuring,
            StageKind::Startup | StageKind::Pass | StageKind::Evaluation | StageKind::Verification => Status::Running,
        };
    }

    fn waited(&self, time: Duration) {
        if let Some((at, began)) = self.running.borrow_mut().as_mut().filter(|_| time >= LEAST_WAIT) {
            let stage = &mut self.report.borrow_mut().stages[*at];
            *began += time;
            stage.started_at = stage.started_at.map(|at| at + time.as_millis() as i64);
            (stage.waited_seconds, stage.activity) = (stage.waited_seconds + time.as_millis() as f64 / 1000.0, None);
        }
    }

    fn progress(&self, fraction: Option<f64>, activity: &str) {
        if let Some((at, _)) = *self.running.borrow() {
            let stage = &mut self.report.borrow_mut().stages[at];
            let (from, to) = self.span.get();
            (stage.progress, stage.activity) = (fraction.map(|it| from + it * (to - from)), Some(activity.to_owned()));
        }
    }

    fn finished(&self, cached: bool, failed: bool) {
        self.end(if failed { StageStatus::Failed } else { StageStatus::Done }, cached);
    }

    fn saw_a_busy_server(&self) {
        self.saw_a_server.set(true);
    }

    fn note(&self, note: Error) {
        self.log.say(&note.message);
        let note = self.redacted(note);
        self.record(|outcome| {
            outcome.notes.retain(|earlier| *earlier != note);
            outcome.notes.push(note);
        });
    }
}
