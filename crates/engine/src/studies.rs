//! Queues a job that builds nothing, and measures models which exist together.

use std::{fs, path::Path};

use press_recipe::{CPU_PROVIDER, walk::setting};
use press_records::{Context, Error, Job, JobId, Lineage, Model, ModelFormat, Options, Result, Study, Timing};
use press_runtime::{environment::target_of, protocol::Entrant};
use press_store::NewJob;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use specta::Type;

use crate::{DataChoice, Engine, planning::Work, runner::planned_stages, secrets, target_named};

const MOST_MODELS: usize = 64;

#[derive(Debug, Clone, Default, Deserialize, Type)]
pub struct Together {
    /// One that measured models together stands for all of those.
    pub jobs: Vec<JobId>,
    /// ONNX files that join in.
    pub files: Vec<String>,
    /// Also measure what each job's passes gave on the way.
    pub by_pass: bool,
    /// A job's id or a model's name. By default, what the first job was measured against.
    pub baseline: Option<String>,
    /// By default, that of the first job which had any.
    pub data: Option<DataChoice>,
    /// As `doctor` names them. By default, the first job's.
    pub provider: Option<String>,
    pub timing: Timing,
}

/// What a study keeps in its folder.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Entrants {
    pub baseline: Option<Entrant>,
    pub candidates: Vec<Entrant>,
}

impl Engine {
    /// An urgent one runs even if the queue has not been started.
    pub async fn measure_together(&self, asked: &Together, urgent: bool) -> Result<Job> {
        check(&asked.timing, asked.jobs.len() + asked.files.len())?;
        let jobs = self.completed(&asked.jobs).await?;
        // Its environment is the one that they are all measured in, so one with a runtime of its own comes first.
        let has_own_runtime = |job: &&Job| {
            ["onnxruntime-genai", "openvino"]
                .iter()
                .any(|it| job.environment.as_ref().is_some_and(|own| own.packages.contains_key(*it)))
        };
        let lead = jobs.iter().find(has_own_runtime).or(jobs.first());
        let entrants = self.entrants(&jobs, lead, asked).await?;
        let all = || entrants.baseline.iter().chain(&entrants.candidates);
        check(&asked.timing, entrants.candidates.len())?;

        let first = &entrants.candidates[0];
        let (recipe, folder) = match lead {
            Some(job) => (job.recipe.clone(), job.working_folder.clone()),
            None => (json!({ "input_model": first.source }), first.folder.clone()),
        };
        let earlier = jobs.iter().find(|job| job.options.data.is_some());
        let (data, rows) = match (&asked.data, earlier) {
            (Some(choice), _) => {
                choice.read().and_then(|data| Ok((Some(data.summary.clone()), Some(serde_json::to_vec(&data)?))))?
            }
            (None, Some(job)) => {
                let file = self.home.job(job.id).data();
                (job.options.data.clone(), Some(fs::read(&file).doing("read", &file)?))
            }
            (None, None) => (None, None),
        };
        let name = match (asked.by_pass, jobs.as_slice()) {
            (true, [job]) => format!("{}, pass by pass", job.name),
            _ => format!("{} models together", all().count()),
        };
        let target = match (&asked.provider, lead) {
            (Some(name), _) => target_named(name)?,
            (None, Some(job)) => job.options.target.clone(),
            (None, None) => target_of(&recipe, CPU_PROVIDER),
        };
        let alone = Work::bare(&name, &recipe, folder.as_ref(), target.clone());
        let work =
            Work { name: &name, target, data: data.as_ref().map(|data| data.kind), ..lead.map_or(alone, Work::of_job) };
        let (variables, secrets) = self.variables_for(&recipe, folder.as_ref()).await?;
        let planned = work.plan(&self.home, self.hardware(), &variables)?;
        if let Some(absent) = planned.absent {
            return Err(absent.hint("Choose another provider."));
        }
        let study = Study {
            jobs: Vec::from_iter(
                jobs.iter()
                    .map(|job| job.id)
                    .chain(all().filter_map(|it| it.job))
                    .collect::<std::collections::BTreeSet<_>>(),
            ),
            models: all().map(|it| it.model.path.clone()).collect(),
            timing: asked.timing.clone(),
        };
        let code = lead.and_then(|job| job.options.code.clone());
        let options = Options { data, code, study: Some(study), ..work.options(planned.plan) };
        let job = NewJob {
            stages: planned_stages(&recipe, folder.as_ref(), &options),
            source: lead.map_or_else(|| first.model.path.clone(), |job| job.source.clone()),
            machine: self.hardware().machine.name.clone(),
            time_limit_seconds: self.settings().await?.time_limit_seconds,
            name: name.clone(),
            recipe: recipe.clone(),
            working_folder: folder.clone(),
            notes: Vec::new(),
            urgent,
            options,
            variables,
        };
        let furnish = |_, id: JobId| {
            let own = self.home.job(id);
            self.make_room(id)?;
            fs::write(own.entrants(), serde_json::to_vec(&entrants)?).doing("write", own.entrants())?;
            rows.iter().try_for_each(|rows| fs::write(own.data(), rows)).doing("write", own.data())?;
            secrets::save(&own, &secrets)
        };
        let ids = self.store.add(&[job], furnish).await?;
        self.tend().await?;
        self.job(ids[0]).await
    }

