//! Turns the runs of batches into jobs, leaving out those that are done and unchanged.

use std::{
    collections::{BTreeMap, HashMap},
    fs,
    path::PathBuf,
};

use press_home::secrets;
use press_jobs::{planning::usual_concurrency, stages::planned_stages};
use press_recipe::batch::Batch;
use press_records::{
    BatchId, Context, Error, InBatch, Job, JobId, Kind, MeasuredModels, Options, Remote, Result, Status,
};
use press_runtime::{hub::HubModel, variables::Variables};
use press_store::{NewBatch, NewJob, NewRun};
use serde_json::json;

use crate::{
    DataChoice, Dispatch, Engine, Setup, Submission,
    disk::Room,
    submit::{Answers, limit_or, together},
};

/// One fault that a thousand runs share need not be told a thousand times.
const MOST_FAULTS: usize = 20;

#[derive(Debug, Clone, Default)]
pub struct BatchRequest {
    /// Its data and time limit beat the batch's own. Its name is not used.
    pub submission: Submission,
    /// Beats the batch's own, which beats the settings.
    pub concurrency: Option<u32>,
    /// Queue runs even if they are done and unchanged.
    pub force: bool,
    pub dispatch: Dispatch,
}

/// What the runs of one request share.
struct Shared {
    answers: Answers,
    commits: BTreeMap<HubModel, Option<String>>,
    room: Room,
    faults: Vec<Error>,
    asked_at: i64,
}

/// What a batch's new jobs get in their folders.
struct JobFiles {
    /// For each run, and then each measurement.
    secrets: Vec<Variables>,
    rows: Option<Vec<u8>>,
    /// The first copy of the rows, which the others are links to.
    written: Option<PathBuf>,
}

impl Engine {
    /// Queues every batch or none.
    pub async fn queue_batches(&self, batches: Vec<Batch>, asked: &BatchRequest) -> Result<Vec<BatchId>> {
        let mut shared = Shared {
            answers: Answers::new(),
            commits: BTreeMap::new(),
            room: Room::of(&self.home),
            faults: Vec::new(),
            asked_at: press_store::now(),
        };
        let (mut new, mut all_files) = (Vec::new(), Vec::new());
        for batch in batches {
            let (batch, files) = self.prepare_batch(batch, asked, &mut shared).await?;
            new.push(batch);
            all_files.push(files);
        }
        if let Some(error) = together(shared.faults) {
            return Err(error);
        }
        let jobs = new
            .iter()
            .flat_map(|batch| &batch.runs)
            .filter_map(|run| if let NewRun::Job(job, _) = run { job.options.code.as_ref() } else { None });
        for code in BTreeMap::from_iter(jobs.map(|code| (&code.digest, code))).values() {
            self.store.remember_consent(code).await?;
        }
        let write_files = |batch: usize, place: usize, id: JobId| {
            let (JobFiles { secrets: all, rows, written }, folder) = (&mut all_files[batch], self.home.job(id));
            self.home.make_room(id)?;
            if let Some(rows) = rows
                .as_ref()
                .filter(|_| written.as_ref().is_none_or(|first| fs::hard_link(first, folder.data()).is_err()))
            {
                fs::write(written.insert(folder.data()), rows).doing("write", folder.data())?;
            }
            secrets::save(&folder, &all[place])
        };
        let ids = self.store.add_batches(new, write_files).await?;
        self.tend().await.map(|_| ids)
    }

    /// The cluster that a batch would run on, with its merged settings. Nothing for the local runner.
    pub async fn remote_for(&self, batch: &Batch, asked: &BatchRequest) -> Result<Option<Remote>> {
        let Some(mut remote) = asked.dispatch.remote(&batch.runners, &self.settings().await?)? else { return Ok(None) };
        let Setup { python, gpu, .. } = &asked.submission.setup;
        if python.is_some() || gpu.is_some() {
            return Err(Error::new(
                "only-here",
                "A batch on a cluster cannot use your own interpreter, or a GPU that you choose.",
            )
            .hint("Leave out --python and --gpu, or use the local runner."));
        }
        remote.cluster.concurrency = asked.concurrency.or(remote.cluster.concurrency);
        Ok(Some(remote))
    }

