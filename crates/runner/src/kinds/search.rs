//! A search: from a model and a budget to its best variant. The method is in `docs/optimizing.md`.

use std::time::{Duration, Instant};

use press_analysis::Judgement;
use press_jobs::model_set::{ModelSet, model_name, original_of};
use press_recipe::{
    candidates::{self, Ground, Proposal},
    exclusion::Quantiser,
};
use press_records::{
    BaselineOrigin, Candidate, Error, Fate, Findings, Job, Measurement, ModelFormat, Quality, Repair, Result, Search,
    StageKind, Status,
};
use press_runtime::{
    hardware,
    protocol::{Census, Describe},
};
use serde_json::Value;

use super::{repair::find_exclusions, shortlist::Shortlist};
use crate::{
    child_jobs::{RunAs, completed},
    measuring::Round,
    running::{Reference, RunningJob},
};

const SCREENING: Round = Round { part: Some("screening"), brief_seconds: Some(1) };
const SELECTION: Round = Round { part: Some("selection"), brief_seconds: Some(5) };
const CHECK: Round = Round { part: Some("check"), brief_seconds: None };
/// Shares of the search's time. After the first no candidate is started, and after the second no trial of a repair.
const BUILDING: f64 = 0.35;
const REPAIRING: f64 = 0.7;

pub async fn run(running: RunningJob<'_>, asked: &Search) -> Result<Vec<Measurement>> {
    let tracker = &running.attempt.tracker;
    let (base, reference) = tracker.within(StageKind::Pass, "baseline", baseline(running)).await?;
    let proposals = tracker.within(StageKind::Inputs, "propose", propose(running, &base, &reference, asked)).await?;
    let model_bytes = reference.named.model.size_bytes.unwrap_or(0);
    let run_as = RunAs::Candidates { model_bytes, start_by: moment(running, asked, BUILDING) };
    let built = tracker.within(StageKind::Pass, "build candidates", running.build_children(proposals, run_as)).await?;

    let mut shortlist = Shortlist::new(running, &reference, asked);
    built.into_iter().for_each(|job| shortlist.enter(job));
    shortlist.round("screen", SCREENING).await?;
    shortlist.require_a_result()?;
    shortlist.drop_clear_losers();
    shortlist.round("select", SELECTION).await?;
    shortlist.drop_damaged(Fate::OutInSelection);
    let mut repair = None;
    let is_one_graph = reference.named.model.format == ModelFormat::Onnx;
    if let Some(damaged) =
        shortlist.worth_repairing().filter(|job| is_one_graph && Quantiser::of(&job.recipe).is_some())
    {
        repair = try_repair(running, &mut shortlist, &damaged, &reference, asked).await?;
    }
    shortlist.drop_damaged(Fate::OutInSelection);
    shortlist.choose();
    shortlist.round("check", CHECK).await?;
    if shortlist.drop_damaged(Fate::OutInSelection) {
        shortlist.choose();
    }
    let assessment = shortlist.assessment_of_choice();

    ModelSet { baseline: Some(reference.named.clone()), candidates: shortlist.remaining() }
        .write(&running.attempt.folder)?;
    let (candidates, measurements) = shortlist.finish();
    let choice = candidates.first().filter(|first| first.fate == Fate::Chosen);
    let sentence = match choice.zip(measurements.last()).zip(assessment) {
        Some(((chosen, check), assessment)) => {
            let judged = Judgement::of(&chosen.scores, &running.attempt.runner.store.settings().await?);
            // Either it is past the usual limits, or a doubt is told apart, by the budget's own rule.
            let (warning, judged) = match judged.quality {
                Quality::Degraded => (String::new(), judged),
                _ => (assessment.warning("the choice"), Judgement::default()),
            };
            let judgement = assessment.sentence;
            let note = format!(
                "Job {} chose it, and then checked it on rows that had no part in that. {judgement}",
                running.attempt.job.id
            );
            running.attempt.runner.store.add_notes(chosen.job, &[Error::new("quality-budget", note)]).await?;
            format!("{warning}The choice is {}: {}. {judgement}", chosen.name, gains(chosen, &judged, check))
        }
        None => "Nothing beat the original within the limits.".to_owned(),
    };
    let findings = Findings { sentence, choice: choice.map(|it| it.job), candidates, repair };
    tracker.record(|outcome| outcome.findings = Some(findings));
    Ok(measurements)
}

