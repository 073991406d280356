//! One row for each model, with its figures against the chosen baseline.

use std::collections::HashSet;

use press_records::{Error, JobId, Metrics, Quality, Result, Settings};

use super::{Pairing, Question, Row, Session, evidence::Seat};
use crate::{
    compression,
    interval::Interval,
    metrics,
    scores::scores,
    verdict::{quality, verdict},
};

/// The figures that a baseline has against itself.
pub const BY_DEFINITION: [&str; 3] = ["speedup", "quality_drop", "compression"];
const MEASURE_AGAIN: &str = "Measure them again, together (--measure).";

pub fn against_baseline<'a>(
    sessions: &'a [Session],
    question: &Question,
    limits: &Settings,
) -> Result<(Vec<Seat<'a>>, Vec<Row>)> {
    let places = listed(sessions);
    let seats = Vec::from_iter(
        places.iter().map(|&(at, place)| Seat { session: &sessions[at], entry: &sessions[at].models[place] }),
    );
    let names = names(&seats);
    let job_of = |seat: &Seat| seat.entry.job.filter(|_| seat.session.imported_from.is_none());
    let baseline = match &question.baseline {
        Some(wanted) => seats[find(names.iter().map(String::as_str).zip(seats.iter().map(job_of)), wanted)?],
        None => usual_baseline(sessions, &seats)
            .ok_or_else(|| Error::new("nothing-to-compare", "There is no model to compare."))?,
    };
    let of_baseline = figures(baseline);
    let row = |((seat, name), place): ((&Seat, String), (usize, usize))| {
        let (seat, is_baseline) = (*seat, *seat == baseline);
        let exactly =
            |value| seat.session.conditions.as_ref().map(|_| Interval { estimate: value, low: value, high: value });
        let (speedup, pairing) =
            if is_baseline { (exactly(1.0), Pairing::Together) } else { seat.speed_over(baseline) };
        let scores = if is_baseline { scores(&seat.own_scores(), &[]) } else { seat.scores_against(baseline) };
        let mut metrics = metrics::with_speedup(figures(seat), speedup).with_scores(&scores);
        if is_baseline {
            let none = exactly(0.0).map(|it| it.estimate);
            (metrics.quality_drop, metrics.quality_drop_low, metrics.quality_drop_high) = (none, none, none);
        }
        metrics.compression = compression(of_baseline.size_bytes, metrics.size_bytes);

        let mut misses = question.budgets.missed_by(&metrics, scores.drop_unit());
        if question.budgets.max_quality_drop.is_none() && is_damaged(seat, limits) {
            misses.push("its quality is degraded".to_owned());
        }
        let obstacle = obstacle(seat, baseline, pairing);
        Row {
            name,
            job: job_of(&seat),
            is_baseline,
            is_reference: seat.entry.is_baseline && seat.entry.job.is_none(),
            verdict: verdict(&metrics, &scores, limits),
            pairing,
            misses,
            is_ranked: obstacle.is_none() || question.goal == super::Goal::Size,
            flags: obstacle.into_iter().chain(question.budgets.doubts(&metrics)).collect(),
            cells: Vec::new(),
            seat: place,
            task: seat.session.conditions.as_ref().and_then(|it| it.task.clone()),
            main_score: scores.main_key(),
            scores,
            metrics,
        }
    };
    let rows = seats.iter().zip(names).zip(places).map(row).collect();
    Ok((seats, rows))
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
        .flat_map(|(at, it)| it.seats().enumerate().map(move |(place, seat)| ((at, place), seat)));
    let is_reference = |seat: &Seat| seat.entry.is_baseline && seat.entry.job.is_none();
    let (references, mut kept): (Vec<_>, Vec<_>) = all.partition(|(_, seat)| is_reference(seat));
    for (place, seat) in references {
        let stands_for_it = |(other, its): &((usize, usize), Seat)| {
            other.0 != place.0 && its.is_same_model(seat) && (is_reference(its) || its.session.conditions.is_some())
        };
        if !kept.iter().any(stands_for_it) {
            kept.push((place, seat));
        }
    }
    kept.sort_by_key(|(place, seat)| (!is_reference(seat), *place));
    kept.into_iter().map(|(place, _)| place).collect()
}

fn names(seats: &[Seat]) -> Vec<String> {
    let mut taken = HashSet::new();
    let name = |seat: &Seat| {
        let Seat { session, entry } = *seat;
        let is_shared = seats.iter().any(|other| other != seat && other.entry.name == entry.name);
        let base = match (&session.imported_from, entry.job) {
            (Some(file), _) if is_shared => format!("{} ({file})", entry.name),
            (None, Some(id)) if is_shared => format!("{} #{id}", entry.name),
            _ => entry.name.clone(),
        };
        let numbered = (2..).map(|number| format!("{base} ({number})"));
        [base.clone()].into_iter().chain(numbered).find(|name| taken.insert(name.clone())).unwrap_or_default()
    };
    seats.iter().map(name).collect()
}

fn usual_baseline<'a>(sessions: &'a [Session], seats: &[Seat<'a>]) -> Option<Seat<'a>> {
    let baselines = Vec::from_iter(sessions.iter().flat_map(Session::seats).filter(|seat| seat.entry.is_baseline));
    // A PyTorch original that only its conversion was timed against should not win a tie over that conversion.
    let merit = |seat: &Seat| {
        let uses = baselines
            .iter()
            .filter(|it| it.is_same_model(*seat) && (*it == seat || !std::ptr::eq(it.session, seat.session)));
        (uses.count(), seat.session.conditions.is_some(), seat.entry.job.is_some())
    };
    seats.iter().copied().rev().max_by_key(merit)
}

/// Worked out from the samples, so that an export's figures cannot differ from its evidence.
fn figures(seat: Seat) -> Metrics {
    let batch_size = seat.session.conditions.as_ref().map_or(1, |conditions| conditions.inputs.batch_size);
    let Metrics { size_bytes, peak_memory_bytes, peak_vram_bytes, capacity, capacity_slo_ms, .. } = seat.entry.metrics;
    Metrics {
        size_bytes,
        peak_memory_bytes,
        peak_vram_bytes,
        capacity,
        capacity_slo_ms,
        ..metrics::alone(&seat.entry.samples, batch_size)
    }
}

/// Against the model that it was made from, whatever it is being compared with.
pub fn is_damaged(seat: Seat, limits: &Settings) -> bool {
    seat.own_baseline().is_some_and(|baseline| quality(&seat.scores_against(baseline), limits) == Quality::Degraded)
}

fn obstacle(seat: Seat, baseline: Seat, pairing: Pairing) -> Option<Error> {
    let differences = seat.differences(baseline);
    let listed = differences.iter().map(|(name, own, theirs)| format!("{name} {own}, not {theirs}"));
    let (code, message) = match pairing {
        _ if seat.session.conditions.is_none() => ("not-measured", "It was not measured.".to_owned()),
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
