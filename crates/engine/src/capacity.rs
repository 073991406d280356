//! Asks how much load a job's model can take, and reports and exports the answer.

use std::path::Path;

use press_analysis::capacity::{Answer, answer, session_options, triton};
use press_records::{Capacity, Error, Job, JobId, Kind, Load, Metrics, Result, ServerSettings, Serving, Target};
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{DataChoice, Engine, follow_up::within};

const USUAL_SLO_MS: f64 = 100.0;
const USUAL_BATCH: u32 = 32;

#[derive(Debug, Clone, Serialize, Type)]
pub struct CapacityReport {
    /// The job that measured it, and the one whose model it is.
    pub id: JobId,
    pub job: JobId,
    #[serde(flatten)]
    pub answer: Answer,
    pub load: Load,
    pub target: Target,
    pub notes: Vec<Error>,
    #[serde(flatten)]
    pub measured: Capacity,
}

#[derive(Debug, Clone, Copy, Deserialize, Type)]
#[serde(rename_all = "kebab-case")]
pub enum CapacityExport {
    Triton,
    SessionOptions,
    Chart,
}

impl CapacityExport {
    pub fn file_name(self) -> &'static str {
        match self {
            Self::Triton => "config.pbtxt",
            Self::SessionOptions => "session-options.json",
            Self::Chart => "capacity.svg",
        }
    }
}

impl CapacityReport {
    pub fn of(job: Job) -> Option<Self> {
        let Kind::LoadTest { job: of, load, capacity } = job.options.kind else { return None };
        let (measured, target) = (capacity?, job.options.target);
        Some(Self { id: job.id, job: of, answer: answer(&measured, &load), load, target, notes: job.notes, measured })
    }

    pub fn chart(&self) -> Option<String> {
        press_analysis::chart::load(&self.measured, self.load.slo_ms)
    }

    pub fn write(&self, what: CapacityExport, file: &Path) -> Result<()> {
        let serving = self.answer.at.as_ref().map(|trial| trial.serving);
        let text = match what {
            CapacityExport::Triton => {
                serving.map(|it| triton(it, &self.measured, &self.load, &self.target)).transpose()?
            }
            CapacityExport::SessionOptions => {
                serving.map(|it| session_options(it, &self.measured, &self.load, &self.target))
            }
            CapacityExport::Chart => self.chart(),
        };
        let nothing = || {
            Error::new(
                "no-capacity",
                "The model met the latency objective at no rate of requests, so there are no settings to export.",
            )
        };
        press_files::replace(file, text.ok_or_else(nothing)?)
    }
}

impl Engine {
    /// By default on the job's own data.
    pub async fn measure_capacity(&self, id: JobId, mut load: Load, data: Option<&DataChoice>) -> Result<Job> {
        within("The objective in ms", load.slo_ms, 0.001, 600_000.0)?;
        within("The wait in ms", load.wait_ms, 0.0, load.slo_ms / 2.0)?;
        within("The time for a rate, in seconds,", load.seconds.into(), 1.0, 86_400.0)?;
        let job = self.with_a_model(id).await?;
        load.rate.map_or(Ok(()), |rate| within("A rate", rate, 0.01, 1e7))?;
        load.server = None;
        if load.over_http {
            load.server = Some(self.server_settings(job.id, Some(load.slo_ms), true).await?.0);
        } else if load.rate.is_some() {
            let found = self.capacity_of(job.id).await?.and_then(|report| report.answer.at).ok_or_else(|| {
                Error::new("no-capacity", format!("The capacity of job {} has not been measured, so it is not known which settings to test it with.", job.id))
                    .hint("Run the capacity test once without a rate, and then try the rate.")
            })?;
            load.serving = Some(found.serving);
        }
        self.queue_about(&job, "capacity of", Kind::LoadTest { job: job.id, load, capacity: None }, data).await
    }

    /// The jobs that measure its capacity, the latest first.
    pub async fn capacity_jobs(&self, id: JobId) -> Result<Vec<JobId>> {
        self.store.capacities_of(id).await
    }

    /// What the job itself measured, or else the latest search for its highest rate.
    pub async fn capacity_of(&self, id: JobId) -> Result<Option<CapacityReport>> {
        for other in [vec![id], self.capacity_jobs(id).await?].concat() {
            let report = CapacityReport::of(self.store.job(other).await?);
            if let Some(report) = report.filter(|report| other == id || report.load.rate.is_none()) {
                return Ok(Some(report));
            }
        }
        Ok(None)
    }

    /// Those that the latest test in process has found for this objective, with that test's job, or else the usual ones.
    pub(crate) async fn server_settings(
        &self,
        id: JobId,
        slo_ms: Option<f64>,
        is_exact: bool,
    ) -> Result<(ServerSettings, Option<JobId>)> {
        for other in self.capacity_jobs(id).await? {
            let Some(CapacityReport { answer, load, measured, .. }) = CapacityReport::of(self.store.job(other).await?)
            else {
                continue;
            };
            let fits = !load.over_http && load.rate.is_none() && slo_ms.is_none_or(|it| it == load.slo_ms);
            if let Some(batched) = answer.at.map(|it| it.serving).filter(|_| fits) {
                let alone = measured.unbatched.and_then(|at| measured.trials.get(at)).map_or(batched, |it| it.serving);
                return Ok((
                    ServerSettings { slo_ms: load.slo_ms, wait_ms: load.wait_ms, batched, alone, is_exact },
                    Some(other),
                ));
            }
        }
        let usual = Serving { sessions: 1, threads: press_runtime::hardware::threads(), max_batch: USUAL_BATCH };
        Ok((
            ServerSettings {
                slo_ms: slo_ms.unwrap_or(USUAL_SLO_MS),
                wait_ms: 0.0,
                batched: usual,
                alone: usual,
                is_exact,
            },
            None,
        ))
    }

    pub(crate) async fn with_capacity(&self, id: JobId, metrics: Metrics) -> Result<Metrics> {
        let found = self.capacity_of(id).await?.and_then(|it| Some((it.answer.requests_per_second?, it.load.slo_ms)));
        let (capacity, capacity_slo_ms) = found.unzip();
        Ok(Metrics { capacity, capacity_slo_ms, ..metrics })
    }
}
