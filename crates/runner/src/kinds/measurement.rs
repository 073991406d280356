//! A measurement of several models: the models that the user chose, or the variants of a batch.

use std::fs;

use press_analysis::Judgement;
use press_jobs::{
    OF_COMPONENTS,
    integrity::require_intact,
    model_set::{Gathering, ModelSet, Wanted},
};
use press_records::{
    BaselineOrigin, Error, Inputs, InputsOrigin, Job, JobId, Lineage, MeasuredModels, Measurement, Quality, Result,
    Status,
};
use press_runtime::protocol::ModelToMeasure;
use press_store::Selection;
use serde_json::Value;

use crate::{
    attempt::Attempt,
    measuring::{self, MEMORY_A_BYTE, PreparedModels, Round},
    running::RunningJob,
    setting_up::JobRuntime,
};

/// With more, the calls of one round lie too far apart to share a moment.
const MOST_IN_A_WAVE: usize = 24;

pub async fn run(running: RunningJob<'_>, models: &MeasuredModels) -> Result<Vec<Measurement>> {
    let (RunningJob { attempt, runtime, .. }, recipe) = (running, &running.confined_recipe());
    if attempt.job.batch.is_some() {
        return variants(attempt, runtime, recipe, &models.jobs).await;
    }
    let mut found = together(attempt, runtime, recipe, ModelSet::read(&attempt.folder)?, None).await?;
    note_other_verdicts(attempt, &mut found).await?;
    Ok(vec![found])
}

/// A job keeps its own figures, and gets a note where these have found damage or settled a doubt.
async fn note_other_verdicts(attempt: &Attempt<'_>, found: &mut Measurement) -> Result<()> {
    let (store, Measurement { baseline: Some(baseline), candidates, conditions, .. }) = (attempt.runner.store, found)
    else {
        return Ok(());
    };
    if conditions.inputs.origin == InputsOrigin::Synthesised {
        return Ok(());
    }
    let (limits, by) = (store.settings().await?, attempt.job.id);
    for subject in candidates {
        let Some(id) = subject.job else { continue };
        let Some(own) = store.own_measurement(id).await? else { continue };
        if store.measurement(own).await?.baseline.is_none_or(|it| it.model.digest != baseline.model.digest) {
            continue;
        }
        let job = store.job(id).await?;
        if let Some(budget) = subject.scores.main().and_then(|it| job.scores.get(&it.score.key)?.score.budget) {
            subject.set_budget(budget, None);
        }
        let (before, now) =
            (Judgement::of(&job.scores, &limits).with_notes(&job.notes), Judgement::of(&subject.scores, &limits));
        let (code, verdict) = match (before.quality, now.quality) {
            (Quality::Kept | Quality::Unknown, Quality::Degraded) => {
                (Error::DEGRADED_LATER, now.with_reason().unwrap_or_default())
            }
            (Quality::Unknown, Quality::Kept) => ("kept-later", "kept".to_owned()),
            _ => continue,
        };
        let Inputs { count, name, .. } = &conditions.inputs;
        let message =
            format!("Job {by} measured it again, on {count} inputs from {name}. There its quality was {verdict}.");
        let hint = format!(
            "To save it with those figures, compare job {by} and save it from there (olive-press compare {by} --save FOLDER --choose {id})."
        );
        store.add_notes(id, &[attempt.tracker.redacted(Error::new(code, message).hint(hint))]).await?;
    }
    Ok(())
}

async fn together(
    attempt: &Attempt<'_>,
    runtime: &JobRuntime<'_>,
    recipe: &Value,
    model_set: ModelSet,
    origin: Option<BaselineOrigin>,
) -> Result<Measurement> {
    let prepared = PreparedModels::prepare_apart((attempt, runtime), recipe, model_set, origin, Round::WHOLE).await?;
    measuring::measure(attempt, runtime, prepared).await
}

