//! One row for each model, with its figures against the chosen baseline.

use std::collections::HashSet;

use press_records::{Error, JobId, Metrics, Quality, Result, Scores, Settings, Verdict};
use serde::Serialize;
use specta::Type;

use super::{Cell, Entry, Goal, Pairing, Question, Session, evidence::Member};
use crate::{Judgement, compression, interval::Interval, metrics, scores::scores, verdict::verdict};

/// The figures that a baseline has against itself.
pub const BY_DEFINITION: [&str; 3] = ["speedup", "quality_drop", "compression"];
const MEASURE_AGAIN: &str = "Measure them again, together (--measure).";

#[derive(Debug, Clone, Serialize, Type)]
#[serde(rename = "ComparedModel")]
pub struct Row {
    /// No two are the same.
    pub name: String,
    /// Without what all the names share.
    pub short_name: String,
    /// Absent for a model from an export, or one that no job built.
    pub job: Option<JobId>,
    pub is_baseline: bool,
    /// It is here only because the others were measured against it.
    pub is_reference: bool,
    pub metrics: Metrics,
    pub task: Option<String>,
    pub main_score: Option<String>,
    pub scores: Scores,
    pub verdict: Verdict,
    pub pairing: Pairing,
    /// Why it is out of the running: the budgets that it misses, or its damage.
    pub misses: Vec<String>,
    /// Why the search that built it has ruled it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ruled_out: Option<String>,
    /// Its search has kept it to the end, whatever doubts these rows leave.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_finalist: bool,
    /// False where it was measured under other conditions than the baseline, or not at all.
    pub is_ranked: bool,
    pub flags: Vec<Error>,
    /// One for each column.
    pub cells: Vec<Cell>,
    /// Its session, and its place there.
    #[serde(skip)]
    pub(crate) place: (usize, usize),
    #[serde(skip)]
    pub(crate) judgement: Judgement,
}

impl Row {
    pub fn entry<'a>(&self, sessions: &'a [Session]) -> &'a Entry {
        &sessions[self.place.0].models[self.place.1]
    }

    pub(crate) fn is_running(&self) -> bool {
        self.is_finalist || (self.is_ranked && self.misses.is_empty() && self.ruled_out.is_none())
    }

    /// In a word, for a reader who cannot see that it is greyed out.
    pub fn standing(&self, winners: &[String], question: &Question) -> &'static str {
        match winners.contains(&self.name) {
            true if winners.len() == 1 => "winner",
            true => "tied",
            false if self.is_finalist => "runner-up",
            false if self.ruled_out.is_some() => "ruled out",
            false if !self.misses.is_empty() && question.budgets.is_empty() => "degraded",
            false if !self.misses.is_empty() => "fails",
            false if !self.is_ranked => "not ranked",
            false => "",
        }
    }

    /// Its misses and flags, as sentences.
    pub fn remarks(&self) -> Vec<String> {
        let lead = if self.is_finalist { "On these rows," } else { "Ruled out, because" };
        let misses = (!self.misses.is_empty()).then(|| format!("{lead} {}.", self.misses.join(", and ")));
        self.ruled_out
            .clone()
            .or(misses)
            .into_iter()
            .chain(self.flags.iter().map(|flag| flag.message.clone()))
            .collect()
    }
}

