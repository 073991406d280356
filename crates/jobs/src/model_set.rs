//! Gathers the models that are to be measured together.

use std::{fs, path::Path};

use press_home::{Home, JobFolder};
use press_recipe::{calibration, walk::setting};
use press_records::{Context, Environment, Error, Gpu, Hardware, Job, Lineage, Model, ModelFormat, Result};
use press_runtime::{
    Launcher,
    protocol::{KeptOutputs, ModelToMeasure},
};
use press_store::{Selection, Store};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::integrity::require_intact;

/// Models that are measured together, against one baseline.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ModelSet {
    pub baseline: Option<ModelToMeasure>,
    pub candidates: Vec<ModelToMeasure>,
}

impl ModelSet {
    pub fn read(folder: &JobFolder) -> Result<Self> {
        Ok(serde_json::from_slice(&fs::read(folder.model_set()).doing("read", folder.model_set())?)?)
    }

    pub fn write(&self, folder: &JobFolder) -> Result<()> {
        fs::write(folder.model_set(), serde_json::to_vec(self)?).doing("write", folder.model_set())
    }
}

/// What the user adds to the jobs' results, and which model is the baseline.
#[derive(Default)]
pub struct Wanted<'a> {
    pub files: &'a [String],
    pub by_pass: bool,
    pub baseline: Option<&'a str>,
}

pub struct Gathering<'a> {
    pub home: &'a Home,
    pub store: &'a Store,
}

impl Gathering<'_> {
    pub async fn gather(&self, jobs: &[Job], lead: Option<&Job>, asked: &Wanted<'_>) -> Result<ModelSet> {
        let (mut original, mut models) = (None, Vec::<ModelToMeasure>::new());
        let mut lost = None;
        for job in jobs {
            let ModelSet { baseline, mut candidates } = self.models_of(job, asked.by_pass).await?;
            let has_none = baseline.is_none();
            let (own, others): (Vec<_>, Vec<_>) = baseline.into_iter().partition(|it| it.job.is_some());
            candidates.splice(0..0, own);
            // Only the lead's code is checked against the user's consent when the job starts.
            let is_trusted =
                job.options.code.is_none() || lead.is_some_and(|lead| lead.options.code == job.options.code);
            if !is_trusted && candidates.iter().any(|it| it.model.format == ModelFormat::Pytorch) {
                return Err(Error::new(
                    "runs-code",
                    format!(
                        "{} runs code of its own as it loads, so it cannot be measured together with other models.",
                        job.name
                    ),
                )
                .hint("Name it first."));
            }
            let without_code = |it: ModelToMeasure| {
                if is_trusted { it } else { ModelToMeasure { source: without_remote_code(it.source), ..it } }
            };
            if let Some(gone) = others.iter().find(|it| !is_there(&it.model)) {
                lost.get_or_insert(format!(
                    "The baseline of job {}, {}, is no longer at {}.",
                    job.id, gone.name, gone.model.path
                ));
            } else if has_none && job.options.remote.is_some() && jobs.len() + asked.files.len() > 1 {
                lost.get_or_insert(format!("The baseline of job {} has stayed on the worker that built it.", job.id));
            }
            let usable = others
                .into_iter()
                .find(|it| is_there(&it.model) && (is_trusted || it.model.format != ModelFormat::Pytorch));
            // A full-precision ONNX model is the fairer baseline, where any job has one.
            if original.as_ref().is_none_or(|it: &ModelToMeasure| {
                it.model.format == ModelFormat::Pytorch
                    && usable.as_ref().is_some_and(|it| {
                        matches!(it.model.format, ModelFormat::Onnx | ModelFormat::OnnxEncoderDecoder)
                    })
            }) {
                original = usable.map(without_code);
            }
            candidates.retain(|new| !models.iter().any(|it| it.model.path == new.model.path));
            models.extend(candidates.into_iter().map(without_code));
        }
        for file in asked.files {
            models.push(of_file(file.as_ref())?);
        }
        if let Some(gone) = models.iter().find(|it| !is_there(&it.model)) {
            return Err(Error::new("missing-file", format!("{} is no longer at {}.", gone.name, gone.model.path))
                .hint("Rerun its job to build it again."));
        }
        let is_wanted = |it: &ModelToMeasure, wanted: &str| {
            it.name == wanted || it.job.is_some_and(|id| id.to_string() == wanted.trim_start_matches('#'))
        };
        let chosen = asked.baseline.and_then(|wanted| models.iter().position(|it| is_wanted(it, wanted)));
        if let Some(wanted) =
            asked.baseline.filter(|wanted| chosen.is_none() && !original.iter().any(|it| is_wanted(it, wanted)))
        {
            return Err(Error::new("unknown-model", format!("`{wanted}` is not among the models to measure.")));
        }
        let baseline = match (chosen.filter(|_| models.len() > 1), lost) {
            (Some(at), _) => Some(models.remove(at)),
            (None, Some(message)) => {
                return Err(Error::new("baseline-missing", message)
                    .hint("Rerun the job, which builds its baseline again, or choose another baseline (--baseline)."));
            }
            (None, None) => original.or_else(|| (models.len() > 1).then(|| models.remove(0))),
        };
        Ok(ModelSet { baseline, candidates: models })
    }

    /// The baseline has the digest that it was measured with, which the launcher holds it to.
    async fn models_of(&self, job: &Job, by_pass: bool) -> Result<ModelSet> {
        let mut models = self.stored_models_of(job, by_pass).await?;
        if let Some(ModelToMeasure { model, .. }) = &mut models.baseline {
            model.digest = self.store.baseline_digest(job.id, &model.path).await?;
        }
        let builders = models.baseline.iter().chain(&models.candidates).filter_map(|it| it.job);
        for builder in self.store.jobs(Selection::These(&Vec::from_iter(builders))).await? {
            require_intact(self.home, self.store, &builder).await?;
        }
        Ok(models)
    }

    async fn stored_models_of(&self, job: &Job, by_pass: bool) -> Result<ModelSet> {
        let folder = self.home.job(job.id);
        if !job.kind().is_build() {
            return ModelSet::read(&folder);
        }
        if by_pass && job.options.remote.is_some() && press_recipe::passes(&job.recipe).len() > 1 {
            let message = format!("{} ran on a worker, and what its earlier passes gave has stayed there.", job.name);
            return Err(Error::new("on-a-worker", message).hint("Rerun it, which builds it on this machine."));
        }
        let Ok(stored) = fs::read(folder.lineage()) else {
            let message = format!("{} has no single model that can be run, so it cannot be measured.", job.name);
            let own = self.store.own_measurement(job.id).await?.ok_or_else(|| Error::new("not-measured", message))?;
            let own = self.store.measurement(own).await?;
            let candidates = own.candidates.into_iter().map(|it| result_of(job, it.model)).collect();
            return Ok(ModelSet { baseline: own.baseline.map(|it| original_of(job, it.model)), candidates });
        };
        let Lineage { baseline, steps, result, .. } = serde_json::from_slice(&stored)?;
        // What came before the baseline is in another framework, and is no step on the way from it.
        let start =
            baseline.as_ref().and_then(|baseline| steps.iter().position(|it| it.model.path == baseline.model.path));
        let steps = steps.into_iter().skip(start.map_or(0, |at| at + 1)).filter(|_| by_pass);
        let steps = steps.map(|step| ModelToMeasure {
            name: format!("{} after {}", job.name, step.pass),
            job: None,
            ..result_of(job, step.model)
        });
        Ok(ModelSet {
            baseline: baseline.map(|it| original_of(job, it.model)),
            candidates: steps.chain([result_of(job, result)]).collect(),
        })
    }
}