    async fn prepare_batch(
        &self,
        batch: Batch,
        asked: &BatchRequest,
        shared: &mut Shared,
    ) -> Result<(NewBatch, JobFiles)> {
        let (settings, given) = (self.settings().await?, &asked.submission);
        let remote = self.remote_for(&batch, asked).await?;
        let own_data = batch.data.map(|path| DataChoice { path: path.display().to_string(), ..DataChoice::default() });
        let data = given.data.as_ref().or(own_data.as_ref()).map(DataChoice::read).transpose()?;
        let rows = data.as_ref().map(serde_json::to_vec).transpose()?;
        let limits = remote.as_ref().map_or(&batch.runners.local, |remote| &remote.cluster);
        let concurrency =
            asked.concurrency.or(limits.concurrency).or(settings.concurrency).unwrap_or_else(usual_concurrency);
        let time_limit_seconds =
            limit_or(given.time_limit_seconds.or(limits.time_limit_seconds), settings.time_limit_seconds);
        // There is no telling that files are unchanged before they are read.
        let data_digest = rows.as_ref().map(|rows| blake3::hash(rows).to_string());
        let data_digest = data_digest.map(|digest| {
            if data.as_ref().is_some_and(|it| !it.kind.stays_in_files()) {
                digest
            } else {
                press_store::now().to_string()
            }
        });

        let (mut runs, mut secrets, mut unmeasured) = (Vec::new(), Vec::new(), Vec::new());
        for run in batch.runs {
            let submission = Submission { name: Some(run.name), data: None, remote: remote.clone(), ..given.clone() };
            let admitted = self
                .admit(Ok(run.recipe), &submission, data.as_ref().map(|data| &data.summary), &mut shared.answers)
                .await;
            let (mut job, own_secrets, gpus) = match admitted {
                Ok(admitted) => admitted,
                Err(fault) if shared.faults.len() < MOST_FAULTS && !shared.faults.contains(&fault) => {
                    shared.faults.push(fault);
                    continue;
                }
                Err(_) => continue,
            };
            let variables: Variables = job.variables.clone().into_iter().chain(own_secrets.clone()).collect();
            let folder = PathBuf::from(&job.working_folder);
            let commit = HubModel::of(&job.recipe, &folder)
                .map(|model| shared.commits.entry(model).or_insert_with_key(|it| it.commit(&variables)).clone());
            let Options { target, build_only, plan, code, .. } = &job.options;
            let mut facts =
                json!([job.recipe, folder, target, build_only, plan.environment, code, commit, data_digest]);
            if let Some(Remote { cluster, send, .. }) = &remote {
                let (packages, version) = (&job.options.extra_packages, env!("CARGO_PKG_VERSION"));
                // Another cluster gives the same model, but other figures.
                let measured_on = given.measure.then_some((&cluster.address, cluster.manager));
                facts = json!([facts, cluster.worker, cluster.queue, send, measured_on, packages, version]);
            }
            if let Some(task) = &job.options.task {
                facts = json!([facts, task]);
            }
            if let Some(metric) = &job.options.metric {
                facts = json!([facts, metric.source]);
            }
            let fingerprint = blake3::hash(facts.to_string().as_bytes()).to_string();
            let earlier = if asked.force || !given.reuse {
                None
            } else {
                self.done_already(&fingerprint, remote.as_ref()).await?
            };

            // On a cluster each run is measured where it was built, and its variants are elsewhere.
            let measured_later =
                remote.is_none() && given.measure && !build_only && !press_recipe::passes(&job.recipe).is_empty();
            let model_bytes = shared.room.model_bytes(&job.recipe, &folder, &variables);
            job.options.batch =
                Some(InBatch { name: batch.name.clone(), concurrency, measured_later, model_bytes, gpus });
            job.stages = planned_stages(&job.recipe, &folder, &job.options);
            job.time_limit_seconds = time_limit_seconds;
            job.options.rebuild_from = job.options.rebuild_from.map(|_| shared.asked_at);
            if measured_later {
                unmeasured.push((runs.len(), job.clone(), earlier.as_ref().is_none_or(|it| it.conditions.is_none())));
            }
            secrets.push(own_secrets);
            runs.push(match earlier {
                Some(earlier) => NewRun::Earlier(earlier.id),
                None => {
                    job.notes.extend(shared.room.take(&job.recipe, &folder, &job.options.plan, &variables));
                    NewRun::Job(Box::new(job), fingerprint)
                }
            });
        }
        let measurements = measurements(&batch.name, unmeasured);
        secrets.extend(Vec::from_iter(measurements.iter().map(|(_, places)| secrets[places[0]].clone())));
        let file = batch.file.display().to_string();
        Ok((
            NewBatch { name: batch.name, file, urgent: given.urgent, runs, measurements },
            JobFiles { secrets, rows, written: None },
        ))
    }