pub fn against_baseline<'a>(
    sessions: &'a [Session],
    question: &Question,
    limits: &Settings,
) -> Result<(Vec<Member<'a>>, Vec<Row>)> {
    let places = listed(sessions);
    let members = Vec::from_iter(
        places.iter().map(|&(at, place)| Member { session: &sessions[at], entry: &sessions[at].models[place] }),
    );
    let names = names(&members);
    let job_of = |member: &Member| member.entry.job.filter(|_| member.session.imported_from.is_none());
    let baseline = match &question.baseline {
        Some(wanted) => members[find(names.iter().map(String::as_str).zip(members.iter().map(job_of)), wanted)?],
        None => usual_baseline(sessions, &members)
            .ok_or_else(|| Error::new("nothing-to-compare", "There is no model to compare."))?,
    };
    let of_baseline = figures(baseline);
    // With no baseline among them, one model is shown in its place. No budget is met against that one.
    let mut measured_against = sessions.iter().flat_map(Session::members).filter(|it| it.entry.is_baseline);
    let has_baseline =
        (question.baseline.is_some() && members.len() > 1) || measured_against.any(|it| it.is_same_model(baseline));
    let row = |((member, name), place): ((&Member, String), (usize, usize))| {
        let (member, is_baseline) = (*member, *member == baseline);
        let exactly =
            |value| member.session.conditions.as_ref().map(|_| Interval { estimate: value, low: value, high: value });
        let (speedup, pairing) =
            if is_baseline { (exactly(1.0), Pairing::Together) } else { member.speed_over(baseline) };
        let scores = if is_baseline { scores(&member.own_scores(), &[]) } else { member.scores_against(baseline) };
        let mut metrics = metrics::with_speedup(figures(member), speedup).with_scores(&scores);
        if is_baseline {
            let none = exactly(0.0).map(|it| it.estimate);
            (metrics.quality_drop, metrics.quality_drop_low, metrics.quality_drop_high) = (none, none, none);
        }
        metrics.compression = compression(of_baseline.size_bytes, metrics.size_bytes);

        let absolute = Metrics { quality_drop: None, speedup: None, ..metrics.clone() };
        let mut misses =
            question.budgets.missed_by(if has_baseline { &metrics } else { &absolute }, scores.drop_unit());
        if let Some(data) = member.entry.unused_data.as_ref().filter(|_| question.budgets.depend_on_inputs()) {
            misses.push(format!("it was not measured on {data}, which its job was given"));
        }
        let has_budget = question.budgets.max_quality_drop.is_some();
        let (own, judgement) =
            (member.judged(limits, question.budgets.max_quality_drop), Judgement::of(&scores, limits));
        let mut doubts = Vec::new();
        match (own.quality, own.with_reason()) {
            (Quality::Degraded, _) if !has_budget && own.finding().is_none() => {
                misses.push("its quality is degraded".to_owned());
            }
            (Quality::Unknown, Some(reason)) if !has_budget => {
                doubts.push(Error { message: format!("Its quality is {reason}."), ..own.reasons[0].clone() });
            }
            (_, reason) => misses.extend(reason.map(|it| format!("its quality is {it}"))),
        }
        let obstacle = obstacle(member, baseline, pairing);
        Row {
            short_name: name.clone(),
            ruled_out: None,
            is_finalist: false,
            name,
            job: job_of(&member),
            is_baseline,
            is_reference: member.entry.is_baseline && member.entry.job.is_none(),
            verdict: verdict(&metrics, &judgement),
            judgement,
            pairing,
            misses,
            is_ranked: obstacle.is_none() || question.goal == Goal::Size,
            flags: obstacle.into_iter().chain(question.budgets.doubts(&metrics)).chain(doubts).collect(),
            cells: Vec::new(),
            place,
            task: member.session.conditions.as_ref().and_then(|it| it.task.clone()),
            main_score: scores.main_key(),
            scores,
            metrics,
        }
    };
    let rows = members.iter().zip(names).zip(places).map(row).collect();
    Ok((members, rows))
}

/// The place of the model with this job's id, or else this name.
pub fn find<'a>(models: impl Iterator<Item = (&'a str, Option<JobId>)> + Clone, wanted: &str) -> Result<usize> {
    let by_id =
        wanted.trim_start_matches('#').parse().ok().and_then(|id| models.clone().position(|(_, job)| job == Some(id)));
    by_id.or_else(|| models.clone().position(|(name, _)| name == wanted)).ok_or_else(|| {
        let names = Vec::from_iter(models.take(12).map(|(name, _)| format!("`{name}`"))).join(", ");
        Error::new("unknown-model", format!("`{wanted}` is not in this comparison.")).hint(format!("It has {names}."))
    })
}

