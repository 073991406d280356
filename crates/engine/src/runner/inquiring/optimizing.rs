//! From a model and a budget to its best variant. The method is in `docs/optimizing.md`.

use std::{
    fs,
    time::{Duration, Instant},
};

use press_analysis::search;
use press_recipe::{
    candidates::{self, Ground, Proposal},
    exclusion::Quantiser,
};
use press_records::{
    BaselineOrigin, Context, Error, Fate, Findings, Job, Measurement, Repair, Result, Search, StageKind, Status,
};
use press_runtime::{
    hardware,
    protocol::{Calibrate, Census, Describe},
};
use serde_json::Value;

use super::{Inquirer, Reference, offspring::Brood, tournament::Tournament};
use crate::{
    entrants::{Entrants, model_name, original_of},
    runner::measuring::Round,
};

const SCREENING: Round = Round { part: Some("screening"), brief_seconds: Some(1) };
const SELECTION: Round = Round { part: Some("selection"), brief_seconds: Some(5) };
const CHECK: Round = Round { part: Some("check"), brief_seconds: None };
/// Shares of the search's time. After the first no candidate is started, and after the second no trial of a repair.
const BUILDING: f64 = 0.35;
const REPAIRING: f64 = 0.7;

impl Inquirer<'_> {
    pub(super) async fn optimize(self, asked: &Search) -> Result<Vec<Measurement>> {
        let tracker = &self.attempt.tracker;
        let (base, reference) = tracker.within(StageKind::Pass, "baseline", self.baseline()).await?;
        let proposals = tracker.within(StageKind::Inputs, "propose", self.propose(&base, &reference, asked)).await?;
        let model_bytes = reference.entrant.model.size_bytes.unwrap_or(0);
        let brood = Brood::Candidates { model_bytes, start_by: self.moment(asked, BUILDING) };
        let built = tracker.within(StageKind::Pass, "build candidates", self.have_built(proposals, brood)).await?;

        let mut tournament = Tournament::new(self, &reference, asked);
        built.into_iter().for_each(|job| tournament.enter(job));
        tournament.round("screen", SCREENING).await?;
        tournament.require_a_result()?;
        tournament.drop_clear_losers();
        tournament.round("select", SELECTION).await?;
        let mut repair = None;
        if let Some(damaged) = tournament.worth_repairing().filter(|job| Quantiser::of(&job.recipe).is_some()) {
            repair = self.try_repair(&mut tournament, &damaged, &reference, asked).await?;
        }
        tournament.choose();
        tournament.round("check", CHECK).await?;

        let (file, baseline) = (self.attempt.folder.entrants(), Some(reference.entrant.clone()));
        let entrants = Entrants { baseline, candidates: tournament.remaining() };
        fs::write(&file, serde_json::to_vec(&entrants)?).doing("write", &file)?;
        let (candidates, measurements) = tournament.finish();
        let choice = candidates.first().filter(|first| first.fate == Fate::Chosen);
        let sentence = match choice.zip(measurements.last()) {
            Some((chosen, check)) => {
                let judgement = search::judgement(&chosen.metrics, asked.max_quality_drop, chosen.rows);
                let note = format!(
                    "Job {} chose it, and then checked it on rows that had no part in that. {judgement}",
                    self.attempt.job.id
                );
                self.attempt.shift.store.add_notes(chosen.job, &[Error::new("quality-budget", note)]).await?;
                format!("The choice is {}: {}. {judgement}", chosen.name, self.gains(&chosen.metrics, check).await?)
            }
            None => "Nothing beat the original within the limits.".to_owned(),
        };
        let findings = Findings { sentence, choice: choice.map(|it| it.job), candidates, repair };
        tracker.record(|outcome| outcome.findings = Some(findings));
        Ok(measurements)
    }

    async fn gains(self, own: &press_records::Metrics, of: &Measurement) -> Result<String> {
        let baseline = of.baseline.as_ref().map(|it| it.metrics.clone()).unwrap_or_default();
        let verdict = press_analysis::verdict(own, &baseline, &self.attempt.shift.store.settings().await?);
        let sentence = press_analysis::sentence(own, &baseline, verdict, Some(&of.conditions));
        let (first, rest) = sentence.split_at(sentence.ceil_char_boundary(1));
        Ok(first.to_lowercase() + rest)
    }

    fn moment(self, asked: &Search, share: f64) -> Option<Instant> {
        asked.seconds.map(|seconds| self.began + Duration::from_secs_f64(share * f64::from(seconds)))
    }

    fn is_gpu(self) -> bool {
        self.attempt.job.options.target.device == "gpu"
    }

    /// With the recipe that every candidate starts from.
    async fn baseline(self) -> Result<(Value, Reference)> {
        let own = &self.attempt.job;
        let described = self.ask(&Describe { source: &own.recipe["input_model"] }).await?;
        if let Some(model) = described.onnx {
            return Ok((
                own.recipe.clone(),
                Reference { entrant: original_of(own, model), origin: BaselineOrigin::Input },
            ));
        }
        let recipe = candidates::conversion(&own.recipe, &described.configuration, self.is_gpu())?;
        let proposal = Proposal { name: format!("{}: original", model_name(own)), recipe: recipe.clone() };
        let built = self.have_built(vec![proposal], Brood::Candidates { model_bytes: 0, start_by: None }).await?;
        let job = completed(built, "The model could not be exported to ONNX.")?;
        let pass = press_recipe::passes(&recipe).remove(0).name;
        let entrant = original_of(&job, self.lineage_of(&job)?.result);
        Ok((recipe, Reference { entrant, origin: BaselineOrigin::Pass { pass } }))
    }

    /// Data that does not fit the model fails here, before anything is built.
    async fn propose(self, base: &Value, reference: &Reference, asked: &Search) -> Result<Vec<Proposal>> {
        let model = &reference.entrant.model;
        let weights = self.ask(&Census { model }).await?;
        if !weights.full_precision && reference.origin == BaselineOrigin::Input {
            return Err(Error::new("already-reduced", "The model is quantised or in half precision already.")
                .hint("Optimize the full-precision model that it was made from."));
        }
        let round = Round { part: Some("calibration"), ..Round::default() };
        let file = self.prepare(None, vec![reference.entrant.clone()], round).await?.file;
        let folder = self.attempt.folder.calibration();
        let calibration = match candidates::generates(base) {
            true => Value::Null,
            false => self.ask(&Calibrate { model, file: &file, folder: &folder }).await?,
        };
        let ground =
            Ground { goal: asked.goal, is_gpu: self.is_gpu(), int8_can_saturate: hardware::int8_can_saturate() };
        let named = |it: Proposal| Proposal { name: format!("{}: {}", model_name(&self.attempt.job), it.name), ..it };
        Ok(candidates::propose(base, weights, ground, &calibration).into_iter().map(named).collect())
    }

    /// A repair that fails costs the search nothing but its time.
    async fn try_repair(
        self,
        tournament: &mut Tournament<'_>,
        damaged: &Job,
        reference: &Reference,
        asked: &Search,
    ) -> Result<Option<Repair>> {
        let mending = self.mend(damaged, Some(reference), asked.max_quality_drop, self.moment(asked, REPAIRING));
        let (repair, recipe) = match mending.await {
            Err(error) if !error.is_cancelled() => {
                self.attempt.scope.log.say(&format!("{} was not repaired. {error}", damaged.name));
                return Ok(None);
            }
            mended => mended?,
        };
        if let Some(recipe) = recipe {
            let proposals = vec![Proposal { name: format!("{}, repaired", damaged.name), recipe }];
            let building = self.have_built(proposals, Brood::Candidates { model_bytes: 0, start_by: None });
            let built = self.attempt.tracker.within(StageKind::Pass, "build the repair", building).await?;
            built.into_iter().for_each(|job| tournament.enter(job));
            tournament.round("select again", SELECTION).await?;
        }
        Ok(Some(repair))
    }
}

/// The one job that was waited for, if it has completed.
pub(super) fn completed(mut jobs: Vec<Job>, otherwise: &str) -> Result<Job> {
    match jobs.pop() {
        Some(job) if job.status == Status::Completed => Ok(job),
        Some(Job { id, error: Some(error), .. }) => {
            Err(Error::new("candidate-failed", format!("{otherwise} Job {id} failed: {}", error.message))
                .hint(error.hint))
        }
        _ => Err(Error::new("candidate-failed", format!("{otherwise} Its job was cancelled."))),
    }
}