/// In waves that fit in memory, each with the one baseline. A variant that spoils its wave costs the others nothing.
async fn variants(
    attempt: &Attempt<'_>,
    runtime: &JobRuntime<'_>,
    recipe: &Value,
    wanted: &[JobId],
) -> Result<Vec<Measurement>> {
    let (home, store) = (attempt.home, attempt.runner.store);
    let mut runs = store.jobs(Selection::These(wanted)).await?;
    runs.retain(|job| job.status == Status::Completed && job.verified && !job.output_removed);
    let lineage = |job: &Job| serde_json::from_slice::<Lineage>(&fs::read(home.job(job.id).lineage()).ok()?).ok();
    for job in Vec::from_iter(runs.extract_if(.., |job| lineage(job).is_none())) {
        store.add_notes(job.id, &[not_measured(&format!("It has several {OF_COMPONENTS}"))]).await?;
    }
    for job in std::mem::take(&mut runs) {
        match require_intact(home, store, &job).await {
            Ok(()) => runs.push(job),
            Err(error) => store.add_notes(job.id, &[not_measured(&error.message).hint(error.hint)]).await?,
        }
    }
    if runs.is_empty() {
        return Ok(Vec::new());
    }
    let ModelSet { baseline, candidates } =
        Gathering { home, store }.gather(&runs, runs.first(), &Wanted::default()).await?;
    let origins = runs.iter().filter_map(|job| lineage(job)?.baseline);
    let origin = origins
        .into_iter()
        .find(|it| baseline.as_ref().is_some_and(|own| own.model.path == it.model.path))
        .map(|it| it.origin);

    let (mut waves, mut found) = (waves(baseline.as_ref(), candidates, runtime.room()), Vec::new());
    waves.reverse();
    while let Some(candidates) = waves.pop() {
        attempt.tracker.record(|outcome| outcome.notes.clear());
        let model_set = ModelSet { baseline: baseline.clone(), candidates: candidates.clone() };
        let result = together(attempt, runtime, recipe, model_set, origin.clone()).await;
        attempt.tracker.settle(&result);
        let mut notes = attempt.tracker.report().outcome.notes;
        match result {
            Ok(measurement) => found.push(measurement),
            Err(error) if error.is_cancelled() || error.code == "invalid-data" => return Err(error),
            Err(error) if candidates.len() == 1 => notes.push(not_measured(&error.message).hint(error.hint)),
            Err(error) => {
                attempt.scope.log.say(&format!("These models are measured in two groups instead. {error}"));
                let (first, second) = candidates.split_at(candidates.len() / 2);
                waves.extend([second.to_vec(), first.to_vec()]);
                continue;
            }
        }
        let notes = Vec::from_iter(notes.into_iter().map(|note| attempt.tracker.redacted(note)));
        for id in candidates.iter().filter_map(|it| it.job) {
            store.add_notes(id, &notes).await?;
        }
    }
    Ok(found)
}

fn not_measured(reason: &str) -> Error {
    Error::new("not-measured", format!("The model was not measured. {reason}"))
}

fn waves(
    baseline: Option<&ModelToMeasure>,
    candidates: Vec<ModelToMeasure>,
    room: Option<u64>,
) -> Vec<Vec<ModelToMeasure>> {
    let bytes = |it: &ModelToMeasure| MEMORY_A_BYTE * it.model.size_bytes.unwrap_or(0);
    let room = room.unwrap_or(u64::MAX).saturating_sub(baseline.map_or(0, bytes));
    let mut waves: Vec<Vec<ModelToMeasure>> = Vec::new();
    for next in candidates {
        match waves
            .last_mut()
            .filter(|wave| wave.len() < MOST_IN_A_WAVE && wave.iter().chain([&next]).map(bytes).sum::<u64>() <= room)
        {
            Some(wave) => wave.push(next),
            None => waves.push(vec![next]),
        }
    }
    waves
}
