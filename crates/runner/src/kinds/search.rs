//! A search: from a model and a budget to its best variant. The method is in `docs/reference/optimizing.md`.

use std::time::{Duration, Instant};

use press_analysis::search_words;
use press_jobs::{
    given_recipes::{self, GivenRecipe},
    model_set::{ModelSet, model_name},
};
use press_recipe::{
    candidates::{Priority, Proposal},
    exclusion::Quantiser,
};
use press_records::{Error, Fate, Findings, Job, Measurement, ModelFormat, Repair, Result, Search, StageKind, Status};

use super::{
    conclusion::nothing_found,
    repair::{Limits, find_exclusions},
    shortlist::Shortlist,
};
use crate::{
    child_jobs::{Child, RunAs},
    measuring::Round,
    proposing,
    running::{Reference, RunningJob},
    setting_up::JobRuntime,
    time_limit::TimeLimit,
};

/// Screening has a cost of its own, which it saves only from this many candidates times rows.
const WORTH_SCREENING: usize = 2500;
/// Shares of the time that is left, where there is a limit.
const BUILDING: f64 = 0.5;
const REPAIRING: f64 = 0.4;

/// A search once its baseline is there.
struct Searching<'a> {
    running: RunningJob<'a>,
    asked: &'a Search,
    reference: &'a Reference,
    limit: TimeLimit,
    /// The environment of the candidate that needs the most, if that is not the search's own.
    measuring: Option<(usize, JobRuntime<'a>)>,
    waiting: Vec<(Priority, Proposal)>,
    /// The user's own, which are built with the first ones.
    given: Vec<GivenRecipe>,
    shortlist: Shortlist<'a>,
    repair: Option<Repair>,
}

pub async fn run(unlimited: RunningJob<'_>, asked: &Search) -> Result<Vec<Measurement>> {
    let (tracker, limit) = (&unlimited.attempt.tracker, TimeLimit::new(unlimited.began, asked.seconds));
    let runtime = unlimited.runtime.until(limit.end);
    let running = RunningJob { runtime: &runtime, ..unlimited };
    let (base, reference) = tracker.within(StageKind::Pass, "baseline", proposing::baseline(running)).await?;
    let proposing = proposing::propose(running, &base, &reference, asked);
    let waiting = tracker.within(StageKind::Inputs, "propose", proposing).await?;
    let (reference, shortlist) = (&reference, Shortlist::new(&reference, asked));
    let given = given_recipes::read(&running.attempt.folder)?;
    let mut search =
        Searching { running, asked, reference, limit, measuring: None, waiting, given, shortlist, repair: None };

    let began = Instant::now();
    let entered = search.enter("", |it| it == Priority::First || asked.all_candidates).await;
    let a_wave = began.elapsed();
    if search.is_in_time(entered)? {
        let improved = Box::pin(search.improve(a_wave)).await;
        search.is_in_time(improved)?;
    }
    search.shortlist.require_a_result()?;
    let mut check = search.check("check").await?;
    if check == Check::Overturned {
        let (count, improved) = (search.shortlist.count(), Box::pin(search.improve(a_wave)).await);
        search.is_in_time(improved)?;
        if search.shortlist.count() > count && search.check("check again").await? == Check::NoTime {
            check = Check::NoTime;
        }
    }
    search.conclude(check).await
}

