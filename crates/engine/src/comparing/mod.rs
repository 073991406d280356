//! Gathers what a comparison rests on, from jobs and from exports. Needs no Python and no network.

mod files;

use std::{collections::HashSet, fs::File, io::Read, path::Path};

pub use files::{Charts, ExportFormat, export, write_export};
use press_analysis::{
    compare::{Budgets, Entry, Gate, Goal, Question, Session, compare, regressions},
    export::{Compared, json},
};
use press_jobs::integrity::is_output_of;
use press_records::{
    Error, Findings, InputsOrigin, Job, JobId, Kind, Measurement, Result, Samples, Search, SearchGoal, Status, Subject,
};
use press_runtime::aside;
use serde::Deserialize;
use serde_json::Value;
use specta::Type;

use crate::Engine;

const MOST_MODELS: usize = 1000;
const EXPORT_LIMIT_MB: u64 = 256;

#[derive(Debug, Clone, Default, Deserialize, Type)]
pub struct Picks {
    /// One that measured models together stands for all of those.
    pub jobs: Vec<JobId>,
    /// JSON exports.
    pub exports: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct GateResult {
    /// Every model meets the budgets, and none has regressed.
    pub passed: bool,
    /// What has changed since the earlier export, if one was given.
    pub gate: Option<Gate>,
}

impl Engine {
    pub async fn compare(&self, picks: &Picks, question: &Question) -> Result<Compared> {
        within_limit(picks.jobs.len())?;
        let mut sessions = self.sessions_of(&picks.jobs).await?;
        for file in &picks.exports {
            sessions.extend(read_export(file.as_ref())?);
        }
        within_limit(
            sessions
                .iter()
                .flat_map(|session| &session.models)
                .filter(|model| !model.is_baseline)
                .count()
                .max(sessions.len()),
        )?;
        let mut comparison = compare(&sessions, question, &self.settings().await?)?;
        if let Some((own, findings)) = self.search_among(picks).await? {
            let is_unlimited =
                Question { budgets: own.budgets, ..question.clone() } == own && question.budgets.is_empty();
            if is_unlimited || *question == own {
                comparison.defer_to(&findings);
            }
        }
        Ok(Compared { comparison, sessions, made_at: press_store::now() })
    }

    /// A search that is compared by itself has its own goal and budgets.
    pub async fn usual_question(&self, picks: &Picks) -> Result<Option<Question>> {
        Ok(self.search_among(picks).await?.map(|(question, _)| question))
    }

    /// The one that was asked for, or else that of such a search.
    pub async fn goal_for(&self, picks: &Picks, asked: Option<Goal>) -> Result<Goal> {
        match asked {
            Some(goal) => Ok(goal),
            None => Ok(self.usual_question(picks).await?.unwrap_or_default().goal),
        }
    }

    async fn search_among(&self, picks: &Picks) -> Result<Option<(Question, Findings)>> {
        let (&[id], []) = (picks.jobs.as_slice(), picks.exports.as_slice()) else { return Ok(None) };
        let Kind::Search { request, findings: Some(findings), .. } = self.store.job(id).await?.options.kind else {
            return Ok(None);
        };
        let Search { goal, max_quality_drop, max_size_bytes, max_latency_ms, .. } = request;
        let budgets =
            Budgets { max_quality_drop: Some(max_quality_drop), max_size_bytes, max_latency_ms, ..Budgets::default() };
        let goal = if goal == SearchGoal::Speed { Goal::Speed } else { Goal::Size };
        Ok(Some((Question { baseline: None, goal, budgets }, findings)))
    }

    /// Holds models to their budgets and to an earlier export, since which speed and size may worsen by `tolerance` percent.
    pub async fn gate(&self, compared: &Compared, earlier: Option<&Path>, tolerance: f64) -> Result<GateResult> {
        let settings = self.settings().await?;
        let since = |file| regressions(&compared.sessions, &read_export(file)?, tolerance, &settings);
        let gate = earlier.map(since).transpose()?;
        let passed = compared.comparison.meets_budgets() && gate.as_ref().is_none_or(Gate::passes);
        Ok(GateResult { passed, gate })
    }

    /// Whether a dropped file says, at its start, that it is an export.
    pub fn is_export(path: &Path) -> bool {
        let mut start = Vec::new();
        let is_read =
            path.is_file() && File::open(path).and_then(|file| file.take(1024).read_to_end(&mut start)).is_ok();
        is_read && press_text::decode(&start).is_some_and(|text| text.contains(&format!("\"{}\"", json::FORMAT)))
    }

    /// The jobs in the order given, each once, if all have completed.
    pub(crate) async fn completed(&self, ids: &[JobId]) -> Result<Vec<Job>> {
        let (mut seen, mut jobs) = (HashSet::new(), Vec::new());
        for &id in ids.iter().filter(|id| seen.insert(**id)) {
            let mut job = self.store.job(id).await?.readable()?;
            // These two stand for the one model that they are about.
            match *job.kind() {
                Kind::LoadTest { job: of, .. }
                | Kind::Repair { findings: Some(Findings { choice: Some(of), .. }), .. } => {
                    job = self.store.job(of).await?
                }
                _ => {}
            }
            if jobs.iter().any(|other: &Job| other.id == job.id) {
                continue;
            }
            if job.status != Status::Completed {
                return Err(Error::new(
                    "wrong-status",
                    format!("Job {id} is {}, so it has no model to compare.", job.status.label()),
                ));
            }
            if job.output.is_none() && job.kind().is_build() {
                return Err(Error::new(
                    "no-model",
                    format!("Job {id} only evaluated a model, so it has none to compare."),
                ));
            }
            jobs.push(job);
        }
        Ok(jobs)
    }