pub fn result_of(job: &Job, model: Model) -> ModelToMeasure {
    ModelToMeasure {
        name: job.name.clone(),
        job: Some(job.id),
        model,
        source: job.recipe["input_model"].clone(),
        folder: job.working_folder.clone(),
        calibrated_on: job.options.data.as_ref().filter(|_| calibration::is_needed(&job.recipe)).map(|data| data.rows),
    }
}

/// Where the outputs lie that models have given under these conditions.
pub fn kept_outputs(home: &Home, hardware: &Hardware, gpu: Option<&Gpu>, environment: &Environment) -> KeptOutputs {
    let machine = json!([hardware.machine.cpu, hardware.cpu_features, gpu.map(|it| &it.name), hardware.driver]);
    KeptOutputs { folder: home.pass_store(), conditions: json!([Launcher::digest(), environment.packages, machine]) }
}

/// The last part of its input model's path.
pub fn model_name(job: &Job) -> &str {
    let path = setting(&job.recipe["input_model"], "model_path").as_str().unwrap_or_default();
    path.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or("model")
}

pub fn original_of(job: &Job, model: Model) -> ModelToMeasure {
    let stem = model_name(job);
    let framework = if model.format == ModelFormat::Pytorch { "PyTorch" } else { "original" };
    ModelToMeasure { name: format!("{stem} ({framework})"), job: None, ..result_of(job, model) }
}

fn of_file(file: &Path) -> Result<ModelToMeasure> {
    let path = std::path::absolute(file).doing("read", file)?;
    let is_onnx = path.extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case("onnx"));
    if !path.metadata().doing("read", file)?.is_file() || !is_onnx {
        return Err(Error::new("invalid-model", format!("{} is not an .onnx file.", file.display())));
    }
    let olive = json!({ "type": "ONNXModel", "config": { "model_path": path } });
    Ok(ModelToMeasure {
        name: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        job: None,
        source: json!({ "type": "ONNXModel", "model_path": path }),
        calibrated_on: None,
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
pub fn is_there(model: &Model) -> bool {
    !Path::new(&model.path).is_absolute() || Path::new(&model.path).exists()
}

fn without_remote_code(mut source: Value) -> Value {
    for pointer in ["/load_kwargs/trust_remote_code", "/config/load_kwargs/trust_remote_code"] {
        source.pointer_mut(pointer).map(Value::take);
    }
    source
}
