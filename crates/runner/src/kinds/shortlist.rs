//! Keeps the candidates of a search as they go from one round to the next.

use press_analysis::{
    search::{self, Assessment},
    search_words::{self, Loss},
    units,
};
use press_jobs::model_set::result_of;
use press_records::{
    Candidate, Error, Fate, Job, Measurement, Metrics, ModelFormat, Quality, Result, Scores, Search, SearchGoal,
    Standing, Status,
};
use press_runtime::protocol::ModelToMeasure;

use super::conclusion::Choice;
use crate::{
    measuring::Round,
    running::{Reference, RunningJob},
};

pub struct Shortlist<'a> {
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
    /// Its figures and rows from the round before that.
    before: (Metrics, u32),
    /// Over the rows of the selection and the check together, where that is more than the budget.
    lost_overall: Option<f64>,
}

impl Entry {
    fn leave(&mut self, fate: Fate, reason: String) {
        (self.named, self.record.fate, self.record.reason) = (None, fate, reason);
    }

    fn figures(&self) -> Metrics {
        let own = search::for_choosing(&self.record.metrics, &self.record.scores);
        Metrics { quality_drop: self.lost_overall.or(own.quality_drop), ..own }
    }

    fn needs_openvino(&self) -> bool {
        self.named.as_ref().is_some_and(|it| it.model.format == ModelFormat::Openvino)
    }

    fn doubts(&self) -> usize {
        self.assessment.as_ref().map_or(0, |it| it.judgement.reasons.len())
    }
}

impl<'a> Shortlist<'a> {
    pub fn new(reference: &'a Reference, asked: &'a Search) -> Self {
        Self { reference, asked, entries: Vec::new(), measurements: Vec::new() }
    }

    pub fn enter(&mut self, running: RunningJob<'_>, job: Job) {
        let model = match (job.status, &job.error) {
            (Status::Completed, _) => running.lineage_of(&job).map_err(|error| error.message),
            (Status::Failed, Some(error)) => Err(error.message.clone()),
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
            account: String::new(),
            is_finalist: false,
        };
        let named = model.ok().map(|it| result_of(&job, it.result));
        self.entries.push(Entry {
            named,
            record,
            job,
            assessment: None,
            before: Default::default(),
            lost_overall: None,
        });
    }

    pub fn remaining(&self) -> Vec<ModelToMeasure> {
        self.entries.iter().filter_map(|it| it.named.clone()).collect()
    }

    /// Measures those that remain, together. If that fails, each is tried alone, and the rest go on without the one at fault.
    pub async fn round(&mut self, running: RunningJob<'_>, round: Round) -> Result<()> {
        let is_a_fault = |error: &Error| !error.is_cancelled() && !error.is_out_of_time();
        let mut fault = match self.measure(running, round).await {
            Err(error) if is_a_fault(&error) => error,
            measured => return measured,
        };
        let before = self.running().count();
        for entry in &mut self.entries {
            let Some(named) = entry.named.clone() else { continue };
            match running.measure(self.reference, vec![named], Round { part: round.part, ..Round::SCREENING }).await {
                Err(error) if is_a_fault(&error) => {
                    entry.leave(Fate::NotBuilt, error.message.clone());
                    fault = error;
                }
                alone => drop(alone?),
            }
        }
        // Where all fail alike, the fault is the data's or the original's.
        let left = self.running().count();
        if left == before || (left == 0 && fault.code != "output-does-not-run") {
            return Err(fault);
        }
        self.measure(running, round).await
    }