    /// A job that asked for the same: one that is queued for the same place, or one whose model is there and whose
    /// sources have not changed.
    async fn done_already(&self, fingerprint: &str, remote: Option<&Remote>) -> Result<Option<Job>> {
        for id in self.store.with_fingerprint(fingerprint).await? {
            let job = self.store.job(id).await?;
            let is_done = job.status == Status::Completed
                && press_jobs::integrity::is_up_to_date(&self.home, &self.store, &job).await;
            let is_bound_there = job.options.remote.as_ref().map(|it| &it.cluster) == remote.map(|it| &it.cluster);
            if (job.status == Status::Queued && is_bound_there) || is_done {
                return Ok(Some(job));
            }
        }
        Ok(None)
    }
}

/// A job for each family of variants of which any is new or unmeasured: all of that family are then timed together.
fn measurements(batch: &str, runs: Vec<(usize, NewJob, bool)>) -> Vec<(NewJob, Vec<usize>)> {
    let (mut families, mut known) = (Vec::<(NewJob, Vec<usize>, bool)>::new(), HashMap::new());
    for (place, job, is_due) in runs {
        let Options { target, code, python, requirements, .. } = &job.options;
        let model = press_recipe::walk::setting(&job.recipe["input_model"], "model_path");
        let key =
            json!([model, job.recipe["input_model"]["task"], job.working_folder, target, code, python, requirements])
                .to_string();
        let at = *known.entry(key).or_insert(families.len());
        // It is measured in the environment of a variant that needs a runtime of its own, if there is one.
        let has_own_runtime = job
            .options
            .plan
            .needs
            .iter()
            .any(|need| ["onnxruntime-genai", "openvino"].iter().any(|it| need.package.starts_with(it)));
        match families.get_mut(at) {
            Some((lead, places, any_is_due)) => {
                places.push(place);
                *any_is_due |= is_due;
                if has_own_runtime {
                    *lead = job;
                }
            }
            None => families.push((job, vec![place], is_due)),
        }
    }
    let measurement = |(lead, places, _): (NewJob, Vec<usize>, bool)| {
        let options = Options { kind: Kind::Measurement(MeasuredModels::default()), ..lead.options };
        let stages = planned_stages(&lead.recipe, lead.working_folder.as_ref(), &options);
        (
            NewJob {
                name: format!("{batch}: measuring {} together", places.len()),
                notes: Vec::new(),
                time_limit_seconds: None,
                options,
                stages,
                ..lead
            },
            places,
        )
    };
    families.into_iter().filter(|(_, _, is_due)| *is_due).map(measurement).collect()
}