    async fn sessions_of(&self, ids: &[JobId]) -> Result<Vec<Session>> {
        let (mut builds, others): (Vec<Job>, Vec<Job>) =
            self.completed(ids).await?.into_iter().partition(|job| job.kind().is_build());
        // Each has a measurement, or else jobs that were never measured.
        let mut found: Vec<(Option<Measurement>, Vec<Job>)> = Vec::new();
        for job in others {
            let mut measurements = self.store.measurements(job.id).await?;
            // Of a search, only the last round counts.
            measurements
                .drain(..if job.kind().findings().is_some() { measurements.len().saturating_sub(1) } else { 0 });
            for measurement in measurements {
                builds.retain(|job| {
                    !measurement.baseline.iter().chain(&measurement.candidates).any(|it| it.job == Some(job.id))
                });
                found.push((Some(measurement), Vec::new()));
            }
        }
        let wanted = Vec::from_iter(builds.iter().map(|job| job.id));
        let together = if wanted.len() > 1 { self.store.measured_together(&wanted).await? } else { None };
        // A batch's runs share their measurements, each of which is one session.
        let mut groups: Vec<(Option<i64>, Vec<Job>)> = Vec::new();
        for job in builds {
            let own = if together.is_some() { together } else { self.store.own_measurement(job.id).await? };
            match groups.iter_mut().find(|(id, _)| own.is_some() && *id == own) {
                Some((_, jobs)) => jobs.push(job),
                None => groups.push((own, vec![job])),
            }
        }
        for (id, jobs) in groups {
            found.push(match id {
                Some(id) => {
                    let mut measurement = self.store.measurement(id).await?;
                    measurement.candidates.retain(|it| jobs.iter().any(|job| it.job == Some(job.id)));
                    (Some(measurement), Vec::new())
                }
                None => (None, jobs),
            });
        }
        // The model of a job that was not measured may have been measured as the others' baseline.
        for job in Vec::from_iter(found.iter().flat_map(|it| it.1.clone())) {
            let baselines = found.iter_mut().filter_map(|it| it.0.as_mut()?.baseline.as_mut());
            let mut unclaimed = Vec::from_iter(baselines.filter(|it| it.job.is_none()));
            let (id, models) = (job.id, Vec::from_iter(unclaimed.iter().map(|it| it.model.clone())));
            if let Some(at) = aside(move || Ok(models.iter().position(|it| is_output_of(it, &job)))).await? {
                unclaimed[at].job = Some(id);
                found.retain(|(_, jobs)| jobs.iter().all(|it| it.id != id));
            }
        }
        let mut sessions = Vec::new();
        for (measurement, jobs) in found {
            sessions.push(match measurement {
                Some(measurement) => self.session(measurement).await?,
                None => {
                    let mut models = Vec::new();
                    for job in jobs {
                        models.push(Entry {
                            metrics: self.with_capacity(job.id, job.metrics.clone()).await?,
                            ..built_by(job)
                        });
                    }
                    Session { taken_at: None, conditions: None, labels: Vec::new(), models, imported_from: None }
                }
            });
        }
        Ok(sessions)
    }

    async fn session(
        &self,
        Measurement { taken_at, conditions, labels, baseline, candidates, .. }: Measurement,
    ) -> Result<Session> {
        let mut models = Vec::new();
        let subjects = baseline.into_iter().map(|it| (true, it)).chain(candidates.into_iter().map(|it| (false, it)));
        for (is_baseline, Subject { job, name, model, metrics, samples, .. }) in Vec::from_iter(subjects) {
            let bare = Entry {
                name,
                job: None,
                is_baseline,
                digest: model.digest,
                recipe: Value::Null,
                packages: [].into(),
                metrics,
                samples,
                unused_data: None,
            };
            models.push(match job {
                Some(id) => {
                    let job = self.store.job(id).await?;
                    let unused = job.options.data.as_ref().filter(|_| conditions.inputs.origin != InputsOrigin::File);
                    let unused_data = unused.map(|data| data.path.clone());
                    let Entry { name, job, recipe, packages, .. } = built_by(job);
                    Entry {
                        name,
                        job,
                        recipe,
                        packages,
                        unused_data,
                        metrics: self.with_capacity(id, bare.metrics.clone()).await?,
                        ..bare
                    }
                }
                None => bare,
            });
        }
        Ok(Session { taken_at: Some(taken_at), conditions: Some(conditions), labels, models, imported_from: None })
    }
}

fn built_by(job: Job) -> Entry {
    Entry {
        name: job.name,
        job: Some(job.id),
        is_baseline: false,
        digest: None,
        recipe: job.recipe,
        packages: job.environment.map(|environment| environment.packages).unwrap_or_default(),
        metrics: Default::default(),
        samples: Samples::default(),
        unused_data: None,
    }
}

fn read_export(file: &Path) -> Result<Vec<Session>> {
    let name = file.file_name().unwrap_or(file.as_os_str()).to_string_lossy();
    json::read(&press_text::read(file, "an export", EXPORT_LIMIT_MB)?, &name)
}

fn within_limit(models: usize) -> Result<()> {
    if models > MOST_MODELS {
        return Err(Error::new("too-large", format!("At most {MOST_MODELS} models can be compared at once."))
            .hint("Choose fewer."));
    }
    Ok(())
}