    async fn measure(&mut self, running: RunningJob<'_>, round: Round) -> Result<()> {
        let candidates = self.remaining();
        if candidates.is_empty() {
            return Ok(());
        }
        let mut found = running.measure(self.reference, candidates, round).await?;
        let (limits, rows) = (running.attempt.runner.store.settings().await?, found.conditions.inputs.count);
        let data_rows = running.attempt.job.options.data.as_ref().map(|data| data.rows).filter(|all| *all > rows);
        for Entry { record, assessment, before, .. } in &mut self.entries {
            if let Some(own) = found.candidates.iter_mut().find(|it| it.job == Some(record.job)) {
                let loss = Loss { metrics: &own.metrics, scores: &own.scores, rows };
                let assessed = Assessment::of_part(&loss, &limits, self.asked.max_quality_drop, data_rows);
                let selection_drop = record.metrics.quality_drop.filter(|_| round.part == Round::CHECK.part);
                own.set_budget(self.asked.max_quality_drop, selection_drop);
                *before = (record.metrics.clone(), record.rows);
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
            .hint("Each candidate has a job of its own, whose log may say more."))
    }

    /// Drops those that the check has found damaged, or over the budget. Returns whether the choice was one.
    pub fn drop_after_check(&mut self) -> bool {
        let has_choice = |all: &Self| all.entries.iter().any(|it| it.record.fate == Fate::Chosen);
        let had_choice = has_choice(self);
        self.drop_damaged(Fate::OutInSelection);
        for entry in self.entries.iter_mut().filter(|it| it.named.is_some()) {
            let (Candidate { metrics, scores, rows, .. }, before) = (&entry.record, &entry.before);
            let rounds = [(&before.0, before.1), (metrics, *rows)];
            entry.lost_overall = search::over_budget_overall(rounds, scores, self.asked.max_quality_drop);
            if let Some(lost) = entry.lost_overall {
                let (lost, rows) = (search_words::amount(lost, scores, true), rows + before.1);
                let reason =
                    format!("It lost {lost} on all {rows} rows that it was measured on, which is over the budget.");
                entry.leave(Fate::OutInSelection, reason);
            }
        }
        had_choice && !has_choice(self)
    }

    /// A timing has no part in the rows, so the check's may join the selection's in telling which is faster.
    pub fn prefer_the_faster(&mut self) {
        let speed = |it: &Entry| (it.before.0.speedup.unwrap_or(0.0) * it.record.metrics.speedup.unwrap_or(0.0)).sqrt();
        let Some(chosen) = self.running().find(|it| it.record.fate == Fate::Chosen) else { return };
        let could_be_chosen = |it: &&Entry| it.record.reason.is_empty() && it.doubts() <= chosen.doubts();
        let fastest = self.running().filter(could_be_chosen).max_by(|a, b| speed(a).total_cmp(&speed(b)));
        let better =
            fastest.filter(|it| self.asked.goal == SearchGoal::Speed && speed(it) > speed(chosen) * search::TIE);
        if let Some(better) = better.map(|it| it.job.id) {
            for entry in self.entries.iter_mut().filter(|it| it.named.is_some()) {
                entry.record.fate = if entry.job.id == better { Fate::Chosen } else { Fate::Front };
            }
        }
    }

    /// No budget lets in a model that the judge finds damaged.
    fn drop_damaged(&mut self, fate: Fate) {
        for entry in self.entries.iter_mut().filter(|it| it.named.is_some()) {
            let judgement = entry.assessment.as_ref().map(|it| &it.judgement);
            if let Some(reason) = judgement.filter(|it| it.quality == Quality::Degraded).and_then(|it| it.with_reason())
            {
                let rows = units::thousands(entry.record.rows.into());
                let is_a_limit = judgement.is_some_and(|it| it.finding().is_none());
                let limit = if is_a_limit { " That limit is from the settings." } else { "" };
                entry.leave(fate, format!("On {rows} rows, its quality is {reason}.{limit}"));
            }
        }
    }

    pub fn drop_clear_losers(&mut self, fate: Fate) {
        self.drop_damaged(fate);
        let asked = self.asked;
        self.drop_where(fate, |own, rivals| search::clear_loss(&own.figures(), rivals, asked));
    }

    /// One for ONNX Runtime never gives way to one for OpenVINO, which the user may be unable to deploy.
    fn drop_where(&mut self, fate: Fate, reason: impl Fn(&Entry, &[&Metrics]) -> Option<String>) {
        let all = Vec::from_iter(self.running().map(|it| (it.needs_openvino(), it.figures())));
        for entry in self.entries.iter_mut().filter(|it| it.named.is_some()) {
            let rivals = Vec::from_iter(all.iter().filter(|it| entry.needs_openvino() || !it.0).map(|it| &it.1));
            if let Some(reason) = reason(entry, &rivals) {
                entry.leave(fate, reason);
            }
        }
    }

    pub fn all_meet_the_budget(&self) -> bool {
        self.running().all(|it| it.record.standing == Some(Standing::Met))
    }

    pub fn has_room_in_the_budget(&self) -> bool {
        self.best(|_| true).is_some_and(|it| it.record.standing == Some(Standing::Met))
    }

    /// Whether one could not be built, none can be chosen, or only its quality keeps a far better one out.
    pub fn could_do_better(&self) -> bool {
        self.entries.iter().any(|it| it.record.fate == Fate::NotBuilt)
            || self.best(|_| true).is_none()
            || self.worth_repairing(|_| true).is_some()
    }

    pub fn worth_repairing(&self, can_be_repaired: impl Fn(&Job) -> bool) -> Option<Job> {
        let entries = Vec::from_iter(self.entries.iter().filter(|it| can_be_repaired(&it.job)));
        let (all, choice) = (Vec::from_iter(entries.iter().map(|it| it.figures())), self.best(|_| true));
        let found = search::worth_repairing(&Vec::from_iter(&all), choice.map(Entry::figures).as_ref(), self.asked);
        found.map(|at| entries[at].job.clone())
    }

    /// One that is in less doubt than the others comes first, whatever they gain.
    fn best(&self, among: impl Fn(&Entry) -> bool) -> Option<&Entry> {
        (0..=self.running().map(Entry::doubts).max()?).find_map(|most| {
            let entries = Vec::from_iter(self.running().filter(|it| it.doubts() <= most && among(it)));
            let figures = Vec::from_iter(entries.iter().map(|it| it.figures()));
            search::choose(&Vec::from_iter(&figures), self.asked).map(|at| entries[at])
        })
    }

    /// Leaves the choice and the rest of the Pareto front.
    pub fn choose(&mut self) {
        let (choice, asked) = (self.best(|_| true).map(|it| it.job.id), self.asked);
        for entry in self.entries.iter_mut().filter(|it| it.named.is_some()) {
            match choice == Some(entry.job.id) {
                true => (entry.record.fate, entry.record.reason) = (Fate::Chosen, String::new()),
                false => {
                    let (figures, Candidate { metrics, scores, rows, .. }) = (entry.figures(), &entry.record);
                    entry.record.reason = match search::obstacle(&figures, asked) {
                        Some(reason) if reason == search::OVER_BUDGET => {
                            Loss { metrics, scores, rows: *rows }.in_selection(asked.max_quality_drop)
                        }
                        reason => reason.unwrap_or_default(),
                    };
                    entry.record.fate = Fate::Front;
                }
            }
        }
        self.drop_where(Fate::OutInSelection, |entry @ Entry { record, .. }, rivals| {
            let own = entry.figures();
            let reason = if record.reason.is_empty() {
                "On the rows that the choice was made on, another candidate was about as fast and as small, and lost no more."
            } else {
                &record.reason
            };
            (record.fate != Fate::Chosen && !search::is_on_front(&own, rivals)).then(|| reason.to_owned())
        });
    }

    pub fn size_to_beat(&self) -> Option<u64> {
        self.best(|_| true).filter(|_| self.asked.goal == SearchGoal::Size)?.record.metrics.size_bytes
    }

    pub fn best_so_far(&self) -> Option<String> {
        let Candidate { job, name, metrics, .. } = &self.best(|_| true)?.record;
        let speed = metrics.speedup.map(|it| format!(", at {it:.2}× the original's speed"));
        Some(format!("The best so far is job {job}, {name}{}", speed.unwrap_or_default()))
    }

    pub fn choice(&mut self, is_checked: bool) -> Option<Choice<'_>> {
        let at = self.entries.iter().position(|it| it.record.fate == Fate::Chosen)?;
        let mut assessment = self.entries[at].assessment.take()?;
        if !is_checked {
            assessment = assessment.unchecked();
            self.entries[at].record.standing = assessment.standing;
        }
        Some(Choice {
            candidate: &self.entries[at].record,
            assessment,
            needs_other_runtime: self.entries[at].needs_openvino() && self.asked.runtime.is_none(),
            for_onnx_runtime: self.best(|it| !it.needs_openvino()).map(|it| &it.record),
            conditions: self.measurements.last().map(|it| &it.conditions),
        })
    }