fn gains(own: &Candidate, judged: &Judgement, of: &Measurement) -> String {
    let sentence = press_analysis::sentence(&own.metrics, &own.scores, judged, Some(&of.conditions));
    let (first, rest) = sentence.split_at(sentence.ceil_char_boundary(1));
    first.to_lowercase() + rest
}

fn moment(running: RunningJob<'_>, asked: &Search, share: f64) -> Option<Instant> {
    asked.seconds.map(|seconds| running.began + Duration::from_secs_f64(share * f64::from(seconds)))
}

fn is_gpu(running: RunningJob<'_>) -> bool {
    running.attempt.job.options.target.device == "gpu"
}

/// With the recipe that every candidate starts from.
async fn baseline(running: RunningJob<'_>) -> Result<(Value, Reference)> {
    let own = &running.attempt.job;
    let described = running.ask(&Describe { source: &own.recipe["input_model"] }).await?;
    if let Some(model) = described.onnx {
        return Ok((own.recipe.clone(), Reference { named: original_of(own, model), origin: BaselineOrigin::Input }));
    }
    let mut recipes = candidates::conversions(&own.recipe, &described.files, is_gpu(running))?.into_iter().peekable();
    let (recipe, job) = loop {
        let recipe = recipes.next().ok_or_else(|| Error::internal("no recipe exports the model"))?;
        let proposal = Proposal { name: format!("{}: original", model_name(own)), recipe: recipe.clone() };
        let built =
            running.build_children(vec![proposal], RunAs::Candidates { model_bytes: 0, start_by: None }).await?;
        let has_failed = built.iter().any(|job| job.status == Status::Failed);
        if !has_failed || recipes.peek().is_none() {
            break (recipe, completed(built, "The model could not be exported to ONNX.")?);
        }
    };
    let pass = press_recipe::passes(&recipe).remove(0).name;
    let named = original_of(&job, running.lineage_of(&job)?.result);
    Ok((recipe, Reference { named, origin: BaselineOrigin::Pass { pass } }))
}

/// Data that does not fit the model fails here, before anything is built.
async fn propose(
    running: RunningJob<'_>,
    base: &Value,
    reference: &Reference,
    asked: &Search,
) -> Result<Vec<Proposal>> {
    let model = &reference.named.model;
    let weights = running.ask(&Census { model }).await?;
    if !weights.full_precision && reference.origin == BaselineOrigin::Input {
        return Err(Error::new("already-reduced", "The model is quantised or in half precision already.")
            .hint("Optimize the full-precision model that it was made from."));
    }
    let calibration = match candidates::can_calibrate(base) {
        true => running.write_calibration(&reference.named).await?.0,
        false => running.prepare_calibration(&reference.named).await.map(|_| Value::Null)?,
    };
    let is_tensorrt = running.attempt.job.options.target.provider == "TensorrtExecutionProvider";
    let ground = Ground {
        goal: asked.goal,
        is_gpu: is_gpu(running),
        is_tensorrt,
        int8_can_saturate: hardware::int8_can_saturate(),
    };
    let named = |it: Proposal| Proposal { name: format!("{}: {}", model_name(&running.attempt.job), it.name), ..it };
    Ok(candidates::propose(base, weights, ground, &calibration).into_iter().map(named).collect())
}

/// A repair that fails costs the search nothing but its time.
async fn try_repair(
    running: RunningJob<'_>,
    shortlist: &mut Shortlist<'_>,
    damaged: &Job,
    reference: &Reference,
    asked: &Search,
) -> Result<Option<Repair>> {
    let repairing =
        find_exclusions(running, damaged, Some(reference), asked.max_quality_drop, moment(running, asked, REPAIRING));
    let (repair, recipe) = match repairing.await {
        Err(error) if !error.is_cancelled() => {
            running.attempt.scope.log.say(&format!("{} was not repaired. {error}", damaged.name));
            return Ok(None);
        }
        mended => mended?,
    };
    if let Some(recipe) = recipe {
        let proposals = vec![Proposal { name: format!("{}, repaired", damaged.name), recipe }];
        let building = running.build_children(proposals, RunAs::Candidates { model_bytes: 0, start_by: None });
        let built = running.attempt.tracker.within(StageKind::Pass, "build the repair", building).await?;
        built.into_iter().for_each(|job| shortlist.enter(job));
        shortlist.round("select again", SELECTION).await?;
    }
    Ok(Some(repair))
}