/// By the search, and not by the user, whose recipes have folders and packages of their own.
fn is_proposed(candidate: &Job, search: RunningJob<'_>) -> bool {
    candidate.source == search.attempt.job.source
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Check {
    Held,
    /// The choice failed it, and another was made.
    Overturned,
    NoTime,
}

impl Searching<'_> {
    /// Running out of time is a failure only while there is nothing to show.
    fn is_in_time(&self, step: Result<()>) -> Result<bool> {
        match step {
            Err(error) if error.is_out_of_time() && self.shortlist.require_a_result().is_ok() => Ok(false),
            step => step.map(|()| true),
        }
    }

    /// Goes on to other candidates, and then to a repair, only while those could change the choice.
    async fn improve(&mut self, a_wave: Duration) -> Result<()> {
        let next = match self.shortlist.could_do_better() {
            true => Some(Priority::Fallback),
            false => self.shortlist.has_room_in_the_budget().then_some(Priority::Bolder),
        };
        if self.limit.allows(a_wave * 3 / 2) {
            self.enter(" more", |it| Some(it) == next).await?;
        }
        let may_repair = self.reference.named.model.format == ModelFormat::Onnx
            && self.repair.is_none()
            && self.limit.allows(a_wave * 2);
        let can_be_repaired = |job: &Job| is_proposed(job, self.running) && Quantiser::of(&job.recipe).is_some();
        match self.shortlist.worth_repairing(|job| may_repair && can_be_repaired(job)) {
            Some(damaged) => Box::pin(self.try_repair(&damaged)).await,
            None => Ok(()),
        }
    }

    /// Chooses, and measures the choice with the Pareto front on rows that had no part in that.
    async fn check(&mut self, stage: &str) -> Result<Check> {
        self.shortlist.choose();
        let (tracker, round) = (&self.running.attempt.tracker, Round::CHECK.within(self.limit, [0.5, 0.2]));
        let checked = tracker.within(StageKind::Measurement, stage, self.round(round)).await;
        if !self.is_in_time(checked)? {
            return Ok(Check::NoTime);
        }
        if !self.shortlist.drop_after_check() {
            self.shortlist.prefer_the_faster();
            return Ok(Check::Held);
        }
        self.shortlist.choose();
        Ok(Check::Overturned)
    }

    /// Builds those that wait and are wanted, and measures them with those that remain.
    async fn enter(&mut self, more: &str, is_wanted: impl Fn(Priority) -> bool) -> Result<()> {
        let model = model_name(&self.running.attempt.job);
        let child = |name: String, recipe, origin| Child(Proposal { name: format!("{model}: {name}"), recipe }, origin);
        let own = self.waiting.extract_if(.., |it| is_wanted(it.0)).map(|(_, it)| child(it.name, it.recipe, None));
        let proposals =
            Vec::from_iter(own.chain(self.given.drain(..).map(|it| child(it.name, it.recipe, Some(it.origin)))));
        if proposals.is_empty() {
            return Ok(());
        }
        // What those that remain have given is kept, so only the new ones take time to score.
        let count = proposals.len();
        self.build(&format!("build{more} candidates"), proposals).await?;
        let rows = self.running.attempt.job.options.data.as_ref().map_or(0, |data| data.rows as usize);
        if rows * count > WORTH_SCREENING {
            let round = Round::SCREENING.within(self.limit, [0.1, 0.05]);
            self.narrow(&format!("screen{more}"), round, Fate::OutInScreening).await?;
        }
        self.select_among_remaining(&format!("select{}", more.replace("more", "again"))).await
    }

    async fn build(&mut self, stage: &str, proposals: Vec<Child>) -> Result<()> {
        let (running, model_bytes) = (self.running, self.reference.named.model.size_bytes.unwrap_or(0));
        let work = async {
            let run_as = RunAs::Candidates { model_bytes, end_by: self.limit.moment(BUILDING) };
            for job in running.build_children(proposals, run_as).await? {
                let (needs, own) = (job.options.plan.needs.len(), running.attempt.job.options.plan.needs.len());
                if job.status == Status::Completed
                    && is_proposed(&job, running)
                    && needs > self.measuring.as_ref().map_or(own, |it| it.0)
                {
                    self.measuring = Some((needs, running.runtime.of_child(running.attempt, &job).await?));
                }
                self.shortlist.enter(running, job);
            }
            Ok(())
        };
        running.attempt.tracker.within(StageKind::Pass, stage, work).await
    }

    async fn select_among_remaining(&mut self, stage: &str) -> Result<()> {
        // More rows could then change nothing, and the round only times them.
        let part = if self.shortlist.all_meet_the_budget() { Round::SCREENING.part } else { Round::SELECTION.part };
        let round = Round { part, ..Round::SELECTION }.within(self.limit, [0.25, 0.1]);
        self.narrow(stage, round, Fate::OutInSelection).await
    }

    /// A round that drops the clear losers, and whose stage then names the best so far.
    async fn narrow(&mut self, stage: &str, round: Round, fate: Fate) -> Result<()> {
        let attempt = self.running.attempt;
        let work = async {
            self.round(round).await?;
            self.shortlist.drop_clear_losers(fate);
            let best = self.shortlist.best_so_far();
            if let Some(best) = &best {
                attempt.scope.log.say(best);
                attempt.tracker.set_detail(best);
            }
            let sentence = best.unwrap_or_else(|| "No candidate is within the limits so far".to_owned()) + ".";
            let found =
                Findings { sentence, candidates: self.shortlist.candidates(), is_interim: true, ..Findings::default() };
            attempt.tracker.record(|outcome| outcome.findings = Some(found));
            Ok(())
        };
        attempt.tracker.within(StageKind::Measurement, stage, work).await
    }

    async fn round(&mut self, round: Round) -> Result<()> {
        let runtime = self.measuring.as_ref().map_or(self.running.runtime, |it| &it.1);
        self.shortlist.round(RunningJob { runtime, ..self.running }, round).await
    }

    /// A repair that fails costs the search nothing but its time.
    async fn try_repair(&mut self, damaged: &Job) -> Result<()> {
        let (attempt, end_by) = (self.running.attempt, self.limit.moment(REPAIRING));
        // Its trials are builds of that job's recipe.
        let runtime = self.running.runtime.of_child(attempt, damaged).await?.until(self.limit.moment(1.5 * REPAIRING));
        let (running, budget) = (RunningJob { runtime: &runtime, ..self.running }, self.asked.max_quality_drop);
        let limits = Limits { budget, end_by, size_bytes: self.shortlist.size_to_beat() };
        let (repair, recipe) = match find_exclusions(running, damaged, Some(self.reference), limits).await {
            Err(error) if !error.is_cancelled() => {
                attempt.scope.log.say(&format!("{} was not repaired. {error}", damaged.name));
                return Ok(());
            }
            mended => mended?,
        };
        self.repair = Some(repair);
        let Some(recipe) = recipe else { return Ok(()) };
        let repaired = Proposal { name: format!("{}, repaired", damaged.name), recipe };
        self.build("build the repair", vec![repaired.into()]).await?;
        self.select_among_remaining("select with the repair").await
    }

    async fn conclude(mut self, check: Check) -> Result<Vec<Measurement>> {
        let attempt = self.running.attempt;
        let models = ModelSet { baseline: Some(self.reference.named.clone()), candidates: self.shortlist.remaining() };
        models.write(&attempt.folder)?;
        let limits = attempt.runner.store.settings().await?;
        let (sentence, choice) = match self.shortlist.choice(check != Check::NoTime) {
            Some(choice) => {
                let how = match check {
                    Check::Held => "and then checked it on other rows",
                    Check::Overturned => {
                        "after its first choice had failed the check. These figures may flatter it, since it was chosen on the same rows"
                    }
                    Check::NoTime => "and had no time left to check it",
                };
                attempt.runner.store.add_notes(choice.candidate.job, &choice.notes(attempt.job.id, how)).await?;
                (choice.sentence(&limits), Some(choice.candidate.job))
            }
            None => (nothing_found(self.asked, self.shortlist.nearest_miss().map(|it| it.0)), None),
        };
        for candidate in self.shortlist.candidates().iter().filter(|it| it.rows > 0 && !search_words::is_finalist(it)) {
            let message = format!("Job {} ruled it out. {}", attempt.job.id, search_words::account(candidate, true));
            attempt.runner.store.add_notes(candidate.job, &[Error::new(Error::RULED_OUT, message)]).await?;
        }
        let wider_budget = self.shortlist.nearest_miss().filter(|_| choice.is_none()).and_then(|it| it.1);
        let not_tried = self.waiting.into_iter().map(|(_, it)| it.name).collect();
        let findings = Findings {
            sentence,
            choice,
            candidates: self.shortlist.candidates(),
            repair: self.repair,
            not_tried,
            is_interim: false,
            wider_budget,
        };
        attempt.tracker.record(|outcome| outcome.findings = Some(findings));
        Ok(self.shortlist.into_measurements())
    }
}
