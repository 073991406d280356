//! Keeps the candidates of a search as they go from one round to the next.

use press_analysis::search::{self, Assessment};
use press_jobs::model_set::result_of;
use press_records::{
    Candidate, Error, Fate, Job, Measurement, Metrics, Quality, Result, Scores, Search, StageKind, Status,
};
use press_runtime::protocol::ModelToMeasure;

use crate::{
    measuring::Round,
    running::{Reference, RunningJob},
};

pub struct Shortlist<'a> {
    running: RunningJob<'a>,
    reference: &'a Reference,
    asked: &'a Search,
    entries: Vec<Entry>,
    measurements: Vec<Measurement>,
}

struct Entry {
    job: Job,
    /// Its model, while it is in the running.
    named: Option<ModelToMeasure>,
    record: Candidate,
    /// From the last round that it took part in.
    assessment: Option<Assessment>,
}

impl Entry {
    fn leave(&mut self, fate: Fate, reason: String) {
        (self.named, self.record.fate, self.record.reason) = (None, fate, reason);
    }
}

impl<'a> Shortlist<'a> {
    pub fn new(running: RunningJob<'a>, reference: &'a Reference, asked: &'a Search) -> Self {
        Self { running, reference, asked, entries: Vec::new(), measurements: Vec::new() }
    }

    pub fn enter(&mut self, job: Job) {
        let model = match (job.status, &job.error) {
            (Status::Completed, _) => self.running.lineage_of(&job).map_err(|error| error.message),
            (_, Some(error)) => Err(error.message.clone()),
            _ => Err("It was cancelled, or there was no time left for it.".to_owned()),
        };
        let record = Candidate {
            job: job.id,
            name: job.name.split_once(": ").map_or(job.name.as_str(), |(_, own)| own).to_owned(),
            fate: if model.is_ok() { Fate::Front } else { Fate::NotBuilt },
            reason: model.as_ref().err().cloned().unwrap_or_default(),
            metrics: Metrics::default(),
            scores: Scores::default(),
            rows: 0,
            standing: None,
        };
        self.entries.push(Entry {
            named: model.ok().map(|it| result_of(&job, it.result)),
            record,
            job,
            assessment: None,
        });
    }

    pub fn remaining(&self) -> Vec<ModelToMeasure> {
        self.entries.iter().filter_map(|it| it.named.clone()).collect()
    }

    /// Measures those that remain, together. If that fails, each is tried alone, and the rest go on without the one at fault.
    pub async fn round(&mut self, name: &str, round: Round) -> Result<()> {
        let Self { running, reference, .. } = *self;
        let work = async {
            let mut fault = match self.measure(self.remaining(), round).await {
                Err(error) if !error.is_cancelled() => error,
                measured => return measured,
            };
            let before = self.remaining().len();
            for entry in &mut self.entries {
                let Some(named) = entry.named.clone() else { continue };
                match running.measure(reference, vec![named], Round { brief_seconds: Some(1), ..round }).await {
                    Err(error) if error.is_cancelled() => return Err(error),
                    Err(error) => {
                        entry.leave(Fate::NotBuilt, error.message.clone());
                        fault = error;
                    }
                    Ok(_) => {}
                }
            }
            if [0, before].contains(&self.remaining().len()) {
                Err(fault)
            } else {
                self.measure(self.remaining(), round).await
            }
        };
        running.attempt.tracker.within(StageKind::Measurement, name, work).await
    }

    async fn measure(&mut self, candidates: Vec<ModelToMeasure>, round: Round) -> Result<()> {
        if candidates.is_empty() {
            return Ok(());
        }
        let found = self.running.measure(self.reference, candidates, round).await?;
        let (limits, rows) = (self.running.attempt.runner.store.settings().await?, found.conditions.inputs.count);
        for Entry { record, assessment, .. } in &mut self.entries {
            if let Some(own) = found.candidates.iter().find(|it| it.job == Some(record.job)) {
                let assessed = Assessment::of(&own.metrics, &own.scores, &limits, self.asked.max_quality_drop, rows);
                (record.metrics, record.scores) = (own.metrics.clone(), own.scores.clone());
                (record.rows, record.standing, *assessment) = (rows, assessed.standing, Some(assessed));
            }
        }
        self.measurements.push(found);
        Ok(())
    }