    async fn entrants(&self, jobs: &[Job], lead: Option<&Job>, asked: &Together) -> Result<Entrants> {
        let (mut original, mut models) = (None, Vec::<Entrant>::new());
        for job in jobs {
            let Entrants { baseline, mut candidates } = self.entrants_of(job, asked.by_pass).await?;
            let (own, others): (Vec<_>, Vec<_>) = baseline.into_iter().partition(|it| it.job.is_some());
            candidates.splice(0..0, own);
            // Only the lead's code is checked against the user's consent when the job starts.
            let is_trusted =
                job.options.code.is_none() || lead.is_some_and(|lead| lead.options.code == job.options.code);
            if !is_trusted && candidates.iter().any(|it| it.model.format == ModelFormat::Pytorch) {
                return Err(Error::new(
                    "runs-code",
                    format!("{} runs code of its own as it loads, so it cannot join.", job.name),
                )
                .hint("Name it first."));
            }
            let without_code =
                |it: Entrant| if is_trusted { it } else { Entrant { source: without_remote_code(it.source), ..it } };
            let usable = others
                .into_iter()
                .find(|it| is_there(&it.model) && (is_trusted || it.model.format != ModelFormat::Pytorch));
            // A full-precision ONNX model is the fairer baseline, where any job has one.
            if original.as_ref().is_none_or(|it: &Entrant| {
                it.model.format == ModelFormat::Pytorch
                    && usable.as_ref().is_some_and(|it| it.model.format == ModelFormat::Onnx)
            }) {
                original = usable.map(without_code);
            }
            candidates.retain(|new| !models.iter().any(|it| it.model.path == new.model.path));
            models.extend(candidates.into_iter().map(without_code));
        }
        for file in &asked.files {
            models.push(of_file(file.as_ref())?);
        }
        if let Some(gone) = models.iter().find(|it| !is_there(&it.model)) {
            return Err(Error::new("missing-file", format!("{} is no longer at {}.", gone.name, gone.model.path))
                .hint("Rerun its job to build it again."));
        }
        let is_wanted = |it: &Entrant, wanted: &str| {
            it.name == wanted || it.job.is_some_and(|id| id.to_string() == wanted.trim_start_matches('#'))
        };
        let chosen = asked.baseline.as_deref().and_then(|wanted| models.iter().position(|it| is_wanted(it, wanted)));
        if let Some(wanted) = asked
            .baseline
            .as_deref()
            .filter(|wanted| chosen.is_none() && !original.iter().any(|it| is_wanted(it, wanted)))
        {
            return Err(Error::new("unknown-model", format!("`{wanted}` is not among the models to measure.")));
        }
        let baseline = match chosen.filter(|_| models.len() > 1) {
            Some(at) => Some(models.remove(at)),
            None => original.or_else(|| (models.len() > 1).then(|| models.remove(0))),
        };
        Ok(Entrants { baseline, candidates: models })
    }