    /// Where there is no choice. No budget would let in one that is damaged, so that is the nearest only if all are.
    pub fn nearest_miss(&self) -> Option<(&Candidate, Option<f64>)> {
        let is_sound = |it: &&Entry| it.assessment.as_ref().is_some_and(|it| it.judgement.quality != Quality::Degraded);
        let sound = Vec::from_iter(self.entries.iter().filter(is_sound));
        let among = if sound.is_empty() { Vec::from_iter(&self.entries) } else { sound.clone() };
        let measured = |it: &&Entry| {
            let drop =
                [it.record.metrics.quality_drop, it.before.0.quality_drop, it.lost_overall].into_iter().flatten();
            Metrics { quality_drop: drop.reduce(f64::max), ..it.record.metrics.clone() }
        };
        let (at, budget) =
            search::nearest_miss(&Vec::from_iter(&Vec::from_iter(among.iter().map(measured))), self.asked)?;
        Some((&among[at].record, budget.filter(|_| !sound.is_empty())))
    }

    /// The choice first.
    pub fn candidates(&self) -> Vec<Candidate> {
        let mut records = Vec::from_iter(self.entries.iter().map(|it| it.record.clone()));
        let speedup = |of: &Candidate| of.metrics.speedup.unwrap_or(0.0);
        records.sort_by(|a, b| a.fate.cmp(&b.fate).then(speedup(b).total_cmp(&speedup(a))));
        records
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }

    pub fn into_measurements(self) -> Vec<Measurement> {
        self.measurements
    }

    fn running(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|it| it.named.is_some())
    }
}