    /// "Nothing beat the original" must not stand for "nothing could be tried".
    pub fn require_a_result(&self) -> Result<()> {
        if self.entries.iter().any(|it| it.record.metrics.quality_drop.is_some()) {
            return Ok(());
        }
        let reason = self.entries.iter().map(|it| it.record.reason.as_str()).find(|reason| !reason.is_empty());
        let reason = reason.unwrap_or("Their outputs cannot be compared with the original's.");
        Err(Error::new("candidate-failed", format!("No candidate could be judged. {reason}"))
            .hint("Each has a job, with its log."))
    }

    /// No budget lets in a model that the judge finds damaged. Returns whether the choice was one.
    pub fn drop_damaged(&mut self, fate: Fate) -> bool {
        let mut was_chosen = false;
        for entry in self.entries.iter_mut().filter(|it| it.named.is_some()) {
            let judgement = entry.assessment.as_ref().map(|it| &it.judgement);
            if let Some(reason) = judgement.filter(|it| it.quality == Quality::Degraded).and_then(|it| it.with_reason())
            {
                was_chosen |= entry.record.fate == Fate::Chosen;
                entry.leave(fate, format!("Its quality is {reason}."));
            }
        }
        was_chosen
    }

    pub fn drop_clear_losers(&mut self) {
        self.drop_damaged(Fate::OutInScreening);
        let (all, asked) = (self.figures(), self.asked);
        for entry in self.entries.iter_mut().filter(|it| it.named.is_some()) {
            if let Some(reason) = search::clear_loss(&entry.record.metrics, &Vec::from_iter(&all), asked) {
                entry.leave(Fate::OutInScreening, reason);
            }
        }
    }

    pub fn worth_repairing(&self) -> Option<Job> {
        let (remaining, all) = (self.figures(), Vec::from_iter(self.entries.iter().map(|it| &it.record.metrics)));
        let choice = search::choose(&Vec::from_iter(&remaining), self.asked).map(|at| &remaining[at]);
        search::worth_repairing(&all, choice, self.asked).map(|at| self.entries[at].job.clone())
    }

    /// Leaves the choice and the rest of the Pareto front.
    pub fn choose(&mut self) {
        let (figures, asked) = (self.figures(), self.asked);
        let all = Vec::from_iter(&figures);
        // One that is in less doubt than the others comes first, whatever they gain.
        let doubts = |it: &Entry| it.assessment.as_ref().map_or(0, |it| it.judgement.reasons.len());
        let doubts = Vec::from_iter(self.entries.iter().filter(|it| it.named.is_some()).map(doubts));
        let choice = (0..=doubts.iter().copied().max().unwrap_or(0)).find_map(|most| {
            let places = Vec::from_iter((0..all.len()).filter(|&at| doubts[at] <= most));
            search::choose(&Vec::from_iter(places.iter().map(|&at| all[at])), asked).map(|at| places[at])
        });
        for (at, entry) in self.entries.iter_mut().filter(|it| it.named.is_some()).enumerate() {
            let obstacle = search::obstacle(all[at], asked);
            if choice == Some(at) {
                entry.record.fate = Fate::Chosen;
            } else if search::is_on_front(all[at], &all) {
                entry.record.reason = obstacle.unwrap_or_default();
            } else {
                entry.leave(
                    Fate::OutInSelection,
                    obstacle.unwrap_or("Another is as fast, as small and as good.".into()),
                );
            }
        }
    }

    pub fn assessment_of_choice(&mut self) -> Option<Assessment> {
        self.entries.iter_mut().find(|it| it.record.fate == Fate::Chosen)?.assessment.take()
    }

    pub fn finish(self) -> (Vec<Candidate>, Vec<Measurement>) {
        let mut records = Vec::from_iter(self.entries.into_iter().map(|it| it.record));
        let speedup = |of: &Candidate| of.metrics.speedup.unwrap_or(0.0);
        records.sort_by(|a, b| a.fate.cmp(&b.fate).then(speedup(b).total_cmp(&speedup(a))));
        (records, self.measurements)
    }

    fn figures(&self) -> Vec<Metrics> {
        self.entries.iter().filter(|it| it.named.is_some()).map(|it| it.record.metrics.clone()).collect()
    }
}