    async fn entrants_of(&self, job: &Job, by_pass: bool) -> Result<Entrants> {
        let folder = self.home.job(job.id);
        if job.options.study.is_some() {
            return Ok(serde_json::from_slice(&fs::read(folder.entrants()).doing("read", folder.entrants())?)?);
        }
        if job.output_removed {
            return Err(removed(job));
        }
        let Ok(stored) = fs::read(folder.lineage()) else {
            let message = format!("{} has no single model that can be run, so it cannot be measured.", job.name);
            let own = self.store.measurement_by(job.id).await?.ok_or_else(|| Error::new("not-measured", message))?;
            let candidates = own.candidates.into_iter().map(|it| result_of(job, it.model)).collect();
            return Ok(Entrants { baseline: own.baseline.map(|it| original_of(job, it.model)), candidates });
        };
        let Lineage { baseline, steps, result } = serde_json::from_slice(&stored)?;
        // What came before the baseline is in another framework, and is no step on the way from it.
        let start =
            baseline.as_ref().and_then(|baseline| steps.iter().position(|it| it.model.path == baseline.model.path));
        let steps = steps.into_iter().skip(start.map_or(0, |at| at + 1)).filter(|_| by_pass);
        let steps = steps.map(|step| Entrant {
            name: format!("{} after {}", job.name, step.pass),
            job: None,
            ..result_of(job, step.model)
        });
        Ok(Entrants {
            baseline: baseline.map(|it| original_of(job, it.model)),
            candidates: steps.chain([result_of(job, result)]).collect(),
        })
    }
}

pub(crate) fn result_of(job: &Job, model: Model) -> Entrant {
    Entrant {
        name: job.name.clone(),
        job: Some(job.id),
        model,
        source: job.recipe["input_model"].clone(),
        folder: job.working_folder.clone(),
    }
}

pub(crate) fn original_of(job: &Job, model: Model) -> Entrant {
    let path = setting(&job.recipe["input_model"], "model_path").as_str().unwrap_or_default();
    let stem = path.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or("model");
    let framework = if model.format == ModelFormat::Pytorch { "PyTorch" } else { "original" };
    Entrant { name: format!("{stem} ({framework})"), job: None, ..result_of(job, model) }
}

pub(crate) fn removed(job: &Job) -> Error {
    Error::new("output-removed", format!("The model of job {} ({}) has been removed.", job.id, job.name))
        .hint("Rerun the job to build it again.")
}

fn of_file(file: &Path) -> Result<Entrant> {
    let path = std::path::absolute(file).doing("read", file)?;
    let is_onnx = path.extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case("onnx"));
    if !path.metadata().doing("read", file)?.is_file() || !is_onnx {
        return Err(Error::new("invalid-model", format!("{} is not an .onnx file.", file.display())));
    }
    let olive = json!({ "type": "ONNXModel", "config": { "model_path": path } });
    Ok(Entrant {
        name: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        job: None,
        source: json!({ "type": "ONNXModel", "model_path": path }),
        folder: path.parent().unwrap_or(&path).display().to_string(),
        model: Model {
            format: ModelFormat::Onnx,
            path: path.display().to_string(),
            size_bytes: None,
            digest: None,
            olive,
        },
    })
}

/// A model in another framework may be named by its hub id.
fn is_there(model: &Model) -> bool {
    !Path::new(&model.path).is_absolute() || Path::new(&model.path).exists()
}

fn without_remote_code(mut source: Value) -> Value {
    for pointer in ["/load_kwargs/trust_remote_code", "/config/load_kwargs/trust_remote_code"] {
        source.pointer_mut(pointer).map(Value::take);
    }
    source
}

fn check(timing: &Timing, models: usize) -> Result<()> {
    let limits = [
        ("The number of models", Some(models.min(usize::from(u16::MAX)) as u32), MOST_MODELS as u32),
        ("A batch size", timing.batch_size, 1 << 16),
        ("The number of threads", timing.threads, 1024),
        ("The time in seconds", timing.seconds, 86_400),
    ];
    let sizes = timing.shapes.values().flatten().map(|&size| ("A size in a shape", Some(size), 1 << 24));
    match limits
        .into_iter()
        .chain(sizes)
        .find(|(_, given, most)| given.is_some_and(|given| !(1..=*most).contains(&given)))
    {
        Some((what, given, most)) => {
            Err(Error::new("invalid-setting", format!("{what} is from 1 to {most}, not {}.", given.unwrap_or(0))))
        }
        None => Ok(()),
    }
}
