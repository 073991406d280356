//! Who wins, and the sentence that says so.

use press_records::{Metrics, Quality, Speed};

use super::{Goal, Question, Row, evidence::Member};
use crate::{metrics, sentence, verdict};

/// Sizes are exact, but this much is a matter of metadata.
const SAME_SIZE_WITHIN: f64 = 1.01;
/// Peak memory is read once, and allocators round.
const SAME_MEMORY_WITHIN: f64 = 1.05;
const MOST_NAMED: usize = 4;

pub fn decide(members: &[Member], rows: &[Row], question: &Question) -> (Vec<String>, String) {
    let goal = question.goal;
    let running = rows.iter().zip(members).filter(|(row, _)| row.is_running());
    let mut field = Vec::from_iter(running.filter_map(|(row, member)| Some((cost(&row.metrics, goal)?, row, *member))));
    field.sort_by(|a, b| a.0.total_cmp(&b.0));
    let within = if question.budgets.is_empty() { "" } else { " within the budgets" };
    let left_out = match rows.iter().filter(|row| !row.is_ranked).count() {
        0 => String::new(),
        1 => " One model is not ranked, as it was not measured in the same way.".to_owned(),
        count => format!(" {count} models are not ranked, as they were not measured in the same way."),
    };
    let (best, figure) = match goal {
        Goal::Speed => ("is the fastest", "speed"),
        Goal::Size => ("is the smallest", "size"),
        Goal::Memory => ("takes the least memory", "memory"),
        Goal::Quality => ("has the best quality", "quality"),
    };
    let Some(&(least, leader, member)) = field.first() else {
        let reason = match rows.iter().any(|row| row.is_ranked && !row.misses.is_empty()) {
            true if !within.is_empty() => "No model meets the budgets.".to_owned(),
            _ => format!("No model can be ranked by {figure}."),
        };
        return (Vec::new(), reason + &left_out);
    };
    let is_behind = |own: f64, other: Member| match goal {
        Goal::Speed => {
            verdict::speed(&metrics::with_speedup(Metrics::default(), member.speed_over(other).0)) == Speed::Faster
        }
        Goal::Size => own > least * SAME_SIZE_WITHIN,
        Goal::Memory => own > least * SAME_MEMORY_WITHIN,
        Goal::Quality => other.quality_behind(member).is_some_and(|lost| lost.low > 0.0),
    };
    let tied = field[1..].iter().filter(|(own, _, other)| !is_behind(*own, *other)).map(|(_, row, _)| row.name.clone());
    let winners = Vec::from_iter([leader.name.clone()].into_iter().chain(tied));

    let text = if winners.len() > 1 {
        format!("{} lead{within}, and cannot be told apart in {figure}.", named(&winners))
    } else if leader.is_baseline && rows.iter().filter(|row| row.is_ranked).count() == 1 {
        return (Vec::new(), format!("There is nothing to rank against {}.{left_out}", leader.name));
    } else if leader.is_baseline {
        format!("Nothing{within} beats the baseline, {}, in {figure}.", leader.name)
    } else {
        let gains = sentence(&leader.metrics, &leader.scores, &leader.judgement, member.session.conditions.as_ref());
        let (first, rest) = gains.split_at(gains.ceil_char_boundary(1));
        let best = if field.len() == 1 && !within.is_empty() { "is the only one" } else { best };
        format!("{} {best}{within}: {}{rest}.", leader.name, first.to_lowercase())
    };
    let is_unknown = |row: &&Row| winners.contains(&row.name) && !row.is_baseline && !row.judgement.reasons.is_empty();
    let unknown = Vec::from_iter(rows.iter().filter(is_unknown).filter(|it| it.verdict.quality == Quality::Unknown));
    let caveat = match Vec::from_iter(unknown.iter().map(|row| row.name.clone())) {
        names if winners.len() > 1 && !names.is_empty() => format!(" The quality of {} is unknown.", named(&names)),
        _ => String::new(),
    };
    (winners, text + &caveat + &left_out)
}

/// The lower, the better.
pub fn cost(of: &Metrics, goal: Goal) -> Option<f64> {
    match goal {
        Goal::Speed => of.speedup.map(|speedup| 1.0 / speedup),
        Goal::Size => of.size_bytes.map(|bytes| bytes as f64),
        Goal::Memory => of.peak_memory_bytes.map(|bytes| bytes as f64),
        Goal::Quality => of.quality_drop,
    }
}

fn named(names: &[String]) -> String {
    match names.split_last() {
        Some((only, [])) => only.clone(),
        Some((last, others)) if names.len() <= MOST_NAMED => format!("{} and {last}", others.join(", ")),
        _ => format!("{} and {} more", names[..MOST_NAMED - 1].join(", "), names.len() + 1 - MOST_NAMED),
    }
}