/// Every model, but a baseline that several sessions share only once, and not at all where a job stands for it.
fn listed(sessions: &[Session]) -> Vec<(usize, usize)> {
    let all = sessions
        .iter()
        .enumerate()
        .flat_map(|(at, it)| it.members().enumerate().map(move |(place, member)| ((at, place), member)));
    let is_reference = |member: &Member| member.entry.is_baseline && member.entry.job.is_none();
    let (references, mut kept): (Vec<_>, Vec<_>) = all.partition(|(_, member)| is_reference(member));
    for (place, member) in references {
        let stands_for_it = |(other, its): &((usize, usize), Member)| {
            other.0 != place.0 && its.is_same_model(member) && (is_reference(its) || its.session.conditions.is_some())
        };
        if !kept.iter().any(stands_for_it) {
            kept.push((place, member));
        }
    }
    kept.sort_by_key(|(place, member)| (!is_reference(member), *place));
    kept.into_iter().map(|(place, _)| place).collect()
}

fn names(members: &[Member]) -> Vec<String> {
    let mut taken = HashSet::new();
    let name = |member: &Member| {
        let Member { session, entry } = *member;
        let is_shared = members.iter().any(|other| other != member && other.entry.name == entry.name);
        let base = match (&session.imported_from, entry.job) {
            (Some(file), _) if is_shared => format!("{} ({file})", entry.name),
            (None, Some(id)) if is_shared => format!("{} #{id}", entry.name),
            _ => entry.name.clone(),
        };
        let numbered = (2..).map(|number| format!("{base} ({number})"));
        [base.clone()].into_iter().chain(numbered).find(|name| taken.insert(name.clone())).unwrap_or_default()
    };
    members.iter().map(name).collect()
}

fn usual_baseline<'a>(sessions: &'a [Session], members: &[Member<'a>]) -> Option<Member<'a>> {
    let baselines =
        Vec::from_iter(sessions.iter().flat_map(Session::members).filter(|member| member.entry.is_baseline));
    // A PyTorch original that only its conversion was timed against should not win a tie over that conversion.
    let merit = |member: &Member| {
        let uses = baselines
            .iter()
            .filter(|it| it.is_same_model(*member) && (*it == member || !std::ptr::eq(it.session, member.session)));
        (uses.count(), member.session.conditions.is_some(), member.entry.job.is_some())
    };
    members.iter().copied().rev().max_by_key(merit)
}

/// Worked out from the samples, so that an export's figures cannot differ from its evidence.
fn figures(member: Member) -> Metrics {
    let batch_size = member.session.conditions.as_ref().map_or(1, |conditions| conditions.inputs.batch_size);
    let Metrics { size_bytes, peak_memory_bytes, peak_vram_bytes, capacity, capacity_slo_ms, .. } =
        member.entry.metrics;
    Metrics {
        size_bytes,
        peak_memory_bytes,
        peak_vram_bytes,
        capacity,
        capacity_slo_ms,
        ..metrics::alone(&member.entry.samples, batch_size)
    }
}

fn obstacle(member: Member, baseline: Member, pairing: Pairing) -> Option<Error> {
    let differences = member.differences(baseline);
    let listed = differences.iter().map(|(name, own, theirs)| format!("{name} {own}, not {theirs}"));
    let (code, message) = match pairing {
        _ if member.session.conditions.is_none() => ("not-measured", "It was not measured.".to_owned()),
        _ if !differences.is_empty() => (
            "other-conditions",
            format!("It was measured under other conditions: {}.", Vec::from_iter(listed).join("; ")),
        ),
        Pairing::Apart => {
            ("timed-apart", "It was never timed beside the baseline, nor beside a model that was.".to_owned())
        }
        Pairing::Together | Pairing::Chained => return None,
    };
    Some(Error::new(code, message).hint(MEASURE_AGAIN))
}
